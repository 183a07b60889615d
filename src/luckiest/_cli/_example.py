"""luckiest example"""

import csv
import sys

from luckiest._article import CASES, article_sweep
from luckiest._cli._flags import Flags, Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "case", choices=CASES, help="all variants equally good, or v07 with an edge"
    )


def run(flags: Flags) -> int:
    sweep = article_sweep(flags["case"])
    csv.writer(sys.stdout, lineterminator="\n").writerows([sweep, *zip(*sweep.values())])
    return 0
