"""luckiest gates"""

from dataclasses import replace

from luckiest._cli._flags import Flags, Parser, add, add_file
from luckiest._cli._output import Output
from luckiest._reading._records import read_gates
from luckiest.validation import promote


def add_flags(parser: Parser) -> None:
    add_file(parser)
    add(parser, "gates", ["rules", "trials", "annualise"])
    add(parser, "output", ["json", "html", "check"])
    add(parser, "input", ["encoding"])


def run(flags: Flags) -> int:
    output = Output(flags)
    records, notes = read_gates(flags.pop("file"), flags.pop("encoding", None))
    report = promote(records, **flags)
    report = replace(report, notes=(*notes, *report.notes))
    return output.show(report, verdict=bool(report.promoted))
