"""The commands that each call one function of the library.

Each command has two functions: NAME_flags adds its flags to the parser, and run_NAME runs it. The
flags reach run_NAME as a mapping from keyword to value. The helpers for input, output and worker
processes pop their own flags from that mapping. The rest are passed to the library's function.

A *sweep* is the variants that one search tried. It is read from files of returns, or from a
*ledger*, which is a file of recorded trials.

Each command imports its analysis only when it runs, since start-up is most of a small job's time.
"""

import csv
import sys
from contextlib import nullcontext

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import (
    INPUT_FLAGS,
    add_file_argument,
    amounts,
    read_input,
    read_sweep,
    refuse_input_flags,
)
from luckiest._cli._job import Output, worker_options
from luckiest._core import deferring

# The size of a job decides how many worker processes are worth starting. One unit of *work* is the
# scoring of one variant on one split. A *split* divides the history into an in-sample and an
# out-of-sample half, for the probability of backtest overfitting (PBO).
_AUDIT_WORK = 8_000  # the work of an audit apart from PBO, as an equivalent number of splits
_RESAMPLE_WORK = 4  # the work of one resample, as an equivalent number of splits
# The text report of `selection` needs only this share of the full work, because it does not score
# every variant in every split.
_TEXT_ONLY_SHARE = 0.1

_MANY_VARIANTS = 250  # with more variants, an audit's HTML page leaves out its slowest figures

# `shared` looks up the definitions of flags that several commands have. `value` defines a flag that
# takes a value, from its type, its placeholder and its help.
_PBO_FLAGS = shared("ddof", "annualise", "trim", "null_draws", "sampled_splits")
_BOOTSTRAP_FLAGS = shared(
    "benchmark", "resamples", "block_length", "significance", "fdr", "confidence", "seed", "workers"
)
_SEARCH_FLAGS = shared("search", "unseen", "sweep")
_QUESTION_FLAGS = {
    "lead": value(
        str,
        "WHAT",
        "how to measure outperformance of a benchmark: alpha (default), or mean for the active"
        " return",
    ),
    "pick": value(str, "NAME", "the variant that you intend to trade (default: the best)"),
}
EXTREME_FLAG = {
    "extreme_sharpe": value(float, "RATIO", "the highest plausible annual Sharpe ratio (default 5)")
}
_TRADING_FLAGS = {
    "turnover": value(
        str, "FILE", "a file of each variant's turnover in each period, as a share of capital"
    ),
    "positions": value(
        str,
        "COLUMN",
        "the input file contains positions instead of returns. COLUMN is that file's column of"
        " market returns. Leave out COLUMN if you give --markets",
        nargs="?",
    ),
    "markets": value(
        str,
        "RETURNS",
        "with --positions: a file of each asset's returns. The input file must then contain"
        " portfolio weights, in the columns time,variant,asset,weight",
    ),
    "cost": value(
        amounts,
        "X",
        "with --positions: the cost per unit traded, such as 0.001 for 10 basis points. For a cost"
        " by asset, write a:0.001,b:0.002",
    ),
    **EXTREME_FLAG,
}
_TARGET_FLAGS = {
    "target": value(float, "RATIO", "report the test's power at this true per-period Sharpe ratio"),
    "annual_target": value(
        float, "RATIO", "report the test's power at this true annual Sharpe ratio"
    ),
}
# These flags describe a *claim*: a Sharpe ratio that is given without its returns.
_CLAIM_FLAGS = {
    "sharpe": value(
        float, "RATIO", "a claimed per-period Sharpe ratio, to check without its returns"
    ),
    "annual_sharpe": value(
        float, "RATIO", "a claimed annual Sharpe ratio, to check without its returns"
    ),
    "periods": value(
        int, "N", "for a claimed Sharpe ratio: the length of the track record, in periods"
    ),
    "skewness": value(
        float, "X", "for a claimed Sharpe ratio: the skewness of the returns (default 0)"
    ),
    "kurtosis": value(
        float,
        "X",
        "for a claimed Sharpe ratio: the raw kurtosis of the returns (default 3, as for a normal"
        " distribution)",
    ),
    "autocorrelation": value(
        float,
        "X",
        "for a claimed Sharpe ratio: the autocorrelation of the returns at lag 1 (default 0)",
    ),
    "trial_variance": value(
        float,
        "X",
        "for a claimed Sharpe ratio: the variance of the trials' per-period Sharpe ratios",
    ),
    "annual_trial_variance": value(
        float, "X", "for a claimed Sharpe ratio: the variance of the trials' annual Sharpe ratios"
    ),
}
_REPLAY_FLAGS = {
    "metric": value(
        str, "NAME", "the score that ranks the variants: sharpe (default), mean, sortino or omega"
    ),
    "warmup": value(
        int,
        "N",
        "the number of periods before variants are first selected (default: --window if it is"
        " given, or else a quarter of the history)",
    ),
    "hold": value(
        int,
        "N",
        "the number of periods for which each selection is held (default: a twelfth of the periods"
        " after the warm-up)",
    ),
    "window": value(
        int,
        "N",
        "select variants on a rolling window of this many periods (default: the whole past)",
    ),
    "search": value(
        str,
        "KIND",
        "fixed if the variants were listed in advance, or adaptive if an optimiser chose them. An"
        " adaptive search is refused",
    ),
    "benchmark": value(
        str,
        "COLUMN",
        "a benchmark's column or file, shown for comparison only; no selection rule can choose it",
        action="append",
    ),
}
EXPECTATION_FLAGS = {
    "annual_expected": value(float, "RATIO", "the annual Sharpe ratio that you expect"),
    "expected": value(float, "RATIO", "the Sharpe ratio per period that you expect"),
    "trials": value(int, "N", "the total number of trials, used to forecast the Sharpe ratio"),
    **shared("half_life"),
}
_HORIZON_FLAGS = {
    **shared("years"),
    "periods": value(int, "N", "the forecast's horizon in periods"),
    "stop": value(float, "SHARE", "a drawdown at which you would stop, such as 0.2"),
    "confidence": value(
        float, "P", "the share of simulated paths that each reported range covers (default 0.9)"
    ),
}


