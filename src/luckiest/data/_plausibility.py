"""A column is a variant only if it could be what its role says. The rest are refused by name."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate, groupby, islice
from operator import mul, sub

from luckiest._core import InputError, Option, Part, listed, quoted
from luckiest.data._names import Names, column_name, words
from luckiest.data._options import PanelOptions, also_excluding
from luckiest.data._table import Column, Dataset, Floats, Sheet, is_below_two, known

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

_LARGE_A_YEAR = 1.5  # as a volatility, provided that the moves exceed `_ORDINARY_MOVE`
_ORDINARY_MOVE = 0.03
_LARGE_UNDER_NAME = 0.04  # enough under a name that says percent
OTHER_UNIT = 25  # percent is 100 times a fraction, and leverage is never even this much

MANY = 20  # periods, before a pattern counts as evidence
LONG = 100  # periods, before one series can be told from a random walk

# n(1 - persistence) is about n for returns, and under this for 99 random walks in 100 (Dickey and
# Fuller 1979).
_RANDOM_WALK = 20
_SHORTEST_OVERLAP = 60  # periods, before an overlap can be told from chance
_LONGEST_LAG = 500


class NeverLoses(InputError):
    """The one refusal that a metric of a single series overrules."""


class _Suspect:
    """A series as the rules see it: its known values, and the value that stands for 100%."""

    def __init__(self, series: Column, sheet: Sheet, whole: float) -> None:
        self.series, self.sheet = series, sheet
        self.values = known(series.cells)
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
        lossless = [s for s in suspects if never_loses(s.values)]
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
    if any(never_loses(s.values) or _is_slow(s) for s in suspects):
        return True
    if len(suspects) == 1 and len(suspects[0].values) < LONG:
        return False
    if len(suspects[0].values) >= MANY and _out_of_scale(suspects):
        return True
    return any(starts_from_zero(s.values) for s in _wanderers(suspects))


def _is_running_total(suspect: _Suspect) -> bool:
    beside = suspect.sheet.series
    if not 1 < len(beside) <= _WIDEST_PAIRING:
        return False
    may_be_total = persistence(thinned(suspect.values, 50)) > 0.3  # this only saves time
    total = suspect.series.cells
    return may_be_total and any(accumulates(total, other.cells) for other in beside)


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
    return persistence(thinned(values, 400)) > _SLOW


def _level_remedies(
    levels: list[_Suspect], suspects: list[_Suspect], options: PanelOptions
) -> list[_Remedy]:
    """Only what could be prices is offered `prices`, which would misread a cumulative return."""
    if any(starts_from_zero(s.values) for s in levels):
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
        return longest_gain(suspect.values), typical_move(changes(suspect.values[:200]))

    losers = [s for s in suspects if any(value < 0 for value in s.values)]
    peers = list(map(habits, losers[:20]))

    def has_peer(suspect: _Suspect) -> bool:
        """One with a run of gains a quarter as long, and steps of its size within 3 times."""
        gains, step = habits(suspect)
        return any(run >= gains / 4 and step / 3 < other < 3 * step for run, other in peers)

    return [s for s in found if not (peers and has_peer(s))]


def _wanderers(suspects: list[_Suspect]) -> list[_Suspect]:
    def drifts(suspect: _Suspect) -> bool:
        """With a name such as "cum_return", a short series is evidence enough."""
        if 2 * len(suspect.values) > MANY and suspect.is_called(_TOTAL_NAME):
            return persistence(suspect.values[:5000]) > _SLOW
        return wanders(suspect.values)

    found = list(filter(drifts, suspects))
    if not found and all(MANY <= len(s.values) < LONG for s in suspects):
        # Short series are totals if most drift, and nearly all set out from 0.
        drifting = sum(persistence(s.values) > _SLOW for s in suspects)
        from_zero = sum(starts_from_zero(s.values) for s in suspects)
        if drifting > len(suspects) / 2 and from_zero > 0.9 * len(suspects):
            found = suspects
    return found


def _unless_overlapping(wanderers: list[_Suspect]) -> list[_Suspect]:
    def is_overlap(suspect: _Suspect) -> bool:
        if overlaps(suspect.values):
            return True
        # The odds are against a total from 0, which a balance is not.
        may_weigh = len(suspect.values) < LONG and not suspect.is_called(_TOTAL_NAME)
        return may_weigh and overlap_odds(suspect.values) > _OVERLAP_ODDS

    # Overlap is a property of the whole sweep, and five series show it more surely than one.
    judged = wanderers[:: len(wanderers) // 5 + 1]
    return [] if sum(map(is_overlap, judged)) >= len(judged) / 2 else wanderers


def _out_of_scale(suspects: list[_Suspect]) -> list[_Suspect]:
    """A position or a count beside real returns would win every test."""
    sizes = {s: typical_move(s.values) / s.whole for s in suspects}
    smallest = min(filter(None, sizes.values()), default=math.inf)
    has_fractions = any(value % 1 for s in suspects for value in s.values[:MANY])

    def is_out(suspect: _Suspect) -> bool:
        moves, size = first_moves(suspect.values), sizes[suspect]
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
        place = suspect.sheet.place(suspect.series.cells.index(stray))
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
        row, price = next((row, x) for row, x in enumerate(found[0].series.cells) if x <= 0)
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
    return jumps and similarity(steps[1:], steps[:-1]) < -0.3


def is_scale_stated(options: PanelOptions) -> bool:
    return any(map(options.get, ("returns", "percent", "prices", "capital")))


def check_scale(sheets: Sequence[Sheet], options: PanelOptions) -> None:
    """Refuse a scale that is in doubt, where the columns differ or a conversion rests on it."""
    if is_scale_stated(options):
        return
    series = [one for sheet in sheets for one in sheet.series]
    bare = [one for one in series if not one.in_percent]
    if len(bare) < len(series):
        if names := [one.name for one in bare if any(known(one.cells))]:
            raise InputError(
                f"Some columns have % signs and these have none: {listed(names)}. Say ",
                Option("percent", True),
                " if they are percent too, or ",
                Option("returns", True),
                " if they are fractions.",
            )
    elif options.get("every") or options.get("log"):
        is_large = looks_like_percent([one.cells for one in series])
        if is_large or any(map(is_named_percent, series)):
            raise percent_error("compounding")


def looks_like_percent(series: Sequence[Floats], periods_a_year: float | None = None) -> bool:
    """A typical move of over 20%, or one that makes 150% a year, or ruin as a routine event."""
    sample = series[:: math.ceil(len(series) / 20)]
    values = [x for one in sample for x in one[-2000:] if x == x]
    moves = len(values) - values.count(0.0)
    large, ruins = sum(abs(x) > _LARGE_MOVE for x in values), sum(x < -1 for x in values)
    if moves >= 6 and (2 * large > moves or ruins > max(2, moves / 100)):
        return True
    if not periods_a_year or len(values) < 60:
        return False
    limit = max(_ORDINARY_MOVE, _LARGE_A_YEAR / math.sqrt(periods_a_year))
    return 2 * sum(abs(x) > limit for x in values) > len(values)


def check_one_scale(
    variants: Sequence[Floats], benchmark: Floats, periods_a_year: float | None
) -> None:
    """Beside variants in percent, a benchmark in fractions would all but vanish from the test."""
    ours = max(typical_move(one) for one in variants[:: math.ceil(len(variants) / 20)])
    theirs = typical_move(benchmark)
    larger = variants if ours > theirs else [benchmark]
    is_far_apart = max(ours, theirs) > OTHER_UNIT * min(ours, theirs) > 0
    if is_far_apart and looks_like_percent(larger, periods_a_year):
        raise mixed_units_error()


def mixed_units_error() -> InputError:
    return InputError(
        "Of the variants and the benchmark, one looks like percent or money, and the other like"
        " fractions. Give both in one unit. If they are already, say which with ",
        Option("percent", True),
        " or ",
        Option("returns", True),
        ".",
    )


def is_named_percent(series: Column) -> bool:
    """A name such as "return_pct" often stands over fractions, so the size must agree."""
    # Beside a number, as in "3% stop" or "stop_pct=3", the word belongs to a parameter.
    if series.in_percent or not re.search(r"(?i)(?<!\d)(%|pct|percent)(?![=_ ]?\d)", series.header):
        return False
    is_large = typical_move(known(series.cells)) > _LARGE_UNDER_NAME
    return is_large and "change" not in series.header.lower()


def percent_error(purpose: str) -> InputError:
    return InputError(
        f"The values look like percent or money, not fractions, which matters for {purpose}. Use ",
        Option("percent", True),
        " if 1.2 means 1.2%, ",
        Option("returns", True),
        " if it means 120%, or ",
        Option("capital"),
        " with the starting capital if it is money.",
    )


def thinned(values: Floats, count: int) -> Floats:
    """About `count` values, evenly spaced."""
    return values[:: max(1, len(values) // count)]


def changes(values: Floats) -> list[float]:
    return list(map(sub, values[1:], values))


def first_moves(values: Floats, count: int | None = 2 * MANY) -> list[float]:
    """The sizes of the first values that are not 0, from small to large."""
    return sorted(map(abs, islice(filter(None, values), count)))


def typical_move(values: Floats, count: int | None = 2 * MANY) -> float:
    """The median size of the first `count` values that are not 0, or with None of them all."""
    sizes = first_moves(values, count)
    return sizes[(len(sizes) - 1) // 2] if sizes else 0.0


def persistence(values: Floats) -> float:
    """About the correlation of each value with the next: 0 for returns, and near 1 for a level."""
    if len(values) < 3 or values.count(values[0]) == len(values):
        return 0.0
    spread = math.dist(values, [sum(values) / len(values)] * len(values))
    return 1 - (math.dist(values[1:], values[:-1]) / spread) ** 2 / 2


def similarity(first: Floats, second: Floats) -> float:
    """The cosine between two series: their correlation, if both centre on 0."""
    size = math.hypot(*first) * math.hypot(*second)
    return sum(map(mul, first, second)) / size if size else 0.0


def never_loses(values: Floats) -> bool:
    """It varies, gains in many periods, and loses in none."""
    if any(value < 0 for value in values):
        return False
    return len(values) - values.count(0.0) >= MANY and min(values) < max(values)


def longest_gain(values: Floats) -> int:
    """The most gains in a row, not counting periods without a move."""
    runs = groupby(filter(None, values), lambda value: value > 0)
    return max((len(list(run)) for gains, run in runs if gains), default=0)


def wanders(values: Floats) -> bool:
    """Does it drift from its mean like a random walk, rather than keep coming back?"""
    if len(values) < LONG:
        return False
    samples = (thinned(values, count) for count in (50, 400))  # the first only saves time
    return all(len(sample) * (1 - persistence(sample)) < _RANDOM_WALK for sample in samples)


def starts_from_zero(values: Floats) -> bool:
    """Is the first value about as small as a step, as in a running total?"""
    steps = first_moves(changes(values[:1000]), MANY)
    return 2 * len(steps) >= MANY and abs(values[0]) <= 1.2 * steps[-1]


def overlaps(values: Floats) -> bool:
    """Are these returns over several periods, booked in each? They wander too.

    What enters such a return leaves it a fixed number of periods later, so its changes have a
    correlation near -0.5 at that lag. A level forgets nothing.
    """
    if len(values) < _SHORTEST_OVERLAP:
        return False
    steps = changes(thinned(values, 3 * _LONGEST_LAG))
    lags = range(1, min(_LONGEST_LAG, max(25, len(steps) // 3)) + 1)
    # Between chance and -0.5; a short series needs more, since chance reaches further there.
    limit = -0.38 if len(values) < LONG else -max(0.15, min(0.3, 5 / math.sqrt(len(steps))))
    return any(similarity(steps[lag:], steps[:-lag]) < limit for lag in lags)


def overlap_odds(values: Floats) -> float:
    """How many times likelier a short series is as overlapping returns than as a total from 0.

    Both are sums of normal shocks of unknown size, and each length of overlap is equally likely.
    """
    count, steps = len(values), changes(values)
    if 0 in steps:  # idle periods are nothing like normal shocks
        return 0.0
    as_total = math.hypot(values[0], *steps) ** 2
    odds = []
    for length in range(2, count):
        # A step is the shock that enters less the one that leaves. So the steps give each chain of
        # shocks `length` apart, but for its level; and the first value is the sum of their starts.
        chains = [list(accumulate(steps[at::length], initial=0.0)) for at in range(length)]
        means = [sum(chain) / len(chain) for chain in chains]
        leeway = sum(1 / len(chain) for chain in chains)
        squares = sum((x - mean) ** 2 for chain, mean in zip(chains, means) for x in chain)
        squares += (values[0] + sum(means)) ** 2 / leeway
        fit = as_total / max(squares, as_total / 1000)  # the bound keeps the power finite
        odds.append(math.sqrt(fit**count / (leeway * math.prod(map(len, chains)))))
    return sum(odds) / len(odds)


def accumulates(total: Floats, parts: Floats) -> bool:
    """Does `total` change by `parts` in each period, added or compounded?"""
    start = next((row for row, value in enumerate(parts) if value), 0)
    stop = start + 3 * MANY
    own, steps = parts[start + 1 : stop], changes(total[start:stop])
    # One crash that both share would be enough for the correlation, so the signs must agree too.
    agreements = [part * step >= 0 for part, step in zip(own, steps) if part]
    is_usual = 2 * len(agreements) >= MANY and sum(agreements) >= 0.85 * len(agreements)
    return is_usual and similarity(own, steps) > 0.98
