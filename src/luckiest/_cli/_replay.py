"""luckiest replay"""

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files, read_input
from luckiest._cli._output import Output
from luckiest.selection import replay

_REPLAY_FLAGS = {
    "metric": value(str, "NAME", "choose by sharpe (default), mean, sortino or omega"),
    "warmup": value(int, "N", "periods before the first choice (default a quarter)"),
    "hold": value(int, "N", "periods between choices (default a twelfth of the rest)"),
    "search": value(str, "KIND", "fixed, or adaptive if an optimiser chose the variants"),
    "benchmark": value(str, "COLUMN", "a column to show beside the rules, and never to hold"),
}


def add_flags(parser: Parser) -> None:
    add_files(parser)
    parser.add_flags("analysis", _REPLAY_FLAGS | shared("annualise", "ddof", "significance"))
    parser.add_flags("output", shared("json", "html"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    panel = read_input(flags)
    return output.show(replay(panel, **flags))
