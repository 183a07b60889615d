"""Reading a large, wide file in parts, on several cores.

A *part* consists of the file's heading (all lines above the data) and a range of its data lines.
Each worker opens the file, checks that it has not changed since it was split, and reads one part as
if it were a whole file.

The parts are joined only if none raised an error, all have the same columns, and each data line
gave exactly one row. Otherwise the caller reads the whole file in a single pass. A part's error is
never shown to the user, because its line numbers count from the start of the part.
"""

import io
import os
from array import array
from functools import partial
from itertools import chain, islice, pairwise

from luckiest._core import InputError, WorkerError, Workers
from luckiest.data._cells import TextCells, compact
from luckiest.data._csv import WIDEST_LONG_FORM, read_table
from luckiest.data._layout import TableFinder
from luckiest.data._rows import open_text, read_batches
from luckiest.data._table import Column, RawTable, check_size

_PART_BYTES = 2**21  # the minimum size of a part
_MIN_ROWS = 200  # the minimum rows in a part, since each part has a fixed overhead for each column


def read_in_parts(path: str, workers: Workers) -> RawTable | None:
    """The table that `read_table` would give, or None if the file cannot be read in parts."""
    if not os.path.isfile(path) or os.path.getsize(path) < 2 * _PART_BYTES:
        return None
    path = os.path.realpath(path)  # a worker may have another working directory
    fingerprint = _fingerprint(os.stat(path))
    with open_text(path, None) as text:  # this refuses a file that exceeds a limit
        if text.encoding != "utf-8":  # splitting the file assumes that a newline is a single byte
            return None
        # Each table in the file comes as its heading and its data rows, in batches of rows.
        _, batches = next(TableFinder(read_batches(text)).tables(), (None, None))
        first_batch = None if batches is None else next(batches)
    # A narrow table may be in long form, with a column of strategy names such as "05" that look
    # like numbers. So `read_table` keeps the original text of a narrow table's numbers, in
    # `Column.spellings`. Joining the parts would lose that text, so a narrow table is not split.
    if first_batch is None or first_batch.width <= WIDEST_LONG_FORM:
        return None
    first_line = first_batch.lines[0]
    heading, cuts = _heading_and_cuts(path, first_line)
    work = partial(_read_part, path, fingerprint, heading)
    try:
        parts = workers.map("reading", work, list(pairwise(cuts))) if len(cuts) > 2 else []
    except (InputError, WorkerError):
        return None
    # Reading a part drops any unnamed column that is empty in that part. The later columns would
    # then be misaligned, so every part must have the full width.
    if len({_structure(part) for part in parts}) != 1 or len(parts[0].columns) != first_batch.width:
        return None
    rows = sum(len(part.lines or ()) for part in parts)
    check_size(rows, first_batch.width)
    # Each column is removed from the parts as it is joined, so that the values are never in memory
    # twice.
    columns = [
        _concatenated([part.columns.pop() for part in parts]) for _ in range(first_batch.width)
    ]
    lines = array("L", range(first_line, first_line + rows))
    return parts[0]._replace(columns=columns[::-1], lines=lines)


def _fingerprint(status: os.stat_result) -> object:
    """A fingerprint that changes if the file is replaced or written to."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _heading_and_cuts(path: str, first_line: int) -> tuple[bytes, list[int]]:
    """The lines above the first row, and the byte offsets of the boundaries of the parts."""
    with open(path, "rb") as file:
        heading = b"".join(islice(file, first_line - 1))
        size = os.path.getsize(path)
        min_part_size = max(_PART_BYTES, _MIN_ROWS * len(file.readline()))
        # The number of parts is a power of two, as the number of cores usually is, so that no core
        # is left idle at the end.
        most_parts = size // min_part_size
        count = (2 ** most_parts.bit_length()) // 2  # `most_parts`, rounded down to a power of two
        cuts = [len(heading)]
        for part in range(1, count + 1):
            file.seek(max(size * part // count, cuts[-1]))
            file.readline()
            cuts.append(file.tell())
    return heading, sorted(set(cuts))


def _read_part(path: str, fingerprint: object, heading: bytes, span: tuple[int, int]) -> RawTable:
    """The table in this span of bytes. Raises InputError if the file must be read in one pass."""
    start, stop = span
    with open(path, "rb") as file:
        file.seek(start)
        lines = file.read(stop - start)
        is_same_file = _fingerprint(os.fstat(file.fileno())) == fingerprint
    table = read_table(io.BytesIO(heading + lines), table=None, encoding=None)
    has_simple_columns = all(
        isinstance(c.cells, array | TextCells) and not c.spellings for c in table.columns
    )
    has_row_per_line = len(table.lines or ()) == lines.count(b"\n") + (not lines.endswith(b"\n"))
    has_unclosed_quote = lines.count(b'"') % 2 == 1
    if not (is_same_file and has_simple_columns and has_row_per_line) or has_unclosed_quote:
        raise InputError("This part cannot be read apart from the rest of the file.")
    return table


def _structure(table: RawTable) -> object:
    """What the parts must have in common to be joined."""
    return table.notes, tuple((c.name, type(c.cells), c.in_percent) for c in table.columns)


def _concatenated(pieces: list[Column]) -> Column:
    """One column from its pieces, end to end."""
    first, cells_by_piece = pieces[0], [piece.cells for piece in pieces]
    if isinstance(first.cells, TextCells):
        return first._replace(cells=TextCells(chain.from_iterable(cells_by_piece)))
    float_arrays = map(compact, cells_by_piece)
    cells = array("d", b"".join(float_arrays))
    return first._replace(cells=cells[:])  # a copy has no spare capacity
