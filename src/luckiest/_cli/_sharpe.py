"""luckiest sharpe"""

from luckiest._cli._flags import Flags, Parser, shared, value
from luckiest._cli._input import INPUT_FLAGS, add_files, read_input
from luckiest._cli._output import Output
from luckiest._core import InputError, Option
from luckiest.sharpe import sharpe_report

_TARGET = {
    "target": value(float, "RATIO", "a true per-period Sharpe ratio to report the power against"),
    "annual_target": value(
        float, "RATIO", "a true annual Sharpe ratio to report the power against"
    ),
}
_CLAIM = {
    "sharpe": value(float, "RATIO", "the Sharpe ratio, per period"),
    "annual_sharpe": value(float, "RATIO", "the Sharpe ratio, annual"),
    "periods": value(int, "N", "the length of the record"),
    "skewness": value(float, "X", "of the returns (default 0)"),
    "kurtosis": value(float, "X", "raw, so 3 (default) if normal"),
    "autocorrelation": value(float, "X", "at lag 1 (default 0)"),
    "trial_variance": value(float, "X", "the variance of the trials' per-period Sharpe ratios"),
    "annual_trial_variance": value(float, "X", "the variance of their annual Sharpe ratios"),
}


def add_flags(parser: Parser) -> None:
    add_files(parser, optional=True)
    analysis = shared("annualise", "trials", "search", "ddof", "confidence", "significance")
    parser.add_flags("analysis", analysis | _TARGET)
    parser.add_flags("a claim, in place of FILE", _CLAIM)
    parser.add_flags("output", shared("json", "html"))
    parser.add_flags("input", INPUT_FLAGS)


def run(flags: Flags) -> int:
    output = Output(flags)
    if "file" in flags:
        panel = read_input(flags)
        return output.show(sharpe_report(panel, **flags))
    for name in INPUT_FLAGS:
        if name in flags:
            # In `--columns a b FILE`, the FILE is read as a third column.
            raise InputError(
                Option(name), " applies to a FILE, and none was given. Put FILE before the flags."
            )
    return output.show(sharpe_report(**flags))
