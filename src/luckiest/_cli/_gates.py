"""luckiest dualpass and luckiest gates: the promotion gates, from returns or from figures."""

from typing import Any

from luckiest._cli._flags import Flags, Parser, shared, taken, value
from luckiest._cli._input import INPUT_FLAGS
from luckiest._cli._job import Output
from luckiest.validation import evidence_of, promote, read_folds, read_gates, read_passes

_FILE_HELP = "CSV, gzipped CSV, or - for standard input"
_FOLDS = value(str, "FILE", "gate 5's evidence: columns candidate, objective and sharpe")
_FORM = {
    "form": value(str, "FORM", "cascade-strict (default), or cascade-excluded with --test"),
    "test": value(str, "FROM..TO", "Pass B's window, from which the cascade is cut"),
}


def dualpass_flags(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help=_FILE_HELP)
    parser.add_flags("passes", shared("tail", "cascade", "annualise"), required=True)
    parser.add_flags("Pass B without the cascade", _FORM)
    parser.add_flags("gates", shared("overlap", "trials", "rules") | {"folds": _FOLDS})
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", INPUT_FLAGS)


def run_dualpass(flags: Flags, output: Output) -> int:
    table, encoding = flags.pop("table", None), flags.pop("encoding", None)
    options: Any = taken(flags, INPUT_FLAGS)
    pass_a, pass_b = read_passes(
        flags["file"],
        options,
        tail=flags["tail"],
        cascade=flags["cascade"],
        form=flags.get("form", "cascade-strict"),
        test=flags.get("test"),
        table=table,
        encoding=encoding,
    )
    folds = read_folds(flags["folds"], encoding) if "folds" in flags else {}
    evidence = evidence_of(pass_a, pass_b, folds, **taken(flags, ["annualise", "overlap", "form"]))
    report = promote(evidence, **taken(flags, ["rules", "trials"]))
    return output.show(report, verdict=bool(report.promoted))


def gates_flags(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help=_FILE_HELP)
    parser.add_flags("gates", shared("rules", "trials", "annualise"))
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", {"encoding": INPUT_FLAGS["encoding"]})


def run_gates(flags: Flags, output: Output) -> int:
    evidence = read_gates(flags.pop("file"), flags.pop("encoding", None))
    report = promote(evidence, **flags)
    return output.show(report, verdict=bool(report.promoted))
