"""A CSV file as a panel."""

import os
from collections.abc import Sequence
from typing import IO, Unpack

from luckiest._core import InputError, Note, Option, counted, quoted, whole_number
from luckiest.data._columns._shapes import in_run
from luckiest.data._csv._body import read_columns
from luckiest.data._csv._layout import TableFinder
from luckiest.data._csv._numbers import DecimalComma
from luckiest.data._csv._rows import Row, likely_mark, read_batches
from luckiest.data._csv._source import Source, open_text
from luckiest.data._files import Path, files_in, run_names
from luckiest.data._options import PanelOptions, check_options
from luckiest.data._panel import Panel
from luckiest.data._python import panel_from
from luckiest.data._table import RawTable, check_size


def read_csv(
    path: Source | Sequence[Path],
    *,
    table: int | None = None,
    encoding: str | None = None,
    **options: Unpack[PanelOptions],
) -> Panel:
    """Read returns from a file as people save them: wide or long, plain or gzipped.

    A file that could be read in two ways raises InputError, naming the option that settles it.

    Args:
        path: a path, "-" for standard input, or an open file; or a folder or a list of paths, with
            one run in each file, named after it. Values are each period's return, as a fraction.
        table: which of several tables in the file to read, from 1. Default: the only one.
        encoding: the text encoding, such as "cp1252". Default UTF-8.
        columns: the variants to use, by name or by a pattern such as "Close/*"; the others are
            not trials. Default: all.
        exclude: columns to leave out, by name or pattern; they are not trials. Default: none.
        time: the name of the time column. Default: it is found.
        start: the first date to use, included. Default: the first row.
        end: the last date to use; a bare date is the whole day. Default: the last row.
        dayfirst: read 01/02/2024 as 1 February. Default False: the dates must show which.
        monthfirst: read 01/02/2024 as January 2. Default False.
        long: the columns of a table with one row for each variant and time: one or more that name
            the variant, then the time, then the value. Default: they are found.
        prices: the values are prices or equity, to be converted to returns. Default False.
        returns: the values are returns as fractions (or profit, with `capital`), whatever they
            look like. Default False.
        percent: the values are returns in percent, so 1.2 is 0.012. Default False.
        capital: the starting capital. The values are then profit in money, and a return is a
            period's profit over the balance before it. Default: the values are not money.
        log: the values are log returns. Default False.
        flows: with `prices`, a column of money paid in (or out, if negative), which that row's
            level includes. Default: none.
        every: "day", "week" or "month", to join rows into such periods. Default: a row is a period.
        missing: what to do with missing cells: "refuse" (the default), "zero", "drop-rows",
            "drop-variants", or "own-history" to keep each variant's own span.
        calendar: "weekdays" or "daily", to add the dates that have no row as missing cells.
            Default: none are added.
        risk_free_annual: a rate to take off, as a fraction a year, such as 0.04. Default: none.
        risk_free_column: a column of per-period returns to take off. Default: none.
        benchmark: what to test against: a column, which is then no variant, or a series in the
            same unit as the values. Default: none.

    >>> from io import StringIO
    >>> panel = read_csv(StringIO("Tag;A;B\\n03.01.2024;1,5%;0%\\n02.01.2024;-0,5%;2%"))
    >>> panel.names, list(panel.returns[0])
    (('A', 'B'), [-0.005, 0.015])
    """
    check_options(options)
    if isinstance(path, str | os.PathLike) and os.path.isdir(path):
        path = [path]
    if isinstance(path, str) or not isinstance(path, Sequence):
        return panel_from([read_table(path, table, encoding)], options)
    files, notes = files_in(path)
    tables, values = [], 0
    for file, run in zip(files, run_names(files)):
        try:
            found = read_table(file, table, encoding)
        except InputError as error:
            raise in_run(run, error) from None
        tables.append(found._replace(run=run))
        values += len(found.columns) * len(found.lines or ())
        check_size(values // len(tables), len(tables))
    return panel_from(tables, options).noted(*notes)


def read_table(path: Source, table: int | None, encoding: str | None) -> RawTable:
    if table is not None:
        whole_number("table", table, 1)
    with open_text(path, encoding) as text:
        try:
            return _read(text, table, likely_mark(text))
        except DecimalComma:
            return _read(text, table, ",")


def _read(text: IO[str], wanted: int | None, mark: str) -> RawTable:
    finder = TableFinder(read_batches(text))
    titles, notes, found = [], [], None
    for number, (heading, batches) in enumerate(finder.tables(), 1):
        titles.append(_text_of(heading.title[-1]) if heading.title else "(no title)")
        if number != (wanted or 1):
            for _ in batches:  # the next table starts where these end
                pass
            continue
        columns, lines = read_columns(heading, batches, mark)
        if not heading.names:
            notes.append(Note("no-header", "The file has no header, so columns go by position."))
        elif len(heading.header) > 1:
            joined = (
                f"Joined {len(heading.header)} header rows into names: {quoted(columns[-1].name)}."
            )
            notes.append(Note("header-rows", joined))
        above = heading.header[-1][0] if heading.header else lines[0] - 1
        if finder.key is None and (blank := lines[-1] - above - len(lines)):
            notes.append(Note("blank-rows", f"Skipped {counted(blank, 'empty row')} in the data."))
        found = RawTable(columns, lines)
    if not titles:
        raise InputError(
            "The file holds no rows of numbers. It needs one column of returns for each variant,"
            " and one row for each period. If it has those, it may need ",
            Option("encoding"),
            ".",
        )
    if found is None or (wanted is None and len(titles) > 1):
        menu = "".join(f"\n  {i}: {quoted(title)}" for i, title in enumerate(titles[:20], 1))
        raise InputError(
            f"The file holds {counted(len(titles), 'table')}. Choose with ",
            Option("table", 1),
            f":{menu}",
        )
    if len(titles) > 1:
        title = quoted(titles[(wanted or 1) - 1])
        notes.append(Note("table", f"Read table {wanted} of {len(titles)}, {title}."))
    if skipped := finder.skipped:
        ends = dict.fromkeys(quoted(_text_of(row)) for row in (skipped[0], skipped[-1]))
        message = (
            f"Skipped {counted(len(skipped), 'line')} of title or footer: {' ... '.join(ends)}."
        )
        notes.append(Note("skipped-lines", message))
    if mark == ",":
        notes.append(Note("decimal-comma", "Read the comma as the decimal mark."))
    return found._replace(notes=tuple(notes))


def _text_of(row: Row) -> str:
    return ", ".join(filter(None, map(str.strip, row[1][:4])))
