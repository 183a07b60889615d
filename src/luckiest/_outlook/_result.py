"""The reports of `outlook` and `monitor`."""

from dataclasses import dataclass
from datetime import datetime

from luckiest.data import PanelReport


@dataclass(frozen=True)
class ConePoint:
    """One point of the fan chart: the range of the return over the next `period` periods.

    The return is cumulative, and is compounded if the report's `compounded` is true. The range is
    the central interval of the simulated paths, at the report's `confidence`.

    Attributes:
        period: how many periods ahead this point is.
        low: the low end of the range for the cumulative return, as a fraction.
        middle: the median cumulative return, as a fraction.
        high: the high end of the range for the cumulative return, as a fraction.
    """

    period: int
    low: float
    middle: float
    high: float


@dataclass(frozen=True, kw_only=True, repr=False)
class OutlookReport(PanelReport):
    """What `outlook` found. Returns and drawdowns are fractions.

    Sharpe ratios, means and volatilities are annual if `annualise` was given. If the backtest's
    returns seem to be in percent or in money, they are summed in that unit and not compounded, and
    drawdowns are None.

    Attributes:
        name: the variant that the outlook is for.
        annualise: the periods in a year, or None.
        horizon: how many periods the forecast covers.
        half_life: the lag, in years, at which the autocorrelation of the true Sharpe ratio falls to
            0.5. None if the Sharpe ratio and the volatility were assumed to be constant.
        confidence: the share of simulated paths that lie within each reported range. At 0.9, a
            range runs from the 5th percentile to the 95th.
        seed: the seed of the draws.
        paths: how many paths were simulated.
        block_length: how many consecutive periods were resampled together.
        compounded: whether returns were compounded, which requires them to be fractions.
        expected: the forecast of the true Sharpe ratio, on which the simulated paths are centred.
        uncertainty: the standard deviation of the true Sharpe ratio about `expected`. It is 0 if
            you stated the ratio with `expected` or `annual_expected`.
        expected_return: the forecast mean return, which is `expected` times `volatility`. It is not
            compounded.
        volatility: the median forecast of the standard deviation of returns over the horizon.
        return_low: the low end of the range for the cumulative return at the horizon.
        return_median: the median cumulative return at the horizon.
        return_high: the high end of the range for the cumulative return at the horizon.
        sharpe_low: the low end of the range for the realised Sharpe ratio over the horizon, or None
            for a horizon of one period.
        sharpe_high: the high end of the range for the realised Sharpe ratio over the horizon, or
            None for a horizon of one period.
        loss_probability: the chance of ending the horizon with a loss.
        drawdown_median: the median of the simulated paths' maximum drawdowns.
        drawdown_mean: the mean of the simulated paths' maximum drawdowns. The worst paths usually
            pull it above the median.
        drawdown_95: the 95th percentile of the simulated paths' maximum drawdowns.
        under_water_median: the median of the longest time under water, in periods.
        under_water_95: the 95th percentile of the longest time under water, in periods. No time
            under water can exceed the horizon.
        stop: the drawdown at which trading would stop, or None.
        stop_probability: the chance of a drawdown of at least `stop` within the horizon, or None.
        backtest_sharpe: the backtest's own Sharpe ratio.
        backtest_return: the backtest's mean return, not compounded.
        backtest_volatility: the standard deviation of the backtest's returns.
        backtest_drawdown: the backtest's maximum drawdown, over its whole length.
        backtest_drawdown_within: the backtest's maximum drawdown with at most `horizon` periods
            from peak to trough.
        cone: the range of the cumulative return, from period 0 to the horizon. Its last point holds
            `return_low`, `return_median` and `return_high`.
    """

    name: str
    annualise: float | None
    horizon: int
    half_life: float | None
    confidence: float
    seed: int
    paths: int
    block_length: int
    compounded: bool
    expected: float
    uncertainty: float
    expected_return: float
    volatility: float
    return_low: float
    return_median: float
    return_high: float
    sharpe_low: float | None
    sharpe_high: float | None
    loss_probability: float
    drawdown_median: float | None
    drawdown_mean: float | None
    drawdown_95: float | None
    under_water_median: int
    under_water_95: int
    stop: float | None
    stop_probability: float | None
    backtest_sharpe: float
    backtest_return: float
    backtest_volatility: float
    backtest_drawdown: float | None
    backtest_drawdown_within: float | None
    cone: tuple[ConePoint, ...]
    # The position size at which the median path breaks even, as a share of the backtest's size.
    # None unless that path loses money only because of volatility drag.
    _breakeven_size: float | None

    # The attributes that `repr` shows.
    _headline = ("name", "horizon", "return_median", "loss_probability", "drawdown_95")

    @property
    def brace_for(self) -> float | None:
        """The drawdown to size for: the larger of `drawdown_95` and `backtest_drawdown_within`."""
        if self.drawdown_95 is None or self.backtest_drawdown_within is None:
            return None
        return max(self.drawdown_95, self.backtest_drawdown_within)


