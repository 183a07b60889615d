"""Finding look-ahead bias by truncation: a causal output does not change if later rows are cut.

1. Run the strategy twice on all the data. If the outputs differ, the strategy is random, and cannot
   be checked.
2. Choose the *cuts*, which are the times at which to end the data. Some are scattered through
   the history, and others are placed where look-ahead is most likely to change the output.
3. Run the strategy on the data up to each cut. Compare the output up to that cut with the *full*
   output, which came from all the data.

A *stamp* is a row's time. If the data has no times, the stamp is the row's numeric index label or
its position (see `_stamped`).
"""

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice, pairwise, repeat, zip_longest
from numbers import Real
from operator import eq, is_not, ne
from statistics import median
from typing import Any, NamedTuple

from luckiest._core import InputError, Note, Report, counted, python_items, quoted, stream
from luckiest.validation._stamped import Table, tables_in, with_tables

# Cuts at these rows fall within an indicator's warm-up, when the indicator is still blank. They
# catch a strategy that fills those blanks backward from later values.
_EARLY_CUT_ROWS = (0, 3, 15, 63)
_SCATTERED_CUTS = 12  # how many cuts are scattered through the history
_MAX_GAP_CUTS = 8  # the most cuts to place at missing values in the data
_MAX_SIGNAL_CUTS = 16  # the most cuts to place where the output differs from the previous row's
# The largest relative difference that counts as rounding error, in float64 and in float32 columns.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-9, 1e-5


@dataclass(frozen=True, kw_only=True, repr=False)
class LookaheadReport(Report):
    """What `find_lookahead` found.

    Attributes:
        found: whether any output changed when later rows were removed. None if the strategy is
            random, in which case the check cannot tell.
        time: the earliest time whose output changed when later rows were removed. If the data has
            no times, it is the row's numeric index label, or else its position from 0. None unless
            `found` is True.
        column: the name of the output column that changed at `time`. None if the output is a series
            with no name, or if `found` is not True.
        value: the output at `time` in `column`, when the strategy had all the data. None if that
            output is blank, or if `found` is not True.
        value_when_cut: the output at `time` in `column`, when the data ended at `cut`. None if that
            output is blank, or if `found` is not True.
        cut: the time at which the data was cut off, in the run that changed the output at `time`.
            The row at `cut` itself was kept. None unless `found` is True.
        reach: how many periods (distinct times) the strategy was seen to look ahead, such as 1 for
            `shift(-1)`. It is the largest distance from a changed output to the first removed
            period. None unless `found` is True.
        columns: the names of all the columns that changed.
        cuts: the number of shortened copies of the data on which the strategy ran without an error.
        periods: the number of distinct times in the data.
    """

    found: bool | None
    time: Any = None
    column: str | None = None
    value: Any = None
    value_when_cut: Any = None
    cut: Any = None
    reach: int | None = None
    columns: tuple[str, ...] = ()
    cuts: int
    periods: int

    _headline = ("found", "time", "column")


class _Series(NamedTuple):
    """One column of an output, with a unique key for each row.

    A key is usually `(stamp,)`. If stamps repeat, as in long format, further items such as the
    row's ticker follow the stamp.
    """

    keys: list[tuple[Any, ...]]
    cells: list[Any]


class _Change(NamedTuple):
    """The first cell of a column that differs between the full output and a truncated one."""

    time: Any
    column: str
    value: Any
    value_when_cut: Any
    cut: Any


_Output = dict[str, _Series]
_NO_SERIES = _Series([], [])


def find_lookahead(strategy: Callable[[Any], Any], data: Any) -> LookaheadReport:
    """Does this function use data from after the time of its output?

    The check calls `strategy` on `data`, and on up to 40 copies that end earlier. If the output for
    some time changes when only later rows were removed, that output depended on the future. The
    check cannot see look-ahead bias that is already in the data, such as restated earnings. Nor can
    it see bias in data that the function gets from elsewhere.

    Args:
        strategy: a function from the data to signals, weights or returns. Its output is a series, a
            table, or a mapping of series or tables. The output must either have times, or have one
            row for each row of the data.
        data: a pandas or polars frame or series, an array, a list, or a mapping or tuple of those.
            A table may be in long format, with several rows for each time. If there are no times,
            the rows must run from oldest to newest.

    >>> prices = [100, 101, 99, 102, 104, 103, 105, 104]
    >>> def rose(prices):
    ...     return [0] + [now > before for before, now in zip(prices, prices[1:])]
    >>> def will_rise(prices):
    ...     return rose(prices)[1:] + [0]
    >>> find_lookahead(rose, prices).found
    False
    >>> find_lookahead(will_rise, prices)
    LookaheadReport(found=True, time=0, column=None)
    """
    if not callable(strategy):
        raise InputError("The strategy must be a function: call find_lookahead(strategy, data).")
    truncator = _Truncator(strategy, data)
    end = truncator.timeline[-1]
    full = truncator.output_until(end)
    if not any(_zero_if_blank(cell) != 0 for series in full.values() for cell in series.cells):
        raise InputError("The strategy's output is all blank or 0, so there is nothing to check.")
    if differences_on_rerun := _find_changes(full, truncator.output_until(end), end):
        return _random_strategy_report(differences_on_rerun[0], len(truncator.timeline))
    return _compare_truncated(truncator, full)


