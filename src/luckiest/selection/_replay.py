"""One call from a sweep to what each way of choosing would have earned."""

from typing import Any

from luckiest._core import (
    InputError,
    Option,
    counted,
    number,
    periods_a_year,
    whole_number,
)
from luckiest.data import Panel, Rows, analysis, panel_for
from luckiest.selection._checks import MOST_FUNCTION_READS
from luckiest.selection._cscv import MetricChoice, name_of_metric, require_a_choice
from luckiest.selection._replay_result import ReplayReport
from luckiest.selection._walk import LEAST_REPLAYED, LEAST_WARMUP, ReplaySettings, replay_of
from luckiest.sharpe import Search, estimate_variants, search_kind

_MOST_SCORES = 2_000_000  # the report keeps a weight for each


@analysis
def replay(
    variants: Any,
    *,
    metric: MetricChoice = "sharpe",
    annualise: float | None = None,
    warmup: int | None = None,
    hold: int | None = None,
    search: Search | None = None,
    significance: float = 0.05,
    ddof: int = 1,
    rows: Rows | None = None,
) -> ReplayReport:
    """Should you hold the best variant, or a blend? What would each have earned, walking forward?

    At regular steps each rule chooses on the past alone, and holds its choice until the next step.
    The rules are the best variant so far, an equal-risk blend of the best quarter, one of all the
    variants and, where their parameters are known, the centre of the best neighbourhood. Each is
    compared with the first by the test of Ledoit and Wolf (2008). Switching is taken to be free.

    Args:
        variants: the returns of every variant that was tried, oldest first: a `Panel`, or anything
            that `as_panel` takes. It needs two variants and 40 periods.
        metric: the score to choose by: "sharpe" (the default), "mean", "sortino", "omega", or a
            function of one list of returns in time order, where higher is better. The rules are
            always judged by their Sharpe ratios.
        annualise: the periods in a year, such as 252. Default: ratios are per period.
        warmup: how many periods come before the first choice, at least 10. Default: a quarter of
            the history.
        hold: how many periods each choice is held for. Default: a twelfth of those after the
            warm-up.
        search: "fixed", or "adaptive" if an optimiser chose the variants, which is refused.
            Default: adaptive if the source says so or the order of the columns shows it.
        significance: the chance to allow of telling any rule from the best so far by luck, below
            0.5. Default 0.05.
        ddof: 1 (the default) for the sample standard deviation, or 0 for the population's.
        rows: whether each row of an array is one of the "periods" or one of the "variants". An
            array needs it. Default: each inner list is a variant.

    >>> from random import Random
    >>> random = Random(1)
    >>> sweep = [[random.gauss(0.001, 0.01) for _ in range(1000)] for _ in range(20)]
    >>> replay(sweep, annualise=252).better
    ('best-quarter', 'all')
    """
    name_of_metric(metric, None)
    settings = ReplaySettings(
        metric=metric,
        ddof=whole_number("ddof", ddof, 0, 1),
        annualise=periods_a_year(annualise),
        significance=number("significance", significance, above=1e-12, below=0.5),
        warmup=None if warmup is None else whole_number("warmup", warmup, LEAST_WARMUP),
        hold=None if hold is None else whole_number("hold", hold, 1),
    )
    panel = panel_for(variants, rows, settings.annualise)
    require_a_choice(panel)
    _require_fixed(panel, search)
    _check_cost(panel, settings)
    report = replay_of(panel, settings)
    if report is None:
        raise _too_short(panel.periods)
    return report


def _require_fixed(panel: Panel, search: Search | None) -> None:
    kind = search_kind(panel, estimate_variants(panel), search)
    if kind.is_adaptive:
        raise InputError(
            f"{kind.cause} A replay is not valid after an adaptive search: the optimiser made these"
            " variants from the whole history, so even an early choice among them knows the future."
            " Replay a grid or a random sample of the same parameters, or new backtests of these"
            " variants on periods that the search never saw.",
            *kind.if_mistaken(),
        )


def _check_cost(panel: Panel, settings: ReplaySettings) -> None:
    choices = len(settings.choice_periods(panel.periods))
    most = _MOST_SCORES
    if callable(settings.metric):
        most = min(most, MOST_FUNCTION_READS // panel.periods)
    if len(panel.names) * choices > most:
        raise InputError(
            f"{len(panel.names):,} variants at {counted(choices, 'choice')} need more than the"
            f" {most:,} scores that this replay allows. Give fewer variants, or a longer ",
            Option("hold"),
            ".",
        )


def _too_short(periods: int) -> InputError:
    longest_warmup = periods - LEAST_REPLAYED
    if longest_warmup < LEAST_WARMUP:
        return InputError(
            f"A replay needs at least {LEAST_WARMUP + LEAST_REPLAYED} periods, and there are"
            f" {periods}. Give a longer history."
        )
    return InputError(
        f"The warm-up must leave {LEAST_REPLAYED} of the {periods:,} periods to replay. Use ",
        Option("warmup", longest_warmup),
        " or less.",
    )
