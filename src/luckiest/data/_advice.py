"""Judging the data once, as a whole, and offering only the readings that are seen to work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._looks import (
    MANY,
    Look,
    changes_among,
    check_one_scale,
    could_be_prices,
    looks_of,
    starts_from_zero,
    stays_positive,
)
from luckiest.data._names import Names, column_name, is_no_result, parts_of_bars
from luckiest.data._options import PanelOptions, Reading, Unclear, check_options
from luckiest.data._panel import Panel
from luckiest.data._readings import Proposals, large_units
from luckiest.data._table import Column, Dataset, Place, Sheet, is_below_two, known

_MOST_OFFERS = 6
# The options that an offer spells out, in this order. It leaves all others as they are.
_SHOWN = (
    "time", "long", "columns", "exclude", "prices", "percent", "log", "capital", "cumulative",
    "flows", "returns", "every", "calendar", "missing", "dayfirst", "monthfirst",
)  # fmt: skip
_SURELY_A_LEVEL = 10  # a series that never loses, and reaches this, is no returns
_CUT_OFF = 20  # times as large as any other value


def advised(read: Callable[[PanelOptions], Panel], options: PanelOptions) -> Panel:
    """The panel, or a refusal with each whole set of options under which `read` succeeds."""
    try:
        return read(options)
    except Unclear as error:
        if error.is_whole:
            raise InputError(*error.args) from None
        parts, readings, last_resort = list(error.args), error.readings, error.last_resort
    obstacles: list[InputError] = []
    offers = list(islice(_working(read, options, readings, obstacles), _MOST_OFFERS))
    for conditions, tried in offers:
        parts.append(f"\nIf {', and '.join(conditions)}, use")
        if needless := [name for name in _SHOWN if options.get(name) and not tried.get(name)]:
            parts += [", in place of ", Option(needless[0]), ","]
        parts.append("\n ")
        for name in filter(tried.get, _SHOWN):
            parts += [" ", Option(name, tried[name])]
    if not offers and obstacles:
        parts += ["\nThe likeliest reading fails too. ", *obstacles[0].args]
    raise InputError(*parts, *last_resort)


def _working(
    read: Callable[[PanelOptions], Panel],
    options: PanelOptions,
    readings: Sequence[Reading],
    obstacles: list[InputError],
    depth: int = 3,
) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """The readings that pass every check, each completed by any further choice that it needs."""
    for condition, changed in readings[:_MOST_OFFERS] if depth else ():
        tried: Any = {**options, **changed}
        try:
            check_options(tried)
            panel = read(tried)
        except InputError as error:
            obstacles.append(error)
            further = error.readings if isinstance(error, Unclear) else []
        else:
            if not panel.scale_in_doubt():
                yield [condition], tried
                continue
            further = large_units(panel)
        for conditions, whole in _working(read, tried, further, obstacles, depth - 1):
            yield [condition, *conditions], whole


def judge(data: Dataset, capitals: Mapping[str, float], options: PanelOptions) -> None:
    """Refuse data that is not plainly what the options say, and tell what each column is like."""
    sheets = data.sheets
    if options.get("returns") or (options.get("prices") and not _false_prices(sheets, options)):
        return
    series = [one for sheet in sheets for one in _results(sheet)]
    looks = looks_of(series, [whole_of(one, capitals, options) for one in series], options)
    pairs = [pair for sheet in sheets for pair in changes_among(_results(sheet))]
    if not options.get("prices") and not pairs and set(looks) == {Look.RETURNS}:
        for sheet in sheets if data.is_file else ():
            for one in _results(sheet):
                _refuse_cut_off_value(one, sheet.place, whole_of(one, capitals, options))
        return

    found = {one.name: look for one, look in zip(series, looks)}
    variants = [one for one in series if one.is_variant]
    if Look.LARGE in looks and len({found[one.name] for one in variants}) == 1:
        benchmark = next((one for one in series if one.is_benchmark), variants[0])
        check_one_scale([known(one.cells) for one in variants], known(benchmark.cells), None)
    expected = "prices" if options.get("prices") else "returns"
    parts: list[Part] = [f"The values are not plainly {expected}. They look like"]
    for look in Look:
        if names := [name for name in found if found[name] is look]:
            parts.append(f"\n  {look.value}: {listed(names)}")
    for pair in pairs[:_MOST_OFFERS]:
        parts.append(f"\n{quoted(pair.part.name)} is the change in {quoted(pair.total.name)}.")
    insist = "\nOnly if every value is one period's own gain or loss, add ", Option("returns", True)
    levels = [one for one in series if found[one.name] is Look.LEVEL]
    is_plain = pairs or any(max(known(one.cells)) > _SURELY_A_LEVEL for one in levels)
    if options.get("prices"):
        is_plain = False
        insist = "\nTo insist that a column holds prices, name it in ", Option("columns")
    # Totals that do not yield returns are nothing that another option could mend.
    proposals = Proposals(variants, found, options)
    readings = () if options.get("cumulative") else proposals.readings(pairs)
    raise Unclear(*parts, readings=readings, last_resort=() if is_plain else (*insist, "."))


def whole_of(series: Column, capitals: Mapping[str, float], options: PanelOptions) -> float:
    """The value that stands for 100%."""
    whole = 100 if options.get("percent") else 1
    return 1 if series.in_percent else capitals.get(series.name, whole)


def _results(sheet: Sheet) -> list[Column]:
    return [one for one in sheet.series if one.is_variant or one.is_benchmark]


def _false_prices(sheets: Sequence[Sheet], options: PanelOptions) -> bool:
    """Is any column no price? An equity curve with a bad value is refused, and never left out."""
    stated = Names(map(column_name, options.get("columns") or ()))
    headers = list({one.header: None for sheet in sheets for one in sheet.variants})
    bars = parts_of_bars(headers)
    is_log = not all(map(is_no_result, headers))  # or else the names are a sweep's
    for sheet in sheets:
        for one in _results(sheet):
            values = known(one.cells)
            if not stays_positive(values):
                if values[0] <= 0 or starts_from_zero(values) or is_no_result(one.header):
                    return True
                row, price = next((row, x) for row, x in enumerate(one.cells) if x <= 0)
                raise InputError(
                    f"{price:g} in {quoted(one.name)} at {sheet.place(row)} is not positive, so it"
                    " is no price. Correct it; or, if all was lost, write 0 from there on. If these"
                    " are returns, leave out ",
                    Option("prices"),
                    ".",
                )
            if one.is_benchmark or stated.named(one.name) or stated.named(one.header):
                continue
            is_other = one.header in bars or (is_log and is_no_result(one.header))
            if is_other or not could_be_prices(values):
                return True
    return False


def _refuse_cut_off_value(series: Column, place: Place, whole: float) -> None:
    """A file that ends in the middle of 9.6e-05 holds 9.6, and a slip of the point can too."""
    values = known(series.cells)
    if len(values) < MANY or (is_below_two(values) and abs(values[-1]) <= 1):
        return
    stray = max(min(values), max(values), key=abs)
    if abs(stray) <= whole:
        return
    runner_up = sorted(map(abs, values))[-2]
    if 0 < runner_up < min(whole / 2, abs(stray) / _CUT_OFF):
        raise InputError(
            f"{stray:g} in {quoted(series.name)} at {place(series.cells.index(stray))} is far"
            f" outside its other values, which stay within {runner_up:.2g}."
            " The line may be mistyped or cut off. Correct it, or insist with ",
            Option("returns", True),
            ".",
        )
