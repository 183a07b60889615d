"""Notes that several reports share.

They concern variants that do not vary or that look like cash, results that rest on few trades, and
benchmarks. A *caution* is a note that could change an audit's decision; it has `is_caveat` set.
"""

import math
from collections.abc import Iterable, Sequence

from luckiest._core import Note, Option, counted, format_time, listed, quoted
from luckiest._sweep._benchmark import Benchmark
from luckiest._sweep._estimate import VariantEstimate
from luckiest.data import Panel


def flat_notes(names: Sequence[str]) -> list[Note]:
    """A note that names the variants whose returns do not vary, if there are any."""
    text = (
        "These variants' returns do not vary, so they have no Sharpe ratio and cannot win:"
        f" {listed(names)}."
    )
    return [Note("no-variation", text)] if names else []


def cash_notes(names: Sequence[str], sharpes: Iterable[float | None]) -> list[Note]:
    """A caution for variants with a per-period Sharpe ratio above 1, which may really be cash."""
    steady = [name for name, sharpe in zip(names, sharpes) if sharpe and sharpe > 1]
    if not steady:
        return []
    return [
        Note(
            "steady-as-cash",
            "These variants are as steady as cash, with a mean return above its standard deviation:"
            f" {listed(steady)}. If one is an interest rate and not a strategy, use ",
            Option("risk_free_column"),
            " or ",
            Option("exclude"),
            ".",
            is_caveat=True,
        )
    ]


def trade_notes(name: str, variant: VariantEstimate, panel: Panel) -> list[Note]:
    """A caution if a variant's result on this panel rests on one period, or on a few trades."""
    returns = variant.returns
    trades = variant.rare_trades  # the periods with a trade; empty if the variant trades often
    # If few returns are nonzero, it is no surprise that one of them makes up most of the variance.
    # If many are nonzero, so large a return may be a data error.
    nonzero_count = len(returns) - returns.count(0.0)
    trades_often = nonzero_count >= max(20, min(30, len(returns) / 2))
    extreme = max(min(returns), max(returns), key=abs)
    if trades_often and extreme**2 > math.hypot(*returns) ** 2 / 2:
        when = _when(panel, variant, returns.index(extreme))
        text = (
            f"One period decides the result of {quoted(name)}: its return of {extreme:.3g}, {when},"
            " accounts for most of its variance. Check that it is real."
        )
        return [Note("one-period", text, is_caveat=True)]
    if not 0 < len(trades) < 30:
        return []
    text = (
        f"The result of {quoted(name)} rests on only {counted(len(trades), 'period')} of its"
        " history. Its confidence interval is widened for that reason, but such a small sample may"
        " not show how much the strategy can lose."
    )
    return [Note("few-trades", text, is_caveat=True)]


def _when(panel: Panel, variant: VariantEstimate, index: int) -> str:
    """Where to find one of a variant's returns in the panel: by its date, or else by its row."""
    # The numbers of the panel's rows in which this variant has a return.
    rows_in_history = variant.in_own_periods(range(panel.periods))
    row = int(rows_in_history[index])
    if panel.times is not None:
        return f"dated {format_time(panel.times[row])}"
    return f"in period {row + 1:,} of the {panel.periods:,} tested"


def benchmark_notes(benchmark: Benchmark | None) -> list[Note]:
    """Notes that say how the benchmark was subtracted from each variant, and with how many lags."""
    if benchmark is None:
        return []
    benchmark_names = list(benchmark.returns.keys())
    name = listed(benchmark_names)
    if benchmark.is_cash:
        text = f"{name} never loses or never moves, so it is subtracted in full, like cash."
        notes = [Note("cash-benchmark", text)]
    elif benchmark.lead == "alpha":
        text = (
            f"Each variant is judged by its alpha: its return minus its beta times {name}. To earn"
            " only the alpha, you would have to hedge the beta."
        )
        notes = [Note("alpha", text)]
    else:
        text = (
            f"Each variant is judged by its return minus that of {name}."
            " A variant can have the higher mean merely by taking more risk."
        )
        notes = [Note("higher-mean", text)]
    for stale, lags in benchmark.lags.items():
        if lags:
            text = (
                f"Some variants are correlated with earlier returns of {quoted(stale)}, as happens"
                " with stale prices or a timing rule. So each beta is the sum of the slopes on that"
                f" benchmark's current return and on its {lags} previous returns."
            )
            notes.append(Note("benchmark-lags", text))
    return notes
