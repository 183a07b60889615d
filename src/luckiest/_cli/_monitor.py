"""luckiest monitor"""

import argparse
from collections.abc import Iterable
from dataclasses import replace

from luckiest._cli._commands import EXPECTATION_FLAGS
from luckiest._cli._flags import Flags, Parser, shared, switch, taken
from luckiest._cli._input import INPUT_FLAGS, input_options, read_files, refuse_input_flags
from luckiest._cli._job import Output, running
from luckiest._core import InputError, Note, Option, Part
from luckiest._outlook import LiveError, monitor
from luckiest.data import Panel
from luckiest.search import Ledger, is_ledger, open_ledger

_TWINS_IN_HELP = ("columns", "start", "end", "prices", "returns", "percent")
# These pick from one file. The other input flags say how files are written, and hold for both.
_BACKTEST_ONLY = ("columns", "exclude", "start", "end", "long", "table")
_UNITS = ("prices", "returns", "percent", "log", "capital", "cumulative")
# A --live- flag from the left of a pair sets aside all of the backtest's flags on the right.
_REPLACING = [
    (_UNITS, (*_UNITS, "flows")),
    (("dayfirst", "monthfirst"), ("dayfirst", "monthfirst")),
    (
        ("risk_free_annual", "risk_free_column"),
        ("risk_free_annual", "risk_free_column", "risk_free_per"),
    ),
    (("long",), ("time",)),
]


def _live_name(name: str) -> str:
    """'live_from' for 'start', since the flag is --live-from."""
    return "live_" + Option(name).as_flag().removeprefix("--").replace("-", "_")


def monitor_flags(parser: Parser) -> None:
    parser.add_argument(
        "backtest", metavar="BACKTEST", help="one series, or a sweep or a ledger for its winner"
    )
    parser.add_argument("live", metavar="LIVE", help="every return since trading began")
    parser.add_flags("analysis", shared("annualise", "significance", "seed"))
    parser.add_flags("what to expect (one series needs a ratio or its trials)", EXPECTATION_FLAGS)
    check = {"check": switch("exit with 1 if the alarm has rung")}
    parser.add_flags("output", shared("json", "html") | check)
    parser.add_flags(
        "input (those that choose columns, dates or a table are for BACKTEST)", INPUT_FLAGS
    )
    twins = {}
    for name, definition in INPUT_FLAGS.items():
        is_shown = name in _TWINS_IN_HELP
        twins[_live_name(name)] = (
            definition if is_shown else definition | {"help": argparse.SUPPRESS}
        )
    parser.add_flags("input of LIVE alone (every input flag has such a twin)", twins)


def run_monitor(flags: Flags, output: Output) -> int:
    backtest_path, live_path = flags.pop("backtest"), flags.pop("live")
    backtest: Panel | Ledger | None = None
    if is_ledger(backtest_path):  # the flags that say how files are written then apply to LIVE
        picking = taken(flags, _BACKTEST_ONLY)
        refuse_input_flags(picking, " picks from a table, not a ledger. Leave it out.")
        backtest = open_ledger(backtest_path)
    options = input_options(flags)
    twins = taken(flags, map(_live_name, INPUT_FLAGS))
    own = {name: twins[_live_name(name)] for name in INPUT_FLAGS if _live_name(name) in twins}
    backtest = backtest or read_files([backtest_path], options)
    try:
        live = _read_live(live_path, options, own)
        with running(flags, 0) as workers:
            report = output.prepared(lambda: monitor(backtest, live, **flags, **workers))
    except LiveError as error:
        raise InputError("Live returns: ", *_with_twins(error.args)) from None
    return output.show(report, verdict=not report.alarm)


def _with_twins(parts: Iterable[Part]) -> list[Part]:
    """Advice about the live returns must name the flags that apply to them alone."""
    return [
        Option(_live_name(part.name), part.value)
        if isinstance(part, Option) and part.name in INPUT_FLAGS
        else part
        for part in parts
    ]


def _read_live(path: str, backtest_options: Flags, own: Flags) -> Panel:
    set_aside = set(_BACKTEST_ONLY)
    for given, replaced in _REPLACING:
        if not own.keys().isdisjoint(given):
            set_aside.update(replaced)
    inherited = {name: given for name, given in backtest_options.items() if name not in set_aside}
    try:
        live = read_files([path], inherited | own)
    except InputError as error:
        units = [name for name in _UNITS if name in inherited and name != "returns"]
        if not units:
            raise LiveError(*error.args) from None
        hint = f"\nLIVE is read with --{units[0]} too. If it holds plain returns, add "
        raise LiveError(*error.args, hint, Option("returns", True), ".") from None
    notes = [Note("live-input", *_with_twins(note.parts)) for note in live.notes]
    return replace(live, notes=tuple(notes))
