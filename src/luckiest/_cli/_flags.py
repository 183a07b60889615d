"""The argument parser, and the flags that several commands share.

Most flags are named after a keyword argument of the library, with hyphens for underscores. If the
user omits a flag, its keyword is not passed on, so the library's default applies.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NoReturn

from luckiest._core import InputError, Option

Flags = dict[str, Any]  # the values of the flags that the user gave, by keyword
Definition = dict[str, Any]  # the arguments of argparse's `add_argument` for one flag

_ALIASES = {"annualise": ["--annualize"]}


class Parser(argparse.ArgumentParser):
    """An argument parser that raises InputError, and omits the flags that were not given."""

    def __init__(self, **settings: Any) -> None:
        # argparse makes a help formatter for each flag that is added, and a formatter with no width
        # looks up the terminal's width. The lookup would load shutil, bz2 and lzma on every start,
        # so the width is fixed until the user asks for help.
        super().__init__(
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,
            formatter_class=partial(argparse.HelpFormatter, width=80),
            **settings,
        )

    def format_help(self) -> str:
        """The help, at the terminal's own width."""
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        """Raise InputError, instead of printing the usage and exiting as argparse does."""
        raise InputError(f"{message}. See '{self.prog} --help'.")

    def add_flags(
        self, title: str, definitions: Mapping[str, Definition], *, required: bool = False
    ) -> None:
        """Add these flags, under one heading in the help."""
        group = self.add_argument_group(title)
        for name, definition in definitions.items():
            spellings = [Option(name).as_flag(), *_ALIASES.get(name, ())]
            group.add_argument(*spellings, dest=name, required=required, **definition)


def value(kind: Callable[[str], object], metavar: str, text: str, **more: Any) -> Definition:
    """The definition of a flag that takes a value. `text` is its help."""
    return {"type": kind, "metavar": metavar, "help": text, **more}


def switch(text: str) -> Definition:
    """The definition of a flag that takes no value, and is true when it is given."""
    return {"action": "store_true", "help": text}


def _share_or_window(text: str) -> float | str:
    """Parse --unseen. A number is the share of periods to hold back. Other text is a window."""
    try:
        return float(text)
    except ValueError:
        return text


_SHARED = {
    "blocks": value(
        int, "N", "how many blocks to cut the history into: an even number, such as 10 or 16"
    ),
    "metric": value(
        str, "NAME", "the score that ranks the variants: sharpe, mean, sortino or omega"
    ),
    "ddof": value(
        int,
        "N",
        "1 (default) for sample standard deviations, or 0 for population standard deviations",
    ),
    "annualise": value(float, "N", "periods in a year, such as 252, to make figures annual"),
    "trim": value(
        str,
        "END",
        "which periods to drop if the history does not divide into equal blocks: oldest or newest",
    ),
    "null_draws": value(
        int,
        "N",
        "how many draws to make, such as 199, from the distribution that PBO would have if no"
        " variant were better than another",
    ),
    "sampled_splits": value(
        int,
        "N",
        "estimate PBO from this many random splits of the blocks (default: use every split)",
    ),
    "trials": value(int, "N", "how many variants you tried in all, if some are not in the data"),
    "benchmark": value(
        str,
        "NAME",
        "the column or file of a benchmark to beat; repeat the flag for several benchmarks"
        " (default: a return of zero)",
        action="append",
    ),
    "search": value(
        str,
        "KIND",
        "fixed if the variants were listed in advance, or adaptive if an optimiser chose them"
        " (default: detected from the data)",
    ),
    "unseen": value(
        _share_or_window,
        "FROM..TO",
        "the holdout, which the search never saw: a window such as 2025-01-01.., or a share of the"
        " history, such as 0.3 for the last 30%%",
    ),
    "sweep": value(
        str,
        "NAME",
        "which of the searches recorded in a ledger to use (default: the one with the best score)",
    ),
    "resamples": value(
        int,
        "N",
        "how many bootstrap resamples to draw (default 999, or more for a finer p-value)",
    ),
    "block_length": value(int, "N", "periods in a bootstrap block (default automatic)"),
    "significance": value(float, "P", "the significance level of tests (default 0.05)"),
    "fdr": value(float, "SHARE", "the false discovery rate to allow (default 0.1)"),
    "confidence": value(
        float, "P", "the coverage of intervals (default 0.9, or 0.95 in the sharpe command)"
    ),
    "years": value(float, "N", "the forecast's horizon in years (default 1)"),
    "half_life": value(
        float,
        "YEARS",
        "how slowly the true Sharpe ratio changes: the lag, in years, at which its autocorrelation"
        " is 0.5 (default 12). Give inf for a constant ratio",
    ),
    "seed": value(int, "N", "the seed of all random draws (default 0)"),
    "tail": value(
        str,
        "FROM..TO",
        "the test window at the end of the history (Pass A); it is paired with --cascade",
    ),
    "cascade": value(
        str,
        "FROM..TO",
        "the test window from an earlier market regime, such as a crash (Pass B)",
    ),
    "overlap": value(
        int, "N", "for overlapping returns, how many periods each return spans (default 1)"
    ),
    "rules": value(
        str,
        "FILE",
        "a TOML file that sets the thresholds of the gates (the checks that a strategy must pass),"
        " and lists any gates to skip",
    ),
    "json": switch("print strict JSON in place of the text report"),
    "html": value(str, "FILE", "also write the report as one self-contained HTML page"),
    "check": switch("exit with 1 if the verdict is negative"),
    "workers": value(
        int,
        "N",
        "how many processes to use (default: chosen from the job's size, at most one per core)",
    ),
}


def shared(*names: str) -> dict[str, Definition]:
    """The definitions of these shared flags, by name."""
    return {name: _SHARED[name] for name in names}


def pop_flags(flags: Flags, names: Iterable[str]) -> Flags:
    """Remove the named flags from `flags`, and return the ones that the user gave."""
    return {name: flags.pop(name) for name in names if name in flags}
