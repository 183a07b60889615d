"""A column is a variant only if it could be what its role says. The rest are refused by name."""

import math
import re
from collections.abc import Sequence

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._cleaning import _patterns as patterns
from luckiest.data._cleaning._patterns import LONG, MANY, changes, persistence, typical_move
from luckiest.data._cleaning._scale import mixed_units_error
from luckiest.data._cleaning._values import known
from luckiest.data._names import Names, column_name, words
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._sheet import Dataset, Series, Sheet
from luckiest.data._table import is_below_two

# Sizes, as shares of a return of 100%.
_LOWEST_PRICE = 0.25  # no strategy gains this much in every period
_LARGE_MOVE = 0.2
_SMALL_MOVE = 0.1
_SMALLEST_PROFIT = 1e-5
_FAR = 20  # times as large, before values are on another scale
_SLOW = 0.75  # a persistence that levels have and returns do not, even smoothed ones
_OVERLAP_ODDS = 5  # under 1 short running total in 100 reaches these
_WIDEST_PAIRING = 30  # columns, past which trying every pair takes too long

_LOG_NAME = r"\b(log|ln) ?ret|returns? log\b"
_TOTAL_NAME = r"cum|total|equity|balance|drawdown|\bdd\b"
_NO_PRICE_NAME = r"\b(volume|turnover|open interest)$|^(volume|rf|risk free)\b"
_BAR_NAME = r"^(open|high|low)\b|\b(open|high|low)$"

_Remedy = Sequence[Part]
_OWN_RETURNS: _Remedy = ("give each period's own return in their place",)
_INSIST: _Remedy = ("insist with ", Option("returns", True))


class NeverLoses(InputError):
    """The one refusal that a metric of a single series overrules."""


class _Suspect:
    """A series as the rules see it: its known values, and the value that stands for 100%."""

    def __init__(self, series: Series, sheet: Sheet, whole: float) -> None:
        self.series, self.sheet = series, sheet
        self.values = known(series.values)
        self.whole = 1 if series.in_percent else whole

    def is_called(self, pattern: str) -> bool:
        return re.search(pattern, words(self.series.header)) is not None


def refuse_implausible(data: Dataset, options: PanelOptions) -> None:
    if options.get("returns"):
        return
    whole = options.get("capital") or (100 if options.get("percent") else 1)
    suspects = [
        _Suspect(series, sheet, whole)
        for sheet in data.sheets
        for series in sheet.series
        if series.is_variant or series.is_benchmark
    ]
    if options.get("prices"):
        _refuse_false_prices(suspects, options)
        return

    def refuse(found: list[_Suspect], cause: str, *remedies: _Remedy) -> None:
        if found:
            raise _refusal(found, cause, remedies, _INSIST, suspects, options)

    if data.is_named or _lists_need_a_look(suspects):
        cause = "add up another column, so they are cumulative returns or a balance"
        refuse([s for s in suspects if _is_running_total(s)], cause)
        if levels := _without_peers([s for s in suspects if _is_high(s) or _is_slow(s)], suspects):
            cause = "look like prices, equity curves, totals or a rate, not returns"
            refuse(levels, cause, *_level_remedies(levels, suspects, options))
        cause = "never lose, so they look like scores, costs or counts, not returns"
        lossless = [s for s in suspects if patterns.never_loses(s.values)]
        if lossless := _without_peers(lossless, suspects):
            raise NeverLoses(*_refusal(lossless, cause, (), _INSIST, suspects, options).args)
        cause = "wander like cumulative returns or a balance"
        refuse(_unless_overlapping(_wanderers(suspects)), cause, _OWN_RETURNS)
        cause = "are on another scale than the returns beside them, like positions"
        large = _out_of_scale(suspects)
        if large and not _out_of_scale([s for s in suspects if not s.series.is_benchmark]):
            raise mixed_units_error()
        refuse(large, cause)
    if options.get("capital"):
        cause = "are too small to be money beside this capital, so they may be returns already"
        limit = min(_SMALL_MOVE, _SMALLEST_PROFIT * whole)
        money = [s for s in suspects if not s.series.in_percent]
        refuse([s for s in money if 0 < typical_move(s.values) < limit], cause)
    elif data.is_named and not options.get("log"):
        logs = [s for s in suspects if s.is_called(_LOG_NAME)]
        remedies = [("convert them with ", Option("log", True))] if logs == suspects else []
        refuse(logs, "are named as log returns", *remedies)
    if data.is_file:
        for suspect in suspects:
            _refuse_stray_value(suspect)


