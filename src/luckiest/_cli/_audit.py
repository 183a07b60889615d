"""luckiest audit"""

from luckiest._audit import audit
from luckiest._cli._compare import COMPARE_FLAGS
from luckiest._cli._flags import INPUT_FLAGS, Flags, Parser, add, add_file, taken
from luckiest._cli._output import Output
from luckiest._cli._pool import running
from luckiest._cli._selection import SELECTION_FLAGS
from luckiest._reading import read_csv
from luckiest.selection._checks import count_splits


def add_flags(parser: Parser) -> None:
    add_file(parser)
    add(parser, "analysis", [*SELECTION_FLAGS, "trials", *COMPARE_FLAGS, "workers"])
    add(parser, "windows", ["tail", "cascade", "overlap"])
    add(parser, "output", ["json", "html", "check"])
    add(parser, "input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output, splits = Output(flags), count_splits(flags["blocks"], flags.get("sampled_splits"))
    panel = read_csv(flags.pop("file"), **taken(flags, [*INPUT_FLAGS, "benchmark"]))
    with running(flags, len(panel.names) * (splits + 8_000)) as workers:
        report = audit(panel, **flags, **workers)
        return output.show(report, verdict=report.verdict.edge)