def _add_output_and_input(parser: Parser, *more_output: str) -> None:
    """Add the output and input flags. `more_output` names any shared output flags to add too."""
    parser.add_flags("output", shared("json", "html", *more_output))
    parser.add_flags("input", INPUT_FLAGS)


def audit_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest audit`."""
    from luckiest._audit import DEFAULT_BLOCKS

    metric = value(
        str, "NAME", "the score that ranks the variants: sharpe (default), mean, sortino or omega"
    )
    text = (
        "how many blocks to cut the history into for PBO: an even number. By default there are"
        f" {DEFAULT_BLOCKS}, and the oldest periods are dropped if some are left over"
    )
    choice = {"metric": metric, "blocks": value(int, "N", text)}
    add_file_argument(parser, or_ledger=True)
    parser.add_flags("the question", choice | _QUESTION_FLAGS)
    parser.add_flags("analysis", _PBO_FLAGS | shared("trials") | _BOOTSTRAP_FLAGS)
    parser.add_flags("the search", _SEARCH_FLAGS)
    parser.add_flags("the forecast", shared("years", "half_life"))
    parser.add_flags("trading", _TRADING_FLAGS)
    parser.add_flags("windows", shared("tail", "cascade", "overlap"))
    _add_output_and_input(parser, "check")


def run_audit(flags: Flags, output: Output) -> int:
    """Audit a sweep or a ledger. With --check, the status is 1 unless there is an edge."""
    from luckiest._audit import DEFAULT_BLOCKS, audit
    from luckiest.selection import count_splits

    splits = count_splits(flags.get("blocks", DEFAULT_BLOCKS), flags.get("sampled_splits"))
    sweep, variant_count = read_sweep(flags)
    # Two results are slow and play no part in the decision: the null distribution of PBO, and PBO
    # at other block counts. The text report never shows them. With many variants the HTML page
    # omits them too, unless --null-draws or --json was given. If the output omits them, the audit
    # runs inside `deferring()`, where a slow result is computed only if it is accessed.
    is_large = variant_count > _MANY_VARIANTS and "null_draws" not in flags
    skips_slow_figures = output.is_text_only or (is_large and not output.is_json)
    with (
        worker_options(flags, variant_count * (splits + _AUDIT_WORK)) as workers,
        deferring() if skips_slow_figures else nullcontext(),
    ):
        # An audit can use up a ledger's holdout. `analyse` allows that only after checking that the
        # HTML page, if one was requested, can be saved.
        report = output.analyse(lambda: audit(sweep, **flags, **workers))
        return output.show(report, verdict=report.verdict.edge)


def selection_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest selection`."""
    gap = value(int, "N", "how many periods to leave out at the start of every block (default 0)")
    add_file_argument(parser)
    parser.add_flags("required", shared("blocks", "metric"), required=True)
    parser.add_flags("analysis", _PBO_FLAGS | shared("seed", "workers") | {"gap": gap})
    _add_output_and_input(parser)


def run_selection(flags: Flags, output: Output) -> int:
    """Report the probability of backtest overfitting, by CSCV."""
    from luckiest.selection import count_splits, cscv

    is_quick = output.is_text_only and flags.keys().isdisjoint(["null_draws", "sampled_splits"])
    splits = count_splits(flags["blocks"], flags.get("sampled_splits"))
    panel = read_input(flags)
    work = len(panel.names) * splits
    with worker_options(flags, int(work * _TEXT_ONLY_SHARE) if is_quick else work) as workers:
        return output.show(cscv(panel, **flags, **workers))


def sharpe_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest sharpe`."""
    add_file_argument(parser, optional=True)
    analysis = shared("annualise", "trials", "search", "ddof", "confidence", "significance")
    parser.add_flags("analysis", analysis | _TARGET_FLAGS)
    parser.add_flags("a claimed Sharpe ratio, in place of FILE", _CLAIM_FLAGS)
    _add_output_and_input(parser)