def _refusal(
    found: list[_Suspect],
    cause: str,
    remedies: Sequence[_Remedy],
    last_resort: _Remedy,
    suspects: list[_Suspect],
    options: PanelOptions,
) -> InputError:
    remedies = list(remedies)
    others = sum(s.series.is_variant for s in suspects) - len(found)
    # Where nearly all are refused, the few that slipped through are no better.
    if len(found) <= 10 * others and all(s.series.is_variant for s in found):
        remedies.append(("leave them out with ", also_excluding(_names(found, suspects), options)))
    names = list(dict.fromkeys(s.series.name for s in found))
    parts: list[Part] = [f"These {cause}: {listed(names)}. You can "]
    for remedy in remedies:
        parts += [*remedy, ", or "]
    return InputError(*parts, *last_resort, ".")


def _names(found: list[_Suspect], suspects: list[_Suspect]) -> list[str]:
    """What an option calls these: their column, if it is found in every file, or else each name."""
    headers = dict.fromkeys(s.series.header for s in found)
    is_whole_column = sum(s.series.header in headers for s in suspects) == len(found)
    return list(headers) if is_whole_column else [s.series.name for s in found]


def _lists_need_a_look(suspects: list[_Suspect]) -> bool:
    """Lists usually hold only variants, so the rules wait for a clear sign of anything else."""
    # A few numbers typed in, such as 1, 2, 3, are prices only if they are close together.
    if all(_is_high(s) and max(s.values) < 2 * min(s.values) for s in suspects):
        return True
    if any(patterns.never_loses(s.values) or _is_slow(s) for s in suspects):
        return True
    if len(suspects) == 1 and len(suspects[0].values) < LONG:
        return False
    if len(suspects[0].values) >= MANY and _out_of_scale(suspects):
        return True
    return any(patterns.starts_from_zero(s.values) for s in _wanderers(suspects))


def _is_running_total(suspect: _Suspect) -> bool:
    beside = suspect.sheet.series
    if not 1 < len(beside) <= _WIDEST_PAIRING:
        return False
    may_be_total = persistence(patterns.thinned(suspect.values, 50)) > 0.3  # this only saves time
    total = suspect.series.values
    return may_be_total and any(patterns.accumulates(total, other.values) for other in beside)


def _is_high(suspect: _Suspect) -> bool:
    values, limit = suspect.values, _LOWEST_PRICE * suspect.whole
    if len(values) < 3 or not all(value > limit for value in values):
        return False
    return min(values) < max(values) and max(values) >= 2 * limit


def _is_slow(suspect: _Suspect) -> bool:
    """Always positive, and rising and falling slowly."""
    values = suspect.values
    if len(values) < MANY or values[0] <= 0 or not all(value > 0 for value in values):
        return False
    return persistence(patterns.thinned(values, 400)) > _SLOW


def _level_remedies(
    levels: list[_Suspect], suspects: list[_Suspect], options: PanelOptions
) -> list[_Remedy]:
    """Only what could be prices is offered `prices`, which would misread a cumulative return."""
    if any(patterns.starts_from_zero(s.values) for s in levels):
        return [_OWN_RETURNS]
    prices = Option("prices", True)
    units = [name for name in ("capital", "percent", "log") if options.get(name)]
    if all(value > 0 for s in suspects for value in s.values):
        instead = (" in place of ", Option(units[0])) if units else ()
        return [("convert them with ", prices, *instead)]
    if units or not all(s.series.is_variant and _is_high(s) for s in levels):
        return []
    return [("read them alone with ", Option("columns", _names(levels, suspects)), " ", prices)]


def _without_peers(found: list[_Suspect], suspects: list[_Suspect]) -> list[_Suspect]:
    """A seller of insurance can be lucky. Then others move as it does, and lose only rarely."""
    if not found:
        return []

    def habits(suspect: _Suspect) -> tuple[int, float]:
        return patterns.longest_gain(suspect.values), typical_move(changes(suspect.values[:200]))

    losers = [s for s in suspects if any(value < 0 for value in s.values)]
    peers = list(map(habits, losers[:20]))

    def has_peer(suspect: _Suspect) -> bool:
        """One with a run of gains a quarter as long, and steps of its size within 3 times."""
        gains, step = habits(suspect)
        return any(run >= gains / 4 and step / 3 < other < 3 * step for run, other in peers)

    return [s for s in found if not (peers and has_peer(s))]


def _wanderers(suspects: list[_Suspect]) -> list[_Suspect]:
    def wanders(suspect: _Suspect) -> bool:
        """With a name such as "cum_return", a short series is evidence enough."""
        if 2 * len(suspect.values) > MANY and suspect.is_called(_TOTAL_NAME):
            return persistence(suspect.values[:5000]) > _SLOW
        return patterns.wanders(suspect.values)

    found = list(filter(wanders, suspects))
    if not found and all(MANY <= len(s.values) < LONG for s in suspects):
        # Short series are totals if most drift, and nearly all set out from 0.
        drifting = sum(persistence(s.values) > _SLOW for s in suspects)
        from_zero = sum(patterns.starts_from_zero(s.values) for s in suspects)
        if drifting > len(suspects) / 2 and from_zero > 0.9 * len(suspects):
            found = suspects
    return found


