"""luckiest outlook"""

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files, read_input
from luckiest._cli._output import Output
from luckiest._core import InputError
from luckiest._outlook import outlook
from luckiest.search import is_ledger

EXPECTATION_FLAGS = {
    "annual_expected": value(float, "RATIO", "the annual Sharpe ratio that you expect"),
    "expected": value(float, "RATIO", "the Sharpe ratio per period that you expect"),
    "trials": value(int, "N", "how many were tried in all, to forecast the ratio from"),
}
_HORIZON = {
    "years": value(float, "N", "how far to look ahead (default 1)"),
    "periods": value(int, "N", "how far to look ahead, in periods"),
    "stop": value(float, "SHARE", "a drawdown at which you would stop, such as 0.2"),
    "confidence": value(float, "P", "the share of futures within each range (default 0.9)"),
}


def add_flags(parser: Parser) -> None:
    add_files(parser)
    parser.add_flags("analysis", shared("annualise", "seed") | _HORIZON)
    parser.add_flags("what to expect (one series needs one of these)", EXPECTATION_FLAGS)
    parser.add_flags("output", shared("json", "html"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    if any(map(is_ledger, flags["file"])):
        raise InputError(
            "A ledger's unseen periods open only for a test. Run `luckiest audit` on it: that"
            " report has the winner's outlook."
        )
    panel = read_input(flags)
    return output.show(outlook(panel, **flags))