def run_sharpe(flags: Flags, output: Output) -> int:
    """Report on the best Sharpe ratio in FILE. With no FILE, report on a claimed ratio."""
    from luckiest.sharpe import sharpe_report

    if "file" in flags:
        panel = read_input(flags)
        return output.show(sharpe_report(panel, **flags))
    # If there is an input flag but no file, the flag may have consumed the file's name. For
    # example, `--columns a b FILE` is parsed as three columns.
    refuse_input_flags(flags, " applies to a FILE, and none was given. Put FILE before the flags.")
    return output.show(sharpe_report(**flags))


def compare_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest compare`."""
    add_file_argument(parser, or_ledger=True)
    parser.add_flags("analysis", shared("annualise", "trials", "ddof") | _BOOTSTRAP_FLAGS)
    parser.add_flags("the question", _QUESTION_FLAGS)
    parser.add_flags("the search", _SEARCH_FLAGS)
    parser.add_flags("the forecast", shared("years", "half_life"))
    _add_output_and_input(parser, "check")


def run_compare(flags: Flags, output: Output) -> int:
    """Test a sweep against its benchmark. With --check, the status is 1 unless there is an edge."""
    from luckiest.comparison import compare

    sweep, variant_count = read_sweep(flags)
    resamples = max(0, flags.get("resamples", 999))  # `compare` refuses a negative number
    with worker_options(flags, variant_count * resamples * _RESAMPLE_WORK) as workers:
        report = output.analyse(lambda: compare(sweep, **flags, **workers))
    return output.show(report, verdict=report.edge)


def replay_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest replay`."""
    add_file_argument(parser)
    parser.add_flags("analysis", _REPLAY_FLAGS | shared("annualise", "ddof", "significance"))
    _add_output_and_input(parser)


def run_replay(flags: Flags, output: Output) -> int:
    """Run a walk-forward test of several rules for selecting among the variants."""
    from luckiest.selection import replay

    panel = read_input(flags)
    return output.show(replay(panel, **flags))


def outlook_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest outlook`."""
    add_file_argument(parser, or_ledger=True)
    parser.add_flags("analysis", shared("annualise", "seed") | _HORIZON_FLAGS)
    parser.add_flags(
        "what to expect (a single series needs one of these Sharpe ratios, or --trials)",
        EXPECTATION_FLAGS,
    )
    _add_output_and_input(parser)


def run_outlook(flags: Flags, output: Output) -> int:
    """Report the returns and drawdowns of simulated paths."""
    from luckiest._outlook import outlook

    backtest, _ = read_sweep(flags)
    with worker_options(flags, work=0) as workers:  # no work means one process by default
        report = output.analyse(lambda: outlook(backtest, **flags, **workers))
    return output.show(report)


def example_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest example`."""
    from luckiest.data import CASES

    text = (
        "grid: 30 moving-average rules, with dates; equal: 20 variants with the same true mean;"
        " edge: like equal, but v07 has a higher mean"
    )
    parser.add_argument("case", choices=["grid", *CASES], help=text)


def run_example(flags: Flags, _: Output) -> int:
    """Print a seeded sweep as CSV, with one column for each variant."""
    from luckiest.data import article_sweep, example_grid

    sweep = example_grid() if flags["case"] == "grid" else article_sweep(flags["case"])
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(sweep.keys())
    writer.writerows(zip(*sweep.values()))
    return 0
