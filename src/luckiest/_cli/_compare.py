"""luckiest compare"""

from luckiest._cli._flags import INPUT_FLAGS, Flags, Parser, add, add_file, taken
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest._comparison import compare
from luckiest._reading import read_csv

COMPARE_FLAGS = ("benchmark", "resamples", "block_length", "significance", "confidence", "seed")


def add_flags(parser: Parser) -> None:
    add_file(parser)
    add(parser, "analysis", ["annualise", "ddof", *COMPARE_FLAGS, "workers"])
    add(parser, "output", ["json", "html", "check"])
    add(parser, "input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    panel = read_csv(flags.pop("file"), **taken(flags, [*INPUT_FLAGS, "benchmark"]))
    with running(flags, 4 * len(panel.names) * max(0, flags.get("resamples", 999))) as workers:
        report = compare(panel, **flags, **workers)
    return output.show(report, verdict=report.spa_pvalue <= report.significance)
