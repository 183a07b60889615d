"""The command `monitor`, which tests a file of live returns against a file of backtest returns.

The *input flags* say how to read the backtest's file. Those that describe a format, such as
--percent, also apply to the live file, which is said to *inherit* them. Every input flag also has a
--live- form, which applies to the live file alone.
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace

from luckiest._cli._commands import EXPECTATION_FLAGS
from luckiest._cli._flags import Flags, Parser, pop_flags, shared, switch
from luckiest._cli._input import INPUT_FLAGS, input_options, read_files, refuse_input_flags
from luckiest._cli._job import Output, worker_options
from luckiest._core import InputError, Note, Option, Part
from luckiest._outlook import LiveError, monitor
from luckiest.data import UNITS, Panel
from luckiest.search import Ledger, is_ledger, open_ledger

# The help lists the --live- forms of these flags only. The others work, but are hidden.
_LIVE_FLAGS_IN_HELP = ("columns", "start", "end", "prices", "returns", "percent")
# These flags select data from the backtest's file only. The other input flags describe the format,
# and apply to both files.
_BACKTEST_ONLY_FLAGS = ("columns", "exclude", "start", "end", "long", "table")
# Each entry is a pair of groups of flags. If the user gives the --live- form of any flag in the
# first group, the live file inherits none of the flags in the second group. For example, with
# --live-percent it does not inherit --prices.
_OVERRIDES = [
    # `UNITS` are flags such as --prices and --percent. --flows is valid only with --prices.
    (UNITS, (*UNITS, "flows")),
    (("dayfirst", "monthfirst"), ("dayfirst", "monthfirst")),
    (
        ("risk_free_annual", "risk_free_column"),
        ("risk_free_annual", "risk_free_column", "risk_free_per"),
    ),
    (("long",), ("time",)),  # --long names its own column of times
]


def _live_name(name: str) -> str:
    """The keyword of an input flag's --live- form.

    The result follows the flag's spelling, which may differ from `name`. For example, 'start' has
    the flag --from, and so gives 'live_from'.
    """
    return "live_" + Option(name).as_flag().removeprefix("--").replace("-", "_")


def monitor_flags(parser: Parser) -> None:
    """Add the arguments of `luckiest monitor`."""
    parser.add_argument(
        "backtest",
        metavar="BACKTEST",
        help="the backtest's returns: one series, several variants, or a ledger. If there are"
        " several variants, the best one is used",
    )
    parser.add_argument("live", metavar="LIVE", help="every return since trading began")
    # `shared` looks up flags that several commands have, and `switch` defines a flag with no value.
    parser.add_flags("analysis", shared("annualise", "significance", "seed"))
    parser.add_flags(
        "what to expect (a single series needs one of these Sharpe ratios, or --trials)",
        EXPECTATION_FLAGS,
    )
    check = {
        "check": switch("exit with 1 if the live returns fall significantly short of expectations")
    }
    parser.add_flags("output", shared("json", "html") | check)
    parser.add_flags(
        "input (flags that choose columns, dates or a table apply only to BACKTEST)", INPUT_FLAGS
    )
    live_flags = {}
    for name, definition in INPUT_FLAGS.items():
        if name not in _LIVE_FLAGS_IN_HELP:
            definition = definition | {"help": argparse.SUPPRESS}
        live_flags[_live_name(name)] = definition
    parser.add_flags(
        "input flags for the LIVE file only (every input flag has a --live- form)", live_flags
    )


def run_monitor(flags: Flags, output: Output) -> int:
    """Test live returns against the backtest. With --check, an alarm gives exit status 1."""
    backtest_path, live_path = flags.pop("backtest"), flags.pop("live")
    backtest: Panel | Ledger | None = None
    if is_ledger(backtest_path):
        # A ledger (a store of trials) is not a table, so the format flags apply only to LIVE.
        selection_flags = pop_flags(flags, _BACKTEST_ONLY_FLAGS)
        refuse_input_flags(
            selection_flags, " applies only to a table, and the backtest is a ledger. Leave it out."
        )
        backtest = open_ledger(backtest_path)
    options = input_options(flags)
    live_options = _pop_live_options(flags)
    backtest = backtest or read_files([backtest_path], options)
    try:
        live = _read_live(live_path, options, live_options)
        with worker_options(flags, work=0) as workers:  # a small job: one worker by default
            report = output.analyse(lambda: monitor(backtest, live, **flags, **workers))
    except LiveError as error:
        raise InputError("Live returns: ", *_with_live_flags(error.args)) from None
    return output.show(report, verdict=not report.alarm)


def _pop_live_options(flags: Flags) -> Flags:
    """Remove the --live- flags from `flags`, and return them under their ordinary keywords."""
    return {name: flags.pop(_live_name(name)) for name in INPUT_FLAGS if _live_name(name) in flags}


def _with_live_flags(parts: Iterable[Part]) -> list[Part]:
    """A message about the live file, with each input flag replaced by its --live- form."""
    return [
        Option(_live_name(part.name), part.value)
        if isinstance(part, Option) and part.name in INPUT_FLAGS
        else part
        for part in parts
    ]


def _read_live(path: str, backtest_options: Flags, live_options: Flags) -> Panel:
    """Read the live file with its own options, plus any backtest options that it inherits."""
    not_inherited = set(_BACKTEST_ONLY_FLAGS)
    for overriding, overridden in _OVERRIDES:
        if not live_options.keys().isdisjoint(overriding):
            not_inherited.update(overridden)
    inherited = {
        name: given for name, given in backtest_options.items() if name not in not_inherited
    }
    try:
        live = read_files([path], inherited | live_options)
    except InputError as error:
        units = [name for name in UNITS if name in inherited and name != "returns"]
        if not units:
            raise LiveError(*error.args) from None
        hint = f"\nLIVE is read with --{units[0]} too. If it holds plain returns, add "
        raise LiveError(*error.args, hint, Option("returns", True), ".") from None
    notes = [Note("live-input", *_with_live_flags(note.parts)) for note in live.notes]
    return replace(live, notes=tuple(notes))
