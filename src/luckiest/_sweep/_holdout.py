"""The holdout: keeping it apart from the in-sample periods, testing on it, and recording looks.

The holdout is the periods that the search never saw. The public option and the panel's field both
call it `unseen`. A *ledger* stores a search's trials and hides their holdout, and a *look* is one
test of a trial on that holdout.

A look *spends*, or uses up, the periods that it tested in two cases: if the trial passes the test,
or if the user is shown statistics from those periods. A trial that is recorded afterwards may have
been guided by what the user learnt, so it cannot be tested on the spent periods.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from luckiest._core import HoldoutOption, InputError, Option, Window
from luckiest._numerics import cosine_count, upper_tail
from luckiest._sweep._estimate import MAX_COSINES, VariantEstimate, ewc_coefficients
from luckiest._sweep._track_record import TrackRecord
from luckiest.data import History, Panel

MIN_PERIODS_FOR_A_TEST = 20  # the fewest periods that a test for an edge needs
# The t statistic at which `ewc_pvalue` applies its skewness correction in full.
_FULL_SKEW_T = 4
# If a strategy has only a few trades, k, then `ewc_pvalue` divides t by 1 + _FEW_TRADES / k.
_FEW_TRADES = 4
_PENDING_LOOKS: ContextVar[list[Callable[[], None]]] = ContextVar(
    "looks that wait for their result"
)


class LookRequest(NamedTuple):
    """What a ledger is asked: does this trial beat this benchmark on the holdout?"""

    sweep: str
    trial: str
    benchmark: str  # identifies the benchmark by name and a checksum of its returns; empty if none


@dataclass(frozen=True)
class LookTerms:
    """The conditions under which a ledger allows a test, given the looks so far."""

    rows: range  # the holdout's rows that had not been spent when this trial was recorded
    share: float  # the fraction of `significance` that this test may use
    # Whether the trial must beat zero as well as the benchmark. That is required when earlier
    # results may have guided the choice of benchmark.
    must_beat_zero: bool
    looks: int = field(compare=False)  # the number of looks, including this one
    distinct_looks: int = field(compare=False)  # how many different hypotheses those looks tested


class TrialStore(ABC):
    """A store of trials that keeps a holdout. `luckiest.search.Ledger` implements it."""

    @abstractmethod
    def _open_sweep(self, sweep: str | None) -> tuple[str, Panel]:
        """The name of the requested sweep, and its returns over all periods."""

    @abstractmethod
    def _less_risk_free(self, panel: Panel) -> Panel:
        """Subtract the store's risk-free rate, if any, from the variants and the benchmark."""

    @abstractmethod
    def _terms(self, question: LookRequest) -> LookTerms:
        """The terms of a test. They do not depend on holdout returns, so asking is not a look."""

    @abstractmethod
    def _record_look(self, question: LookRequest, terms: LookTerms, *, spends: bool = True) -> None:
        """Record a test, or refuse it if another look has changed its terms in the meantime."""


@contextmanager
def recording_looks() -> Iterator[list[Callable[[], None]]]:
    """Defer the recording of looks until a result is complete.

    It yields a list. For each look, the caller appends a function that records that look. The
    functions run when the `with` block ends without an error, or, if such blocks are nested, when
    the outermost block does. So a refused or interrupted call does not count as a look, and a
    result is never returned before its look is saved.
    """
    looks = _PENDING_LOOKS.get(None)
    if looks is not None:
        yield looks
        return
    looks = []
    token = _PENDING_LOOKS.set(looks)
    try:
        yield looks
    finally:
        _PENDING_LOOKS.reset(token)
    for write in looks:
        write()


def with_holdout(panel: Panel, unseen: Window | float | None) -> Panel:
    """Mark the holdout. `unseen` is a window of time, or a share of the periods at the end."""
    if unseen is None:
        return panel
    asked = HoldoutOption.parse(unseen)
    times = panel.require_times("A holdout window") if asked.needs_times else None
    return replace(panel, unseen=asked.rows(panel.periods, times))


def in_sample_part(panel: Panel) -> Panel:
    """The panel without its holdout. It refuses a split that leaves either part too short."""
    if panel.unseen is None:
        return panel
    in_sample_periods = panel.periods - len(panel.unseen)
    if min(in_sample_periods, len(panel.unseen)) < MIN_PERIODS_FOR_A_TEST:
        raise InputError(
            f"Of {panel.periods:,} periods, {len(panel.unseen):,} are held out. Choosing the winner"
            f" and testing it each need at least {MIN_PERIODS_FOR_A_TEST}. Give more periods, or"
            " another ",
            Option("unseen"),
            ".",
        )
    return without_rows(panel, [panel.unseen])


