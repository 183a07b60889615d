"""Every flag, defined once. A flag that is not given leaves the library's default in force."""

import argparse
from collections.abc import Iterable
from typing import Any, NoReturn

from luckiest._errors import InputError, Option

Flags = dict[str, Any]


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def _value(kind: type, metavar: str, text: str, **more: Any) -> Flags:
    return {"type": kind, "metavar": metavar, "help": text, **more}


def _switch(text: str) -> Flags:
    return {"action": "store_true", "help": text}


_INPUT = {
    "columns": _value(str, "NAME", "use only these variants", nargs="+", action="extend"),
    "exclude": _value(str, "NAME", "leave these columns out", nargs="+", action="extend"),
    "time": _value(str, "COLUMN", "the time column, if it is not found"),
    "start": _value(str, "DATE", "the first date to use"),
    "end": _value(str, "DATE", "the last date to use, whole"),
    "dayfirst": _switch("01/02/2024 is 1 February"),
    "monthfirst": _switch("01/02/2024 is January 2"),
    "long": {"nargs": 3, "metavar": ("NAME", "TIME", "VALUE"), "help": "a long file's columns"},
    "table": _value(int, "N", "which of several tables to read, from 1"),
    "encoding": _value(str, "NAME", "the text encoding (default UTF-8)"),
    "prices": _switch("the values are prices or equity: convert them to returns"),
    "returns": _switch("the values are returns as fractions, whatever they look like"),
    "percent": _switch("the values are returns in percent"),
    "missing": _value(
        str, "HOW", "refuse (default), zero, drop-rows, drop-variants or own-history"
    ),
    "calendar": _value(str, "DAYS", "add the dates that have no row: weekdays or daily"),
    "risk_free_annual": _value(float, "RATE", "take off an annual rate, such as 0.04"),
    "risk_free_column": _value(str, "NAME", "take off this column of per-period returns"),
}
INPUT_FLAGS = tuple(_INPUT)

_OTHERS = {
    "blocks": _value(int, "N", "an even number of blocks, such as 10 or 16", required=True),
    "metric": _value(str, "NAME", "sharpe, mean, sortino or omega", required=True),
    "ddof": _value(int, "N", "0 or 1 (default), for the standard deviation"),
    "annualise": _value(float, "N", "periods in a year, such as 252, to make figures annual"),
    "trim": _value(str, "END", "drop periods that do not fill a block: oldest or newest"),
    "null_draws": _value(int, "N", "draws of what PBO would be by chance, such as 199"),
    "sampled_splits": _value(int, "N", "use a seeded sample of this many splits"),
    "trials": _value(int, "N", "how many were tried in all, if more than are given"),
    "benchmark": _value(str, "COLUMN", "the column to beat (default zero)"),
    "resamples": _value(int, "N", "bootstrap resamples (default 999)"),
    "block_length": _value(int, "N", "periods in a bootstrap block (default automatic)"),
    "significance": _value(float, "P", "the level of tests (default 0.05)"),
    "confidence": _value(float, "P", "the level of intervals (default 0.9; 0.95 for sharpe)"),
    "seed": _value(int, "N", "for random draws (default 0)"),
    "target": _value(float, "RATIO", "a true per-period Sharpe ratio to report the power against"),
    "annual_target": _value(float, "RATIO", "the same, annual"),
    "sharpe": _value(float, "RATIO", "the Sharpe ratio, per period"),
    "annual_sharpe": _value(float, "RATIO", "the Sharpe ratio, annual"),
    "periods": _value(int, "N", "the length of the record"),
    "skewness": _value(float, "X", "of the returns (default 0)"),
    "kurtosis": _value(float, "X", "raw, so 3 (default) if normal"),
    "autocorrelation": _value(float, "X", "at lag 1 (default 0)"),
    "trial_variance": _value(float, "X", "the variance of the trials' per-period Sharpe ratios"),
    "annual_trial_variance": _value(float, "X", "the variance of their annual Sharpe ratios"),
    "tail": _value(str, "FROM..TO", "Pass A's window, at the end of the history"),
    "cascade": _value(str, "FROM..TO", "Pass B's window, an earlier regime"),
    "overlap": _value(
        int, "N", "periods that each return spans, if it is booked in each (default 1)"
    ),
    "folds": _value(str, "FILE", "gate 5's evidence: columns candidate, objective and sharpe"),
    "rules": _value(str, "FILE", "thresholds and waivers, as TOML"),
    "json": _switch("print strict JSON in place of the text report"),
    "html": _value(str, "FILE", "also write one self-contained page"),
    "check": _switch("exit with 1 if the verdict is negative"),
    "workers": _value(int, "N", "processes to use (default: every core, if the job is large)"),
}
_ALIASES = {"annualise": ["--annualize"]}


def add(parser: Parser, title: str, names: Iterable[str], *, required: bool = False) -> None:
    group = parser.add_argument_group(title)
    for name in names:
        settings: Flags = (_INPUT | _OTHERS)[name] | ({"required": True} if required else {})
        group.add_argument(Option(name).as_flag(), *_ALIASES.get(name, ()), dest=name, **settings)


def add_file(parser: Parser, **settings: Any) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="CSV, gzipped CSV, or - for standard input", **settings
    )


def taken(flags: Flags, names: Iterable[str]) -> Flags:
    """Move the flags that were given, out of these, into a mapping of their own."""
    return {name: flags.pop(name) for name in names if name in flags}
