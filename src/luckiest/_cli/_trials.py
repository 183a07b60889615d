"""luckiest trials"""

from luckiest._cli._flags import Flags, Parser, shared
from luckiest._cli._output import Output
from luckiest.search import open_ledger


def add_flags(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="a ledger, as made by luckiest.Ledger")
    parser.add_flags("output", shared("json", "html"))


def run(flags: Flags) -> int:
    output = Output(flags)
    return output.show(open_ledger(flags["file"]).trials())
