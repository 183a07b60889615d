"""luckiest dualpass"""

from typing import Any

from luckiest._cli._flags import INPUT_FLAGS, Flags, Parser, add, add_file, taken
from luckiest._cli._output import Output
from luckiest._reading import read_table
from luckiest._reading._records import read_folds
from luckiest._reading._runs import read_passes
from luckiest.validation import promote
from luckiest.validation._evidence import evidence_of


def add_flags(parser: Parser) -> None:
    add_file(parser)
    add(parser, "passes", ["tail", "cascade", "annualise"], required=True)
    add(parser, "gates", ["overlap", "folds", "trials", "rules"])
    add(parser, "output", ["json", "html", "check"])
    add(parser, "input", INPUT_FLAGS)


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
