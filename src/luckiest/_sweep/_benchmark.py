"""Each variant's *lead*: what is left of its returns once the benchmarks' part is taken off.

For "alpha" that part is the variant's own beta times each benchmark, so leverage alone earns no
lead. For "mean" it is the whole benchmark.

A fund with stale prices follows a benchmark's earlier periods too, and a plain beta would leave
that exposure in its alpha. So where some variant does, all are regressed on those *lags* as well,
and a beta is the sum of the slopes (Dimson 1979).
"""

import math
from array import array
from collections.abc import Iterable, Mapping
from itertools import accumulate
from operator import add
from typing import Literal, NamedTuple

from luckiest._core import InputError, quoted
from luckiest._numerics import critical_value, mean_of, ranks
from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._metrics import FLAT
from luckiest._sweep._regression import COPY, Centred, Regression
from luckiest.data import Floats

LeadChoice = Literal["alpha", "mean"]

_LAG_STEP, _MOST_LAGS = 3, 12  # a needless lag costs little, so they are added a few at a time
_NEEDLESS_LAGS = 0.05  # about how often a sweep with no stale prices gets lags all the same
_PERIODS_A_SLOPE = 5  # with fewer, the slopes would fit much of the noise

# A benchmark is out of step if the variants follow it this many times as much a row off as in step,
_FAR_STRONGER = 3
_LEAST_CORRELATION, _LEAST_T = 0.3, 4.5  # and more closely than a timing rule or chance would.


class Hedge(NamedTuple):
    """One variant, with the benchmarks' part taken off."""

    lead: VariantEstimate  # all zeros if it is flat, or is the benchmarks less a fee
    mean: float  # of what was left, even then
    betas: dict[str, float]  # by benchmark; empty against cash

    @property
    def beta(self) -> float | None:
        """None unless there is exactly one."""
        return next(iter(self.betas.values())) if len(self.betas) == 1 else None


class Benchmark:
    """The benchmarks' returns, and what is left of each variant without them.

    Attributes:
        is_cash: it never loses or never moves, so a beta to it would be noise.
        lead: the lead that was asked for, except that cash always comes off whole.
        lags: how many of each benchmark's earlier periods come off too. It starts from those given.
        hedges: for each variant.
    """

    def __init__(
        self,
        returns: Mapping[str, Floats],
        lead: LeadChoice,
        variants: Mapping[str, VariantEstimate],
        lags: Mapping[str, int],
    ) -> None:
        self.returns = returns
        self.is_cash = any(map(_is_cash, returns.values()))
        self.lead: LeadChoice = "mean" if self.is_cash else lead
        self.lags = {name: lags.get(name, 0) for name in returns}
        self.hedges = self._hedge_all(variants)
        while self.lead == "alpha" and (stale := list(filter(self._needs_more_lags, returns))):
            self.lags |= {name: self.lags[name] + _LAG_STEP for name in stale}
            self.hedges = self._hedge_all(variants)

    def _hedge_all(self, variants: Mapping[str, VariantEstimate]) -> dict[str, Hedge]:
        terms = [
            (n, lag) for lag in range(_MOST_LAGS + 1) for n in self.lags if lag <= self.lags[n]
        ]
        regression = Regression([Centred(_shifted(self.returns[n], lag)) for n, lag in terms])
        names = [name for name, _ in terms]
        return {name: self._hedge(own, regression, names) for name, own in variants.items()}

    def _hedge(self, own: VariantEstimate, regression: Regression, names: list[str]) -> Hedge:
        """`names` says which benchmark each regressor is a lag of."""
        slopes = [] if self.is_cash else regression.slopes(Centred(own.returns))
        betas: dict[str, float] = {}
        for name, slope in zip(names, slopes):
            betas[name] = betas.get(name, 0.0) + slope
        is_alpha = self.lead == "alpha"
        left = array("d", regression.take_off(own.returns, slopes if is_alpha else [1.0]))
        lead = VariantEstimate(left, regression.beta_weights if is_alpha else None)
        if lead.deviation > (COPY if is_alpha else FLAT) * own.deviation > 0:
            return Hedge(lead, lead.mean, betas)
        return Hedge(VariantEstimate(array("d", [0.0] * len(left))), lead.mean, betas)

    def _needs_more_lags(self, name: str) -> bool:
        """Does any lead still follow the total of this benchmark's next one, two or three lags?

        It is the total that matters, since alpha errs by the sum of the slopes that are left out.
        """
        returns, lags = self.returns[name], self.lags[name]
        leads = [hedge.lead for hedge in self.hedges.values() if hedge.lead.varies]
        slopes = len(self.lags) + sum(self.lags.values()) + _LAG_STEP
        if not leads or lags >= _MOST_LAGS or len(returns) < _PERIODS_A_SLOPE * slopes:
            return False
        further = (_shifted(returns, lags + step + 1) for step in range(_LAG_STEP))
        totals = list(map(Centred, accumulate(further, lambda a, b: tuple(map(add, a, b)))))
        tests, degrees = _LAG_STEP * len(leads) * len(self.returns), len(returns) - slopes
        t = critical_value(_NEEDLESS_LAGS / 2 / tests, degrees)
        least = t / math.sqrt(degrees + t * t)  # the correlation that has this t
        centred = (Centred(lead.returns) for lead in leads)
        return any(abs(lead.correlation(total)) > least for lead in centred for total in totals)


def check_in_step(name: str, returns: Floats, variants: Iterable[Floats]) -> None:
    """Refuse a benchmark that the variants follow far more closely a row off than in step."""
    if _is_cash(returns):
        return
    now, series = Centred(returns), list(map(Centred, variants))
    in_step = [now.correlation(variant) for variant in series]
    for lag, fault, way in ((-1, "late", "earlier"), (1, "early", "later")):
        moved = Centred(_shifted(returns, lag))
        off = [moved.correlation(variant) for variant in series]
        # In proportion to the slopes on both at once, since a benchmark may resemble its own past.
        own = now.correlation(moved)
        slopes_off = [a - own * b for a, b in zip(off, in_step)]
        slopes_in_step = [b - own * a for a, b in zip(off, in_step)]
        if math.hypot(*slopes_off) <= _FAR_STRONGER * math.hypot(*slopes_in_step):
            continue
        closest = max(range(len(series)), key=lambda at: abs(off[at]))
        # By rank, so that one trade on the day after a crash proves nothing.
        by_rank = Centred(ranks(series[closest].values)).correlation(Centred(ranks(moved.values)))
        if abs(by_rank) > max(_LEAST_CORRELATION, _LEAST_T / math.sqrt(len(returns))):
            raise InputError(
                f"The benchmark {quoted(name)} is one row {fault}: a variant's correlation with it"
                f" is {in_step[closest]:z.2f} as given, and {off[closest]:.2f} once it is moved."
                f" That would turn plain exposure into alpha. Move its returns one row {way} in"
                f" time, as shift({lag}) does in pandas, and drop the row that is left empty."
            )


def _is_cash(returns: Floats) -> bool:
    return min(returns) >= 0 or not Centred(returns).size


def _shifted(returns: Floats, lag: int) -> tuple[float, ...]:
    """Each period gets the return of `lag` periods before, or the mean where that is unknown."""
    padding = (mean_of(returns),) * abs(lag)
    return (*padding, *returns, *padding)[abs(lag) - lag :][: len(returns)]
