"""Matching portfolio weights with the assets' returns, by name and by time.

`markets` is always the panel of the assets' returns. Weights are set at the end of a period, so the
first return that they earn is in the next row of `markets`. That row is called their *start*. For
example, weights dated Monday have Tuesday's row as their start.

The result for each variant (each strategy that was tried) is an *account*: a `Portfolio` that can
compute its own returns and turnover.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import sub
from typing import Any, NamedTuple

from luckiest._core import DAY, InputError, Note, Option, counted, listed, quoted
from luckiest.data._account import AssetReturns, Portfolio, in_fractions
from luckiest.data._cells import Floats, History, are_finite_and_moderate, floats
from luckiest.data._names import column_name
from luckiest.data._options import PanelOptions
from luckiest.data._pairing import line_up
from luckiest.data._panel import Panel
from luckiest.data._table import show_key
from luckiest.data._weights import Variant, has_period_labels, in_time_order

_LONGEST_CLOSURE = 5 * DAY  # the longest normal time between two daily closes, as over Easter


class _Schedule(NamedTuple):
    """One variant's weights, and when each row of them takes effect."""

    starts: list[int]  # for each row of weights, the row of returns in which it is first held
    weights: dict[str, Floats]  # by asset


def portfolios_of(
    variants: Sequence[Variant],
    markets: Panel,
    costs: Mapping[str, float],
    capital: float,
    options: PanelOptions,
) -> tuple[Panel, dict[str, Portfolio]]:
    """The panel of the assets' returns over the traded periods, and each variant's account by name.

    The traded periods run from the earliest start of any variant to the last row of returns.
    Each weight is divided by `capital`, which is 100 for weights in percent.

    If `markets` has no benchmark, the returned panel gets one: the assets' equal-weighted mix.
    """
    checker, notes = _WeightChecker(markets), []
    schedules: dict[str, _Schedule] = {}
    for variant in variants:
        name = column_name(variant.label)
        if name in schedules:
            raise InputError(f"Two variants are named {quoted(name)}. Rename one.")
        try:
            schedules[name], own_notes = _schedule_of(variant, checker, options)
        except InputError as error:
            raise InputError(f"In the weights of {quoted(name)}: ", *error.args) from None
        notes += own_notes

    first_start = min(schedule.starts[0] for schedule in schedules.values())
    traded = markets.rows(range(first_start, markets.periods))
    asset_returns, mix = _asset_and_equal_weight_returns(traded)
    column_of = {asset: at for at, asset in enumerate(markets.names)}
    accounts = {}
    for name, (starts, weights) in schedules.items():
        held = sorted(column_of.keys() & weights.keys(), key=column_of.__getitem__)
        if lacking := [asset for asset in held if asset not in costs]:
            raise InputError(Option("cost"), f" has no value for {listed(lacking)}. Add them.")
        accounts[name] = Portfolio(
            assets=held,
            weights=[in_fractions(weights[asset], capital) for asset in held],
            costs=[costs[asset] for asset in held],
            columns=[column_of[asset] for asset in held],
            moves_by_period=asset_returns,
            equal_weighted_mix=mix,
            starts=[start - first_start for start in starts] if held else [],
        )
    named = list(zip(accounts, variants))
    panel = replace(
        traded,
        benchmarks=traded.benchmarks or {"equal-weighted mix": mix},
        labels={name: variant.label for name, variant in named if variant.label != name},
        parameters={name: variant.parameters for name, variant in named if variant.parameters},
        # `dropped` lists columns that were left out, and `not_trials` those whose names, such as
        # "benchmark", suggest that they are not strategies. In `markets` those columns are assets.
        # Clear both fields, so that the assets are not reported as variants.
        dropped=(),
        not_trials={},
    )
    return panel.noted(*notes), accounts


