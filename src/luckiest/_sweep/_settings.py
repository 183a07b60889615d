"""The options of the analyses that run on a `Sweep`, checked in one place."""

import math
from typing import Any, Literal, NamedTuple, get_args

from luckiest._core import (
    InputError,
    Option,
    Window,
    number,
    one_of,
    periods_a_year,
    quoted,
    whole_number,
)
from luckiest._sweep._benchmark import LeadChoice
from luckiest._sweep._estimate import VariantEstimate
from luckiest._sweep._metrics import METRICS, MetricChoice, name_of_metric
from luckiest._sweep._search import Search

Trim = Literal["oldest", "newest"]
# The metrics for which we can simulate the probability of backtest overfitting under pure chance.
METRICS_WITH_PBO_NULL = ("sharpe", "mean")
MIN_WARMUP = 10  # the fewest periods on which the walk-forward replay may choose a variant
EXTREME_SHARPE = 5.0  # above this annual ratio, a faulty backtest is far likelier than an edge
# A strategy's true Sharpe ratio changes over time. This is the half-life, in years, of the ratio's
# autocorrelation, as fitted on real markets. See docs/methods/forecast.md.
HALF_LIFE = 12.0


class Settings(NamedTuple):
    """The options of one analysis. Each public function documents the options that it takes.

    A limit that depends on the data is checked later, by the code that uses that data.
    """

    # How a winner is chosen, and the probability of backtest overfitting (PBO)
    blocks: int = 10
    metric: MetricChoice = "sharpe"
    trim: Trim | None = None
    gap: int = 0  # how many periods to leave out at the start of each block
    null_draws: int | None = None
    sampled_splits: int | None = None
    # The search. `Sweep.open` fills in `trials` and `sweep`. It also replaces `pick` with a
    # variant's name, and `benchmark` with the benchmarks' names.
    trials: int | None = None
    pick: Any = None  # the variant that the user names as the winner
    search: Search | None = None  # "adaptive" if an optimiser chose the variants, or else "fixed"
    unseen: Window | float | None = None  # the holdout: a window, or a final share of the periods
    sweep: str | None = None  # which search to analyse, if the data is a `Ledger` of searches
    benchmark: object = None
    # The tests
    annualise: float | None = None
    resamples: int | None = None
    block_length: int | None = None
    significance: float = 0.05
    fdr: float = 0.1
    confidence: float = 0.9
    ddof: int = 1
    seed: int = 0
    # Whether to test a variant's alpha or its active return. None if benchmarks are to be ignored.
    lead: LeadChoice | None = None
    # The forecast
    years: float = 1.0
    half_life: float = HALF_LIFE
    # The audit's verdict
    extreme_sharpe: float = EXTREME_SHARPE
    # The audit's two test windows: `tail` is recent, and `cascade` is from an earlier regime
    tail: Window | None = None
    cascade: Window | None = None
    overlap: int | None = None  # how many periods each return spans, for tests in those windows
    # The walk-forward replay
    warmup: int | None = None  # how many periods come before the first choice of a portfolio
    hold: int | None = None  # how many periods each portfolio is held for
    window: int | None = None  # how many past periods each choice is based on

    def checked(self) -> "Settings":
        """Return a copy with plain numbers in place of NumPy's, or refuse the first bad option."""
        annualise = periods_a_year(self.annualise)
        if not callable(self.metric):
            one_of("metric", self.metric, METRICS)
        for name, choices in (("trim", Trim), ("search", Search), ("lead", LeadChoice)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), get_args(choices))
        self._check_windows()
        return self._replace(
            annualise=annualise,
            significance=number("significance", self.significance, above=1e-12, below=0.5),
            fdr=number("fdr", self.fdr, above=1e-12, below=0.5),
            confidence=number("confidence", self.confidence, above=0, below=1),
            ddof=whole_number("ddof", self.ddof, 0, 1),
            seed=whole_number("seed", self.seed, 0),
            gap=whole_number("gap", self.gap, 0),
            years=number("years", self.years, above=0),
            half_life=_half_life(self.half_life),
            extreme_sharpe=number("extreme_sharpe", self.extreme_sharpe, above=0),
            null_draws=self._checked_null_draws(),
            resamples=_optional_whole_number("resamples", self.resamples, 19, 10**6),
            warmup=_optional_whole_number("warmup", self.warmup, MIN_WARMUP),
            hold=_optional_whole_number("hold", self.hold, 1),
            window=_optional_whole_number("window", self.window, MIN_WARMUP),
        )

    @property
    def scale(self) -> float:
        """The factor that annualises a per-period Sharpe ratio, or 1 without `annualise`."""
        return math.sqrt(self.annualise or 1)

    def reported_sharpe(self, series: VariantEstimate | None) -> float | None:
        """A series' Sharpe ratio times `scale`. None if the series is missing or does not vary."""
        if series is None or not series.varies:
            return None
        return series.sharpe(self.ddof) * self.scale

    def _checked_null_draws(self) -> int | None:
        """Check `null_draws`, which only some metrics support.

        Each draw from the null distribution of PBO flips the signs of some blocks of returns. Only
        the Sharpe ratio and the mean can be recomputed from the block sums after such a flip.
        """
        draws = _optional_whole_number("null_draws", self.null_draws, 1, 100_000)
        if draws is not None and self.metric not in METRICS_WITH_PBO_NULL:
            raise InputError(
                Option("null_draws"),
                f" works for 'sharpe' and 'mean', not {quoted(name_of_metric(self.metric))}."
                " Leave it out, or change the metric.",
            )
        return draws

    def _check_windows(self) -> None:
        """Refuse `tail`, `cascade` or `overlap` if another option that it needs is missing."""
        if (self.tail is None) != (self.cascade is None):
            both = Option("tail"), " and ", Option("cascade")
            raise InputError("Give both ", *both, ", or neither.")
        if self.tail is not None and self.annualise is None:
            text = "The tail and cascade windows use annual Sharpe ratios. Give "
            raise InputError(text, Option("annualise"), ".")
        if self.tail is None and self.overlap not in (None, 1):
            text = (
                " applies only to the tail and cascade windows. The other tests measure any overlap"
                " themselves."
            )
            raise InputError(Option("overlap"), text)


def _half_life(years: float) -> float:
    """Check `half_life`. It may be the text "inf", which is how JSON holds infinity."""
    is_infinite = isinstance(years, float | str) and years in (math.inf, "inf")
    return math.inf if is_infinite else number("half_life", years, above=0)


def _optional_whole_number(
    name: str, value: int | None, least: int, most: float = math.inf
) -> int | None:
    """Check an integer option that may be None."""
    return None if value is None else whole_number(name, value, least, most)


def per_period(
    name: str,
    periodic: float | None,
    annual: float | None,
    annualise: float | None,
    *,
    exponent: float,
    above: float = -1e100,
) -> float | None:
    """The per-period value of a figure that has a per-period option and an annual one.

    If `name` is "target", then `periodic` is the option `target`, and `annual` is `annual_target`.
    At most one may be given, and it must be greater than the limit `above`. The two are related by

        annual = periodic * annualise**exponent
    """
    if annual is None:
        return None if periodic is None else number(name, periodic, above)
    if periodic is not None:
        raise InputError("Give ", Option(name), " or ", Option(f"annual_{name}"), ", not both.")
    if annualise is None:
        raise InputError(
            Option(f"annual_{name}"),
            " needs the number of periods per year: add ",
            Option("annualise"),
            ".",
        )
    return number(f"annual_{name}", annual, above) / math.pow(annualise, exponent)
