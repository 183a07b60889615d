"""The input of a command that also takes a ledger."""

from luckiest._cli._flags import Flags
from luckiest._cli._input import INPUT_FLAGS, read_input
from luckiest._core import InputError, Option
from luckiest.data import Panel
from luckiest.search import Ledger, is_ledger, open_ledger


def read_sweep(flags: Flags) -> tuple[Panel | Ledger, int]:
    """The sweep, and about how many variants it has, to size the job by."""
    path, *others = flags["file"]
    if others or not is_ledger(path):
        panel = read_input(flags)
        return panel, len(panel.names)
    for name in INPUT_FLAGS:
        if name in flags:
            raise InputError(Option(name), " says how to read a table, not a ledger. Leave it out.")
    del flags["file"]
    ledger = open_ledger(path)
    return ledger, ledger.trials().trials
