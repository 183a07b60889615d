"""The command line: parse, call, render."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from luckiest import __version__
from luckiest._cli._flags import Parser
from luckiest._core import InputError, WorkerError, spell
from luckiest._render import printable

# The module of a command is its name with an underscore before it, and has `add_flags` and `run`.
COMMANDS = {
    "audit": "from a sweep to a verdict: is the best result more than luck?",
    "selection": "the probability of backtest overfitting (PBO), by CSCV",
    "sharpe": "the Sharpe ratio with its uncertainty, deflated for the search",
    "compare": "bootstrap tests against a benchmark, and the Sharpe ratio to expect",
    "trials": "the sweeps, trials and looks that a ledger holds",
    "replay": "the best variant or a blend: what each would have earned, walking forward",
    "outlook": "the returns and drawdowns to brace for",
    "monitor": "has live trading fallen short of what the backtest led you to expect?",
    "dualpass": "two out-of-sample windows and six promotion gates, from returns",
    "gates": "the six promotion gates, from one row of figures a candidate",
    "example": "seeded data to try the commands on, as CSV, on standard output",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 when done, 1 when --check fails, and 2 for bad usage or input."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except (InputError, WorkerError) as error:
        lines = spell(error.args, flags=True).split("\n")
        print("error:", "\n".join(map(printable, lines)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _run(arguments: list[str]) -> int:
    parser = Parser(prog="luckiest", description="How much of your best backtest is luck?")
    parser.add_argument("--version", action="version", version=f"luckiest {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:  # start-up matters, so only this command is loaded
            module = import_module(f"{__name__}._{name}")
            module.add_flags(command)
            command.set_defaults(run=module.run)
    flags = vars(parser.parse_args(arguments))
    status: int = flags.pop("run")(flags)
    return status
