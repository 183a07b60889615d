"""Conversion of weights on many assets, in any supported layout, to one table per variant.

A *wide* table has one row per time, and one column per asset or per (variant, asset) pair. A *long*
table has one row for each combination of time, variant and asset.

A *variant* is one of the strategies that were tried, and has its own weights.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from luckiest._core import InputError, columns_of, levels_of, listed, quoted
from luckiest.data._adapters import to_table
from luckiest.data._cells import Floats, compact, floats, take
from luckiest.data._names import column_name, parameters_in, parameters_of
from luckiest.data._numbers import numbers_of
from luckiest.data._options import PanelOptions
from luckiest.data._panel import Panel
from luckiest.data._read import panel_from
from luckiest.data._shapes import rows_by_name
from luckiest.data._table import Column, RawTable, check_sparse_grid
from luckiest.data._times import refuse_missing_time

_DEFAULT_VARIANT_NAME = "portfolio"
# Matches the label of a whole period, such as 2024, 2024-01, 202401, 2024Q1, 2024-W05, 01/2024,
# Jan-24, or a week as pandas writes it (2024-01-01/2024-01-07).
_PERIOD_LABEL = r"(19|20)\d\d([-/ ]?[mqw]?\d\d?)?|\d\d?[-/]\d{4}|[a-z]{3,}[- ]\d+|\S{10}/\S{10}"
_ROLE_OF_HEADER = {
    "variant": "variant", "strategy": "variant",
    "asset": "asset", "ticker": "asset", "symbol": "asset",
    "weight": "weight", "position": "weight",
}  # fmt: skip


class Variant(NamedTuple):
    """One variant's raw weights, with a column for each asset and any columns of times."""

    label: Hashable
    table: RawTable
    parameters: Mapping[str, object]

    @classmethod
    def called(cls, label: Hashable, table: RawTable, titles: Collection[str] = ()) -> "Variant":
        """The variant with this label, and with the parameters that the label gives.

        A text label may spell out its parameters, as "fast=5" does. A tuple such as (5, 20) holds
        only their values, and `titles` then gives their names, such as ("fast", "slow").
        """
        parts = label if isinstance(label, tuple) else (label,)
        if isinstance(label, str) or not (titles or len(parts) > 1):
            return cls(label, table, parameters_in(column_name(label)))
        return cls(label, table, parameters_of(list(titles) or [None] * len(parts), parts))


def has_asset_layout(positions: Any) -> bool:
    """Whether the layout of `positions` shows that they are weights on named assets.

    Two layouts show it: a mapping from each variant to its own table, and a long table. Any other
    table could instead hold several variants' positions in a single market.
    """
    # A frame's index levels and its columns.
    fields = [*levels_of(positions), *(columns_of(positions) or ())]
    headers = positions if isinstance(positions, Mapping) else [field.name for field in fields]
    return _is_mapping_of_tables(positions) or _is_long(map(column_name, headers))


def has_period_labels(table: RawTable, assets: Collection[str]) -> bool:
    """Whether rows are labelled as whole weeks, months, quarters or years, such as 2024-01."""
    non_assets = (column for column in table.columns if column.name not in assets)
    first_cells = (column_name(column.cells[0]).removesuffix(".0") for column in non_assets)
    return any(re.fullmatch(_PERIOD_LABEL, cell.lower()) for cell in first_cells)


def _is_long(headers: Iterable[str]) -> bool:
    return any(_ROLE_OF_HEADER.get(header.lower()) == "asset" for header in headers)


def _is_mapping_of_tables(weights: Any) -> bool:
    """Whether this is a mapping from each variant to a table of its own."""
    tables = weights.values() if isinstance(weights, Mapping) else ()
    return any(isinstance(table, Mapping) or columns_of(table) for table in list(tables)[:1])


def variants_in(weights: Any) -> list[Variant]:
    """The variants in a mapping of tables, a long table, or a wide table.

    The columns of a wide table are either assets or (variant, asset) pairs.
    """
    if _is_mapping_of_tables(weights):
        return [Variant.called(label, to_table(own, None)) for label, own in weights.items()]
    table = weights if isinstance(weights, RawTable) else to_table(weights, None)
    if _is_long(column.name for column in table.columns):
        return _from_long_form(table)
    columns: dict[tuple[Hashable, ...], list[Column]] = {}
    times, titles = [], []
    for column in table.columns:
        # A header may have several levels, such as (variant, asset). The levels are in the tuple
        # `column.label` for a frame, and in `column.parameters` for a file with several header
        # rows. In pandas, the header of a column of times has an empty last level: ("date", "").
        parts = column.label if isinstance(column.label, tuple) else (*column.parameters.values(),)
        if len(parts) > 1 and parts[-1] != "":
            asset_column = column._replace(name=column_name(parts[-1]))
            columns.setdefault(parts[:-1], []).append(asset_column)
            titles = list(column.parameters)[:-1]
        else:
            times.append(column)
    if not columns:  # each column is an asset, so the table is a single variant
        return [Variant.called(_DEFAULT_VARIANT_NAME, table)]
    labels = (levels if len(levels) > 1 else levels[0] for levels in columns)
    tables = (table._replace(columns=times + assets) for assets in columns.values())
    return [Variant.called(label, own, titles) for label, own in zip(labels, tables)]