def _compare_truncated(truncator: "_Truncator", full: _Output) -> LookaheadReport:
    """Run the strategy up to each cut, and report how its outputs differ from the `full` one."""
    periods = len(truncator.timeline)
    changes: list[_Change] = []
    failures: list[Exception] = []
    cuts = _choose_cuts(truncator, full)
    last_stamp = _last_stamp(full)
    output_shortens = False  # whether any cut makes the output end earlier than the full output
    for cut in cuts:
        try:
            output = truncator.output_until(cut)
        except Exception as error:  # a causal model may well need more rows than an early cut has
            failures.append(error)
            continue
        output_shortens |= _last_stamp(output) != last_stamp
        new_changes = _find_changes(full, output, cut)
        # A function that is only occasionally random may have given equal outputs in the first two
        # runs by chance. So repeat the run that shows the first change, before trusting it.
        if new_changes and not changes:
            differences_on_rerun = _find_changes(output, truncator.output_until(cut), cut)
            if differences_on_rerun:
                return _random_strategy_report(differences_on_rerun[0], periods)
        changes += new_changes

    notes = _failure_notes(failures, len(cuts))
    report = LookaheadReport(
        found=False, notes=notes, cuts=len(cuts) - len(failures), periods=periods
    )
    if changes:
        return _with_changes(report, changes, truncator)
    if not output_shortens:
        raise InputError(
            "The strategy's output ends at the same time however short its input is, so it must be"
            " reading data from elsewhere. Make it use only its argument."
        )
    return report


class _Truncator:
    """Runs a strategy on its data, truncated at any one of the data's stamps.

    `stamps` has a list for each table, with the stamp of each row. `timeline` has the distinct
    stamps of all the tables, oldest first.
    """

    def __init__(self, strategy: Callable[[Any], Any], data: Any) -> None:
        self.strategy, self.data = strategy, data
        self.tables = tables_in(data)
        self.stamps = [table.stamps() for table in self.tables]
        try:
            self.timeline = sorted(set(chain(*self.stamps)))
        except TypeError:
            raise InputError(
                "The data's times cannot be put in one order. Give times to all of its tables or"
                " to none. Give a time zone to all of the times or to none."
            ) from None
        if len(self.timeline) < 3:
            raise InputError("The data needs rows for at least three different times.")

    def position_of(self, stamp: Any) -> int:
        """The position of a stamp among the data's distinct stamps, oldest first."""
        return bisect_left(self.timeline, stamp)

    def output_until(self, cut: Any) -> _Output:
        """The strategy's output by column, when the data ends at `cut`.

        Each call gets its own copy of the data, since a strategy may write to it.
        """
        kept = [[row for row, stamp in enumerate(stamps) if stamp <= cut] for stamps in self.stamps]
        shortened = with_tables(self.data, map(Table.take, self.tables, kept))
        output: _Output = {}
        for table in tables_in(self.strategy(shortened)):
            keys = table.keys(self._stamps_of(table, kept[0]))
            time_field = table.time_field
            for column in table.columns:
                if column is not time_field:
                    name = _column_name(table, column.name, output)
                    output[name] = _Series(keys, python_items(column.values))
        return output

    def _stamps_of(self, output: Table, kept: list[int]) -> list[Any]:
        """The stamp of each row of an output table.

        The output is matched with the data's first table, and `kept` lists the rows of that table
        which the strategy was given. The first of these rules that applies is used:

        1. If both tables have times, an output row's stamp is its own time.
        2. If the data's pandas index labels are unique, and include all the output's labels, an
           output row takes the stamp of the data row with the same label.
        3. If the output has one row for each kept row, the rows are matched in order.
        """
        first_table, stamps = self.tables[0], self.stamps[0]
        times = output.times()
        if times and first_table.time_field:
            if (times[0].tzinfo is None) != (stamps[0].tzinfo is None):
                raise InputError(
                    "The data and the output must both have a time zone, or both have none."
                )
            return times
        labels, stamp_of = output.labels(), dict(zip(first_table.labels() or (), stamps))
        if labels and len(stamp_of) == len(stamps) and stamp_of.keys() >= set(labels):
            return [stamp_of[label] for label in labels]
        if output.rows not in (0, len(kept)):
            raise InputError(
                f"The strategy returned {counted(output.rows, 'row')} for"
                f" {counted(len(kept), 'row')} of data, and they cannot be matched by time. Give"
                " times to both the data and the output, or return one row for each row of the"
                " argument, with blanks where there is no value."
            )
        return [stamps[row] for row in kept[: output.rows]]


