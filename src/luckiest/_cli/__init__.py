"""The command line, which parses the arguments, calls the library and renders the report.

The library is imported inside the functions, after `main` has set up its handling of errors and
signals. An error or a Ctrl-C during those imports then ends the command cleanly.
"""

import atexit
import errno
import gc
import io
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from importlib import import_module

from luckiest import __version__
from luckiest._cli._console import (
    elapsed_time_status,
    redirect_to_null,
    set_up_process,
    write_stderr,
)

# Each command is implemented by two functions, NAME_flags and run_NAME. They are in `_commands`,
# unless `_OWN_MODULES` names another module for the command.
_OWN_MODULES = {"monitor": "_monitor", "dualpass": "_gates", "gates": "_gates"}
_OWN_MODULES |= dict.fromkeys(["record", "check", "trials"], "_ledger")
COMMANDS = {
    "audit": "the full analysis: is the best of the variants that you tried more than luck?",
    "selection": "the probability of backtest overfitting (PBO), by CSCV",
    "sharpe": "the best Sharpe ratio, its standard error, and the deflated Sharpe ratio",
    "compare": "bootstrap tests against a benchmark, and the Sharpe ratio to expect",
    "record": "store a trial in a ledger (a file of trials), and print its in-sample Sharpe ratio",
    "check": "does a ledger's best trial pass the test on the holdout? It prints only yes or no",
    "trials": "list a ledger's searches, its counts of trials, and its tests on the holdout",
    "replay": "a walk-forward test of holding the best variant, compared with holding a blend",
    "outlook": "the range of returns and drawdowns to expect",
    "monitor": "has live trading fallen short of what the backtest led you to expect?",
    "dualpass": "test returns in two out-of-sample windows, and apply six gates for live trading",
    "gates": "apply the six gates for live trading to a table of strategies' summary figures",
    "example": "print simulated returns as CSV, for trying out the other commands",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 0 on success, and 2 for an error.

    The status is 1 for a negative verdict, but only with --check or from `luckiest check`.

    By default the arguments come from `sys.argv`. If `arguments` is given, the process's streams
    and signal handlers are left unchanged, and an unexpected exception is raised to the caller.
    """
    if arguments is not None:
        return _run(arguments, nullcontext())
    set_up_process()
    _reduce_garbage_collection()
    try:
        return _run(sys.argv[1:], elapsed_time_status())
    except MemoryError:
        # Printing needs memory too. So the message is printed after this `except` block, by which
        # time the traceback and the data that it refers to have been freed.
        message = "Memory ran out. Free some, or use fewer variants or periods."
    except Exception as error:  # Python would exit with 1, which means a negative verdict here
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
        message = (
            f"Unexpected {type(error).__name__}: {str(error)[:200]!r}. To see where it arose, run"
            " the command again with PYTHONDEVMODE=1 in the environment."
        )
    return _fail(message)


def _reduce_garbage_collection() -> None:
    """Make the garbage collector run seldom, and not at exit.

    The program makes few reference cycles, yet the collector's search for them would take a tenth
    of a small job's time.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _run(arguments: Sequence[str], status_line: AbstractContextManager[None]) -> int:
    """Run a command and return its exit status.

    The output is held back until the command ends, so that a failure prints no partial report.
    """
    from luckiest._core import InputError, WorkerError, spell
    from luckiest._render import printable

    try:
        with status_line, redirect_stdout(io.StringIO()) as output:
            status = _parse_and_run(arguments)
    except (InputError, WorkerError) as error:
        # `spell` joins the message's parts, and writes each option as its command-line flag.
        lines = spell(error.args, flags=True).split("\n")
        return _fail("\n".join(map(printable, lines)))
    try:
        print(output.getvalue(), end="", flush=True)
    except OSError as error:
        redirect_to_null(sys.stdout.fileno())
        # Windows reports a closed pipe as EINVAL.
        if isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL:
            return 141  # 128 + SIGPIPE, as a shell reports it
        return _fail(f"Standard output cannot be written: {error.strerror}.")
    return status


def _fail(message: str) -> int:
    """Print an error message, and return the exit status for an error."""
    write_stderr(f"error: {message}\n")
    return 2


def _parse_and_run(arguments: Sequence[str]) -> int:
    """Parse the arguments, run the command that they name, and return its exit status."""
    from luckiest._cli._flags import Parser
    from luckiest._cli._job import Output

    parser = Parser(prog="luckiest", description="How much of your best backtest is luck?")
    parser.add_argument("--version", action="version", version=f"luckiest {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    name = arguments[0] if arguments else ""
    if name in COMMANDS:  # to start quickly, set up only the command that was named
        add_flags, run = functions_of(name)
        add_flags(commands.add_parser(name, description=COMMANDS[name]))
    else:
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary, description=summary)
    try:
        flags = vars(parser.parse_args(arguments))
    except SystemExit:  # --help or --version
        return 0
    return run(flags, Output(flags))


def functions_of(command: str) -> tuple[Callable[..., None], Callable[..., int]]:
    """A command's two functions: one adds its flags to a parser, and the other runs it."""
    module = import_module(f"{__name__}.{_OWN_MODULES.get(command, '_commands')}")
    return getattr(module, f"{command}_flags"), getattr(module, f"run_{command}")
