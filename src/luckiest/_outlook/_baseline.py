"""What a backtest leads one to expect: its winner's returns, and a forecast of their drift."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from luckiest._core import InputError, Note, Option, Report, number, quoted
from luckiest._sweep import Settings, Sweep, VariantEstimate, cash_notes
from luckiest.comparison import Forecast, forecast_alone, forecast_of
from luckiest.data import PanelFacts, compact

_FEWEST_PERIODS = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Baseline:
    """All that `outlook` and `monitor` need of a backtest. An audit keeps one for its winner."""

    name: str
    names: tuple[str, ...]  # of the whole sweep
    variant: VariantEstimate
    forecast: Forecast | None  # None if the backtest could not tell
    annualise: float | None
    facts: PanelFacts
    times: tuple[datetime, ...] | None
    compounds: bool  # false if the values look like percent or money
    in_excess: bool  # whether a risk-free rate has come off
    risk_free_annual: float | None  # that rate, if it was one figure and not a column

    @classmethod
    def of(cls, sweep: Sweep, forecast: Forecast | None) -> "Baseline":
        """Futures are drawn from what would be held: the winner's own, on all periods."""
        panel = sweep.panel
        return cls(
            name=sweep.winner,
            names=panel.names,
            variant=VariantEstimate(compact(panel.only(sweep.winner).returns[0])),
            forecast=forecast,
            annualise=sweep.settings.annualise,
            facts=panel.facts(),
            times=panel.times,
            compounds=not panel.scale_in_doubt(),
            in_excess=panel.in_excess,
            risk_free_annual=sweep.risk_free_annual,
        )

    def known_forecast(self) -> Forecast:
        if self.forecast is None:
            raise InputError(
                f"The backtest gives no forecast for {quoted(self.name)}. State the Sharpe ratio"
                " that you expect with ",
                _expectation_option(self.annualise),
                ".",
            )
        return self.forecast


def baseline_for(
    backtest: Any,
    settings: Settings,
    rows: str | None,
    expected: float | None,
    annual_expected: float | None,
) -> tuple[Baseline, tuple[Note, ...]]:
    """What an analysis makes of returns or of an audit report, and the notes from reading them."""
    annualise, trials = settings.annualise, settings.trials
    if isinstance(backtest, Report) or hasattr(backtest, "_baseline"):
        baseline = _kept_by(backtest, annualise, trials)
        stated = _stated(expected, annual_expected, baseline.annualise, trials)
        return replace(baseline, forecast=stated or baseline.forecast), ()

    stated = _stated(expected, annual_expected, annualise, trials)
    sweep = Sweep.open(backtest, settings, rows)  # no benchmark comes off: what is held is unhedged
    panel = sweep.panel
    if panel.periods < _FEWEST_PERIODS:
        raise InputError(
            f"A backtest needs at least {_FEWEST_PERIODS} periods to draw futures from, not"
            f" {panel.periods}. Give more."
        )
    if not sweep.judged:
        raise InputError(
            "The backtest's returns do not vary, so they show no risk. Check the data."
        )
    baseline = Baseline.of(sweep, stated or _forecast_of_winner(sweep, trials))
    return baseline, (*panel.notes, *cash_notes([baseline.name], [baseline.variant.sharpe(1)]))


def _kept_by(report: object, annualise: float | None, trials: int | None) -> Baseline:
    baseline: Baseline | None = getattr(report, "_baseline", None)
    if baseline is None:
        raise InputError("This report keeps no returns of a winner. Give the backtest's returns.")
    if trials is not None:
        raise InputError("The audit has counted the trials. Give ", Option("trials"), " to it.")
    if annualise is None or annualise == baseline.annualise:
        return baseline
    if baseline.annualise is not None:
        raise InputError(
            "The audit was run with ",
            Option("annualise", baseline.annualise),
            f", not {annualise:g}. Leave it out here.",
        )
    return replace(baseline, annualise=annualise)


def _expectation_option(annualise: float | None) -> Option:
    return Option("expected" if annualise is None else "annual_expected")


def _stated(
    expected: float | None, annual_expected: float | None, annualise: float | None, trials: object
) -> Forecast | None:
    """The Sharpe ratio that the user states is taken as the truth, with no doubt about it."""
    given = {"expected": expected, "annual_expected": annual_expected, "trials": trials}
    names = [name for name, value in given.items() if value is not None]
    if len(names) > 1:
        raise InputError("Give ", Option(names[0]), " or ", Option(names[1]), ", not both.")
    if expected is not None:
        return Forecast(number("expected", expected, -100, 100), 0.0)
    if annual_expected is None:
        return None
    if annualise is None:
        raise InputError(
            Option("annual_expected"),
            " needs the periods in a year: add ",
            Option("annualise"),
            ".",
        )
    return Forecast(
        number("annual_expected", annual_expected, -100, 100) / math.sqrt(annualise), 0.0
    )


def _forecast_of_winner(sweep: Sweep, trials: int | None) -> Forecast:
    """`trials` is as the user gave it."""
    search, annualise = sweep.search, sweep.settings.annualise
    if search.is_adaptive:
        raise InputError(
            f"{search.cause} Their backtest gives no forecast. An audit can make one, from unseen"
            " periods or if told that the variants were fixed. In Python, pass its report. Or state"
            " the Sharpe ratio that you expect with ",
            _expectation_option(annualise),
            ".",
        )
    if len(sweep.own) > 1:
        return forecast_of(sweep)
    if trials is None and sweep.trials == 1:
        raise InputError(
            "A backtest's own Sharpe ratio includes the luck that got it picked. Say how many"
            " variants were tried with ",
            Option("trials"),
            ", or state the Sharpe ratio that you expect with ",
            _expectation_option(annualise),
            ".",
        )
    estimate = sweep.own[sweep.winner].sharpe_with_error(1)
    assert estimate is not None  # returns that do not vary have been refused
    return forecast_alone(estimate, sweep.trials)
