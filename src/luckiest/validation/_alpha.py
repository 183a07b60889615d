"""A candidate's alpha in each pass, so that holding the market is not mistaken for an edge.

A *candidate* is a strategy that is tested out of sample in two *passes*: Pass A on the latest data,
and Pass B on an earlier regime. It may be trained several times, with different random seeds.

The returns of a pass come as *pieces*, each a `Panel` of consecutive periods with one column per
seed. There is usually one piece. But the user may cut a regime, such as a crash, out of the middle
of Pass B. That leaves one piece on each side of the cut.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import correlation
from typing import NamedTuple

from luckiest._core import InputError, Option, quoted
from luckiest._sweep import Settings, Sweep
from luckiest.data import Panel, as_panel, labels_in, read_benchmark, with_benchmark
from luckiest.validation._evidence import Evidence, PassScore, PassSetting, pass_score

# Returns *overlap* if each one spans several periods, and a new one is recorded in every period.
# Their lag-1 autocorrelation is then at least 1/2, while that of ordinary returns is about 0. This
# threshold is halfway between the two.
_MIN_OVERLAP_CORRELATION = 0.25


class Alphas(NamedTuple):
    """The annual Sharpe ratio of one candidate's alpha in each pass, with its standard error."""

    benchmark: str | None  # the benchmark's name
    pass_a: PassScore
    pass_b: PassScore


def dated_benchmark(benchmark: object) -> Panel | None:
    """The user's benchmark as a panel with dates, read once for all the candidates."""
    if benchmark is None:
        return None
    is_column_name = bool(labels_in(benchmark))
    if is_column_name:
        raise InputError(Option("benchmark"), " takes a series of returns with dates, not a name.")
    if not isinstance(benchmark, Panel):
        benchmark = read_benchmark(partial(as_panel, benchmark), options={})
    if benchmark.times is None:
        raise InputError(
            "The benchmark needs a date for each return, so that it can be split into the passes."
        )
    # If the values are clearly fractions and not percent, mark their unit as known, so that it is
    # not checked again for each candidate.
    return benchmark if benchmark.units_in_doubt() else replace(benchmark, scale_stated=True)


def alphas_of(candidate: Evidence, benchmark: Panel | None) -> Alphas | None:
    """A candidate's alphas in both passes, or None if there is no benchmark.

    If `benchmark` is None, the benchmark that was read with the candidate's returns is used.
    """
    if candidate._dated_returns is None or candidate.setting is None:
        if benchmark is None:
            return None
        raise InputError(
            f"Alpha needs returns, and {quoted(candidate.name)} has only figures. Give the result"
            " of run_passes or window_evidence, or leave out ",
            Option("benchmark"),
            ".",
        )
    pass_a_pieces, _ = candidate._dated_returns
    if benchmark is None and not pass_a_pieces[0].benchmarks:
        return None
    in_a, in_b = (
        _join_pieces([_add_benchmark(piece, benchmark) for piece in pieces])
        for pieces in candidate._dated_returns
    )
    if candidate.setting.overlap > 1:
        _require_overlapping_benchmark(in_a, in_b, candidate.setting.overlap)
    scores = (_alpha_score(panel, candidate.setting) for panel in (in_a, in_b))
    return Alphas(in_a.benchmark_name, *scores)


def _add_benchmark(piece: Panel, benchmark: Panel | None) -> Panel:
    """The piece with the benchmark attached, and any risk-free rate subtracted from both."""
    if benchmark is None:
        return piece
    if piece.risk_free is None:
        return with_benchmark(piece, benchmark)
    # The risk-free rate has been subtracted from the piece, but not from the benchmark. So add the
    # rate back, align the piece and the benchmark by date, and then subtract the rate from both.
    rate_at = dict(zip(piece.times or (), piece.risk_free))
    before_rate = replace(
        piece, returns=tuple(map(piece.returns_before_risk_free, piece.names)), risk_free=None
    )
    paired = with_benchmark(before_rate, benchmark)
    rates = [rate_at[time] for time in paired.times or ()]
    return paired.less(rates)  # subtracts the rates from the returns and from the benchmark


def _join_pieces(pieces: Sequence[Panel]) -> Panel:
    """Join the pieces of a pass end to end, into one panel without dates."""
    first = pieces[0]
    returns = tuple(
        [value for piece in pieces for value in piece.returns[at]] for at in range(len(first.names))
    )
    benchmarks = {
        name: [value for piece in pieces for value in piece.benchmarks[name]]
        for name in first.benchmarks
    }
    return Panel(names=first.names, returns=returns, benchmarks=benchmarks)


def _require_overlapping_benchmark(in_a: Panel, in_b: Panel, overlap: int) -> None:
    """Refuse a benchmark of one-period returns if the candidate's returns span several periods.

    A regression on one-period benchmark returns would miss most of the beta, and report the
    market's return as alpha. The benchmark is taken to have one-period returns if their lag-1
    autocorrelation is low.
    """
    for name in in_a.benchmarks:
        returns = [*in_a.benchmarks[name], *in_b.benchmarks[name]]
        varies = min(len(set(returns[1:])), len(set(returns[:-1]))) > 1
        if varies and correlation(returns[1:], returns[:-1]) < _MIN_OVERLAP_CORRELATION:
            raise InputError(
                f"The candidates' returns overlap, since each spans {overlap:,} periods. But the"
                f" returns of the benchmark {quoted(name)} do not overlap. On each date, give the"
                f" benchmark's return over the same {overlap:,} periods."
            )


def _alpha_score(panel: Panel, setting: PassSetting) -> PassScore:
    """The Sharpe ratio of a candidate's alpha in one pass.

    Each seed's returns are hedged with their own beta, which is estimated within that pass by the
    same regression that `audit` uses.
    """
    # `Sweep` treats each seed as one variant. A variant's *lead* is its alpha over the benchmark.
    sweep = Sweep(panel, Settings(lead="alpha")).checked()
    alpha_by_seed = list(map(sweep.track_record, sweep.leads))
    return pass_score(alpha_by_seed, setting)
