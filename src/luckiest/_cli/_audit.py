"""luckiest audit"""

from luckiest._audit import DEFAULT_BLOCKS, audit
from luckiest._cli._compare import COMPARE_FLAGS, QUESTION_FLAGS, SEARCH_FLAGS
from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest._cli._selection import SELECTION_FLAGS
from luckiest._cli._sweep import read_sweep
from luckiest.selection import count_splits

_OTHER_WORK = 8_000  # all of an audit but PBO, counted in splits, to size the job by
_CHOICE_FLAGS = {
    "metric": value(str, "NAME", "what you choose by: sharpe (default), mean, sortino or omega"),
    "blocks": value(
        int,
        "N",
        f"an even number of blocks for PBO (default {DEFAULT_BLOCKS}, on the newest periods)",
    ),
}


def add_flags(parser: Parser) -> None:
    add_files(parser, or_ledger=True)
    parser.add_flags("the question", _CHOICE_FLAGS | QUESTION_FLAGS)
    parser.add_flags("analysis", shared(*SELECTION_FLAGS, "trials", *COMPARE_FLAGS, "workers"))
    parser.add_flags("the search", shared(*SEARCH_FLAGS))
    parser.add_flags("windows", shared("tail", "cascade", "overlap"))
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    splits = count_splits(flags.get("blocks", DEFAULT_BLOCKS), flags.get("sampled_splits"))
    sweep, variants = read_sweep(flags)
    with running(flags, variants * (splits + _OTHER_WORK)) as workers:
        report = audit(sweep, **flags, **workers)
        return output.show(report, verdict=report.verdict.edge)
