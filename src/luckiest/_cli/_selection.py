"""luckiest selection"""

from luckiest._cli._flags import INPUT_FLAGS, Flags, Parser, add, add_file, taken
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest._reading import read_csv
from luckiest.selection import cscv
from luckiest.selection._checks import count_splits

SELECTION_FLAGS = ("blocks", "metric", "ddof", "annualise", "trim", "null_draws", "sampled_splits")


def add_flags(parser: Parser) -> None:
    add_file(parser)
    add(parser, "analysis", [*SELECTION_FLAGS, "seed", "workers"])
    add(parser, "output", ["json", "html"])
    add(parser, "input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output, splits = Output(flags), count_splits(flags["blocks"], flags.get("sampled_splits"))
    panel = read_csv(flags.pop("file"), **taken(flags, INPUT_FLAGS))
    with running(flags, len(panel.names) * splits) as workers:
        return output.show(cscv(panel, **flags, **workers))
