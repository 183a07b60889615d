"""Rules that infer the kind and the scale of a series of numbers. docs/input.md states them too.

The *kind* is what the series holds: returns, prices, a running total, and so on. The *scale* is
whether returns are written as fractions or as percent. The rules use these terms:

- A *level* is a price, an equity curve or a similar positive quantity.
- *Persistence* is the approximate lag-1 autocorrelation. It is near 0 for returns.
- A series is *persistent* if each value is close to the one before, as in a random walk. Its
  persistence is then near 1.
- The *typical move* of a series is the median absolute value of its first 40 nonzero entries. It
  measures the entries themselves, and not the changes between them.
- The *divisor* turns values into fractions. It is 1 for fractions, 100 for percent, and the
  starting capital for profits in money.
- *Overlapping returns* each cover several periods, as 12-month returns reported monthly do.

The same rules apply to a list, a mapping, a frame and a file. To save time, most rules examine only
a sample of the values.
"""

import math
import re
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from itertools import islice, product
from operator import mul, sub
from typing import NamedTuple

from luckiest._core import InputError, Option, listed
from luckiest.data._cells import Floats, known
from luckiest.data._names import words
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, Sheet

MANY = 20  # a pattern counts as evidence only over at least this many periods
# Two series whose typical moves differ by more than this factor are taken to be in different units.
# The limit is above what a difference in leverage would cause, and below the factor of 100 between
# percent and fractions.
OTHER_UNIT_FACTOR = 25

# The sizes below are fractions, so 1 stands for a return of 100%.
# No strategy gains 25% in every period, so a series that stays above 0.25 may be a price.
_LOWEST_PRICE = 0.25
_IDLE_BALANCE = 100  # a constant series at least this large is an account that never traded
_LARGE_MOVE = 0.2  # a typical move above this is suspiciously large for a return
_SMALL_MOVE = 0.1  # a typical move below this is plausible for a return
# A typical move is too large for a fraction if it exceeds `_LARGE_ANNUAL_MOVE` when annualised, and
# also exceeds `_ORDINARY_MOVE` per period.
_LARGE_ANNUAL_MOVE = 1.5
_ORDINARY_MOVE = 0.03
_LARGE_IF_NAMED_PERCENT = 0.04  # with a header like "pct", a larger typical move suggests percent
_SMALLEST_PROFIT = 1e-5  # a typical profit below this share of the capital may really be a return

_MIN_PERSISTENCE = 0.4  # a series with a lower persistence than this never counts as persistent
_MIN_LEVEL_PERSISTENCE = 0.75  # levels exceed this, but returns do not, even if they are smoothed
# A running total needs at least this persistence, which 99% of random walks with 20 steps reach.
MIN_TOTAL_PERSISTENCE = 0.25
# For a series of n values, the statistic n(1 - persistence) is about n if the values are returns.
# For 99% of random walks, the statistic is below this limit (Dickey and Fuller 1979).
_DICKEY_FULLER_LIMIT = 20
_MIN_PERIODS_FOR_OVERLAP = 60  # the test for overlapping returns is not run on fewer periods
_PERIODS_FOR_CLEAR_OVERLAP = 100  # with fewer periods than this, that test has little power
_MAX_OVERLAP_LAG = 500
_MAX_COLUMNS_TO_PAIR = 60  # with more columns than this, trying every pair takes too long
# Two tolerances apply when one column, such as profit, is tested as the change in another column,
# such as equity. Both are shares of the typical profit. Rounding errors cancel out in a mean, but a
# cost that is deducted from only one column does not. So the mean has the tighter tolerance.
_ROUNDING_TOLERANCE = 0.05  # for the error in each row
_MEAN_ERROR_TOLERANCE = 0.001  # for the mean error over all rows

_LOG_NAME = r"\b(log|ln) ?ret|returns? log\b"
_POSITION_NAME = r"(target )?(weights?|positions?)"
_TOTAL_NAME = r"cum|total|equity|balance|drawdown|\bdd\b"


class Kind(Enum):
    """What a series of numbers holds. Each value is the description that messages use."""

    RETURNS = "returns"
    LEVEL = "levels, such as prices, equity or sizes"
    TOTAL = "a running total, such as cumulative returns"
    GAINS = "costs, counts or totals, which never show a loss"
    LARGE = "money, percent, weights or positions, on another scale than returns"
    SMALL = "already returns, since they are too small to be profits on this capital"
    LOG = "log returns, judging by the name"


