"""The two commands that apply the promotion gates.

A *candidate* is a strategy that is being considered for live trading. It is *promoted* if it passes
six checks, called *gates*. The gates use figures from two out-of-sample tests: Pass A on the
*tail*, which is the latest part of the history, and Pass B on the *cascade*, which is an earlier
regime. With `--form cascade-excluded`, Pass B tests on the window `--test` instead, and skips any
part of the cascade that lies in that window.

`luckiest dualpass` computes each candidate's figures from its returns. `luckiest gates` reads
figures that were computed elsewhere.
"""

from typing import cast

from luckiest._cli._flags import Flags, Parser, pop_flags, shared, value
from luckiest._cli._input import INPUT_FLAGS, benchmark_from
from luckiest._cli._job import Output
from luckiest.data import Panel, PanelOptions
from luckiest.validation import promote, read_evidence, read_gates

_FILE_HELP = "CSV, gzipped CSV, or - for standard input"
# `value(type, metavar, help)` defines a flag that takes a value. `shared(*names)` looks up flags
# that several commands have in common.
_FOLDS_FLAG = value(
    str,
    "FILE",
    "a file of cross-validation folds, with the columns candidate, objective and sharpe. Gate 5"
    " checks that the folds with a higher objective also have a higher Sharpe ratio",
)
_PASS_B_FLAGS = {
    "form": value(
        str,
        "FORM",
        "where the second test (Pass B) runs: cascade-strict (default) for the --cascade window, or"
        " cascade-excluded for the --test window",
    ),
    "test": value(
        str,
        "FROM..TO",
        "with --form cascade-excluded: the window of the second test (Pass B). Any dates that are"
        " also in the --cascade window are skipped",
    ),
}


def dualpass_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest dualpass`."""
    parser.add_argument("file", metavar="FILE", help=_FILE_HELP)
    parser.add_flags("the two test windows", shared("tail", "cascade", "annualise"), required=True)
    parser.add_flags("testing Pass B on another window", _PASS_B_FLAGS)
    parser.add_flags(
        "gates", shared("overlap", "trials", "rules", "benchmark") | {"folds": _FOLDS_FLAG}
    )
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", INPUT_FLAGS)


def run_dualpass(flags: Flags, output: Output) -> int:
    """Compute the figures of Pass A and Pass B from returns, and apply the promotion gates."""
    path = flags.pop("file")
    file_options = pop_flags(flags, ["table", "encoding"])
    promote_options = pop_flags(flags, ["rules", "trials"])
    panel_options = pop_flags(flags, INPUT_FLAGS)
    if "benchmark" in flags:
        benchmark = benchmark_from(flags.pop("benchmark"), panel_options)
        if isinstance(benchmark, Panel):  # read from its own file, so `promote` aligns it by date
            promote_options["benchmark"] = benchmark
        else:  # the benchmark is a list of column names, which are read from FILE
            panel_options["benchmark"] = benchmark
    evidence = read_evidence(path, cast(PanelOptions, panel_options), **file_options, **flags)
    report = promote(evidence, **promote_options)
    # The gates judge a candidate's own returns, even if there is a benchmark. So with a benchmark,
    # --check also requires that a promoted candidate have significant alpha (`beyond_luck`).
    passing = report.promoted if report.benchmark is None else report.beyond_luck
    return output.show(report, verdict=bool(passing))


def gates_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest gates`."""
    parser.add_argument("file", metavar="FILE", help=_FILE_HELP)
    parser.add_flags("gates", shared("rules", "trials", "annualise"))
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", {"encoding": INPUT_FLAGS["encoding"]})


def run_gates(flags: Flags, output: Output) -> int:
    """Apply the promotion gates to a table that has one row of figures for each candidate."""
    evidence = read_gates(flags.pop("file"), flags.pop("encoding", None))
    report = promote(evidence, **flags)
    return output.show(report, verdict=bool(report.promoted))
