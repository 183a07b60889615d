"""luckiest selection"""

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files, read_input
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest.selection import count_splits, cscv

SELECTION_FLAGS = ("ddof", "annualise", "trim", "null_draws", "sampled_splits")
_GAP = value(int, "N", "leave out the first N periods of every block (default 0)")
# Without these flags few cells are scored, so it takes a larger job to repay starting workers.
_SLOW_FLAGS = ("json", "html", "null_draws", "sampled_splits")
_QUICK_SHARE = 0.1


def add_flags(parser: Parser) -> None:
    add_files(parser)
    parser.add_flags("required", shared("blocks", "metric"), required=True)
    parser.add_flags("analysis", shared(*SELECTION_FLAGS, "seed", "workers") | {"gap": _GAP})
    parser.add_flags("output", shared("json", "html"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    is_quick = flags.keys().isdisjoint(_SLOW_FLAGS)
    output = Output(flags)
    splits = count_splits(flags["blocks"], flags.get("sampled_splits"))
    panel = read_input(flags)
    cells = len(panel.names) * splits
    with running(flags, int(cells * _QUICK_SHARE) if is_quick else cells) as workers:
        return output.show(cscv(panel, **flags, **workers))
