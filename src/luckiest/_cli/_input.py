"""The file that a command reads, and the flags that say how."""

from luckiest._cli._flags import Flags, Parser, switch, taken, value
from luckiest.data import Panel, read_csv

INPUT_FLAGS = {
    "columns": value(str, "NAME", "use only these variants", nargs="+", action="extend"),
    "exclude": value(str, "NAME", "leave these columns out", nargs="+", action="extend"),
    "time": value(str, "COLUMN", "the time column, if it is not found"),
    "start": value(str, "DATE", "the first date to use"),
    "end": value(str, "DATE", "the last date to use, whole"),
    "dayfirst": switch("01/02/2024 is 1 February"),
    "monthfirst": switch("01/02/2024 is January 2"),
    "long": {"nargs": 3, "metavar": ("NAME", "TIME", "VALUE"), "help": "a long file's columns"},
    "table": value(int, "N", "which of several tables to read, from 1"),
    "encoding": value(str, "NAME", "the text encoding (default UTF-8)"),
    "prices": switch("the values are prices or equity: convert them to returns"),
    "returns": switch("the values are returns as fractions, whatever they look like"),
    "percent": switch("the values are returns in percent"),
    "missing": value(str, "HOW", "refuse (default), zero, drop-rows, drop-variants or own-history"),
    "calendar": value(str, "DAYS", "add the dates that have no row: weekdays or daily"),
    "risk_free_annual": value(float, "RATE", "take off an annual rate, such as 0.04"),
    "risk_free_column": value(str, "NAME", "take off this column of per-period returns"),
}


def add_file(parser: Parser, *, optional: bool = False) -> None:
    text = "CSV, gzipped CSV, or - for standard input"
    parser.add_argument("file", metavar="FILE", nargs="?" if optional else None, help=text)


def read_input(flags: Flags) -> Panel:
    """Read the file, and take the flags that say how out of `flags`."""
    return read_csv(flags.pop("file"), **taken(flags, [*INPUT_FLAGS, "benchmark"]))
