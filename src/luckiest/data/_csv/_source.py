"""From a path or a stream to lines of text."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from luckiest._core import InputError, Option, quoted
from luckiest.data._csv._rows import check_values
from luckiest.data._table import MAX_VALUES

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

MAX_BYTES = 2**30
_AS_CSV = "Save it as CSV, or load it with pandas or polars and pass the frame."
_EXPORT = "Export each period's returns, or the list of trades, as CSV."
_FREQTRADE = " A freqtrade result needs its own suffix, or read_freqtrade in Python."
_OTHER_FORMATS = {
    rb"PK\x03\x04": f"an Excel workbook or a zip archive. {_AS_CSV}{_FREQTRADE}",
    rb"\xd0\xcf\x11\xe0": f"an Excel workbook. {_AS_CSV}",
    rb"SQLite format 3": "a database. If it is a ledger, use audit, compare or trials on it alone.",
    rb"PAR1": f"a Parquet file. {_AS_CSV}",
    rb"(?i)\W*<(!doctype|html|head|body|table|div)\b": f"an HTML page. {_EXPORT}",
    rb"\W*<\?xml": f"XML. {_EXPORT}",
    rb'[^\w"]*(\{\s*"|\[\s*(\[|-?\d+\.\d))': f"JSON. {_EXPORT}{_FREQTRADE}",
}


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[IO[str]]:
    """The text, rewindable. Faults met while it is read become InputError."""
    name = quoted(os.fspath(source)) if isinstance(source, str | os.PathLike) else "The input"
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if source == "-" else source
            if isinstance(stream, str | os.PathLike):
                stream = stack.enter_context(open(stream, "rb"))
            if not hasattr(stream, "read"):
                raise InputError(
                    "Expected a path or an open file. For data in Python, use as_panel."
                )
            if stream is source or source == "-" or not stream.seekable():
                copy = io.BytesIO()
                while copy.tell() <= MAX_BYTES and (piece := stream.read(2**20)):
                    if isinstance(piece, str):
                        piece, encoding = piece.encode(), None
                    copy.write(piece)
                copy.seek(0)
                stream = copy
            stream, size = _unzipped(stream, name)
            text = _decoded(stream, name, encoding)
            if size > MAX_VALUES:  # a value takes at least a byte
                check_values(text)
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text ({getattr(error, 'reason', error)}). Name"
            " its encoding, such as ",
            Option("encoding", "cp1252"),
            " or ",
            Option("encoding", "utf-16"),
            ".",
        ) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None


def _unzipped(stream: Any, name: str) -> tuple[Any, int]:
    """The bytes of the text, and how many there are."""
    if _peek(stream).startswith(b"\x1f\x8b"):
        import gzip
        import zlib

        stream = gzip.GzipFile(fileobj=stream)
        size = 0
        try:  # measured first, since parsing up to the limit would take far longer
            while size <= MAX_BYTES and (piece := stream.read(2**20)):
                size += len(piece)
        except (EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file ({error}). Save it again.") from None
    else:
        size = stream.seek(0, os.SEEK_END)
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES:,} bytes of text."
            " Save fewer digits, periods or variants."
        )
    stream.seek(0)
    return stream, size


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(200)
    stream.seek(0)
    return start


def _decoded(stream: Any, name: str, encoding: str | None) -> IO[str]:
    start = _peek(stream).replace(b"\0", b"")  # MetaTrader writes its HTML reports in UTF-16
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"{name} is not CSV but {kind}")
    try:
        return io.TextIOWrapper(stream, encoding or "utf-8", newline="")
    except LookupError:
        raise InputError(Option("encoding", encoding), " is not a known text encoding.") from None