class Change(NamedTuple):
    """A finding that the column `part` is the change in the column `total`.

    For example, `total` may be an equity curve, and `part` may be its returns or its profits. The
    finding is based on a sample of early rows. Use `is_exact` to check every row.
    """

    part: Column
    total: Column
    unit: dict[str, float]  # the input options, such as `capital` or `log`, needed to read `part`
    step: Callable[[float, float], float]  # the expected `part`, given two consecutive totals

    @property
    def is_exact(self) -> bool:
        """Whether `part` equals the change in `total` in every row, to within rounding.

        If it does, `total` includes no cost or deposit that `part` leaves out.
        """
        rows = zip(self.part.cells[1:], self.total.cells, self.total.cells[1:])
        errors = [x - self.step(a, b) for x, a, b in rows if math.isfinite(x + a + b)]
        size = typical_move(known(self.part.cells))  # `known` drops the missing values
        is_close = all(abs(error) <= _ROUNDING_TOLERANCE * size for error in errors)
        return is_close and abs(sum(errors)) <= _MEAN_ERROR_TOLERANCE * size * len(errors)


def kind_of(values: Floats, name: str = "", divisor: float = 1) -> Kind:
    """The kind of one series, judged without regard to other series. No value may be missing."""
    if re.fullmatch(_POSITION_NAME, words(name)):
        return Kind.LARGE
    loses = any(value < 0 for value in values)
    if not loses and (len(values) < 3 or min(values) == max(values)):
        is_idle_account = len(values) >= 3 and values[0] >= _IDLE_BALANCE * divisor
        return Kind.LEVEL if is_idle_account else Kind.RETURNS
    if _is_persistent(values, name):
        return Kind.TOTAL if loses or starts_from_zero(values) else Kind.LEVEL
    if not loses:
        lowest_price = _LOWEST_PRICE * divisor
        if min(values) > lowest_price and max(values) >= 2 * lowest_price:
            return Kind.LEVEL
        if len(values) - values.count(0.0) >= MANY:
            return Kind.GAINS
    return Kind.LOG if re.search(_LOG_NAME, words(name)) else Kind.RETURNS


def kinds_of(
    series: Sequence[Column], divisors: Sequence[float], options: PanelOptions
) -> list[Kind]:
    """The kind of each series, judged in comparison with the other series."""
    values = [known(one.cells) for one in series]
    kinds = [
        kind_of(own, one.header, divisor) for own, one, divisor in zip(values, series, divisors)
    ]

    def of_kind(kind: Kind) -> list[Floats]:
        return [own for own, found in zip(values, kinds) if found is kind]

    # A header such as "log return" raises no doubt if the option `log` or `capital` is given.
    taken_as_returns = [Kind.LOG] if options.get("log") or options.get("capital") else []

    # Real returns can be given the wrong kind in two ways. Overlapping returns can look like a
    # `TOTAL`. A strategy that rarely loses may have no loss in the sample, and look like `GAINS`.
    # The strategies of one parameter sweep tend to be alike, so they are judged together:
    # - All `TOTAL` series become returns if they overlap, and no header suggests a total.
    # - All `GAINS` series become returns if another series holds returns with only rare losses.
    named_as_totals = (re.search(_TOTAL_NAME, words(one.header)) for one in series)
    if Kind.TOTAL in kinds and not any(named_as_totals) and _are_overlapping(of_kind(Kind.TOTAL)):
        taken_as_returns.append(Kind.TOTAL)
    if Kind.GAINS in kinds and any(map(_rarely_loses, of_kind(Kind.RETURNS)[:MANY])):
        taken_as_returns.append(Kind.GAINS)
    kinds = [Kind.RETURNS if kind in taken_as_returns else kind for kind in kinds]
    return _reclassified_by_scale(values, kinds, divisors, is_money=bool(options.get("capital")))