def _schedule_of(
    variant: Variant, checker: "_WeightChecker", options: PanelOptions
) -> tuple[_Schedule, list[Note]]:
    """A variant's weights, checked against the assets' returns, and the notes on reading them."""
    # `time_panel` is a panel that gives the time of each row of `weights`.
    time_panel, weights = in_time_order(variant.table, checker.returns.keys(), options)
    starts, own_notes = _start_rows(time_panel, checker.markets)
    # Weights labelled "2024-01" must not earn January's daily returns. That could happen if the
    # weights are less frequent than the returns, or have only one row.
    skips_rows = len(starts) == 1 or starts[-1] - starts[0] >= len(starts)
    if time_panel.times and skips_rows and has_period_labels(variant.table, weights):
        raise InputError(
            "The rows are labelled by whole periods, such as months. A label would be read as the"
            " period's first day, before the weights were known. Date each row by the day on which"
            " its weights were set, as to_timestamp(how='end') does in pandas."
        )
    checked = {asset: checker.checked(asset, column, starts) for asset, column in weights.items()}
    # Leave out `history_note`, which says that the columns cover different numbers of periods.
    notes = [note for note in time_panel.notes if note != time_panel.history_note]
    return _Schedule(starts, checked), notes + own_notes


def _asset_and_equal_weight_returns(markets: Panel) -> tuple[list[AssetReturns], Floats]:
    """The assets' returns in each period, and the return of their equal-weighted mix.

    A missing return is given as 0, and is left out of the mix.
    """
    asset_returns, mix = [], []
    for row in zip(*markets.returns):
        returns = [value if value == value else 0.0 for value in row]  # NaN becomes 0
        asset_returns.append(AssetReturns.of(returns))
        mix.append(math.fsum(returns) / max(1, sum(map(math.isfinite, row))))
    return asset_returns, floats(mix)


def _start_rows(time_panel: Panel, markets: Panel) -> tuple[list[int], list[Note]]:
    """The start of each row of weights, and notes on how the weights and the returns line up.

    `time_panel` gives the time of each row of weights.
    """
    rows = line_up(time_panel, markets, "the markets")
    stamps = time_panel.times or time_panel.index or range(time_panel.periods)
    starts = [
        _start_between_rows(stamp, markets) if row is None else row + 1
        for stamp, row in zip(stamps, rows)
    ]
    for stamp, start, previous_start in zip(stamps, starts, [-1, *starts]):
        # Two rows of weights cannot share a start, unless both come after the last return.
        if start is None or (start == previous_start and start < markets.periods):
            raise InputError(
                f"The markets have no row for {show_key(stamp)}. Give weights only at times that"
                " have a row of returns."
            )
    found = [start for start in starts if start is not None]
    if found[0] >= markets.periods:
        raise InputError("The weights begin where the returns end, so they earn nothing.")
    return found, _alignment_notes(found, rows, stamps[-1], markets.periods)


def _alignment_notes(
    starts: list[int], rows: Sequence[int | None], last_stamp: Any, periods: int
) -> list[Note]:
    """Notes on weights that run past the last return, fall between two returns, or stop early.

    For each row of weights, `rows` has the row of returns at the same time, or None. `periods` is
    the number of rows of returns.
    """
    notes, unused = [], starts.count(periods)
    if unused > 1:
        text = (
            f"The returns end before the weights do, so the last {unused:,} rows of weights earn"
            " nothing."
        )
        notes.append(Note("date-range", text))
    if any(row is None and 0 < start < periods for row, start in zip(rows, starts)):
        text = (
            "Weights that are dated on a day with no returns were treated as set at the previous"
            " close."
        )
        notes.append(Note("weights-moved", text))
    longest_holding = max(map(sub, starts[1:], starts), default=math.inf)
    last_holding = periods - starts[-1]
    if last_holding > 2 * longest_holding:
        text = (
            f"The last weights, dated {show_key(last_stamp)}, are held for"
            f" {counted(last_holding, 'period')} with no rebalancing. If the backtest ends on that"
            " date, end the returns there too."
        )
        notes.append(Note("weights-end-early", text))
    return notes


