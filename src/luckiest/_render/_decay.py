"""Presents the test of whether a Sharpe ratio has faded."""

from luckiest._numerics import USUAL_POWER
from luckiest._render._amounts import odds
from luckiest._render._document import Axis, Chart, Document, Facts, Item, Mark, Section, Text
from luckiest._render._ratios import p_equals, ratio
from luckiest._render._words import named, unit, what_was_read
from luckiest.sharpe import DecayReport


def present(report: DecayReport) -> Document:
    return Document(
        "Has the Sharpe ratio faded?",
        [what_was_read(report), f"Sharpe ratios are {unit(report.annualise)}"],
        [Section("", decay_items(report))],
        report.notes,
    )


def decay_items(report: DecayReport) -> list[Item]:
    """The answer, its figures and a chart."""
    answer = Text(_answer(report), is_answer=True)
    if report.sharpe is None or report.fall is None:
        return [answer]
    return [answer, _facts(report, report.fall), _chart(report, report.sharpe, report.fall)]


def _answer(report: DecayReport) -> str:
    name = named(report.name)
    if report.pvalue is None:
        return f"{name} cannot be tested for a fade: its returns do not vary."
    test = p_equals(report.pvalue)
    if report.faded:
        return f"The Sharpe ratio of {name} has faded by more than luck ({test})."
    doubt = ""
    if report.power is not None and report.power < USUAL_POWER:
        missed = f"{odds(1 - report.power)} of the time"
        doubt = f", but the test would miss even a steady fade to zero {missed}"
    return f"There is no clear fade in the Sharpe ratio of {name} ({test}){doubt}."


def _facts(report: DecayReport, fall: float) -> Facts:
    annualise = report.annualise
    halves = f"{ratio(report.first_half, annualise)}, then {ratio(report.second_half, annualise)}"
    error = ratio(report.standard_error, annualise)
    rows = [
        ("Sharpe ratio in each half", halves),
        (
            "Change from start to end (trend)",
            f"{ratio(-fall, annualise, signed=True)}, standard error {error}",
        ),
        ("Fall that would show 4 times in 5", ratio(report.detectable_fall, annualise)),
    ]
    if report.power is not None:
        rows.append(("Chance to see a fade to zero (power)", odds(report.power)))
    return Facts(rows)


def _chart(report: DecayReport, sharpe: float, fall: float) -> Chart:
    length = report.periods / len(report.parts)
    dots = [((at + 0.5) * length, part) for at, part in enumerate(report.parts) if part is not None]
    trend = [(0, sharpe + fall / 2), (report.periods, sharpe - fall / 2)]
    return Chart(
        "The Sharpe ratio through the history",
        "Short stretches scatter widely even when nothing changes, so a slope alone shows little.",
        Axis("period", limits=(0, report.periods)),
        Axis("Sharpe ratio"),
        [
            Mark("horizontal", [(0, 0)], "muted"),
            Mark("line", trend, "accent", "trend"),
            Mark("dots", dots, "main", f"each stretch of about {length:,.0f} periods"),
        ],
    )
