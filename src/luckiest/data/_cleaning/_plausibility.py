"""A column is a variant only if it could be what its role says. The rest are refused by name."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._cleaning._patterns import (
    MANY,
    accumulates,
    changes,
    first_moves,
    longest_gain,
    never_loses,
    overlaps,
    persistence,
    similarity,
    starts_from_zero,
    thinned,
    typical_move,
    wanders,
)
from luckiest.data._cleaning._values import known
from luckiest.data._columns._roles import Role
from luckiest.data._names import Names, words
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._sheet import Dataset, Series, Sheet
from luckiest.data._table import Floats, is_below_two

_LOG_NAME = re.compile(r"(?i)(?<![a-z])(log|ln)[\W_]?ret|returns?[\W_]log\b")
_TOTAL_NAME = re.compile(r"(?i)cum|equity|balance|drawdown")
_NOT_A_PRICE = r"\b(volume|turnover|open interest)$|^(volume|rf|risk free)\b"
_INSIST: tuple[Part, ...] = ("insist with ", Option("returns", True))


class _Suspect(NamedTuple):
    """A series as the rules see it."""

    series: Series
    values: Floats  # those that are known
    whole: float  # the value that stands for a return of 100%
    sheet: Sheet


_Rule = Callable[[list[_Suspect], Dataset], list[_Suspect]]


def refuse_implausible(data: Dataset, options: PanelOptions) -> None:
    if options.get("returns"):
        return
    whole = options.get("capital") or (100 if options.get("percent") else 1)
    suspects = [
        _Suspect(series, known(series.values), 1 if series.in_percent else whole, sheet)
        for sheet in data.sheets
        for series in sheet.series
        if series.role not in (Role.RATE, Role.FLOWS)
    ]
    if options.get("prices"):
        _refuse_false_prices(suspects, options)
        return
    for rule, cause in _RULES:
        if found := rule(suspects, data):
            remedies = _for_levels(found, suspects, options) if rule is _levels else []
            if rule is _wanderers:
                remedies = [("give each period's own return in their place",)]
            raise _refusal(cause, found, suspects, [*remedies, _INSIST], options)
    if options.get("capital"):
        if found := [s for s in suspects if 0 < typical_move(s.values) < min(0.1, s.whole / 1e5)]:
            cause = "are too small to be money beside this capital, so they may be returns already"
            raise _refusal(cause, found, suspects, [_INSIST], options)
    elif not options.get("log") and (found := list(filter(_is_named_log, suspects))):
        remedies = (
            [("convert them with ", Option("log", True))] if len(found) == len(suspects) else []
        )
        raise _refusal("are named as log returns", found, suspects, [*remedies, _INSIST], options)
    if data.is_file:
        for suspect in suspects:
            _refuse_stray_value(suspect)


def _refusal(
    cause: str,
    found: list[_Suspect],
    suspects: list[_Suspect],
    remedies: list[Sequence[Part]],
    options: PanelOptions,
) -> InputError:
    names = dict.fromkeys(suspect.series.name for suspect in found)
    others = [s.series for s in suspects if s.series.is_variant and s.series.name not in names]
    # Where nearly all are refused, the few that slipped through are no better.
    varying = sum(len(set(known(series.values)[:500])) > 1 for series in others[: len(found) + 20])
    if len(found) <= 10 * varying and all(suspect.series.is_variant for suspect in found):
        headers = dict.fromkeys(suspect.series.header for suspect in found)
        is_whole_column = not any(series.header in headers for series in others)
        left = _shortly(list(headers if is_whole_column else names), others)
        remedies = [
            *remedies[:-1],
            ("leave them out with ", also_excluding(left, options)),
            remedies[-1],
        ]
    parts: list[Part] = [f"These {cause}: {listed(list(names))}. You can ", *remedies[0]]
    for remedy in remedies[1:]:
        parts += [", or ", *remedy]
    return InputError(*parts, ".")


def _shortly(names: list[str], others: list[Series]) -> list[str]:
    """The names or, for many, a pattern such as "Volume/*" that fits them and no other."""
    start, end = (
        re.sub(r"(?<=[/_ ]).*", "*", names[0]),
        re.sub(r".*(?=[/_ ])", "*", names[0], count=1),
    )
    for pattern in (start, end) if len(names) > 4 else ():
        fits_all = len(Names(names).matching(pattern)) == len(names)
        if fits_all and not Names(series.name for series in others).matching(pattern):
            return [pattern]
    return names


def _for_levels(
    found: list[_Suspect], suspects: list[_Suspect], options: PanelOptions
) -> list[Sequence[Part]]:
    if all(value > 0 for suspect in suspects for value in suspect.values):
        units = [name for name in ("capital", "percent", "log") if options.get(name)]
        instead = (" in place of ", Option(units[0])) if units else ()
        return [("convert them with ", Option("prices", True), *instead)]
    series, values, whole, _ = found[0]
    is_cash = len(found) == 1 and series.is_variant and max(values) < whole / 50
    if is_cash and not options.get("risk_free_column") and not options.get("risk_free_annual"):
        return [("take it off as the rate with ", Option("risk_free_column", series.name))]
    return []


def _levels(suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    """Always positive, and either rising and falling slowly or never below 25%."""

    def is_high(suspect: _Suspect) -> bool:
        low, high = min(suspect.values), max(suspect.values)
        # A few numbers typed into a list, such as 1, 2, 3, are prices only if they are close.
        is_close = data.is_export or high < 2 * low
        return suspect.whole / 4 < low < high and high >= suspect.whole / 2 and is_close

    def is_slow(suspect: _Suspect) -> bool:
        return len(suspect.values) >= MANY and persistence(thinned(suspect.values, 400)) > 0.8

    positive = [s for s in suspects if len(s.values) > 2 and all(x > 0 for x in s.values)]
    high = _standing_out(list(filter(is_high, positive)), suspects, data)
    names = {suspect.series.name for suspect in high}
    found = [suspect for suspect in positive if suspect.series.name in names or is_slow(suspect)]
    return _unlike_their_peers(found, suspects)


def _without_a_loss(suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    found = _standing_out([s for s in suspects if never_loses(s.values)], suspects, data)
    return _unlike_their_peers(found, suspects)


def _standing_out(found: list[_Suspect], suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    """A file may have a stray column. Lists are all of one kind, so they are refused together."""
    return found if data.is_export or len(found) == len(suspects) else []


def _unlike_their_peers(found: list[_Suspect], suspects: list[_Suspect]) -> list[_Suspect]:
    """A seller of insurance can be lucky. Then others move as it does, and lose only rarely."""
    if not found:
        return []
    losers = [s for s in suspects if any(value < 0 for value in s.values)][:20]
    peers = [(longest_gain(s.values), typical_move(changes(s.values[:200]))) for s in losers]

    def has_peer(values: Floats) -> bool:
        gains, step = longest_gain(values), typical_move(changes(values[:200]))
        return any(4 * run >= gains and step / 3 < other < 3 * step for run, other in peers)

    return [suspect for suspect in found if not (peers and has_peer(suspect.values))]


def _running_totals(suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    """Those that add up another column. A wide sweep is too large to try every pair."""
    if not data.is_export:
        return []
    found = []
    for suspect in suspects:
        total, beside = suspect.series.values, suspect.sheet.series
        is_slow = 1 < len(beside) <= 30 and persistence(thinned(suspect.values, 50)) > 0.3
        if is_slow and any(accumulates(total, other.values) for other in beside):
            found.append(suspect)
    return found


def _wanderers(suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    if data.is_export:
        found = list(filter(_wanders_in_a_file, suspects)) or _short_totals(suspects)
    elif any(wanders(s.values) for s in suspects[:: len(suspects) // 3 + 1]):
        # Lists are all of one kind, so a few tell. They hold no stray balance, only a total from 0.
        found = [s for s in suspects if starts_from_zero(s.values) and wanders(s.values)]
    else:
        return []
    # Overlap is a property of the whole sweep, and a few series show it more surely than one.
    judged = found[:: len(found) // 5 + 1]
    overlapping = sum(len(s.values) >= 60 and overlaps(s.values) for s in judged)
    return [] if 2 * overlapping >= len(judged) else found


def _wanders_in_a_file(suspect: _Suspect) -> bool:
    """With a name such as "cum_return", a shorter series is evidence enough."""
    if _TOTAL_NAME.search(suspect.series.header) and len(suspect.values) >= 12:
        return persistence(suspect.values[:5000]) > 0.7
    return wanders(suspect.values)


def _short_totals(suspects: list[_Suspect]) -> list[_Suspect]:
    """One short series proves nothing, but a sweep of them that all drift away from 0 does."""
    if len(suspects) < 4 or not all(MANY <= len(s.values) < 100 for s in suspects):
        return []
    drifting = sum(persistence(s.values) > 0.75 for s in suspects)
    from_zero = sum(starts_from_zero(s.values) for s in suspects)
    return suspects if 2 * drifting > len(suspects) and from_zero > 0.9 * len(suspects) else []


def _out_of_scale(suspects: list[_Suspect], data: Dataset) -> list[_Suspect]:
    """A position or a count beside real returns would win every test."""
    if not data.is_export:
        return []
    moves = [first_moves(suspect.values, 2 * MANY) for suspect in suspects]
    sizes = [m[(len(m) - 1) // 2] / s.whole if m else 0.0 for m, s in zip(moves, suspects)]
    smallest = min(filter(None, sizes), default=1.0)
    has_fractions = any(move % 1 for own in moves for move in own[:3])

    def is_out(own: list[float], size: float) -> bool:
        is_large = size > (0.2 if len(own) >= MANY else 0.5) and len(own) > 1
        is_position = len(own) >= MANY and set(own) == {1.0} and has_fractions
        return is_position or (is_large and smallest < 0.1 and size > 20 * smallest)

    return [s for s, own, size in zip(suspects, moves, sizes) if is_out(own, size)]


_RULES: list[tuple[_Rule, str]] = [
    (_running_totals, "add up another column, so they are cumulative returns or a balance"),
    (_levels, "look like prices, equity curves or a rate, not returns"),
    (_without_a_loss, "never lose, so they look like scores, costs or counts, not returns"),
    (_wanderers, "wander like cumulative returns or a balance"),
    (_out_of_scale, "are on another scale than the returns beside them, like positions"),
]


def _is_named_log(suspect: _Suspect) -> bool:
    return _LOG_NAME.search(suspect.series.header) is not None


def _refuse_stray_value(suspect: _Suspect) -> None:
    """A file that ends in the middle of 9.6e-05 holds 9.6, and a slip of the point can too."""
    if len(suspect.values) < MANY or (
        is_below_two(suspect.values) and abs(suspect.values[-1]) <= 1
    ):
        return
    low, high = min(suspect.values), max(suspect.values)
    stray = max(low, high, key=abs)
    if abs(stray) <= suspect.whole:
        return
    runner_up = sorted(map(abs, suspect.values))[-2]
    if 0 < runner_up < min(suspect.whole / 2, abs(stray) / 20):
        place = suspect.sheet.place(suspect.series.values.index(stray))
        raise InputError(
            f"{stray:g} in {quoted(suspect.series.name)} at {place} is far outside its other"
            f" values, which stay within {runner_up:.2g}. The line may be mistyped or cut off."
            " Correct it, or ",
            *_INSIST,
            ".",
        )


def _refuse_false_prices(suspects: list[_Suspect], options: PanelOptions) -> None:
    stated = Names(map(str, options.get("columns") or ()))
    for suspect in suspects:
        if suspect.values and min(suspect.values) <= 0:
            row, price = next((i, x) for i, x in enumerate(suspect.series.values) if x <= 0)
            cause = (
                f"cannot be prices, since {price:g} in {quoted(suspect.series.name)} at"
                f" {suspect.sheet.place(row)} is not positive"
            )
            found = [s for s in suspects if s.values and min(s.values) <= 0]
            remedy = ("correct them, or give returns and leave out ", Option("prices"))
            raise _refusal(cause, found, suspects, [remedy], options)
    found = [
        suspect
        for suspect in suspects
        if not stated.named(suspect.series.header) and not stated.named(suspect.series.name)
        if suspect.series.is_variant and _is_no_price(suspect)
    ]
    if found:
        remedy = ("insist by naming each in ", Option("columns"))
        cause = "look like volumes, counts or rates, not prices"
        raise _refusal(cause, found, suspects, [remedy], options)


def _is_no_price(suspect: _Suspect) -> bool:
    """A volume jumps and falls back. A price that jumps stays there."""
    if re.search(_NOT_A_PRICE, words(suspect.series.header)):
        return True
    steps = changes(list(map(math.log, suspect.values[:250])))
    return (
        len(steps) >= MANY
        and typical_move(steps) > 0.1
        and similarity(steps[1:], steps[:-1]) < -0.3
    )
