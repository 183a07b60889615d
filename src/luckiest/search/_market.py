"""The *scrambled markets* on which `rerun_search` repeats a search, as its null hypothesis.

A scrambled market resembles the real market, but its direction cannot be predicted. A *deviation*
is a return minus the asset's mean return. Returns of exactly 0 are left out of that mean, and stay
where they are. Scrambling has three steps:

1. Group the periods into *strata*, by the absolute value of their deviations. With several assets,
   the absolute value of the sum of their standardised deviations is used.
2. Permute the signs of the deviations within each stratum. Permuting preserves skewness, whereas
   drawing the signs independently would make large gains as common as large losses. Each deviation
   keeps its size and its period, which preserves volatility clustering. In any one period the sign
   flips for all assets or for none, which preserves the correlation between assets.
3. Replace each new deviation by the asset's original return of the same rank: the period with the
   highest new deviation gets the highest return, and so on.

So each asset's scrambled returns are a permutation of its original returns, with exactly the same
mean, volatility, skewness and total return. A figure that depends on the order of the returns, such
as a drawdown, can change. The figures of a portfolio of several assets can change too.

`Scrambler` carries out the three steps. `Market` takes the returns out of the user's list, array or
frame, and puts the scrambled returns into a copy of that object.
"""

import math
from array import array
from collections.abc import Callable, Mapping, Sequence, Sized
from copy import deepcopy
from itertools import accumulate, chain, filterfalse, groupby, pairwise
from numbers import Integral
from random import Random
from statistics import fmean
from typing import Any

from luckiest._core import (
    InputError,
    Option,
    begins_with_a_time,
    chunks,
    is_one_series,
    one_of,
    quoted,
    shared_index,
)
from luckiest.data import Floats, compact, complete_numbers, panel_for

_STRATUM_PERIODS = 16  # the most periods in a stratum
# Uniform noise is added to the sizes of the deviations before they are sorted into strata. The
# noise lies between 0 and `_JITTER` times the mean size. It is needed for prices that move by whole
# ticks. Unless the mean return is 0, a one-tick gain and a one-tick loss lie at different distances
# from the mean, so without noise they would sort into separate strata. All the deviations in a
# stratum would then have the same sign, and permuting the signs would change nothing.
_JITTER = 0.5
_BUCKET_PERIODS = 32  # the mean number of periods per bucket in `_rows_by_size`
_MIN_PERIODS = 20
_WIDE_FORM_ADVICE = "Give one row for each period, and one column for each asset."
_TYPES_ADVICE = "Give a list, a dict, a NumPy array, or a pandas or polars series or frame."

# A function that takes a series' name and values, and returns new values, or None for no change.
_Change = Callable[[str, Any], Floats | None]


class Market:
    """The user's market data, which can be copied with scrambled returns in place of the real ones.

    The argument `rows` says whether the rows of an array are "periods" or "assets". The attribute
    `returns` has one series for each asset. Any dates are copied unchanged into the rebuilt data.
    """

    def __init__(self, data: Any, rows: str | None) -> None:
        if rows is not None:
            one_of("rows", rows, ("periods", "assets"))
        self._data, self._rows = data, rows
        self.returns: list[Floats] = []
        # For each series, in the order in which `_rebuild` visits them: True for returns, and False
        # for dates.
        self._is_returns: list[bool] = []
        _rebuild(data, rows, self._read)  # called only to visit each series; the copy is discarded
        lengths = sorted({len(series) for series in self.returns})
        if len(lengths) > 1:
            raise InputError(
                f"The assets have different numbers of returns, from {lengths[0]:,} to"
                f" {lengths[-1]:,}. Give them all the same periods, with a return of 0 until an"
                " asset is listed."
            )
        self.periods = lengths[0] if lengths else 0
        if self.periods < _MIN_PERIODS:
            raise InputError(
                f"A rerun needs at least {_MIN_PERIODS} periods of returns, not {self.periods}."
            )

    def with_returns(self, returns: Sequence[Floats]) -> Any:
        """A fresh object like the user's, with these returns in it."""
        remaining = iter(returns)
        changes = iter([next(remaining) if is_returns else None for is_returns in self._is_returns])
        return _rebuild(self._data, self._rows, lambda name, cells: next(changes))

    def _read(self, name: str, cells: Any) -> None:
        """Record whether one series holds returns or dates, and add any returns to `returns`."""
        if not is_one_series(cells):
            raise InputError(f"Expected returns for {name}, not {quoted(cells)}. {_TYPES_ADVICE}")
        is_returns = not _holds_times(name, cells)
        self._is_returns.append(is_returns)
        if is_returns:
            self.returns.append(_checked_returns(name, cells))


