"""Reading the results of freqtrade's backtests and hyperopts.

A *hyperopt* is freqtrade's parameter search, and each of its *epochs* is the backtest of one set of
parameters. Here, a *result* is one epoch, or one strategy in a backtest's file. Each result that
has a trade becomes a *variant*, which is one series of returns in the panel.
"""

import math
import os
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Unpack

from luckiest._core import DAY, InputError, Note, Option, Progress, counted, listed, quoted
from luckiest.data._build import build_panel, ruin_notes
from luckiest.data._cells import scatter
from luckiest.data._conversions import returns_from_profits
from luckiest.data._names import parameters_of
from luckiest.data._options import PanelOptions, check_options
from luckiest.data._panel import Panel
from luckiest.data._read import Path, checked_paths, run_names, split_benchmark
from luckiest.data._roles import choose_variants
from luckiest.data._table import Column, Dataset, RawTable, Role, Sheet, TimeAxis, check_size
from luckiest.data._trades import CLOSED_TRADES

# Parsed JSON takes up to 25 times as much memory as its text, so these size limits are stricter
# than the limit for a CSV table.
_MAX_JSON_BYTES = 2**28
_MAX_JSON_VALUES = 10_000_000
_ACCEPTED_OPTIONS = (
    "columns",
    "exclude",
    "start",
    "end",
    "every",
    "missing",
    "risk_free_annual",
    "benchmark",
)
# freqtrade writes files with these endings in its folder of results, but they hold no result.
_SIDECAR_SUFFIXES = (".meta.json", "_config.json", ".last_result.json")
_MALFORMED_JSON_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


class _Account(NamedTuple):
    """One result's returns, stored only for the days that freqtrade lists in `daily_profit`.

    The method `daily` fills in the other days. A full series takes more memory, so `daily` is
    called only after the total size of the data has been checked.
    """

    listed_returns: Column  # the result's name, and its returns on the listed days
    rows: Sequence[int]  # each listed day, as a number of days after `first`
    first: datetime  # the first day of the backtest
    days: int  # the number of calendar days in the backtest
    profit: float  # the total profit, in money
    capital: float  # the starting balance

    def daily(self) -> Column:
        """A return for every day of the backtest, with 0 for the days that were not listed."""
        every_day = scatter(self.listed_returns.cells, self.rows, self.days, 0.0)
        return self.listed_returns._replace(cells=every_day)


def read_freqtrade(
    path: Path | Sequence[Path],
    *,
    progress: Progress | None = None,
    **options: Unpack[PanelOptions],
) -> Panel:
    """Read freqtrade's results, as a return for each day of the backtest.

    A day's return is the profit of the trades that closed on that day, divided by the balance at
    the start of the day. Every calendar day has a return, so use `annualise=365` in the analysis.

    Each strategy of a backtest, and each epoch of a hyperopt (freqtrade's parameter search),
    becomes one variant of the panel. An epoch's variant records that epoch's parameters. A strategy
    or epoch that has no trades gets no series of returns, but still counts as a trial.

    Args:
        path: a hyperopt's .fthypt file, a backtest's .json or .zip file, or a list of them.
        progress: a function that is called as `progress("reading", done, total)` after each file,
            where `done` and `total` count files. Default: none.
        options: any of `columns`, `exclude`, `start`, `end`, `every`, `missing`, `risk_free_annual`
            and `benchmark`, which `luckiest.data.PanelOptions` explains. `columns` and `exclude`
            take variants' names, or patterns such as "epoch 1*".

    >>> import json, pathlib, tempfile
    >>> result = {"starting_balance": 1000, "daily_profit": [["2025-01-02", 20.0]],
    ...           "backtest_start": "2025-01-01 00:00:00", "backtest_end": "2025-01-03 00:00:00"}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "backtest.json")
    ...     _ = path.write_text(json.dumps({"strategy": {"Breakout": result}}))
    ...     panel = read_freqtrade(path)
    >>> panel.names, list(panel.returns[0])
    (('Breakout',), [0.0, 0.02, 0.0])
    """
    if refused := [name for name in options if name not in _ACCEPTED_OPTIONS]:
        text = " does not apply to freqtrade's JSON, which gives a return for every day."
        raise InputError(Option(refused[0]), text, " Leave it out.")
    check_options(options)
    # A benchmark that is given as data, and not by name, moves from `options` to its own variable.
    options, benchmark_series = split_benchmark({**options, "returns": True})
    given = checked_paths(path)
    files = [file for file in given if not file.lower().endswith(_SIDECAR_SUFFIXES)] or given
    accounts, without_trades = _read_accounts(files, progress)
    notes = _reading_notes(accounts[0], [f for f in given if f not in files], without_trades)
    time_axis = cache(_daily_time_axis)  # results that cover the same days share one axis
    # A `Sheet` holds series that share their dates. Here each result gets its own sheet.
    sheets = [Sheet.on(time_axis(one.first, one.days), [one.daily()]) for one in accounts]
    source_table = RawTable([], tool="freqtrade")  # empty, since the source is JSON
    data = choose_variants(Dataset(sheets, notes, source_table), options)
    panel = build_panel(data, options, benchmark_series)
    kept = set(panel.names)
    columns = [account.listed_returns for account in accounts]
    # Add a note that names any variants which lost all their capital.
    panel = panel.noted(*ruin_notes(column for column in columns if column.name in kept))
    return replace(panel, other_trials=without_trades, adaptive=any(map(_is_hyperopt, files)))


