"""Presents the two passes and the gates."""

from datetime import datetime

from luckiest._core import counted, format_time, listed
from luckiest._render._document import Axis, Chart, Document, Mark, Section, Table, Text
from luckiest._render._words import chance, share
from luckiest.validation import Candidate, Gate, PromotionReport, Setting, by_merit

_TONES = {"passed": "good", "failed": "bad", "no evidence": "muted", "waived": "muted"}
_MOST_IN_TEXT = 30


def present(report: PromotionReport) -> Document:
    ranked = by_merit(report.candidates)
    count = len(ranked)
    lead = [
        f"{counted(count, 'candidate')}, {counted(report.trials, 'trial')}; Sharpe ratios are"
        " annual"
    ]
    if report.setting:
        lead[0] += (
            f" ({report.setting.annualise:g} periods a year, overlap {report.setting.overlap},"
            " ddof 1)"
        )
        lead += windows_in_words(report.setting)
    cleared = "all six" if not report.rules.waive else "every gate that is not waived"
    counts = (
        f"{report.positive_in_both:,} of {count:,} positive in both, where noise would give"
        f" {report.positive_in_both_by_chance:g}; {len(report.promoted):,} clear {cleared}."
    )
    details = [f"Promoted: {listed(report.promoted, 10)}."] * bool(report.promoted)
    if (expected := report.through_sharpe_gates_by_chance) is not None:
        details.append(
            f"{report.through_sharpe_gates:,} clear gates 1 and 2, where noise would give"
            f" {expected:.1f}."
        )
    if closest := next((one for one in ranked if one.name == report.closest), None):
        details.append(f"Closest: {closest.name}, which {_shortfall(closest)}.")
    return Document(
        "Dual-pass validation",
        lead,
        [
            Section("", [Text(counts, is_answer=True), *map(Text, details)]),
            Section("Passes, with standard errors", [passes(ranked), *charts(report)]),
            Section(
                "Gates",
                [
                    Text(
                        "Each column needs a pass; ? is no evidence. DD is the worst run's"
                        " drawdown."
                    ),
                    _grid(ranked),
                ],
            ),
        ],
        report.notes,
    )


def _shortfall(one: Candidate) -> str:
    clauses = []
    for status, verb in (("failed", "fails"), ("no evidence", "has no evidence for")):
        if numbers := [str(gate.number) for gate in one.gates if gate.status == status]:
            clauses.append(f"{verb} gate{'s' * (len(numbers) > 1)} {', '.join(numbers)}")
    return " and ".join(clauses)


def windows_in_words(setting: Setting) -> list[str]:
    return [
        f"Pass {name}: {counted(span.periods, 'period')}, {format_time(span.first)} to"
        f" {format_time(span.last)}"
        for name, span in (("A", setting.pass_a), ("B", setting.pass_b))
    ]


def with_error(sharpe: float | None, error: float | None) -> str:
    return "?" if sharpe is None else f"{sharpe:.2f}" + (f" +/- {error:.2f}" if error else "")


def passes(ranked: list[Candidate]) -> Table:
    rows = [
        (
            one.name,
            with_error(one.pass_a_sharpe, one.pass_a_error),
            with_error(one.pass_b_sharpe, one.pass_b_error),
            "?" if one.pass_b_deflated is None else chance(one.pass_b_deflated),
            "both: regime bet" if one.regime_bet else one.quadrant,
        )
        for one in ranked
    ]
    return Table(
        ("Candidate", "Pass A", "Pass B", "B deflated", "positive in"),
        rows,
        rows_in_text=_MOST_IN_TEXT,
    )


def _cell(one: Candidate, gate: Gate) -> str:
    if gate.status in ("waived", "no evidence"):
        return "waived" if gate.status == "waived" else "?"
    value = f"{gate.value:.2f}"
    if gate.name == "max_drawdown":
        value = share(gate.value)
    elif gate.name == "flags":
        value = "+".join(one.flags or ["clean"])
    return f"{value} {'pass' if gate.passed else 'FAIL'}"


def _grid(ranked: list[Candidate]) -> Table:
    a, b, low, drawdown, folds, _ = (gate.threshold for gate in ranked[0].gates)
    header = ["Candidate", f"1: A >{a:g}", f"2: B >{b:g}", f"3: p10 >{low:g}"]
    header += [f"4: DD <{100 * drawdown:g}%", f"5: corr >{folds:g}", "6: flags"]
    return Table(
        header,
        [[one.name, *(_cell(one, gate) for gate in one.gates)] for one in ranked],
        [["", *(_TONES[gate.status] for gate in one.gates)] for one in ranked],
        _MOST_IN_TEXT,
    )


def charts(report: PromotionReport) -> list[Chart]:
    placed = [one for one in report.candidates[:2_000] if one.quadrant != "unknown"]
    marks = [Mark("vertical", [(0, 0)], "muted"), Mark("horizontal", [(0, 0)], "muted")]
    for tone, label, in_both in (("muted", "others", False), ("main", "positive in both", True)):
        if group := [one for one in placed if (one.quadrant == "both") == in_both]:
            points = [(one.pass_a_sharpe or 0, one.pass_b_sharpe or 0) for one in group]
            marks.append(Mark("dots", points, tone, label, [one.name for one in group]))
    marks.append(Mark("horizontal", [(0, report.rules.pass_b_sharpe)], "accent", "gate 2"))
    quadrants = Chart(
        "Pass A against Pass B",
        "Only the upper right is positive in both, and noise lands there a quarter of the time.",
        Axis("Pass A Sharpe ratio"),
        Axis("Pass B Sharpe ratio"),
        marks,
    )
    return [quadrants, _time_line(report.setting)] if report.setting else [quadrants]


def _time_line(setting: Setting) -> Chart:
    origin = min(setting.pass_a.first, setting.pass_b.first)

    def days(time: datetime) -> float:
        return (time - origin).total_seconds() / 86_400

    marks = [
        Mark("bars", [(days(span.first), row - 0.25), (days(span.last), row + 0.25)], tone, label)
        for row, span, tone, label in (
            (1, setting.pass_a, "main", "the tail"),
            (0, setting.pass_b, "accent", "the earlier regime"),
        )
    ]
    end = max(setting.pass_a.last, setting.pass_b.last)
    ticks = [
        (days(time), f"{time:%Y-%m-%d}") for time in (origin, origin + (end - origin) / 2, end)
    ]
    return Chart(
        "The test windows",
        "Each pass is judged on its bar alone, so a short bar means a noisy Sharpe ratio.",
        Axis("date", ticks),
        Axis("pass", [(1, "A"), (0, "B")], (-0.7, 1.7)),
        marks,
    )