def _holds_times(name: str, cells: Any) -> bool:
    """Whether a series holds times: either dates, or increasing integers such as 20240131."""
    if isinstance(next(iter(cells), None), Integral):
        return all(isinstance(b, Integral) and a < b for a, b in pairwise(cells))
    if not begins_with_a_time(cells):
        return False
    if len(set(cells)) < len(cells):
        raise InputError(f"Times repeat in {name}. {_WIDE_FORM_ADVICE}")
    return True


def _checked_returns(name: str, cells: Any) -> Floats:
    """One asset's returns, refused if any is missing or if they look like prices."""
    try:
        numbers = complete_numbers(cells, f"returns of {name}")
    except InputError as error:
        if str(next(iter(cells), "")) in ("nan", "None", "<NA>"):
            raise InputError(
                f"The first return of {name} is missing, as it is after pct_change(). Drop that"
                " row, with dropna() or drop_nulls(), or use a return of 0 until the asset is"
                " listed."
            ) from None
        raise InputError(*error.args, " Give only returns and their dates.") from None
    returns = compact(numbers)  # as an array of doubles
    if min(returns) < max(returns):
        try:
            # The library's usual reader raises an error if the values do not look like returns.
            panel_for([returns], rows=None, annualise=None)
        except InputError:
            raise InputError(
                f"The values of {name} look like prices, volumes or running totals. Give only each"
                " period's return, such as prices.pct_change().dropna(). A search that needs"
                " prices can build them with (1 + returns).cumprod()."
            ) from None
    return returns


def _rebuild(data: Any, rows: str | None, change: _Change) -> Any:
    """A copy of the data, of the same type, with `change` applied to each series in turn."""
    if hasattr(data, "iloc") and (data.index.nlevels > 1 or not data.index.is_unique):
        raise InputError(f"The index has several levels, or repeats itself. {_WIDE_FORM_ADVICE}")
    if hasattr(data, "iloc") and data.ndim == 2:
        return _rebuild_pandas_frame(data, change)
    if hasattr(data, "get_columns"):  # polars
        return type(data)(
            [_rebuild_series(quoted(one.name), one, change) for one in data.get_columns()]
        )
    if isinstance(data, Mapping):
        return _rebuild_mapping(data, change)
    if hasattr(data, "flags") and getattr(data, "ndim", 1) == 2:  # NumPy
        return _rebuild_array(data, rows, change)
    if isinstance(data, list | tuple) and data and is_one_series(data[0]):
        return _rebuild_lists(data, rows, change)
    return _rebuild_series("the market", data, change)


def _rebuild_pandas_frame(data: Any, change: _Change) -> Any:
    """`_rebuild` for a pandas frame. Columns are set by position, since names may repeat."""
    frame = data.copy()
    for at, (name, column) in enumerate(data.items()):
        frame.isetitem(at, _rebuild_series(quoted(name), column, change).array)
    return frame


def _rebuild_array(data: Any, rows: str | None, change: _Change) -> Any:
    """`_rebuild` for a two-dimensional NumPy array."""
    grid = data.astype("float64") if data.dtype.kind in "iu" else data.copy()
    assets = grid.T if _rows_are_periods(grid.shape, rows) else grid
    for at, asset in enumerate(assets, 1):
        asset[:] = _rebuild_series(f"asset {at}", asset, change)
    return grid


def _rebuild_mapping(data: Mapping[Any, Any], change: _Change) -> dict[Any, Any]:
    """`_rebuild` for a mapping from asset to returns, or from date to return."""
    if not any(isinstance(value, Sized) for value in data.values()):  # from date to return
        return dict(zip(data, _rebuild_series("the market", list(data.values()), change)))
    shared_index(data.values())  # refuses pandas series whose indexes differ
    return {name: _rebuild_series(quoted(name), cells, change) for name, cells in data.items()}