def _read_accounts(files: Sequence[str], progress: Progress | None) -> tuple[list[_Account], int]:
    """An account for each result that has a trade, and the number of results that have none."""
    accounts, without_trades, longest = [], 0, 0
    for done, (file, file_label) in enumerate(zip(files, run_names(files)), 1):
        for account in _accounts_in(file, f"{file_label}/" if len(files) > 1 else ""):
            if account is None:
                without_trades += 1
            else:
                accounts.append(account)
                longest = max(longest, account.days)
                check_size(longest, len(accounts))
        if progress:
            progress("reading", done, len(files))
    if not accounts:
        raise InputError("No result has a trade, so there are no returns to test.")
    return accounts, without_trades


def _reading_notes(first: _Account, ignored: Sequence[str], without_trades: int) -> list[Note]:
    """Notes on the first result, on the files that were ignored, and on results without trades."""
    notes = [
        Note("export", "This is a result of freqtrade."),
        _what_was_read(first),
        CLOSED_TRADES,  # warns that the returns hide the losses of open trades
    ]
    if passed_over := [os.path.basename(file) for file in ignored]:
        notes.append(
            Note("ignored-files", f"Skipped files that hold no result: {listed(passed_over)}.")
        )
    if without_trades:
        text = f"The trials include {counted(without_trades, 'result')} without a trade."
        notes.append(Note("no-trades", text))
    return notes


def _daily_time_axis(first: datetime, days: int) -> TimeAxis:
    return TimeAxis(tuple(first + DAY * day for day in range(days)), is_dated=True)


def _what_was_read(account: _Account) -> Note:
    """A note with figures that users can check against freqtrade's own report."""
    last = account.first + DAY * (account.days - 1)
    return Note(
        "read",
        f"Read 'daily_profit' of {quoted(account.listed_returns.name)}, which adds up to"
        f" {account.profit:,.10g} on a capital of {account.capital:,.10g} between"
        f" {account.first.date()} and {last.date()}.",
    )


def _is_hyperopt(file: str) -> bool:
    return file.lower().endswith(".fthypt")


def _accounts_in(file: str, prefix: str) -> Iterator[_Account | None]:
    """For each result in a file, its account, or None if it has no trades.

    `prefix` is put before each result's name, to tell apart the results from different files.
    """
    try:
        if _is_hyperopt(file):
            for number, epoch in _epochs(file):
                name = f"{prefix}epoch {epoch.get('current_epoch', number)}"
                yield _account_of(name, epoch["results_metrics"], epoch.get("params_dict", {}))
        else:
            for name, figures in _read_backtest(file)["strategy"].items():
                yield _account_of(prefix + name, figures, {})
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{quoted(file)} cannot be read: {error.strerror or error}.") from None
    except _MALFORMED_JSON_ERRORS as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{quoted(file)} is not the JSON of a freqtrade result ({fault}). From another tool,"
            " export each period's returns, or the list of trades, as CSV."
        ) from None


