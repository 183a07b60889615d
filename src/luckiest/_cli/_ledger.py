"""The commands `record`, `check` and `trials`, which let a program in any language use a ledger.

A *ledger* is a file that stores the returns of every trial of a search. It scores each trial on the
in-sample periods only, and keeps the remaining periods hidden as a *holdout*.
"""

import json
from contextlib import suppress

from luckiest._cli._commands import EXTREME_FLAG
from luckiest._cli._console import write_stderr
from luckiest._cli._flags import Flags, Parser, pop_flags, shared, value
from luckiest._cli._input import INPUT_FLAGS, benchmark_from, read_files
from luckiest._cli._job import Output
from luckiest._core import InputError, Option, quoted, spell
from luckiest._render import printable
from luckiest.data import Panel, UnreadableTableError
from luckiest.search import Ledger, open_ledger

# Each flag is defined by a dict of argparse keywords. `value` builds that dict for a flag that
# takes a value, and `shared` looks up the flags that several commands use.
_CREATION_FLAGS = {
    "unseen": {
        **shared("unseen")["unseen"],
        "help": "the holdout of a new ledger: a window such as 2025-01-01.., a share such as 0.3"
        " for the last 30%%, or the word none",
    },
    "risk_free_annual": INPUT_FLAGS["risk_free_annual"],
    "annualise": value(
        float,
        "N",
        "periods in a year, such as 252, to convert --risk-free-annual to a per-period rate",
    ),
}
_READING_FLAGS = {name: flag for name, flag in INPUT_FLAGS.items() if name not in _CREATION_FLAGS}
# `record` shows only the notes with these codes, which describe the file's format. Other notes
# could leak the holdout's values, dates or counts.
_FORMAT_NOTES = (
    "capital", "closed-trades", "costs", "costs-not-applied", "cumulative", "decimal-comma",
    "excluded", "export", "flows", "header-rows", "ignored-columns", "log-returns", "no-header",
    "percent", "prices", "reordered", "table",
)  # fmt: skip


def record_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest record`."""
    parser.add_argument("ledger", metavar="LEDGER", help="the ledger's file")
    parser.add_argument(
        "file", metavar="FILE", help="one series of returns, as CSV, or - for standard input"
    )
    trial = {
        "parameters": value(
            str, "NAME=VALUE", "the trial's parameters", nargs="+", action="extend"
        ),
        "sweep": value(str, "NAME", "the search that the trial belongs to (default main)"),
        "search": value(
            str, "KIND", "adaptive (default), or fixed if all trials were listed beforehand"
        ),
    }
    parser.add_flags("the trial", trial)
    parser.add_flags("to make the ledger", _CREATION_FLAGS)
    parser.add_flags("input", _READING_FLAGS)


def run_record(flags: Flags, _: Output) -> int:
    """Record one trial, and print its score, which is its in-sample Sharpe ratio per period.

    If the file's contents are not one series of returns, the trial is recorded as failed. If the
    file does not exist, nothing is recorded.
    """
    parameters = dict(map(_parse_parameter, flags.pop("parameters", ())))
    returns: Panel | InputError
    try:
        returns = read_files([flags.pop("file")], pop_flags(flags, _READING_FLAGS))
    except UnreadableTableError:
        # If `Ledger.record` is given an error in place of returns, it records a failed trial and
        # then raises that error.
        returns = _unreadable_trial_error()
    ledger = Ledger(flags.pop("ledger"), **pop_flags(flags, _CREATION_FLAGS))
    print(ledger.record(returns, parameters, **flags))
    for note in returns.notes if isinstance(returns, Panel) else ():
        if note.code in _FORMAT_NOTES:
            text = spell(note.parts, flags=True)  # writes each option as a flag, such as --prices
            # Notes go to standard error, so that standard output holds only the score.
            write_stderr(f"note: {printable(text)}\n")
    return 0


def _unreadable_trial_error() -> InputError:
    """The error for a trial whose file cannot be read.

    It replaces the file reader's own error, whose message could quote values from the holdout.
    """
    return InputError(
        "The file cannot be read as one series of returns, so the trial counts as failed. The cause"
        " is not shown, since it could leak the holdout. An equity curve needs ",
        Option("prices"),
        ", profits in money need ",
        Option("capital"),
        ", and a file with several columns needs ",
        Option("columns"),
        ". To see the cause, run luckiest sharpe on a backtest that ends before the holdout.",
    )


def _parse_parameter(pair: str) -> tuple[str, object]:
    """Parse NAME=VALUE. A JSON value, such as 5 or true, is decoded. Other values stay text."""
    name, equals, text = pair.partition("=")
    if not name or not equals:
        raise InputError(Option("parameters"), f" takes pairs such as fast=5, not {quoted(pair)}.")
    with suppress(ValueError):
        return name, json.loads(text)
    return name, text


def check_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest check`."""
    parser.add_argument("ledger", metavar="LEDGER", help="the ledger's file")
    question = {
        "pick": value(
            str,
            "NAME",
            "the trial to test, such as t7 (default: the best in-sample trial, as in an audit)",
        ),
        "benchmark": value(
            str,
            "NAME",
            "the benchmark against which the tested trial must show alpha: a file, or the name of"
            " another trial. Repeat the flag for several benchmarks",
            action="append",
        ),
    }
    parser.add_flags("the question", question | shared("sweep"))
    annualise = value(
        float, "N", "periods in a year, such as 252, to compare a trial with --extreme-sharpe"
    )
    parser.add_flags("too good to be true", {"annualise": annualise} | EXTREME_FLAG)


def run_check(flags: Flags, _: Output) -> int:
    """Test a trial on the holdout. Print "yes" and return 0, or print "no" and return 1."""
    if "benchmark" in flags:
        input_flags: Flags = {}  # this command has no flags, such as --prices, for reading a file
        flags["benchmark"] = benchmark_from(flags["benchmark"], input_flags)
    passed = open_ledger(flags.pop("ledger")).check(**flags)
    print("yes" if passed else "no")
    return 0 if passed else 1


def trials_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest trials`."""
    parser.add_argument("file", metavar="FILE", help="a ledger")
    parser.add_flags("output", shared("json", "html"))


def run_trials(flags: Flags, output: Output) -> int:
    """List a ledger's searches, its counts of trials, and its tests on the holdout."""
    return output.show(open_ledger(flags["file"]).trials())
