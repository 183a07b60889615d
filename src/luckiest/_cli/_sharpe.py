"""luckiest sharpe"""

from luckiest._cli._flags import INPUT_FLAGS, Flags, Parser, add, add_file, taken
from luckiest._cli._output import Output
from luckiest._errors import InputError, Option
from luckiest._reading import read_csv
from luckiest.sharpe import sharpe_report


def add_flags(parser: Parser) -> None:
    add_file(parser, nargs="?")
    levels = ["confidence", "significance", "target", "annual_target"]
    add(parser, "analysis", ["annualise", "trials", "ddof", *levels])
    shape = ["skewness", "kurtosis", "autocorrelation", "trial_variance", "annual_trial_variance"]
    add(parser, "a claim, in place of FILE", ["sharpe", "annual_sharpe", "periods", *shape])
    add(parser, "output", ["json", "html"])
    add(parser, "input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output, reading = Output(flags), taken(flags, INPUT_FLAGS)
    if reading and "file" not in flags:
        raise InputError(Option(next(iter(reading))), " applies to a FILE, and none was given.")
    panel = read_csv(flags.pop("file"), **reading) if "file" in flags else None
    return output.show(sharpe_report(panel, **flags))