def _rebuild_lists(data: Sequence[Any], rows: str | None, change: _Change) -> Any:
    """`_rebuild` for nested lists or tuples. Each inner sequence is a period or an asset."""
    if not all(is_one_series(inner) and len(inner) == len(data[0]) for inner in data):
        raise InputError("The inner lists differ in length. Give each asset the same periods.")
    if _rows_are_periods((len(data), len(data[0])), rows):
        columns = enumerate(map(list, zip(*data)), start=1)
        assets = [_rebuild_series(f"asset {at}", column, change) for at, column in columns]
        return _series_like(
            data, [_series_like(row, values) for row, values in zip(data, zip(*assets))]
        )
    shared_index(data)  # refuses pandas series whose indexes differ
    return _series_like(
        data, [_rebuild_series(f"asset {at}", one, change) for at, one in enumerate(data, 1)]
    )


def _rows_are_periods(shape: tuple[int, ...], rows: str | None) -> bool:
    """Whether each row is a period.

    If one dimension is shorter than `_MIN_PERIODS`, the longer dimension must be the periods.
    Otherwise the shape is ambiguous, and the user must give `rows`.
    """
    if rows is not None:
        return rows == "periods"
    if min(shape) < _MIN_PERIODS:
        return shape[0] > shape[1]
    raise InputError(
        f"{shape[0]:,} rows of {shape[1]:,} values could be read either way. Say ",
        Option("rows", "periods"),
        " if each row is a period, or ",
        Option("rows", "assets"),
        " if each row is an asset.",
    )


def _rebuild_series(name: str, cells: Any, change: _Change) -> Any:
    """A copy of one series, with the values that `change` returns. None keeps the old values."""
    values = change(name, cells)
    return deepcopy(cells) if values is None else _series_like(cells, values)


def _series_like(original: Any, values: Sequence[Any]) -> Any:
    """The values, in a new series of the same type as the original."""
    if hasattr(original, "iloc"):  # pandas
        index, dtype = original.index.copy(), _float_type(original)
        return type(original)(values, index=index, name=original.name, dtype=dtype)
    if hasattr(original, "null_count") and hasattr(original, "alias"):  # polars
        dtype = original.dtype if original.dtype.is_float() else None
        return type(original)(original.name, list(values), dtype=dtype)
    if hasattr(original, "flags"):  # NumPy
        series = original.astype(_float_type(original))
        series[:] = values
        return series
    if isinstance(original, array):
        return array("d", values)
    if hasattr(original, "_make"):  # a named tuple
        return original._make(values)
    if isinstance(original, list | tuple):
        return type(original)(values)
    raise InputError(
        f"A {type(original).__name__} cannot be rebuilt with other returns. {_TYPES_ADVICE}"
    )


def _float_type(series: Any) -> Any:
    """The series' own dtype if that is floating point, and otherwise float64."""
    return series.dtype if series.dtype.kind == "f" else "float64"


def _rows_by_size(sizes: Floats) -> "array[int]":
    """The row numbers in ascending order of `sizes`. A bucket sort is used for speed."""
    last_bucket = len(sizes) // _BUCKET_PERIODS
    buckets = [array("i") for _ in range(last_bucket + 1)]
    largest = max(sizes) or 1.0
    for row, size in enumerate(sizes):
        buckets[math.floor(size / largest * last_bucket)].append(row)
    rows = array("i")
    for bucket in buckets:
        rows.fromlist(sorted(bucket, key=sizes.__getitem__))
    return rows