def _epochs(file: str) -> Iterator[tuple[int, Any]]:
    """Each epoch's line number and JSON. The file can be gigabytes, so it is read line by line."""
    with open(file, "rb") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(_MAX_JSON_BYTES + 1), b""), 1):
            if not line.strip():
                continue
            try:
                yield number, _parsed(file, line)
            except InputError:  # a subclass of ValueError, whose own message must be kept
                raise
            except ValueError:
                raise InputError(
                    f"Line {number:,} of {quoted(file)} is not a complete epoch in JSON. If the"
                    " hyperopt was cut off there, delete the line."
                ) from None


def _read_backtest(file: str) -> Any:
    """The JSON document of a backtest, from its .json or .zip file."""
    if file.lower().endswith(".zip"):
        return _read_zipped_backtest(file)
    _check_json_size(file, os.path.getsize(file))
    with open(file, "rb") as stream:
        return _parsed(file, stream.read(_MAX_JSON_BYTES + 1))


def _read_zipped_backtest(file: str) -> Any:
    """The backtest in a zip archive.

    Only the JSON members are opened, because the archive may also hold pickles, which can run code
    if they are loaded.
    """
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(file) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith(".json")]
            _check_json_size(file, sum(member.file_size for member in members))
            for member in members:
                # Read no more than the declared size, in case the archive understates it.
                with archive.open(member) as stream:
                    document = _parsed(file, stream.read(member.file_size))
                if isinstance(document, dict) and isinstance(document.get("strategy"), dict):
                    return document
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{quoted(file)} cannot be unzipped ({error}). Save it again.") from None
    raise InputError(
        f"{quoted(file)} is a zip archive with no freqtrade backtest in it. Unpack it, and give"
        " the CSV files."
    )


def _parsed(file: str, text: bytes) -> Any:
    """Parse a JSON document, after checking that it is within the limits on size."""
    import json

    # The count of commas and opening brackets estimates the number of values, without parsing.
    _check_json_size(file, len(text), sum(map(text.count, b",[{")))
    return json.loads(text)


def _check_json_size(file: str, size: int, values: int = 0) -> None:
    """Refuse a JSON document with too many bytes or values."""
    if size > _MAX_JSON_BYTES or values > _MAX_JSON_VALUES:
        raise InputError(
            f"{quoted(file)} is past the limits for one JSON document: {_MAX_JSON_BYTES:,} bytes,"
            f" and {_MAX_JSON_VALUES:,} values. Backtest fewer strategies at once, or export the"
            " trades as CSV."
        )


def _account_of(
    name: str, figures: Mapping[str, Any], params: Mapping[str, object]
) -> _Account | None:
    """One result's returns, or None if it has no trade.

    `figures` is the result's JSON object. Its `daily_profit` runs only from the day of the first
    closed trade to the day of the last, but the `_Account` covers the whole backtest.
    """
    parameters = parameters_of(list(params), list(params.values()))
    if not figures.get("daily_profit") and not figures["total_trades"]:
        return None
    profit_by_day = {_day(day): float(profit) for day, profit in figures["daily_profit"]}
    total = sum(profit_by_day.values())
    if not math.isclose(total, figures.get("profit_total_abs", total), rel_tol=1e-3, abs_tol=1e-4):
        raise InputError(
            f"The daily profits of {quoted(name)} do not add up to its total in money. Run it"
            " again with a current freqtrade, or export its trades as CSV."
        )
    first = min(_day(figures["backtest_start"]), *profit_by_day)
    last = max(_day(figures["backtest_end"]), *profit_by_day)
    if (last - first).days > 100 * 366:
        raise ValueError("it spans over 100 years")
    days, capital = sorted(profit_by_day), float(figures["starting_balance"])
    if not capital > 0:
        raise ValueError("its starting balance is not positive")
    returns = returns_from_profits(map(profit_by_day.__getitem__, days), capital)
    series = Column(name, returns, role=Role.RETURNS, header=name, parameters=parameters)
    rows = array("L", [(day - first).days for day in days])
    return _Account(series, rows, first, (last - first).days + 1, total, capital)


def _day(text: str) -> datetime:
    return datetime.fromisoformat(text[:10])
