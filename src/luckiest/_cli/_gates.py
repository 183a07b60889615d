"""luckiest gates"""

from luckiest._cli._flags import Flags, Parser, shared
from luckiest._cli._input import INPUT_FLAGS, add_file
from luckiest._cli._output import Output
from luckiest.validation import promote, read_gates


def add_flags(parser: Parser) -> None:
    add_file(parser)
    parser.add_flags("gates", shared("rules", "trials", "annualise"))
    parser.add_flags("output", shared("json", "html", "check"))
    parser.add_flags("input", {"encoding": INPUT_FLAGS["encoding"]})


def run(flags: Flags) -> int:
    output = Output(flags)
    evidence = read_gates(flags.pop("file"), flags.pop("encoding", None))
    report = promote(evidence, **flags)
    return output.show(report, verdict=bool(report.promoted))