def _reclassified_by_scale(
    values: list[Floats], kinds: list[Kind], divisors: Sequence[float], *, is_money: bool
) -> list[Kind]:
    """The kinds, with `RETURNS` changed to `LARGE` or `SMALL` for a series that is out of scale.

    A series is `LARGE` if it holds positions of 1 and -1, or if its typical move is far above that
    of the least volatile series of returns.

    `is_money` says that the user declared the values to be profits in money. Only then can a series
    be `SMALL`, which means that its values are tiny both as written and as shares of the capital.
    """
    written_sizes = list(map(typical_move, values))
    sizes = [size / divisor for size, divisor in zip(written_sizes, divisors)]  # as fractions
    smallest = min((x for x, kind in zip(sizes, kinds) if x and kind is Kind.RETURNS), default=1.0)
    has_non_integers = any(value % 1 for series in values for value in series[:MANY])

    def kind_by_scale(series: Floats, written_size: float, size: float) -> Kind:
        # If the first 20 nonzero values are all 1 or -1, they are taken as positions. But if every
        # series holds whole numbers, the values may be profits or rounded percentages.
        if written_size == 1 and has_non_integers and first_moves(series, MANY) == [1] * MANY:
            return Kind.LARGE
        is_far_larger = smallest < _SMALL_MOVE and size > max(
            _LARGE_MOVE, OTHER_UNIT_FACTOR * smallest
        )
        values_needed = 2 if size > 0.5 else MANY  # very large values are evidence even if few
        if is_far_larger and len(first_moves(series)) >= values_needed:
            return Kind.LARGE
        is_tiny = is_money and 0 < size < _SMALLEST_PROFIT and written_size < _SMALL_MOVE
        return Kind.SMALL if is_tiny else Kind.RETURNS

    return [
        kind_by_scale(series, written_size, size) if kind is Kind.RETURNS else kind
        for kind, series, written_size, size in zip(kinds, values, written_sizes, sizes)
    ]


def _is_persistent(values: Floats, name: str) -> bool:
    """Whether each value stays close to the one before, as in a random walk.

    The test needs 20 values, or 11 if the name suggests a running total.
    """
    if len(values) < MANY and not (2 * len(values) > MANY and re.search(_TOTAL_NAME, words(name))):
        return False
    # A series that is never positive may be a drawdown. A drawdown keeps returning to 0, so it is
    # less persistent than a level. A lower persistence is therefore enough for such a series.
    if all(value <= 0 for value in values):
        return len(set(values)) >= MANY and persistence(values[:1000]) > _MIN_PERSISTENCE
    if persistence(thinned(values, 50)) < _MIN_PERSISTENCE:  # a quick exit for most returns
        return False
    sample = thinned(values, 400)
    limit = max(_MIN_LEVEL_PERSISTENCE, 1 - _DICKEY_FULLER_LIMIT / len(sample))
    return len(set(sample)) > 2 and persistence(sample) > limit


def _rarely_loses(values: Floats) -> bool:
    """Whether there are losses, but they are at most 1 in 20 of the nonzero values."""
    return 0 < 20 * sum(value < 0 for value in values) <= len(values) - values.count(0.0)


def could_be_prices(values: Floats) -> bool:
    """Whether the values could be prices, rather than a quantity such as volume.

    Trading volume tends to jump and then fall back. So the values are judged not to be prices if
    their log changes typically exceed 10%, and also have a lag-1 autocorrelation below -0.3.
    """
    steps = changes([math.log(value) for value in values[:250] if value > 0])
    jumps = len(steps) >= MANY and typical_move(steps) > _SMALL_MOVE
    return not (jumps and _cosine_similarity(steps[1:], steps[:-1]) < -0.3)


def stays_positive(values: Floats) -> bool:
    """Whether the values are all positive, or are equity that falls to 0 or less for good."""
    end = next((row for row, value in enumerate(values) if value <= 0), None)
    if end is None:
        return True
    return end > 0 and max(values[end:]) <= 0 and not starts_from_zero(values[:end])


def is_price_curve(series: Column) -> bool:
    """Whether a series clearly holds prices or equity.

    The answer is no for a running total from 0, and for gross returns (1 + r), although both can
    be positive throughout.
    """
    values, name = known(series.cells), words(series.header)
    if not values or not stays_positive(values) or starts_from_zero(values):
        return False
    if len(values) < MANY or len(set(values)) < 3:  # too few values to measure persistence
        is_level = values[0] > _LOWEST_PRICE
    else:
        is_level = persistence(values) > _MIN_PERSISTENCE
    # A column of "returns" that starts below 0.5 is a cumulative return, not an index from 1.
    is_named_total = re.search(r"pnl|\bp l\b|profit", name) or ("ret" in name and values[0] < 0.5)
    return is_level and could_be_prices(values) and not is_named_total


