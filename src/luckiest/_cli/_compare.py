"""luckiest compare"""

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest._cli._sweep import read_sweep
from luckiest.comparison import compare

COMPARE_FLAGS = ("benchmark", "resamples", "block_length", "significance", "confidence", "seed")
QUESTION_FLAGS = {
    "lead": value(str, "WHAT", "what is tested against a benchmark: alpha (default) or mean"),
    "pick": value(str, "NAME", "the variant that you would hold (default the best)"),
}
SEARCH_FLAGS = ("search", "unseen", "sweep")
_RESAMPLE_WORK = 4  # one resample, counted in splits, to size the job by


def add_flags(parser: Parser) -> None:
    add_files(parser, or_ledger=True)
    parser.add_flags("analysis", shared("annualise", "trials", "ddof", *COMPARE_FLAGS, "workers"))
    parser.add_flags("the question", QUESTION_FLAGS)
    parser.add_flags("the search", shared(*SEARCH_FLAGS))
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    sweep, variants = read_sweep(flags)
    resamples = max(0, flags.get("resamples", 999))  # `compare` refuses a negative number
    with running(flags, variants * resamples * _RESAMPLE_WORK) as workers:
        report = compare(sweep, **flags, **workers)
    return output.show(report, verdict=report.edge)
