"""Reading a command's input files, and defining the flags that control how they are read.

`flags` maps the keyword of each flag that the user gave to its value. The functions here remove the
flags that they use, so that the rest can be passed on to the analysis. The *input flags* are those
in `INPUT_FLAGS`, and also --turnover.

A `Panel` is a table of returns with one column per variant. A *ledger* is a file in which
`luckiest record` has stored the trials of a search.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from luckiest._cli._flags import Flags, Parser, pop_flags, switch, value
from luckiest._cli._job import worker_options
from luckiest._core import InputError, Option
from luckiest.data import (
    Panel,
    PanelOptions,
    read_benchmark,
    read_csv,
    read_freqtrade,
)

if TYPE_CHECKING:
    from luckiest.search import Ledger


def amounts(text: str) -> float | dict[str, float]:
    """Parse --capital or --cost: one amount, or amounts by name, as in small:1000,big:50000."""
    if not re.fullmatch(r".+:[^:,]+", text):
        return float(text)
    return {name: float(amount) for name, amount in re.findall(r"(.+?):([^:,]+)(?:,|$)", text)}


INPUT_FLAGS = {
    "columns": value(
        str,
        "NAME",
        'use only these columns; a pattern such as "Close/*" works',
        nargs="+",
        action="extend",
    ),
    "exclude": value(str, "NAME", "leave these columns out", nargs="+", action="extend"),
    "time": value(str, "COLUMN", "the time column, if it is not found automatically"),
    "start": value(str, "DATE", "the first date to use"),
    "end": value(str, "DATE", "the last date to use, including all of that day"),
    "dayfirst": switch("dates have the day first, so 01/02/2024 is 1 February"),
    "monthfirst": switch("dates have the month first, so 01/02/2024 is January 2"),
    "long": value(
        str,
        "COLUMN",
        "for a long-form file, which has one row for each variant and time: the columns that name"
        " the variant, then the time column, then the value column. Example: --long strategy date"
        " return",
        nargs="+",
    ),
    "table": value(int, "N", "if the file has several tables, which one to read, counting from 1"),
    "encoding": value(
        str,
        "NAME",
        "the text encoding (default UTF-8, or UTF-16 if the file has a byte order mark)",
    ),
    "prices": switch("the values are prices or equity: convert them to returns"),
    "returns": switch("the values are returns as fractions, whatever they look like"),
    "percent": switch("the values are returns in percent"),
    "log": switch("the values are log returns"),
    "capital": value(
        amounts,
        "MONEY",
        "the values are profits in money, on this starting capital. To give each variant its own"
        " capital, write a:1000,b:5000",
    ),
    "cumulative": value(
        str,
        "HOW",
        "the values are cumulative from a start of 0; say whether they were compounded or summed",
    ),
    "flows": value(
        str,
        "COLUMN",
        "with --prices: a column of deposits (+) and withdrawals (-), which each row's equity"
        " already includes",
    ),
    "every": value(str, "PERIOD", "resample the rows to this frequency: day, week or month"),
    "missing": value(
        str,
        "HOW",
        "how to treat missing cells: refuse (default), zero, drop-rows, drop-variants, or"
        " own-history to judge each variant on the periods that it has",
    ),
    "calendar": value(
        str,
        "DAYS",
        "add a row of missing cells for each day that has no row. DAYS says which days count:"
        " weekdays or daily",
    ),
    "risk_free_annual": value(float, "RATE", "subtract this annual risk-free rate, such as 0.04"),
    "risk_free_column": value(str, "NAME", "subtract this column of risk-free rates"),
    "risk_free_per": value(
        str,
        "SPAN",
        "whether the rates in the risk-free column are per period or per year: give period or year",
    ),
    "long_short": value(
        str,
        "NAME",
        "columns that are already excess returns, so no risk-free rate is subtracted",
        nargs="+",
        action="extend",
    ),
}
# The default number of workers depends on a job's size, in work units. One unit is the time that it
# takes to score one variant on one split of the history. About 6 bytes can be read in that time.
_BYTES_PER_WORK_UNIT = 6
_FREQTRADE_SUFFIXES = (".fthypt", ".json", ".zip")


def add_file_argument(parser: Parser, *, optional: bool = False, or_ledger: bool = False) -> None:
    """Add the FILE argument. With `or_ledger`, its help says that a ledger is accepted too."""
    ledger = "a ledger, " if or_ledger else ""
    text = (
        f"a CSV file (which may be gzipped), a freqtrade result, {ledger}several files, a folder,"
        " or - for standard input"
    )
    parser.add_argument("file", metavar="FILE", nargs="*" if optional else "+", help=text)


def read_input(flags: Flags) -> Panel:
    """Read the input files as a panel, and remove their paths and the input flags from `flags`."""
    return read_files(flags.pop("file"), input_options(flags))


def read_sweep(flags: Flags) -> tuple["Panel | Ledger", int]:
    """Read the variants from files, or open a ledger. Also return roughly how many there are."""
    from luckiest.search import is_ledger, open_ledger  # imported here to keep start-up fast

    path, *others = flags["file"]
    if not flags.keys().isdisjoint(["positions", "markets", "cost"]):
        from luckiest._cli._positions import read_positions

        panel = read_positions(flags)
        return panel, len(panel.names)
    if others or not is_ledger(path):
        panel = read_input(flags)
        return panel, len(panel.names)
    refuse_input_flags(flags, " applies only to a table, and this file is a ledger. Leave it out.")
    del flags["file"]
    if "benchmark" in flags:
        flags["benchmark"] = benchmark_from(flags["benchmark"], {})
    ledger = open_ledger(path)
    listing = ledger.trials()
    return ledger, listing.trials


def refuse_input_flags(flags: Flags, reason: str) -> None:
    """Refuse any input flag in `flags`, giving `reason` why it would have no effect."""
    for name in [*INPUT_FLAGS, "turnover"]:
        if name in flags:
            raise InputError(Option(name), reason)


def input_options(flags: Flags) -> Flags:
    """Remove the input flags and --benchmark from `flags`, and return them.

    `workers` is copied rather than removed, because the analysis needs it too.
    """
    workers = {"workers": flags["workers"]} if "workers" in flags else {}
    return pop_flags(flags, [*INPUT_FLAGS, "benchmark", "turnover"]) | workers


def benchmark_from(given: Sequence[str], options: Flags) -> Sequence[str] | Panel:
    """Interpret the values of --benchmark, which are either paths of files or names of columns.

    Files are read and returned as a panel. Names are returned unchanged.

    `options` are the input flags of the main file. A benchmark's file is read in the main file's
    unit, such as prices or percent, unless it comes from a recognised source with a known unit.
    """
    files = [name for name in given if os.path.isfile(name)]
    if not files:
        return given
    if len(files) < len(given):
        raise InputError(Option("benchmark"), " takes files or names, not some of each.")
    source = files[0] if len(files) == 1 else files
    main_options = cast(PanelOptions, options)
    # Kenneth French's monthly files end with a second table, of annual returns. So try the first
    # table alone, and use it if the file is in a recognised format.
    with suppress(InputError):
        first_table = read_benchmark(partial(read_csv, source, table=1), main_options)
        if first_table.tool:  # the name of the recognised source, or "" if there is none
            return first_table
    return read_benchmark(partial(read_csv, source), main_options)


def read_files(paths: Sequence[str], options: Flags) -> Panel:
    """Read these paths as one panel. A command with two inputs calls this once for each input."""
    options = dict(options)
    worker_flags = pop_flags(options, ["workers"])
    if "benchmark" in options:
        options["benchmark"] = benchmark_from(options["benchmark"], options)
    is_freqtrade = [path.lower().endswith(_FREQTRADE_SUFFIXES) for path in paths]
    if any(is_freqtrade) and not all(is_freqtrade):
        raise InputError("Give CSV files or freqtrade results, not both.")
    source = paths[0] if len(paths) == 1 else paths
    size = os.path.getsize(source) if isinstance(source, str) and os.path.isfile(source) else 0
    with worker_options(worker_flags, size // _BYTES_PER_WORK_UNIT) as workers:
        if any(is_freqtrade):
            return read_freqtrade(paths, progress=workers.get("progress"), **options)
        return read_csv(source, **options, **workers)
