"""Judging the data once, as a whole, and the ways to read it if it is not plainly returns.

None is chosen for the user. The values say what is possible, and names only rank that. Each way is
tried before it is offered.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import filterfalse, islice
from operator import attrgetter
from typing import Any, get_args

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._cells import is_below_two, known
from luckiest.data._looks import (
    MANY,
    Change,
    Look,
    changes_among,
    check_one_scale,
    could_be_prices,
    in_money,
    is_balance,
    looks_like_percent,
    looks_of,
    persistence,
    starts_from_zero,
    stays_positive,
)
from luckiest.data._names import (
    Names,
    column_name,
    is_no_result,
    is_result,
    likeliest,
    parts_of_bars,
    words,
)
from luckiest.data._options import (
    Capitals,
    Cumulative,
    PanelOptions,
    Reading,
    Unclear,
    also_excluding,
    check_options,
)
from luckiest.data._panel import Panel
from luckiest.data._table import Column, Dataset, Place, Sheet

_MOST_OFFERS = 6
# The options that an offer spells out, in this order. It leaves all others as they are.
_SHOWN = (
    "time", "long", "columns", "exclude", "prices", "percent", "log", "capital", "cumulative",
    "flows", "returns", "every", "calendar", "missing", "dayfirst", "monthfirst",
)  # fmt: skip
_SURELY_A_LEVEL = 10  # a series that never loses, and reaches this, is no returns
_CUT_OFF = 20  # times as large as any other value
_UNITS = ("prices", "percent", "log", "capital", "cumulative", "flows")
_HIGHEST_RATE = 0.25
_FEW = 4  # columns, each of which may be the one result of a run
_FLOWS_NAME = r"deposit|withdraw|\bflows?\b|contribution"
_RETURN_NAME = r"(?!cum|total|gross).*\breturns?"
_MONEY_NAME = r"profit|pnl|\bp l\b|usd"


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
            further = _large_units(panel)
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
    proposals = _Proposals(variants, found, options)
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


class _Proposals:
    def __init__(
        self, variants: list[Column], looks: Mapping[str, Look], options: PanelOptions
    ) -> None:
        self._variants, self._looks, self._options = variants, looks, options
        self._given = {name: options.get(name) for name in ("percent", "log", "capital")}

    def readings(self, pairs: list[Change]) -> Iterator[Reading]:
        # A cost adds up to a total too, and a drawdown changes by the return.
        pairs = [pair for pair in pairs if min(known(pair.part.cells)) < 0]
        pairs = [pair for pair in pairs if not is_no_result(pair.total.header)]
        paired = {one.name for pair in pairs for one in (pair.part, pair.total)}
        others = [one for one in self._variants if one.name not in paired]
        headers = [one.header for one in [*(pair.total for pair in pairs), *others]]
        likely = set(likeliest(headers) or headers)
        pairs = [pair for pair in pairs if pair.total.header in likely and pair.part.is_variant]
        others = [one for one in others if one.header in likely]
        named = [one for one in others if is_result(one.header)]
        plain = list(filterfalse(_is_constant, self._looking(others, Look.RETURNS)))
        if pairs:
            yield from self._from_pairs(pairs, plain)
            if curves := self._looking(named, Look.LEVEL):
                yield from self._from_looks([pair.total for pair in pairs] + curves)
        else:
            yield from self._from_looks(named or others)
            if named and not all(is_result(one.header) for one in plain):
                yield from self._from_looks(plain)  # any of them may be a trial

    def _from_pairs(self, pairs: list[Change], plain: list[Column]) -> Iterator[Reading]:
        """Data that checks itself needs no guess. A return is best, since it needs no capital."""
        first = min(pairs, key=lambda pair: ("capital" in pair.unit, len(pair.unit)))
        alike = [pair for pair in pairs if pair.unit.keys() == first.unit.keys()]
        parts, unit = [pair.part for pair in alike], first.unit
        if "capital" in unit:
            capitals = Capitals({pair.part.name: pair.unit["capital"] for pair in alike})
            is_money = looks_like_percent([first.part.cells]) and min(known(first.total.cells)) > 0
            if not (is_money and is_balance(min(capitals.values()), first.part.cells)):
                unit = self._given  # a plain sum says nothing of the unit
            elif len(set(capitals.values())) > 1:
                unit = {"capital": capitals}
        yield from self._offers(parts, "the result", unit, each=True)
        if plain and not any(unit.values()):
            yield from self._offers(parts + plain, "the result", unit)

    def _from_looks(self, likely: list[Column]) -> Iterator[Reading]:
        plain = list(filterfalse(_is_constant, self._looking(likely, Look.RETURNS)))
        levels, totals = self._levels_and_totals(likely)
        if totals and all(map(_is_total, plain)):
            totals, plain = totals + plain, []  # over few periods, only some totals drift enough
        if not (self._options.get("prices") and levels) and not self._hides_a_trial(plain):
            yield from self._offers(plain, "the result", self._given)

        paid = (one.header for one in self._variants if re.search(_FLOWS_NAME, words(one.header)))
        unit = {"prices": True, "flows": self._options.get("flows") or next(paid, None)}
        yield from self._offers(levels, "the equity or price", unit, each=True)

        adds_up = self._given["capital"] or self._given["log"] or any(map(_is_money, totals))
        for how in ["summed"] if adds_up else get_args(Cumulative):
            yield from self._offers(totals, f"the {how} total", {**self._given, "cumulative": how})

        large = [one for one in self._looking(likely, Look.LARGE) if _is_money(one) or not plain]
        yield from self._offers(large, "the result", {})
        yield from self._offers(self._looking(likely, Look.SMALL), "the result", {})
        logs = self._looking(likely, Look.LOG)
        yield from self._offers(logs, "the result", {**self._given, "log": True})

    def _levels_and_totals(self, likely: list[Column]) -> tuple[list[Column], list[Column]]:
        odd = self._looking(likely, Look.LEVEL, Look.GAINS, Look.TOTAL)
        totals, others = list(filter(_is_total, odd)), list(filterfalse(_is_total, odd))
        levels = [one for one in self._looking(others, Look.LEVEL) if could_be_prices(one.cells)]
        levels = [one for one in levels if not re.fullmatch(_RETURN_NAME, words(one.header))]
        if self._looking(likely, Look.RETURNS):  # beside returns, a tiny level is a rate
            levels = [one for one in levels if _start(one) > _HIGHEST_RATE or is_result(one.header)]
        fallen = self._looking(others, Look.TOTAL)
        if levels:  # a curve that is short, never moved or fell below 0 is still a trial
            starts, headers = set(map(_start, levels)), {one.header for one in levels}
            alike = [one for one in likely if one.header in headers or _start(one) in starts]
            return levels + alike + [one for one in fallen if _start(one) > 0], totals
        return [], totals and totals + fallen

    def _looking(self, series: list[Column], *looks: Look) -> list[Column]:
        return [one for one in series if self._looks[one.name] in looks]

    def _hides_a_trial(self, kept: list[Column]) -> bool:
        """Is a column that would be left out named like those kept, but for its numbers?"""
        left = self._looking(self._variants, Look.TOTAL, Look.GAINS, Look.LEVEL, Look.LARGE)
        return not _families(kept).isdisjoint(_families(left))

    def _offers(
        self, kept: list[Column], what: str, unit: Mapping[str, object], *, each: bool = False
    ) -> Iterator[Reading]:
        """These as the variants. With `each`, also any one alone, if they may be one run's log."""
        if not kept:
            return
        names, headers = {one.name for one in kept}, dict.fromkeys(one.header for one in kept)
        left = [one for one in self._variants if one.name not in names]
        # A column that is in every file goes by its header.
        label = attrgetter("name" if any(one.header in headers for one in left) else "header")
        own = list(dict.fromkeys(label(one) for one in self._variants if one.name in names))
        others = [name for name in dict.fromkeys(map(label, left)) if name != unit.get("flows")]
        changed: dict[str, object] = {**dict.fromkeys(_UNITS), **unit}
        if len(own) <= len(others) or (others and self._options.get("columns")):
            changed["columns"] = own
        elif others:
            changed["exclude"] = also_excluding(others, self._options).value
        holds = "holds" if len(own) == 1 else "each hold"
        rest = f", and no trial is among {listed(others)}" if others else ""
        yield Reading(f"{listed(own)} {holds} {what} of a strategy that you tried{rest}", changed)
        start_apart = max(map(_start, kept)) > 2 * min(map(_start, kept)) > 0  # unlike a sweep's
        is_log = others or start_apart or all(map(is_result, headers))
        if each and is_log and 1 < len(headers) <= _FEW and len(_families(kept)) > 1:
            for header in headers:
                yield from self._offers([one for one in kept if one.header == header], what, unit)


def _large_units(panel: Panel) -> list[Reading]:
    """For values that are too large to be fractions."""
    name, percent = words(panel.names[0]), Reading("the values are percent", {"percent": True})
    if re.search(r"%|pct|percent", name):
        return [percent]
    money = in_money(known(panel.returns[0]))
    return [money] if re.search(_MONEY_NAME, name) else [percent, money]


def _families(series: list[Column]) -> set[str]:
    """The variants of a sweep differ only in their numbers, or below their first header row."""
    return {re.sub(r"[\d.]+|/.*", "0", one.header) for one in series}


def _start(series: Column) -> float:
    return next(filterfalse(math.isnan, series.cells), 0.0)


def _is_money(series: Column) -> bool:
    return re.search(_MONEY_NAME, words(series.header)) is not None


def _is_constant(series: Column) -> bool:
    """And not 0, which a variant that never trades would be."""
    values = known(series.cells)
    return bool(values) and min(values) == max(values) != 0


def _is_total(series: Column) -> bool:
    values = known(series.cells)
    return starts_from_zero(values) and persistence(values[:1000]) > 0.25 and len(set(values)) > 2
