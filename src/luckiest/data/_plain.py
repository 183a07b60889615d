"""Checks that the values are plainly what the options say: returns, prices or running totals.

The rules in `_kinds` infer each series' *kind*, such as returns, prices or a running total. Values
are *plain* if those rules leave no doubt about their kind. If there is doubt, these checks raise an
error that asks the user how to read the table. These checks are skipped if the user sets the option
`returns`, which declares the values to be returns whatever they look like.

A *variant* is one of the strategies that were tried, and a *sweep* is a set of variants. A series'
`header` is the title of its column. Its `name` differs from its header if the name came from a file
name, or from a column of names in a long-form table. `capitals` maps a series' name to its starting
capital, if the values are profits in money.
"""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._cells import is_below_two, known  # `known` drops the missing values
from luckiest.data._kinds import (
    MANY,  # the fewest periods over which a pattern counts as evidence
    MIN_TOTAL_PERSISTENCE,
    Kind,
    changes,
    changes_among,
    check_one_scale,
    could_be_prices,
    kinds_of,
    persistence,
    starts_from_zero,
    stays_positive,
    typical_move,
)
from luckiest.data._names import Names, column_name, is_auxiliary_column, open_high_low_headers
from luckiest.data._options import PanelOptions
from luckiest.data._question import question
from luckiest.data._table import Column, Dataset, Place, Sheet

# A value that is this many times larger than all others may have lost an exponent such as e-05.
_OUTLIER_RATIO = 20


def check_kinds(data: Dataset, capitals: Mapping[str, float], options: PanelOptions) -> None:
    """Raise an error that asks how to read the data, unless the series are plainly returns.

    With the option `prices`, the series must be plainly prices instead.
    """
    if options.get("returns"):
        return
    if options.get("prices"):
        if others := _non_price_headers(data.sheets, options):
            problem = f"These columns may not be prices: {listed(others)}. Name a column in "
            advice = Option("columns"), " to insist that it holds prices."
            raise _question_about(data, {}, options, problem, *advice)
        return
    series = _variants_and_benchmarks(*data.sheets)
    kinds = kinds_of(series, [divisor_of(one, capitals, options) for one in series], options)
    # One column may hold the changes in another, such as a return column beside an equity column.
    # The table is then the output of a single backtest, and its columns are not variants.
    has_changes = any(changes_among(_variants_and_benchmarks(sheet)) for sheet in data.sheets)
    if has_changes or set(kinds) != {Kind.RETURNS}:
        _refuse_kinds(data, series, kinds, options)
    if data.table.lines:  # only a value that was read from a file can have been truncated
        for sheet in data.sheets:
            for one in _variants_and_benchmarks(sheet):
                _refuse_truncated_value(one, sheet.place, divisor_of(one, capitals, options))


def _refuse_kinds(
    data: Dataset, series: Sequence[Column], kinds: Sequence[Kind], options: PanelOptions
) -> NoReturn:
    """Ask how to read series that are not plainly returns, and name those that are in doubt."""
    variants = [one for one in series if one.is_variant]
    # `Kind.LARGE` means too large to be returns in fractions. If some series is that large and the
    # variants all share one kind, the benchmark and the variants may be in different units.
    # `check_one_scale` raises a more specific error for that case. With no benchmark, the first
    # variant is compared with the others instead.
    if Kind.LARGE in kinds and len({k for one, k in zip(series, kinds) if one.is_variant}) == 1:
        benchmark = next((one for one in series if one.is_benchmark), variants[0])
        variant_values = [known(one.cells) for one in variants]
        check_one_scale(variant_values, known(benchmark.cells), periods_a_year=None)
    # The error lists one kind for each header. Variants from a long-form table or from several
    # files can share a header. If their kinds differ, the error lists a kind that is not returns.
    non_returns = [(one, kind) for one, kind in zip(series, kinds) if kind is not Kind.RETURNS]
    by_header = {one.header: kind for one, kind in [*zip(series, kinds), *non_returns]}
    names = [one.name for one, _ in non_returns if one.name != one.header]
    where = f" in {listed(names)}" if names else ""
    raise _question_about(data, by_header, options, f"The values{where} are not plainly returns.")


