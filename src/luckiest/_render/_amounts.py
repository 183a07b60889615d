"""Returns, falls and lengths of time, in the digits that mean something."""

import math
from collections.abc import Sequence

from luckiest._core import counted
from luckiest._render._words import level


def percent(share: float) -> str:
    """Two digits that mean something: '23%', '4.5%', '0.12%'."""
    return f"{two_digits(100 * share)}%"


def two_digits(value: float) -> str:
    if 9.95 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.2g}" if value else "0"


def size(value: float, is_fraction: bool) -> str:
    return percent(value) if is_fraction else two_digits(value)


def gains(values: Sequence[float], is_fraction: bool) -> list[str]:
    """Signed, and all to the place that gives the largest of them two digits."""
    scale, sign = (100, "%") if is_fraction else (1, "")
    largest = scale * max(map(abs, values))
    places = max(0, 1 - math.floor(math.log10(largest))) if largest else 0
    form = f"+,.{places}f" if 1e-5 < largest < 1e7 else "+.1e"
    texts = [format(scale * value, form) for value in values]
    return [(text if float(text.replace(",", "")) else "0") + sign for text in texts]


def rough_ratio(sharpe: float, annualise: float | None) -> str:
    """An annual Sharpe ratio is seldom known to better than a tenth."""
    return f"{round(sharpe, 1) + 0.0:,.1f}" if annualise else two_digits(sharpe)


def odds(probability: float) -> str:
    """In whole percent. A simulation cannot show a certainty."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def odds_beside(probability: float, threshold: float) -> str:
    """`odds`, but rounding never hides which side of the threshold the probability is on."""
    if probability == threshold:
        return level(threshold)
    if odds(probability) == odds(threshold):
        return f"{'over' if probability > threshold else 'under'} {level(threshold)}"
    return odds(probability)


def duration(periods: int, annualise: float | None) -> str:
    """In years or months where there are enough of them, and otherwise in periods."""
    years = periods / annualise if annualise else 0
    if years >= 9.95:
        return counted(round(years), "year")
    if years >= 23.5 / 12:
        return f"{round(years, 1):g} years"
    if round(12 * years) == 12:
        return "1 year"
    if years >= 2 / 12:
        return counted(round(12 * years), "month")
    return counted(periods, "period")


def rough_duration(periods: int, annualise: float | None) -> str:
    """For a length that is only an estimate, and so is worth two digits."""
    return "about " + duration(int(float(f"{periods:.2g}")), annualise)