def without_rows(panel: Panel, excluded: Iterable[range]) -> Panel:
    """The panel without the `excluded` rows. It has times only if the rows left are consecutive."""
    left_out = set().union(*excluded)
    is_left_out = bytes(row in left_out for row in range(panel.periods))
    kept_rows = History.without(is_left_out)  # stored as runs of consecutive rows
    rest = panel.during(kept_rows)
    return rest if len(kept_rows.runs) == 1 else replace(rest, times=None)


def rows_to_test(holdout: range, periods: int, in_sample: VariantEstimate) -> range:
    """The holdout's rows, less an embargo at each boundary with the in-sample periods.

    With overlapping returns, the first periods of the holdout repeat price moves that the search
    was scored on. So the embargo lasts as long as the winner's serial dependence, as measured by
    its bootstrap block length. `in_sample` holds the statistics of the winner's in-sample series,
    and `periods` is the length of the whole history.
    """
    embargo = math.ceil(in_sample.block_length) - 1
    start = holdout.start + embargo if holdout.start > 0 else 0
    stop = holdout.stop - embargo if holdout.stop < periods else periods
    return range(start, stop)


def ewc_pvalue(record: TrackRecord, block_length: float) -> float:
    """The p-value of a one-sided t test that the mean lead (alpha or active return) is positive.

    A ledger divides the significance level among its looks, and one look's share can be below the
    smallest p-value that a bootstrap can give. So a ledger uses this test instead.

    The standard error is the equal-weighted cosine (EWC) estimate of Lazarus, Lewis, Stock and
    Watson (2018). For n periods and v cosine coefficients c_j, it has v degrees of freedom and is

        sqrt(sum(c_j^2) / (v n))

    The standard error is computed with and without a correction for skewness, and the larger of the
    two is used.

    A sample of only a few trades can hide its skewness. So for a mostly idle strategy with k < 100
    trades, t is divided by 1 + 4 / k, and the degrees of freedom are capped at max(2, k - 1).

    `record` holds the trial's returns on the holdout. `block_length` is the lead's bootstrap block
    length in sample, where there are usually more periods to estimate it from. The number of
    cosines is set by `block_length` or by the holdout's own block length, whichever is longer.
    """
    lead = record.lead
    if not lead.varies:
        return 1.0
    periods, sharpe = len(lead.returns), lead.mean / lead.deviation
    z = [(value - lead.mean) / lead.deviation for value in lead.returns]
    noise = z
    # An alpha also carries the error of its estimated beta. `beta_weights` holds the extra weight
    # that each period has in the alpha for that reason.
    if lead.beta_weights is not None:
        noise = [each * (1 + weight) for each, weight in zip(z, lead.beta_weights)]
    # Negatively skewed returns show both a high mean and a low variance in a sample that misses
    # their large losses. The delta method for the Sharpe ratio corrects for that by subtracting
    # (1/2) SR (z^2 - 1) from each z. A sample with a larger t hides more of its skewness, so we
    # replace the 1/2 with min(1, |t| / _FULL_SKEW_T). That factor is 1/2 at t = 2, which is near
    # the critical value of a ledger's first test.
    skew_weight = sharpe * min(1.0, abs(sharpe) * math.sqrt(periods) / _FULL_SKEW_T)
    with_skew = [part - skew_weight * (each * each - 1) for part, each in zip(noise, z)]
    count = cosine_count(periods, max(block_length, lead.block_length), MAX_COSINES)
    plain_norm = math.hypot(*ewc_coefficients(noise, count))
    skewed_norm = math.hypot(*ewc_coefficients(with_skew, count))
    error = lead.deviation * max(plain_norm, skewed_norm) / math.sqrt(count * periods)
    t = record.t_statistic(error)  # mean / error, after corrections that make it conservative
    if lead.rare_trades:  # the periods with a trade; empty unless the strategy has few trades
        t /= 1 + _FEW_TRADES / len(lead.rare_trades)
    degrees_of_freedom = lead.degrees(count)
    return upper_tail(t, degrees_of_freedom)
