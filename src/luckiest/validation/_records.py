"""Small files about candidates: their gate figures, their folds, and the rules that judge them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from luckiest._core import InputError, Note, listed, quoted
from luckiest.data import (
    MISSING,
    Source,
    decimal_mark,
    likely_mark,
    open_text,
    parse_number,
    read_rows,
)

Record = dict[str, Any]

_GATE_FIGURES = (
    "pass_a_sharpe", "pass_b_sharpe", "pass_b_p10", "max_drawdown", "fold_correlation",
    "pass_a_periods", "pass_b_periods",
)  # fmt: skip
_MOST_RECORDS = 100_000


def key_of(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def unused_notes(keys: Iterable[str], known: Sequence[str]) -> list[Note]:
    """A misspelt column would otherwise vanish, and its evidence with it."""
    unused = [key for key in keys if key and key not in known]
    text = f"These columns were not used: {listed(unused)}. Those known are {listed(known, 9)}."
    return [Note("ignored-columns", text)] if unused else []


def read_gates(path: Source, encoding: str | None) -> tuple[list[Record], list[Note]]:
    """One record a candidate. An empty cell or an absent column is no evidence."""
    records, notes = _read(path, encoding, _GATE_FIGURES, "flags")
    for record in records.values():
        text = record.get("flags", "").lower()
        flags = re.findall(r"[^\s,;|+]+", text.upper())
        record["flags"] = [] if text == "none" else None if text in MISSING else flags or None
    return list(records.values()), notes


def read_folds(path: Source, encoding: str | None) -> dict[str, list[tuple[float, float]]]:
    """For each candidate, the objective and the Sharpe ratio on each fold's held-out rows."""
    folds: dict[str, list[tuple[float, float]]] = {}
    seen = set()
    for line, record in _read(path, encoding, ("objective", "sharpe"), "fold")[0].items():
        fold = record["candidate"], record.get("fold", line)
        if fold in seen:
            raise InputError(
                f"Line {line:,} repeats a fold of {quoted(fold[0])}. Keep one row a fold."
            )
        seen.add(fold)
        folds.setdefault(fold[0], []).append((record["objective"], record["sharpe"]))
    return folds


def read_rules(path: Source) -> dict[str, Any]:
    import tomllib

    with open_text(path, None) as text:
        try:
            return tomllib.loads(text.read().removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"The rules are not valid TOML: {error}.") from None


def _read(
    path: Source, encoding: str | None, figures: Sequence[str], label: str
) -> tuple[dict[int, Record], list[Note]]:
    """Records by line. The candidate and the first two figures must have a column."""
    known = ["candidate", *figures, label]
    with open_text(path, encoding) as text:
        is_european, rows = likely_mark(text) == ",", read_rows(text)
        headers = (list(map(key_of, cells)) for _, cells in rows)
        keys = next((keys for keys in headers if set(known[:3]) <= set(keys)), None)
        body = list(islice(rows, _MOST_RECORDS + 1))
    if keys is None:
        raise InputError(
            f"The file needs a header with the columns {listed(known[:3])}. It may also have"
            f" {listed(known[3:], 9)}."
        )
    if twice := [key for key in known if keys.count(key) > 1]:
        raise InputError(f"Two columns are named {quoted(twice[0])}. Keep one.")
    if len(body) > _MOST_RECORDS:
        raise InputError(f"The file has more than the limit of {_MOST_RECORDS:,} rows.")
    numbers = [cell for _, cells in body for key, cell in zip(keys, cells) if key in figures]
    mark = decimal_mark(numbers, semicolons=is_european)
    records = {line: _record(line, keys, cells, figures, mark) for line, cells in body}
    used = {
        line: {k: v for k, v in record.items() if k in known} for line, record in records.items()
    }
    return used, unused_notes(keys, known)


def _record(
    line: int, keys: list[str], cells: list[str], figures: Sequence[str], mark: str
) -> Record:
    record: Record = dict(zip(keys, [*map(str.strip, cells), *[""] * len(keys)]))
    if any(map(str.strip, cells[len(keys) :])) or not record["candidate"] or len(cells) < 2:
        raise InputError(
            f"Line {line:,} does not fit the header: it needs a candidate, and {len(keys)} cells."
            " Correct it, or delete it."
        )
    for key in set(figures).intersection(record):
        cell, record[key] = record[key], parse_number(record[key], mark)
        if record[key] is None:
            raise InputError(
                f"{quoted(cell)} in {key!r} on line {line:,} is not a number. Correct it."
            )
    return record