def check_totals(data: Dataset, capitals: Mapping[str, float], options: PanelOptions) -> None:
    """Ask how to read the data, unless every series could be a running total from 0."""
    if options.get("returns"):
        return
    for series in _variants_and_benchmarks(*data.sheets):
        values, name = known(series.cells), quoted(series.name)
        if len(set(values[:1000])) < 3:  # too few distinct values to judge
            continue
        typical_step = typical_move(changes(values[:99]))
        furthest_start = max(divisor_of(series, capitals, options) / 2, 5 * typical_step)
        if abs(values[0]) > furthest_start:
            like_a_price = ", like a price" if values[0] > 0 else ""
            problem = f"{name} starts at {values[0]:g}{like_a_price}, so it is not a total from 0."
        elif len(values) >= MANY and persistence(values[:1000]) < MIN_TOTAL_PERSISTENCE:
            # `persistence` is the lag-1 autocorrelation, which is near 1 for a running total.
            problem = f"{name} holds each period's own value, not a running total."
        else:
            continue
        advice = " With ", Option("cumulative"), ", every series must be a running total from 0."
        raise _question_about(data, {}, options, problem, *advice)


def divisor_of(series: Column, capitals: Mapping[str, float], options: PanelOptions) -> float:
    """What to divide this series by to get fractions: 1, 100 for percent, or the capital."""
    if series.in_percent:  # its cells had % signs, and were divided by 100 when they were read
        return 1
    return capitals.get(series.name, 100 if options.get("percent") else 1)


def _question_about(
    data: Dataset, kinds: Mapping[str, Kind], options: PanelOptions, *problem: Part
) -> InputError:
    """The error that asks the user how to read this data's table."""
    series = _variants_and_benchmarks(*data.sheets)
    return question(
        data.table, options, *problem, series=series, kinds=kinds, are_trades=data.are_trades
    )


def _variants_and_benchmarks(*sheets: Sheet) -> list[Column]:
    """The variants and benchmarks of these sheets."""
    return [one for sheet in sheets for one in sheet.series if one.is_variant or one.is_benchmark]


def _non_price_headers(sheets: Sequence[Sheet], options: PanelOptions) -> list[str]:
    """The headers of the series that are not prices, by their values or by their names."""
    # If the user named a series in `columns` or as a benchmark, it need only stay positive.
    chosen = Names(map(column_name, options.get("columns") or ()))
    headers = list({one.header: None for sheet in sheets for one in sheet.variants})
    # A header such as "volume" marks an auxiliary column, which is not a price or equity. This rule
    # is skipped if it would rule out every column.
    auxiliary = list(filter(is_auxiliary_column, headers))
    ruled_out = open_high_low_headers(headers).union(auxiliary if auxiliary != headers else ())
    found = []
    for sheet in sheets:
        for one in _variants_and_benchmarks(sheet):
            values = known(one.cells)
            is_chosen = one.is_benchmark or chosen.named(one.name) or chosen.named(one.header)
            if not stays_positive(values):
                _refuse_bad_price(one, sheet.place)
                found.append(one.header)
            elif not is_chosen and (one.header in ruled_out or not could_be_prices(values)):
                found.append(one.header)
    return list(dict.fromkeys(found))


def _refuse_bad_price(series: Column, place: Place) -> None:
    """Refuse a series that starts like prices but later has a value that is zero or negative.

    The error names that cell, so that the user can correct it.
    """
    values = known(series.cells)
    if values[0] > 0 and not starts_from_zero(values) and not is_auxiliary_column(series.header):
        row, price = next((row, x) for row, x in enumerate(series.cells) if x <= 0)
        raise InputError(
            f"{price:g} in {quoted(series.name)} at {place(row)} is not positive, so it is not a"
            " price. Correct it. A fall to 0 is accepted only as a total loss, with no recovery."
            " If these are returns, leave out ",
            Option("prices"),
            ".",
        )


def _refuse_truncated_value(series: Column, place: Place, divisor: float) -> None:
    """Refuse a single huge value, which may be truncated: 9.6e-05 cut short reads as 9.6.

    `divisor` is the value that means a return of 100%. Only a value larger than that is refused.

    A value such as 1.5 may be a real return of 150%. So a series is accepted at once if all its
    values are between -2 and 2, and its last value is between -1 and 1. The last value has the
    tighter limit because the last line of a file is the most likely to be cut off.
    """
    values = known(series.cells)
    if len(values) < MANY or (is_below_two(values) and abs(values[-1]) <= 1):
        return
    outlier = max(min(values), max(values), key=abs)
    if abs(outlier) <= divisor:
        return
    runner_up = sorted(map(abs, values))[-2]
    if 0 < runner_up < min(divisor / 2, abs(outlier) / _OUTLIER_RATIO):
        raise InputError(
            f"{outlier:g} in {quoted(series.name)} at {place(series.cells.index(outlier))} is far"
            f" outside its other values, which stay within {runner_up:.2g}."
            " The line may be mistyped or cut off. Correct it, or insist with ",
            Option("returns", True),
            ".",
        )
