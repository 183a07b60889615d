"""The *baseline*: all that `outlook` and `monitor` need to know about a backtest.

A *sweep* holds the returns of all the variants that a search tried, and the *winner* is the variant
that was chosen. The baseline holds the winner's returns, and an estimate of its true Sharpe ratio.
It is built from a sweep, or taken from an audit report.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from luckiest._core import InputError, Note, Option, Report, Workers, number, quoted, ratio_name
from luckiest._sweep import Settings, Sweep, VariantEstimate, cash_notes, per_period
from luckiest.comparison import (
    SharpeDriftModel,
    TrueSharpeEstimate,
    comparison_of,
    winner_true_ratio,
)
from luckiest.data import Floats, PanelFacts, compact
from luckiest.sharpe import decay_of

_MIN_PERIODS = 20
MAX_HORIZON_MULTIPLE = 50  # the longest horizon, as a multiple of the backtest's length


@dataclass(frozen=True, kw_only=True, repr=False)
class Baseline:
    """The backtest data that `outlook` and `monitor` need. An audit keeps this for its winner."""

    name: str  # the winner's name
    names: tuple[str, ...]  # the names of all the variants in the sweep
    variant: VariantEstimate  # the winner's returns, with their mean and standard deviation
    account_returns: Floats  # the winner's returns before any risk-free rate was subtracted
    # the posterior of the winner's true Sharpe ratio over the backtest, if it was estimated
    true_ratio: TrueSharpeEstimate | None
    stated_sharpe: float | None = None  # the per-period ratio that the user expects, if any
    drift: SharpeDriftModel  # how the true Sharpe ratio changes with time
    years: float  # the forecast's horizon, in years
    cautions: tuple[Note, ...]  # a warning, if `true_ratio` is positive but the winner has decayed
    benchmark: str | None  # the benchmark's name, if the backtest has one
    annualise: float | None
    facts: PanelFacts  # the size and dates of the data, which the report repeats
    times: tuple[datetime, ...] | None
    # Whether the returns are compounded. They are summed if they seem to be in percent or in money.
    compounds: bool
    in_excess: bool  # whether a risk-free rate has been subtracted
    risk_free_annual: float | None  # the risk-free rate, if it was a constant and not a column

    @classmethod
    def of(cls, sweep: Sweep, true_ratio: TrueSharpeEstimate | None) -> "Baseline":
        """The baseline of a sweep's winner.

        It uses the winner's own returns, not hedged against any benchmark, and includes any holdout
        periods.
        """
        panel = sweep.panel.only(sweep.winner).complete()
        return cls(
            name=sweep.winner,
            names=sweep.panel.names,
            variant=VariantEstimate(compact(panel.returns[0])),
            account_returns=compact(panel.returns_before_risk_free(sweep.winner)),
            true_ratio=true_ratio,
            drift=SharpeDriftModel.of(sweep),
            years=sweep.settings.years,
            cautions=tuple(_decay_notes(sweep)) if true_ratio and true_ratio.expected > 0 else (),
            benchmark=panel.benchmark_name,
            annualise=sweep.settings.annualise,
            facts=panel.facts() | {"variants": len(sweep.panel.names)},
            times=panel.times,
            compounds=not sweep.panel.units_in_doubt(),
            in_excess=panel.in_excess,
            risk_free_annual=sweep.risk_free_annual,
        )

    @property
    def horizon(self) -> int:
        """The default horizon, in periods.

        The horizon is `years` converted to periods, but is at most `MAX_HORIZON_MULTIPLE` times the
        backtest's length. If the number of periods in a year is unknown, the horizon is a quarter
        of the backtest's length.
        """
        history = len(self.variant.returns)
        if self.drift.periods_per_year is None:
            return history // 4
        return max(
            1, min(round(self.years * self.drift.periods_per_year), MAX_HORIZON_MULTIPLE * history)
        )

    def forecast(self) -> TrueSharpeEstimate:
        """The forecast of the true Sharpe ratio. A ratio stated by the user has no uncertainty."""
        if self.stated_sharpe is not None:
            return TrueSharpeEstimate(self.stated_sharpe, 0.0, self.horizon)
        if self.true_ratio is None:
            raise InputError(
                f"The backtest gives no forecast for {quoted(self.name)}. State the Sharpe ratio"
                " that you expect with ",
                _expectation_option(self.annualise),
                ".",
            )
        return self.drift.forecast(self.true_ratio, self.years)


def _decay_notes(sweep: Sweep) -> list[Note]:
    """A caution if the winner's Sharpe ratio decayed significantly.

    The test uses the holdout if there is one, since the forecast then comes from the holdout.
    """
    tested = sweep if sweep.panel.unseen is None else sweep.holdout
    decay = decay_of(tested, sweep.winner)
    if not decay.faded:
        return []
    ratio = ratio_name(sweep.panel.benchmark_name)
    text = (
        f"The {ratio} of {quoted(sweep.winner)} has decayed too much to be explained by luck. If"
        " that goes on, it will earn less than the forecast."
    )
    return [Note("faded", text, is_caveat=True)]


def baseline_for(
    backtest: Any,
    settings: Settings,
    rows: str | None,
    workers: Workers,
    half_life: float | None,
    expected: float | None,
    annual_expected: float | None,
) -> tuple[Baseline, tuple[Note, ...]]:
    """The baseline of a backtest, with notes.

    `backtest` may be returns, an audit report, or a `Ledger`, which is a file of recorded trials.
    """
    options = {"expected": expected, "annual_expected": annual_expected, "trials": settings.trials}
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError("Give ", Option(given[0]), " or ", Option(given[1]), ", not both.")
    if half_life is not None:
        settings = settings._replace(half_life=half_life).checked()
    notes: tuple[Note, ...] = ()
    if isinstance(backtest, Report) or hasattr(backtest, "_baseline"):
        baseline = _baseline_of_audit(backtest, settings.annualise, settings.trials)
        if half_life is not None:
            drift = baseline.drift._replace(half_life=settings.half_life)
            baseline = replace(baseline, drift=drift.checked(baseline.years))
    else:
        # As in an audit, the winner is chosen by its alpha over any benchmark. But the baseline
        # uses the winner's unhedged returns.
        settings = settings._replace(lead="alpha")
        sweep = Sweep.open(backtest, settings, rows, workers, takes_ledger=True)
        baseline, notes = _baseline_of_sweep(sweep, given)
    for name in ("expected", "annual_expected"):
        if options[name] is not None:
            number(name, options[name], -100, 100)
    # A Sharpe ratio scales with the square root of time, hence the exponent.
    stated = per_period("expected", expected, annual_expected, baseline.annualise, exponent=0.5)
    return replace(baseline, stated_sharpe=stated), notes


def _baseline_of_sweep(sweep: Sweep, given: list[str]) -> tuple[Baseline, tuple[Note, ...]]:
    """The baseline of a sweep's winner, with notes.

    The user may give at most one of the options `expected`, `annual_expected` and `trials`. `given`
    holds the name of that option, or is empty.
    """
    panel = sweep.panel
    if panel.periods < _MIN_PERIODS:
        raise InputError(
            f"A backtest needs at least {_MIN_PERIODS} periods to draw paths from, not"
            f" {panel.periods}. Give a longer one."
        )
    unhedged = sweep.own  # each variant's own returns, with no benchmark subtracted
    if not any(variant.varies for variant in unhedged.values()):
        raise InputError(
            "The backtest's returns do not vary, so they show no risk. Check the data."
        )
    notes, true_ratio = panel.notes, None
    if panel.unseen is not None:
        # There is a holdout, so the winner's true Sharpe ratio is estimated by a test on it. If the
        # sweep comes from a ledger, the test also marks the holdout as used. That is necessary,
        # because the forecast reveals the holdout's returns.
        comparison = comparison_of(sweep)
        notes, true_ratio = comparison.notes, comparison._unhedged_sharpe_estimate
    elif given in ([], ["trials"]):
        _check_can_forecast(sweep, has_trials=bool(given))
        true_ratio = winner_true_ratio(sweep, unhedged)
    if panel.benchmarks:
        text = "The benchmark is used only to choose the winner by alpha. The outlook is unhedged."
        notes = *notes, Note("unhedged", text)
    baseline = Baseline.of(sweep, true_ratio)
    # Warn if the winner's returns are so steady that they may be interest on cash.
    cash_warning = cash_notes([baseline.name], [baseline.variant.sharpe(ddof=1)])
    return baseline, (*notes, *cash_warning)


def _baseline_of_audit(report: object, annualise: float | None, trials: int | None) -> Baseline:
    """The baseline that an audit report keeps, checked against the options given here."""
    baseline: Baseline | None = getattr(report, "_baseline", None)
    if baseline is None:
        raise InputError("This report has no winner's returns. Give the backtest's returns.")
    if trials is not None:
        raise InputError(
            "The audit has counted the trials. Give ", Option("trials"), " to the audit instead."
        )
    if annualise is None or annualise == baseline.annualise:
        return baseline
    if baseline.annualise is not None:
        raise InputError(
            "The audit was run with ",
            Option("annualise", baseline.annualise),
            f", not {annualise:g}. Leave that option out here.",
        )
    return replace(
        baseline, annualise=annualise, drift=baseline.drift._replace(periods_per_year=annualise)
    )


def _expectation_option(annualise: float | None) -> Option:
    """The option to suggest for stating a Sharpe ratio, which is annual if `annualise` is set."""
    return Option("expected" if annualise is None else "annual_expected")


def _check_can_forecast(sweep: Sweep, *, has_trials: bool) -> None:
    """Refuse to forecast where selection bias cannot be estimated.

    The bias is unknown in two cases:

    - An optimiser chose the variants (an adaptive search).
    - There is only one series, and the user has not said how many variants were tried.
    """
    search, annualise = sweep.search, sweep.settings.annualise
    if search.is_adaptive:
        # `search.cause` is a sentence that says why the search is taken to be adaptive.
        raise InputError(
            f"{search.cause} No forecast can be made from an optimiser's backtest. Run an audit"
            " with a holdout. Or, if you listed the variants before you saw any results, run an"
            " audit and tell it that the search was fixed. In Python, you can pass the audit's"
            " report here. Otherwise, state the Sharpe ratio that you expect with ",
            _expectation_option(annualise),
            ".",
        )
    if sweep.trials == 1 and not has_trials:
        raise InputError(
            "A backtest's own Sharpe ratio includes the luck that got it picked. Say how many"
            " variants were tried with ",
            Option("trials"),
            ", or state the Sharpe ratio that you expect with ",
            _expectation_option(annualise),
            ".",
        )
