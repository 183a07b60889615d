"""Several files, or a folder of them, as one run each."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from luckiest._core import InputError, Note, listed, quoted

Path = str | os.PathLike[str]

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")


def checked_paths(given: Any) -> list[str]:
    """From one path or several."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    paths = list(given) if is_several else [given]
    if not paths:
        raise InputError("The list of paths is empty. If a pattern made it, no file matched.")
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("Expected one or more paths. For data in Python, use as_panel.")
    return [os.fspath(path) for path in paths]


def files_in(paths: Sequence[Path]) -> tuple[list[str], list[Note]]:
    """The paths, with each folder replaced by its tables."""
    files, passed_over = [], []
    for path in checked_paths(paths):
        if not os.path.isdir(path):
            files.append(path)
            continue
        try:
            names = sorted((n for n in os.listdir(path) if not n.startswith(".")), key=_counting)
        except OSError as error:
            raise InputError(f"{quoted(path)} cannot be read: {error.strerror}.") from None
        tables = [name for name in names if name.lower().endswith(_TABLE_SUFFIXES)]
        if not tables:
            raise InputError(
                f"The folder {quoted(path)} holds no .csv, .tsv or .txt file. Name the files."
            )
        files += [os.path.join(path, name) for name in tables]
        passed_over += [name for name in names if not name.lower().endswith(_TABLE_SUFFIXES)]
    text = f"Passed over what is not a .csv, .tsv or .txt file: {listed(passed_over)}."
    return files, [Note("ignored-files", text)] if passed_over else []


def _counting(name: str) -> list[str]:
    """Sorts run2 before run10, since the order of trials tells of the search."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def run_names(files: Sequence[str]) -> list[str]:
    """Each file's name without its suffix, and with its folders only where two would clash."""
    paths = [os.path.abspath(file) for file in files]
    if len(set(paths)) < len(paths):
        twice = next(file for file, path in zip(files, paths) if paths.count(path) > 1)
        raise InputError(f"{quoted(twice)} is given twice. Give each run once.")
    names = [_without_suffix(os.path.basename(path)) for path in paths]
    if len(set(names)) < len(names):
        shared = os.path.commonpath(paths)
        names = [
            _without_suffix(os.path.relpath(path, shared)).replace(os.sep, "/") for path in paths
        ]
    return names


def _without_suffix(name: str) -> str:
    return re.sub(r"(?i)\.[a-z]+(\.gz)?$", "", name)
