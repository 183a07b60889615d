"""Counting, picking and joining the rows of lists, arrays and frames, by duck typing."""

import sys
from collections.abc import Sequence
from typing import Any

from luckiest._core import whole_number


def count_rows(data: Any) -> int:
    """`data` may also be its own number of rows."""
    if shape := getattr(data, "shape", None):  # a sparse matrix has no len
        return int(shape[0])
    return len(data) if hasattr(data, "__len__") else whole_number("X", data, 1)


def take_rows(data: Any, rows: list[int]) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if hasattr(data, "to_pylist"):  # Arrow
        return data.take(rows)
    if hasattr(data, "tocsr"):  # not every sparse format can be indexed
        return data.tocsr()[rows]
    return data[rows] if hasattr(data, "shape") else [data[row] for row in rows]


def join_rows(pieces: Sequence[tuple[Any, slice]]) -> Any:
    """These slices end to end: a frame if they are from frames, and otherwise a list."""
    first = pieces[0][0]
    if not hasattr(first, "columns"):
        return [item for whole, part in pieces for item in getattr(whole, "iloc", whole)[part]]
    parts = [getattr(whole, "iloc", whole)[part] for whole, part in pieces]
    if hasattr(first, "iloc"):
        return sys.modules["pandas"].concat(parts)
    if hasattr(first, "to_pylist"):
        return sys.modules["pyarrow"].concat_tables(parts)
    return sys.modules["polars"].concat(parts)