def _unless_overlapping(wanderers: list[_Suspect]) -> list[_Suspect]:
    def overlaps(suspect: _Suspect) -> bool:
        if patterns.overlaps(suspect.values):
            return True
        # The odds are against a total from 0, which a balance is not.
        may_weigh = len(suspect.values) < LONG and not suspect.is_called(_TOTAL_NAME)
        return may_weigh and patterns.overlap_odds(suspect.values) > _OVERLAP_ODDS

    # Overlap is a property of the whole sweep, and five series show it more surely than one.
    judged = wanderers[:: len(wanderers) // 5 + 1]
    return [] if sum(map(overlaps, judged)) >= len(judged) / 2 else wanderers


def _out_of_scale(suspects: list[_Suspect]) -> list[_Suspect]:
    """A position or a count beside real returns would win every test."""
    sizes = {s: typical_move(s.values) / s.whole for s in suspects}
    smallest = min(filter(None, sizes.values()), default=math.inf)
    has_fractions = any(value % 1 for s in suspects for value in s.values[:MANY])

    def is_out(suspect: _Suspect) -> bool:
        moves, size = patterns.first_moves(suspect.values), sizes[suspect]
        if len(moves) >= MANY and set(moves) == {1.0}:
            return has_fractions  # a position, even beside percent
        is_large = size > _LARGE_MOVE if len(moves) >= MANY else size > 0.5 and len(moves) > 1
        return is_large and smallest < _SMALL_MOVE and size > _FAR * smallest

    return [s for s in suspects if sizes[s] * s.whole > _LARGE_MOVE and is_out(s)]


def _refuse_stray_value(suspect: _Suspect) -> None:
    """A file that ends in the middle of 9.6e-05 holds 9.6, and a slip of the point can too."""
    values = suspect.values
    if len(values) < MANY or (is_below_two(values) and abs(values[-1]) <= 1):
        return
    stray = max(min(values), max(values), key=abs)
    if abs(stray) <= suspect.whole:
        return
    runner_up = sorted(map(abs, values))[-2]
    if 0 < runner_up < min(suspect.whole / 2, abs(stray) / _FAR):
        place = suspect.sheet.place(suspect.series.values.index(stray))
        raise InputError(
            f"{stray:g} in {quoted(suspect.series.name)} at {place} is far outside its other"
            f" values, which stay within {runner_up:.2g}. The line may be mistyped or cut off."
            " Correct it, or ",
            *_INSIST,
            ".",
        )


def _refuse_false_prices(suspects: list[_Suspect], options: PanelOptions) -> None:
    remedies: list[_Remedy] = []
    for close in ("Adj Close", "Close"):
        if any(close.lower() in s.series.header.lower() for s in suspects):
            remedies.append(("take the closing prices with ", Option("columns", [f"*{close}*"])))
            break

    if found := [s for s in suspects if min(s.values, default=1) <= 0]:
        row, price = next((row, x) for row, x in enumerate(found[0].series.values) if x <= 0)
        cause = (
            f"cannot be prices, since {price:g} in {quoted(found[0].series.name)} at"
            f" {found[0].sheet.place(row)} is not positive"
        )
        last_resort = ("correct them, or give returns and leave out ", Option("prices"))
        raise _refusal(found, cause, remedies, last_resort, suspects, options)

    # Beside a close, the open, high and low are parts of its bar.
    no_price = f"{_NO_PRICE_NAME}|{_BAR_NAME}" if remedies else _NO_PRICE_NAME
    stated = Names(map(column_name, options.get("columns") or ()))
    variants = [s for s in suspects if s.series.is_variant and not stated.named(s.series.name)]
    unstated = [s for s in variants if not stated.named(s.series.header)]
    if found := [s for s in unstated if s.is_called(no_price) or _falls_back(s)]:
        cause = "look like volumes, rates or parts of a bar, not closing prices"
        last_resort = ("insist by naming each in ", Option("columns"))
        raise _refusal(found, cause, remedies, last_resort, suspects, options)


def _falls_back(suspect: _Suspect) -> bool:
    """A volume jumps and falls back, which gives its steps a correlation near -0.5."""
    steps = changes(list(map(math.log, suspect.values[:250])))
    jumps = len(steps) >= MANY and typical_move(steps) > _SMALL_MOVE
    return jumps and patterns.similarity(steps[1:], steps[:-1]) < -0.3
