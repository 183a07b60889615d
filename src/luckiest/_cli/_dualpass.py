"""luckiest dualpass"""

from typing import Any

from luckiest._cli._flags import Flags, Parser, shared, taken, value
from luckiest._cli._input import INPUT_FLAGS, add_file
from luckiest._cli._output import Output
from luckiest.data import read_table
from luckiest.validation import evidence_of, promote, read_folds, read_passes

_FOLDS = value(str, "FILE", "gate 5's evidence: columns candidate, objective and sharpe")


def add_flags(parser: Parser) -> None:
    add_file(parser)
    parser.add_flags("passes", shared("tail", "cascade", "annualise"), required=True)
    parser.add_flags("gates", shared("overlap", "trials", "rules") | {"folds": _FOLDS})
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output, encoding = Output(flags), flags.pop("encoding", None)
    table = read_table(flags["file"], flags.pop("table", None), encoding)
    options: Any = taken(flags, INPUT_FLAGS)
    passes = read_passes(table, options, flags["tail"], flags["cascade"])
    folds = read_folds(flags["folds"], encoding) if "folds" in flags else {}
    evidence = evidence_of(
        passes, folds, annualise=flags["annualise"], overlap=flags.get("overlap", 1)
    )
    report = promote(evidence, **taken(flags, ["rules", "trials"]))
    return output.show(report, verdict=bool(report.promoted))