def _with_changes(
    report: LookaheadReport, changes: list[_Change], truncator: _Truncator
) -> LookaheadReport:
    """The report, updated with the earliest change, the reach and the columns that changed."""
    first = min(changes, key=lambda change: change.time)
    periods_back = [
        truncator.position_of(each.cut) - truncator.position_of(each.time) for each in changes
    ]
    return replace(
        report,
        found=True,
        time=first.time,
        column=first.column or None,
        value=first.value,
        value_when_cut=first.value_when_cut,
        cut=first.cut,
        reach=1 + max(periods_back),
        columns=tuple(dict.fromkeys(change.column for change in changes if change.column)),
    )


def _column_name(table: Table, label: Any, taken: _Output) -> str:
    """A name for an output column, such as "weights/AAPL", that is not among those `taken`."""
    parts = label if isinstance(label, tuple) else [label]
    name = table.name + "/".join(str(part) for part in parts if part is not None)
    name = name.rstrip("/")
    while name in taken:  # pandas lets columns share a name
        name += "'"
    return name


def _choose_cuts(truncator: _Truncator, full: _Output) -> list[Any]:
    """The stamps at which to end the data. They depend only on the data and the full output.

    A look-ahead of a few rows changes only the output just before a cut, so it matters where the
    cuts fall. There are four kinds:

    - Early cuts fall within an indicator's warm-up.
    - Scattered cuts cover the whole history.
    - Gap cuts fall on the last row of a stretch of missing values in the data. A backward fill
      would take that row's value from the future.
    - Signal cuts fall on rows whose output differs from the previous row's. A signal that seldom
      fires is constant on most rows, so the other cuts would probably miss its look-ahead.
    """
    timeline = truncator.timeline
    random = stream(seed=0, purpose="lookahead", draw=0)  # a `Random` with a fixed seed
    last = len(timeline) - 1

    def sample_stamps(by_column: Iterable[Sequence[Any]], limit: int) -> Iterator[Any]:
        """Sample up to `limit` distinct stamps from the columns' lists, one from each in turn.

        The columns with the fewest stamps go first, so that a rare signal is not missed.
        """
        rarest = sorted(filter(None, by_column), key=len)[:limit]
        shuffled = [sorted(stamps, key=lambda _: random.random()) for stamps in rarest]
        in_turn = (stamp for stamp in chain(*zip_longest(*shuffled)) if stamp is not None)
        return islice(dict.fromkeys(in_turn), limit)

    # The history is divided into equal stretches, and one cut falls at random within each. Evenly
    # spaced cuts could all land on the last day of a week. They would then miss a strategy that
    # uses Friday's data on Monday of the same week.
    scattered = [
        int(last * (at + random.random()) / _SCATTERED_CUTS) for at in range(_SCATTERED_CUTS)
    ]
    gaps = (
        _gap_ends(stamps, python_items(column.values))
        for table, stamps in zip(truncator.tables, truncator.stamps)
        for column in table.columns
    )
    signals = map(_signal_stamps, full.values())
    targeted = chain(sample_stamps(gaps, _MAX_GAP_CUTS), sample_stamps(signals, _MAX_SIGNAL_CUTS))
    positions = {*_EARLY_CUT_ROWS, *scattered, *map(truncator.position_of, targeted)}
    return [timeline[position] for position in sorted(positions) if position < last]


def _gap_ends(stamps: list[Any], cells: list[Any]) -> list[Any]:
    """The stamp of each blank cell whose next cell has a value."""
    blanks = pairwise(map(_is_blank, cells))
    return [stamp for stamp, (now, after) in zip(stamps, blanks) if now and not after]


def _signal_stamps(series: _Series) -> list[Any]:
    """The stamp of each cell of an output column that differs from the cell before it."""
    cells = list(map(_zero_if_blank, series.cells))
    return [key[0] for key in compress(series.keys[1:], map(ne, cells, cells[1:]))]