@dataclass(frozen=True)
class LivePoint:
    """The live record at the end of one period.

    Attributes:
        period: how many live periods have passed.
        time: the time of this live period, or None if the data has no dates.
        total: the running sum of live returns, as a fraction.
        alarm_level: the level of `total` at or below which the alarm is raised in this period, as a
            fraction.
    """

    period: int
    time: datetime | None
    total: float
    alarm_level: float
    _return: float  # the compounded live return so far
    # `alarm_level` as a compounded return, for the chart. The live volatility drag is deducted.
    _alarm_return: float


@dataclass(frozen=True, kw_only=True, repr=False)
class MonitorReport(PanelReport):
    """What `monitor` found. The periods and times are those of the live record.

    Sharpe ratios and volatilities are annual if `annualise` was given. Returns are fractions. If
    the input seems to be in percent or in money, returns stay in that unit instead.

    Attributes:
        name: the name of the series of live returns that was tested.
        annualise: the periods in a year, or None.
        significance: the limit on the probability that the alarm is ever raised wrongly, however
            often the monitor is run.
        expected: the Sharpe ratio that live returns are tested against. It is never below 0.
        alarm: whether the shortfall of live returns from `expected` has ever been too large to be
            explained by bad luck.
        alarm_period: the live period, counted from 1, in which the alarm was first raised, or None.
        alarm_at: the time at which the alarm was first raised. None if there is no alarm, or if the
            data has no dates.
        pvalue: the lowest significance at which the alarm would have been raised by now.
        live_return: the cumulative live return. It is compounded, unless the returns look like
            percent or money, in which case they are summed.
        total: the sum of the live returns, which the alarm tests. It is not compounded, so it can
            be below -1.
        expected_total: the expected value of `total`, at the Sharpe ratio `expected` and the
            backtest's volatility.
        alarm_level: the alarm's threshold in the latest live period. A `total` at or below it
            raises the alarm.
        sharpe: the live Sharpe ratio, or None if live returns do not vary.
        drawdown: the live maximum drawdown, or None if the returns look like percent or money.
        brace_for: the drawdown to plan for, as in `OutlookReport.brace_for`, or None if `drawdown`
            is None. Its horizon is one year by default. If you passed an audit report as
            `backtest`, the horizon is that audit's option `years`. With neither `annualise` nor
            dates, the horizon is a quarter of the backtest's length.
        deep_fall_period: the live period, counted from 1, in which the drawdown first exceeded
            `brace_for`, or None.
        volatility: the standard deviation of live returns, or None for one period.
        volatility_changed: whether live volatility differs significantly from the backtest's. A
            change by a factor of 1.5 or more leaves the position wrongly sized, whatever its cause,
            so it counts unless sampling error can explain it. A smaller change counts only if
            ordinary volatility clustering cannot explain it either.
        edge: whether the mean live return is now significantly above zero.
        edge_pvalue: the p-value for `edge`. It stays valid however often the monitor is run.
        dead_delay: how long it takes to detect a dead strategy. It is the median number of periods
            until the alarm, if the true Sharpe ratio had been 0 from the first live period. None if
            `expected` is 0.
        dead_delay_from_now: the median number of further periods until the alarm, if the true
            Sharpe ratio fell to 0 now. None if `expected` is 0, or if the alarm has been raised.
        outlook: the returns and drawdowns that were to be expected over a span as long as the live
            record. The live returns are not used to update the forecast.
        track: the live record, thinned to at most about 400 points for a chart.
    """

    name: str
    annualise: float | None
    significance: float
    expected: float
    alarm: bool
    alarm_period: int | None
    alarm_at: datetime | None
    pvalue: float
    live_return: float
    total: float
    expected_total: float
    alarm_level: float
    sharpe: float | None
    drawdown: float | None
    brace_for: float | None
    deep_fall_period: int | None
    volatility: float | None
    volatility_changed: bool
    edge: bool
    edge_pvalue: float
    dead_delay: int | None
    dead_delay_from_now: int | None
    outlook: OutlookReport
    track: tuple[LivePoint, ...]

    _headline = ("alarm", "alarm_period", "pvalue", "edge")
    _detail = ("track",)  # bulky, so it is left out when the report is converted to a dict