def is_running_total(series: Column) -> bool:
    """Whether a series is a running total of gains and losses that starts from 0.

    The series must be positive at least once, which rules out a drawdown. It must also fall at
    least once, which rules out a running total of costs.
    """
    values = known(series.cells)
    is_total = starts_from_zero(values) and persistence(values[:1000]) > MIN_TOTAL_PERSISTENCE
    return is_total and min(changes(values)) < 0 < max(values)


def changes_among(series: Sequence[Column]) -> list[Change]:
    """Every pair of these columns in which one is the change in the other.

    A table of over `_MAX_COLUMNS_TO_PAIR` columns is not searched, and gives an empty list.
    """
    if not 1 < len(series) <= _MAX_COLUMNS_TO_PAIR:
        return []
    found: list[Change | None] = []
    for total in series:
        sample = thinned(known(total.cells), 50)
        # To save time, skip a column that has negative values and is not persistent. Such a column
        # is clearly not a total.
        if persistence(sample) < _MIN_PERSISTENCE and min(sample, default=-1) < 0:
            continue
        found += [_best_change(part, total) for part in series if part is not total]
    return list(filter(None, found))


def _best_change(part: Column, total: Column) -> Change | None:
    """The measure of change in `total`, such as a difference or a return, that best matches `part`.

    The result is None unless the best candidate matches in at least 90% of the sampled rows.
    """
    # In each row, x is the value of `part`, and `total` goes from a to b. A row in which neither
    # column moves would match any candidate, so it is skipped.
    moving = (
        (x, a, b)
        for x, a, b in zip(part.cells[1:], total.cells, total.cells[1:])
        if (x or a != b) and math.isfinite(x + a + b)
    )
    rows = list(islice(moving, 2 * MANY))
    same_sign = sum(x * (b - a) > 0 for x, a, b in rows)
    # Give up if there are too few distinct values to judge, or if the signs often disagree.
    if len({x for x, _, _ in rows}) < 5 or same_sign < 0.9 * len(rows):
        return None

    def error_at_90th_percentile(change: Change) -> float:
        errors: list[float] = sorted(abs(change.step(a, b) - x) for x, a, b in rows)
        return errors[len(rows) * 9 // 10]

    lowest_total = min(min(a, b) for _, a, b in rows)
    best = min(_candidate_changes(part, total, lowest_total), key=error_at_90th_percentile)
    tolerance = _ROUNDING_TOLERANCE * typical_move([x for x, _, _ in rows])
    return best if error_at_90th_percentile(best) <= tolerance else None


def _candidate_changes(part: Column, total: Column, lowest_total: float) -> list[Change]:
    """Each way in which `part` could be the change in `total`."""
    # `total` may be the running sum of `part`. Either both are in the same unit, or `total` is in
    # percent and `part` is in fractions. In each case, the starting capital is the first value of
    # `total`, in the unit of `part`, minus the first value of `part`.
    first = 0 if math.isnan(part.cells[0]) else part.cells[0]
    capital, capital_if_percent = (round(total.cells[0] / scale - first, 2) for scale in (1, 100))
    candidates = [
        Change(part, total, {"capital": capital}, lambda a, b: b - a),
        Change(part, total, {"capital": capital_if_percent}, lambda a, b: (b - a) / 100),
    ]
    # Or `part` may be the return of a positive equity curve. That curve is `total` itself, or
    # `total + 1` if `total` is a cumulative return, or `total + 100` if it is one in percent.
    for base, is_log, is_percent in product((0, 1, 100), (False, True), (False, True)):
        if lowest_total + base > 0:
            unit: dict[str, float] = {
                name: True for name, on in (("log", is_log), ("percent", is_percent)) if on
            }
            step = partial(_return_between, base, is_log, is_percent)
            candidates.append(Change(part, total, unit, step))
    return candidates


def _return_between(
    base: float, is_log: bool, is_percent: bool, before: float, after: float
) -> float:
    """The return from `before + base` to `after + base`, or infinity if either is not positive."""
    if min(before, after) + base <= 0:
        return math.inf
    growth = (after + base) / (before + base)
    return (math.log(growth) if is_log else growth - 1) * (100 if is_percent else 1)


def _are_overlapping(persistent: list[Floats]) -> bool:
    """Whether these persistent series are overlapping returns, and not running totals.

    The answer is yes in either of two cases:

    - `_overlaps` is true for at least half of a sample of up to five of the series.
    - There are several series, they have fewer than 100 periods, and at least a tenth of them start
      far from 0. Running totals would all start near 0. This second rule is needed because
      `_overlaps` has little power with so few periods.
    """
    sample = persistent[:: len(persistent) // 5 + 1]
    if 2 * sum(map(_overlaps, sample)) >= len(sample):
        return True
    is_short_sweep = len(persistent) > 1 and len(persistent[0]) < _PERIODS_FOR_CLEAR_OVERLAP
    return is_short_sweep and sum(map(starts_from_zero, persistent)) <= 0.9 * len(persistent)


def _overlaps(values: Floats) -> bool:
    """Whether these are overlapping returns, which are persistent just as a running total is.

    Take 12-month returns that are reported monthly. Each month's return is added when it enters the
    window, and removed 12 months later. So the changes in the series have an autocorrelation near
    -0.5 at lag 12. The changes in a running total have no such autocorrelation at any lag.
    """
    if len(values) < _MIN_PERIODS_FOR_OVERLAP:
        return False
    steps = changes(thinned(values, 3 * _MAX_OVERLAP_LAG))
    lags = range(1, min(_MAX_OVERLAP_LAG, max(25, len(steps) // 3)) + 1)
    # An autocorrelation below this limit counts as overlap. A short series has more sampling noise,
    # so its limit is more negative.
    limit = (
        -0.38
        if len(values) < _PERIODS_FOR_CLEAR_OVERLAP
        else -max(0.15, min(0.3, 5 / math.sqrt(len(steps))))
    )
    return any(_cosine_similarity(steps[lag:], steps[:-lag]) < limit for lag in lags)


def starts_from_zero(values: Floats) -> bool:
    """Whether the first value is about one period's change away from 0, or less.

    That is true of a running total, and not of a price. In absolute terms, the first value must be
    at most 1.2 times the largest of the first 20 nonzero changes. With fewer than 10 nonzero
    changes, the answer is no.
    """
    steps = first_moves(changes(values[:1000]), MANY)
    return 2 * len(steps) >= MANY and abs(values[0]) <= 1.2 * steps[-1]


def looks_like_percent(series: Sequence[Floats], periods_a_year: float | None = None) -> bool:
    """Whether the values are too large to be returns as fractions.

    Read as fractions, the values are too large if any of these is true:

    - More than half of the nonzero values exceed 20% in size.
    - More than 2 values, and more than 1% of the nonzero values, are losses of over 100%.
    - More than half of all values exceed both 3% and 150% / sqrt(periods_a_year) in size.

    The first two tests need at least 6 nonzero values. The third needs at least 60 values, and is
    skipped if `periods_a_year` is not given.
    """
    sample = series[:: math.ceil(len(series) / 20) or 1]
    values = [x for one in sample for x in one[-2000:] if x == x]  # x == x excludes NaN
    nonzero = len(values) - values.count(0.0)
    large, ruins = sum(abs(x) > _LARGE_MOVE for x in values), sum(x < -1 for x in values)
    if nonzero >= 6 and (2 * large > nonzero or ruins > max(2, nonzero / 100)):
        return True
    if not periods_a_year or len(values) < 60:
        return False
    limit = max(_ORDINARY_MOVE, _LARGE_ANNUAL_MOVE / math.sqrt(periods_a_year))
    return 2 * sum(abs(x) > limit for x in values) > len(values)


def is_named_percent(series: Column) -> bool:
    """Whether both the header and the size of the values suggest percent.

    The header alone is not enough, since a column named "return_pct" often holds fractions.
    """
    # Next to a number, as in "3% stop" or "stop_pct=3", a % or "pct" describes a parameter, and not
    # the unit of the values.
    if series.in_percent or not re.search(r"(?i)(?<!\d)(%|pct|percent)(?![=_ ]?\d)", series.header):
        return False
    is_large = typical_move(known(series.cells)) > _LARGE_IF_NAMED_PERCENT
    # pandas' `pct_change` gives fractions, despite its name.
    return is_large and "change" not in series.header.lower()


def is_scale_stated(options: PanelOptions) -> bool:
    """Whether an option states the unit of the values, so that their size need not be checked."""
    return any(map(options.get, ("returns", "percent", "prices", "capital")))


def check_scale(sheets: Sequence[Sheet], options: PanelOptions) -> None:
    """Refuse values that cannot be converted until the user says if they are percent or fractions.

    If no option states the unit, the values are refused in two cases:

    - Some columns have % signs and others have none.
    - The values look like percent, and the option `every` would compound them, or the option `log`
      would convert them from log returns.
    """
    if is_scale_stated(options):
        return
    series = [one for sheet in sheets for one in sheet.series]
    without_signs = [one for one in series if not one.in_percent]
    if len(without_signs) < len(series):
        if names := [one.name for one in without_signs if any(known(one.cells))]:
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
            raise unclear_units_error("compounding")


def check_one_scale(
    variants: Sequence[Floats], benchmark: Floats, periods_a_year: float | None
) -> None:
    """Refuse the strategies' returns (`variants`) and a benchmark if their units seem to differ.

    In any comparison of the two, the side that is written in larger numbers would dominate.
    """
    variant_move = max(typical_move(one) for one in variants[:: math.ceil(len(variants) / 20)])
    benchmark_move = typical_move(benchmark)
    larger = variants if variant_move > benchmark_move else [benchmark]
    is_far_apart = (
        max(variant_move, benchmark_move)
        > OTHER_UNIT_FACTOR * min(variant_move, benchmark_move)
        > 0
    )
    if is_far_apart and looks_like_percent(larger, periods_a_year):
        raise InputError(
            "Of the variants and the benchmark, one looks like percent or money, and the other"
            " like fractions. Give both in one unit. If they already share a unit, state it with ",
            Option("percent", True),
            " or ",
            Option("returns", True),
            ".",
        )


def unclear_units_error(needed_for: str) -> InputError:
    """The error for values whose unit is in doubt. `needed_for` is a task, such as compounding."""
    return InputError(
        f"The values look like percent or money, not fractions, which matters for {needed_for}."
        " Use ",
        Option("percent", True),
        " if 1.2 means 1.2%, ",
        Option("returns", True),
        " if it means 120%, or ",
        Option("capital"),
        " with the starting capital if it is money.",
    )


def thinned(values: Floats, count: int) -> Floats:
    """Between `count` and 2 * `count` evenly spaced values, or all of a shorter series."""
    return values[:: max(1, len(values) // count)]


def changes(values: Floats) -> list[float]:
    """The difference between each value and the one before it."""
    return list(map(sub, values[1:], values))


def first_moves(values: Floats, count: int | None = 2 * MANY) -> list[float]:
    """The absolute values of the first `count` nonzero values, in ascending order."""
    return sorted(map(abs, islice(filter(None, values), count)))


def typical_move(values: Floats, count: int | None = 2 * MANY) -> float:
    """The median absolute value of the first `count` nonzero values. None sets no limit."""
    sizes = first_moves(values, count)
    return sizes[(len(sizes) - 1) // 2] if sizes else 0.0


def persistence(values: Floats) -> float:
    """An approximate lag-1 autocorrelation, which is near 0 for returns and near 1 for a level.

    It is 1 - d / 2, where d is the Durbin-Watson statistic of the values about their mean.
    """
    if len(values) < 3 or values.count(values[0]) == len(values):
        return 0.0
    norm_about_mean = math.dist(values, [sum(values) / len(values)] * len(values))
    return 1 - (math.dist(values[1:], values[:-1]) / norm_about_mean) ** 2 / 2


def _cosine_similarity(first: Floats, second: Floats) -> float:
    """The cosine similarity of two series, which is their correlation if both have mean 0."""
    size = math.hypot(*first) * math.hypot(*second)
    return sum(map(mul, first, second)) / size if size else 0.0


def is_balance(start: float, profits: Floats) -> bool:
    """Whether `start`, the start of a running total, is large enough to be an opening balance.

    A total that counts from 0 starts at about the size of one period's profit. So a balance must be
    more than twice the largest of the early `profits`, in absolute value.
    """
    return start > 2 * max(first_moves(known(profits)), default=0)
