"""luckiest example"""

import csv
import sys

from luckiest._cli._flags import Flags, Parser
from luckiest.data import CASES, article_sweep, example_grid


def add_flags(parser: Parser) -> None:
    text = (
        "grid: dated moving-average rules; equal: the article's equally good variants; edge: the"
        " same, but v07 has an edge"
    )
    parser.add_argument("case", choices=["grid", *CASES], help=text)


def run(flags: Flags) -> int:
    sweep = example_grid() if flags["case"] == "grid" else article_sweep(flags["case"])
    csv.writer(sys.stdout, lineterminator="\n").writerows([sweep, *zip(*sweep.values())])
    return 0