def _start_between_rows(stamp: Any, markets: Panel) -> int | None:
    """The start of weights whose time, `stamp`, matches no row of returns.

    Such weights may earn the next return only if the market was closed at their time, as on a month
    end that is a Sunday. If the market may have been open, part of the next return could already
    have been known when the weights were set. That would be look-ahead, so the result is None.

    Weights that are dated one period before the first return need no such closure. They are taken
    to be set at the start of that return's period.
    """
    is_dated = not isinstance(stamp, int | float)
    stamps: Sequence[Any] = (markets.times if is_dated else markets.index) or ()
    if is_dated and (stamp.tzinfo is None) != (stamps[0].tzinfo is None):
        stamp = stamp.replace(tzinfo=stamps[0].tzinfo)
    start, gaps = bisect_right(stamps, stamp), list(map(sub, stamps[1:], stamps))
    if start == len(stamps):  # the weights are dated after the last return, and earn nothing
        return start
    is_daily = is_dated and round(min(gaps, default=DAY) / DAY) == 1
    if start == 0:  # the weights may be dated on the row that `pct_change().dropna()` removed
        is_one_row_earlier = gaps and min(gaps) <= stamps[0] - stamp <= max(gaps)
        return start if is_one_row_earlier else None
    was_closed = is_daily and gaps[start - 1] <= _LONGEST_CLOSURE
    return start if was_closed and stamp.date() < stamps[start].date() else None


class _WeightChecker:
    """Checks that no asset is held during a gap in its returns.

    A *gap* is a run of rows in which the asset has no return, such as before it was listed or after
    it was delisted.
    """

    def __init__(self, markets: Panel) -> None:
        self.markets, self.returns = markets, dict(zip(markets.names, markets.returns))
        self.gaps = {
            # `History` serves here as a plain set of rows. Leaving out the rows that have a return
            # gives the rows that have none, and each run of those rows is a gap.
            asset: History.without(bytes(map(math.isfinite, returns))).runs
            for asset, returns in self.returns.items()
        }

    def checked(self, asset: str, weights: Floats, starts: list[int]) -> Floats:
        """One asset's weights, checked against its returns, with 0 for each blank."""
        gaps = self.gaps.get(asset, [range(self.markets.periods)])
        may_have_blanks = not are_finite_and_moderate(weights)  # a quick test
        # `History.within` gives the rows that have a weight, or None if no weight is blank.
        if may_have_blanks and (non_blank := History.within(weights)):
            # Check the first blank after each run of rows that have a weight.
            first_blanks = [run.stop for run in non_blank.runs if run.stop < len(weights)]
            for row in first_blanks:
                if weights[row - 1]:
                    self._refuse_blank_while_held(asset, starts[row], gaps)
            weights = non_blank.placed(non_blank.of(weights), 0.0)  # each blank becomes 0
        for gap in gaps:
            self._refuse_holding_in_gap(asset, weights, starts, gap)
        return weights

    def _refuse_blank_while_held(self, asset: str, start: int, gaps: Sequence[range]) -> None:
        """Refuse a blank weight after a nonzero weight, unless the asset then has no return.

        Such a blank is ambiguous, since it means "sell" in pandas and "keep" in vectorbt. `start`
        is the row of returns in which the blank would take effect.
        """
        start = min(start, self.markets.periods - 1)
        if not any(start in gap for gap in gaps):
            raise InputError(
                f"The weight on {quoted(asset)} is blank at {self._when(start - 1)}, while"
                " it is held. Write 0 to sell it. To trade nothing, leave out the row."
            )

    def _refuse_holding_in_gap(
        self, asset: str, weights: Floats, starts: list[int], gap: range
    ) -> None:
        """Refuse to hold an asset during a gap in its returns.

        The exception is a holding that lost 100% just before the gap, and so is worthless.
        """
        first_row = max(0, bisect_right(starts, gap.start) - 1)
        for row in range(first_row, bisect_left(starts, gap.stop)):  # weights held during the gap
            if weights[row]:
                is_worthless = starts[row] < gap.start and self.returns[asset][gap.start - 1] == -1
                if not is_worthless:
                    raise self._no_return_error(asset, max(starts[row], gap.start))

    def _no_return_error(self, asset: str, period: int) -> InputError:
        advice = (
            "Hold it only while it is listed. If its market was shut, carry its last price forward."
            " If it delists while held, give its return on delisting, and then 0 until it is sold."
        )
        if asset not in self.returns:
            advice = (
                f"Assets are matched by name, and the markets are {listed(self.markets.names)}."
            )
        when = self._when(period)
        return InputError(f"{quoted(asset)} is held at {when}, but has no return then. {advice}")

    def _when(self, row: int) -> str:
        stamps = self.markets.times or self.markets.index
        return show_key(stamps[row]) if stamps else f"row {row + 1:,}"
