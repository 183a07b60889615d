"""luckiest example"""

import csv
import sys

from luckiest._cli._flags import Flags, Parser
from luckiest.data import CASES, article_sweep


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "case", choices=CASES, help="all variants equally good, or v07 with an edge"
    )


def run(flags: Flags) -> int:
    sweep = article_sweep(flags["case"])
    csv.writer(sys.stdout, lineterminator="\n").writerows([sweep, *zip(*sweep.values())])
    return 0
