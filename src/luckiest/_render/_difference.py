"""Presents the difference of two Sharpe ratios."""

from luckiest._render._document import Axis, Chart, Document, Facts, Item, Mark, Section, Text
from luckiest._render._ratios import gap_range, p_equals, ratio
from luckiest._render._words import chance, level, named, unit, what_was_read
from luckiest.sharpe import DifferenceReport


def present(report: DifferenceReport) -> Document:
    items: list[Item] = [Text(_answer(report), is_answer=True), _facts(report)]
    if report.difference is not None and report.low is not None and report.high is not None:
        caution = "The test takes the two as named beforehand, and not as the best of many."
        if not report.differs:
            caution = f"This does not show that they are equal: see the range. {caution}"
        items += [Text(caution), _chart(report, report.difference, report.low, report.high)]
    return Document(
        "Do the two Sharpe ratios differ?",
        [what_was_read(report), f"Sharpe ratios are {unit(report.annualise)}"],
        [Section("", items)],
        report.notes,
    )


def _answer(report: DifferenceReport) -> str:
    a, b = named(report.name_a), named(report.name_b)
    if report.pvalue is None or report.difference is None:
        return f"{a} and {b} cannot be compared: returns that do not vary have no Sharpe ratio."
    test = p_equals(report.pvalue)
    if not report.differs:
        return f"The Sharpe ratios of {a} and {b} cannot be told apart ({test})."
    higher, lower = (a, b) if report.difference > 0 else (b, a)
    return f"{higher} has a higher Sharpe ratio than {lower}, by more than luck ({test})."


def _facts(report: DifferenceReport) -> Facts:
    annualise = report.annualise
    return Facts(
        [
            ("First Sharpe ratio", f"{ratio(report.sharpe_a, annualise)}, {named(report.name_a)}"),
            (
                "Second Sharpe ratio",
                f"{ratio(report.sharpe_b, annualise)}, {named(report.name_b)}",
            ),
            ("Lead of the first (difference)", ratio(report.difference, annualise, signed=True)),
            (
                f"Likely range ({level(report.confidence)} interval)",
                gap_range(report.low, report.high, annualise),
            ),
            ("Chance of such a gap by luck (p-value)", chance(report.pvalue)),
        ]
    )


def _chart(report: DifferenceReport, difference: float, low: float, high: float) -> Chart:
    return Chart(
        f"The lead of {named(report.name_a)} over {named(report.name_b)}",
        "If the range crosses 0, either strategy may be the better.",
        Axis("difference in Sharpe ratio"),
        Axis("", [(0, "lead")], (-1, 1)),
        [
            Mark("vertical", [(0, 0)], "muted"),
            Mark("spans", [(low, 0), (high, 0)], label=f"{level(report.confidence)} interval"),
            Mark("dots", [(difference, 0)], "accent", "measured"),
        ],
    )