class _Asset:
    """One asset's returns, ranked by the size of their deviation from the mean.

    Scrambling leaves a return of exactly 0 in its own period, since such a return means that the
    market was closed or the asset was not yet listed. Flipping a sign does not change a deviation's
    size, so the deviations are ranked once, and need not be sorted again for each scrambled market.

    The values are stored with `array.array`, because a list of Python floats for a long history
    would not fit in the processor's cache.
    """

    def __init__(self, returns: Floats) -> None:
        self._ascending = array("d", sorted(filter(None, returns)))
        self.varies = bool(self._ascending) and self._ascending[0] < self._ascending[-1]
        mean = fmean(self._ascending or [0.0])
        self.deviations = array("d", [value - mean if value else 0.0 for value in returns])
        sizes = array("d", map(abs, self.deviations))
        # The rows with a nonzero return, from the smallest deviation to the largest.
        self._by_size = array("i", filter(returns.__getitem__, _rows_by_size(sizes)))
        # `_ties` gets a slice of `_by_size` for each run of deviations of equal size.
        counts = [len(list(equal)) for _, equal in groupby(self._by_size, sizes.__getitem__)]
        edges = pairwise(accumulate(counts, initial=0))
        self._ties = [slice(start, stop) for start, stop in edges if stop - start > 1]

    def flipped(self, signs: Sequence[int], tie_breaks: Sequence[float]) -> Floats:
        """The scrambled returns: each new deviation, replaced by the original return of its rank.

        `signs` holds -1 for each period whose deviation is flipped, and 1 for the others.
        Deviations of equal size are ranked by `tie_breaks`, a random number for each period.
        """
        is_down = bytes([sign * deviation < 0 for sign, deviation in zip(signs, self.deviations)])

        def tie_break(row: int) -> float:
            # `rows` is sorted by size, and a larger negative deviation means a lower return. So its
            # key is negated, and a higher tie-break number then always means a higher return.
            return -tie_breaks[row] if is_down[row] else tie_breaks[row]

        rows = self._by_size[:]
        for tie in self._ties:
            rows[tie] = array("i", sorted(rows[tie], key=tie_break))
        # List the rows from the lowest new deviation to the highest: first the negative deviations
        # from large to small, and then the others from small to large.
        below_mean = filter(is_down.__getitem__, reversed(rows))
        above_mean = filterfalse(is_down.__getitem__, rows)
        returns = array("d", [0.0]) * len(signs)
        for row, value in zip(chain(below_mean, above_mean), self._ascending):
            returns[row] = value
        return returns


class Scrambler:
    """A generator of scrambled returns, for a set of assets that cover the same periods."""

    def __init__(self, returns: Sequence[Floats]) -> None:
        self._assets = [_Asset(series) for series in returns]
        varying = [asset.deviations for asset in self._assets if asset.varies]
        self.varies = bool(varying)

        # All the assets flip together, so each period needs one size and one sign. Both come from
        # the period's *common move*, which is the sum of the assets' standardised deviations. The
        # size decides the period's stratum, and the sign is what is permuted.
        common_move = [0.0] * len(returns[0])
        for deviations in varying:
            norm = math.hypot(*filter(None, deviations))  # dividing by it weights assets equally
            common_move = [move + own / norm for move, own in zip(common_move, deviations)]
        self._sizes = array("d", map(abs, common_move))
        # A common move of exactly 0 has no sign. Such periods count as up in even rows and down in
        # odd rows, so that they can be flipped too.
        self._is_up = bytes(
            [move > 0 if move else row % 2 == 0 for row, move in enumerate(common_move)]
        )

    def scrambled(self, source: Random) -> list[Floats]:
        """Draw one scrambled market, and return each asset's returns in it."""
        periods = len(self._sizes)
        jitter = _JITTER * fmean(self._sizes)
        random = source.random
        by_size = _rows_by_size(array("d", (size + jitter * random() for size in self._sizes)))
        signs = array("b", [1]) * periods
        for part in chunks(periods, _STRATUM_PERIODS):
            stratum = by_size[part.start : part.stop]
            # Each period takes the sign of a *donor*, a random period in the same stratum, so the
            # period is flipped if their signs differ. The donors are shuffled by sorting on random
            # keys, since the results of `Random.shuffle` can differ between Python versions.
            donors = sorted(stratum, key=lambda _: random())
            for row, donor in zip(stratum, donors):
                if self._is_up[row] != self._is_up[donor]:
                    signs[row] = -1
        tie_breaks = array("d", (random() for _ in range(periods)))
        return [asset.flipped(signs, tie_breaks) for asset in self._assets]