def _find_changes(full: _Output, shorter: _Output, cut: Any) -> list[_Change]:
    """The first change up to `cut` in each column. An absent row or column counts as blank.

    Output that is stamped after the cut is ignored. For example, a weekly figure that is stamped at
    the week's end may legitimately change until the week is over.
    """
    changes = []
    for name in full | shorter:
        full_series, shorter_series = full.get(name, _NO_SERIES), shorter.get(name, _NO_SERIES)
        keys, full_cells, shorter_cells = _aligned(full_series, shorter_series, cut)
        tolerance = None
        # Most cells are equal, and are skipped quickly. The test is `is not True` because a
        # comparison with pandas' NA gives NA, which cannot be converted to a bool.
        may_differ = map(is_not, map(eq, full_cells, shorter_cells), repeat(True))
        for row in compress(count(), may_differ):
            full_cell, shorter_cell = full_cells[row], shorter_cells[row]
            if _zero_if_blank(full_cell) == _zero_if_blank(shorter_cell):
                continue
            tolerance = tolerance or _rounding_tolerance(full_series.cells)
            if not _is_close(_zero_if_blank(full_cell), _zero_if_blank(shorter_cell), *tolerance):
                value = None if _is_blank(full_cell) else full_cell
                value_when_cut = None if _is_blank(shorter_cell) else shorter_cell
                changes.append(_Change(keys[row][0], name, value, value_when_cut, cut))
                break
    return changes


def _aligned(
    full: _Series, shorter: _Series, cut: Any
) -> tuple[list[tuple[Any, ...]], list[Any], list[Any]]:
    """Align two outputs up to `cut`. Returns the union of their keys, and each output's cells."""
    rows = len(shorter.keys)
    # Usually the shorter run's keys are a prefix of the full run's, so no look-up is needed.
    if full.keys[:rows] == shorter.keys and shorter.keys[-1:] == [(cut,)]:
        return shorter.keys, full.cells[:rows], shorter.cells
    full_cells, shorter_cells = dict(zip(*full)), dict(zip(*shorter))
    keys = sorted(
        (key for key in full_cells | shorter_cells if key[0] <= cut), key=lambda key: key[0]
    )
    return keys, list(map(full_cells.get, keys)), list(map(shorter_cells.get, keys))


def _is_blank(cell: Any) -> bool:
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _zero_if_blank(cell: Any) -> Any:
    """The cell, or 0 if it is blank. The two count as equal, since both mean no position."""
    if type(cell) is float:
        return cell if cell == cell else 0
    return 0 if _is_blank(cell) else cell


def _rounding_tolerance(cells: list[Any]) -> tuple[float, float]:
    """The (relative, absolute) tolerances for rounding error in a column."""
    magnitudes = [abs(float(cell)) for cell in cells if isinstance(cell, Real)]
    magnitudes = [value for value in magnitudes if 0 < value < math.inf]
    # The column is taken to be of single precision if conversion to float32 changes no value.
    is_single = array("f", magnitudes).tolist() == magnitudes
    relative = _SINGLE_ROUNDING if is_single else _DOUBLE_ROUNDING
    return relative, relative * median(magnitudes or [0])


def _is_close(full_cell: Any, shorter_cell: Any, relative: float, absolute: float) -> bool:
    are_numbers = isinstance(full_cell, Real) and isinstance(shorter_cell, Real)
    return are_numbers and math.isclose(full_cell, shorter_cell, rel_tol=relative, abs_tol=absolute)


def _last_stamp(output: _Output) -> Any:
    """The latest stamp at which any column of the output ends, or None if it is empty."""
    return max((series.keys[-1][0] for series in output.values() if series.keys), default=None)


def _random_strategy_report(change: _Change, periods: int) -> LookaheadReport:
    """The report on a strategy that gave two different outputs for the same data."""
    where = f" in {quoted(change.column)}" if change.column else ""
    text = (
        f"Two runs on the same data gave different values{where}, so the strategy is random or"
        " keeps state between calls. Fix its seed inside the function, and check it again."
    )
    note = Note("random-strategy", text)
    return LookaheadReport(found=None, cuts=0, periods=periods, notes=(note,))


def _failure_notes(failures: list[Exception], cuts: int) -> tuple[Note, ...]:
    """A note on the cuts at which the strategy raised an error.

    If the strategy failed at every cut, nothing was checked, so an `InputError` is raised instead.
    """
    if not failures:
        return ()
    error = f"{type(failures[-1]).__name__}: {quoted(str(failures[-1]))}"
    if len(failures) == cuts:
        raise InputError(
            f"The strategy failed on every shortened copy of the data. The last error was {error}."
            " The strategy must accept data that ends earlier."
        ) from failures[-1]
    text = (
        f"The strategy failed on {len(failures)} of {cuts} shortened copies, which were not"
        f" checked. On the longest of those copies, the error was {error}."
    )
    return (Note("cuts-failed", text),)
