"""Sharpe ratios and their differences, in the digits that mean something."""

from luckiest._render._words import chance


def ratio(value: float | None, annualise: float | None, *, signed: bool = False) -> str:
    """Two decimals if annual, and three if per period."""
    if value is None:
        return "undefined"
    return f"{value:{'+' if signed else ''}z,.{2 if annualise else 3}f}"


def gap_range(low: float | None, high: float | None, annualise: float | None) -> str:
    """The interval of a difference."""
    if low is None or high is None:
        return "undefined"
    return f"{ratio(low, annualise, signed=True)} to {ratio(high, annualise, signed=True)}"


def p_equals(pvalue: float) -> str:
    shown = chance(pvalue)
    return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"