def _from_long_form(table: RawTable) -> list[Variant]:
    """Pivot a long table into one wide table for each variant.

    At each of a variant's times, an asset that has no row gets a weight of 0.
    """
    # Ignore any column with no header. Such a column is a pandas index of row numbers, either from
    # a filtered frame or from a file that pandas wrote.
    columns = [column for column in table.columns if column.name]
    by_role = {_ROLE_OF_HEADER.get(column.name.lower(), "time"): column for column in columns}
    if len(by_role) < len(columns) or not by_role.keys() >= {"time", "asset", "weight"}:
        headers = [column.name for column in table.columns]
        raise InputError(
            "Weights in long form need one column of times, columns named 'asset' and 'weight',"
            " and a column named 'variant' if there are several variants. This table has"
            f" {listed(headers, 8)}."
        )
    time, assets = by_role["time"], by_role["asset"].labels()
    names = (
        by_role["variant"].labels()
        if "variant" in by_role
        else [_DEFAULT_VARIANT_NAME] * len(assets)
    )
    refuse_missing_time(time, table)
    weights = numbers_of("weight", by_role["weight"].cells, table.place)
    for row, (name, asset) in enumerate(zip(names, assets)):
        if not name or not asset:
            raise InputError(f"A name is missing on {table.place(row)} of the weights. Fill it in.")

    def pivoted(rows: Sequence[int]) -> RawTable:
        source_row_of = {time.cells[row]: row for row in rows}
        new_row_of = {when: at for at, when in enumerate(source_row_of)}
        own_assets = dict.fromkeys(assets[row] for row in rows)
        # Refuse a wide table that would be huge and almost empty.
        check_sparse_grid(rows=len(new_row_of), columns=len(own_assets), filled=len(rows))
        cells: dict[str, list[float | None]] = {
            asset: [None] * len(new_row_of) for asset in own_assets
        }
        for row in rows:
            column, at = cells[assets[row]], new_row_of[time.cells[row]]
            if column[at] is not None:
                raise InputError(
                    f"{quoted(names[row])} has a second weight on {quoted(assets[row])} for one"
                    f" time, on {table.place(row)}. Keep one row for each time, variant and asset."
                )
            column[at] = weights[row]
        # `spellings`, the original text of each cell, would no longer line up with the rows.
        times = time._replace(cells=take(time.cells, source_row_of.values()), spellings=None)
        filled = (floats([weight or 0.0 for weight in column]) for column in cells.values())
        return RawTable([times, *map(Column, cells, filled)], notes=table.notes)

    return [Variant.called(names[rows[0]], pivoted(rows)) for rows in rows_by_name(names)]


def in_time_order(
    table: RawTable, assets: Collection[str], options: PanelOptions
) -> tuple[Panel, dict[str, Floats]]:
    """Sort the table, oldest first. Return (a panel of its times, the weights by asset).

    The columns that are named in `assets` bypass the ordinary reader, `panel_from`, for two
    reasons. There may be thousands of them, which would be slow to read. And the reader could
    mistake an asset for a column of times, if its weights are whole numbers or its ticker is "DAY".
    So this function takes three steps:

    1. A column of the original row numbers is added to the columns that are not in `assets`.
    2. The reader finds the times among those columns, and sorts the rows.
    3. The added column, now sorted, gives the order in which to take each asset's weights.
    """
    periods = len(table.columns[0].cells)
    # The reader would treat 0, 1, 2, ... as a time column, so the rows are numbered 0.5, 1.5, ...
    original_rows = Column("row of weights", floats([row + 0.5 for row in range(periods)]))
    others = [column for column in table.columns if column.is_index or column.name not in assets]
    # These options make the reader accept any numbers as returns, and allow missing cells.
    lenient: PanelOptions = {**options, "returns": True, "missing": "own-history"}
    time_panel = panel_from([table._replace(columns=[*others, original_rows])], lenient)
    if time_panel.periods != periods or original_rows.name not in time_panel.names:
        raise InputError("The table needs a row for each time, and a column for each asset.")
    order = [int(row) for row in time_panel.returns[time_panel.names.index(original_rows.name)]]
    weights: dict[str, Floats] = {}
    for column in table.columns:
        if column.name in weights:
            raise InputError(f"Two columns are named {quoted(column.name)}. Keep one.")
        # A column that the reader took for returns holds weights too, even if not in `assets`.
        if not column.is_index and (column.name in assets or column.name in time_panel.names):
            values = compact(numbers_of(column.name, column.cells, table.place))
            weights[column.name] = take(values, order) if time_panel.reordered else values
    return time_panel, weights
