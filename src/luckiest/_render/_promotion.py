"""Presents a dual-pass validation: which candidate strategies are promoted, and why.

Each candidate is tested on two windows. Pass A tests on the *tail*, the latest part of the history,
and Pass B on the *cascade*, an earlier and different regime. A candidate is promoted if it clears
the *gates*, which are numbered checks of those results. CPCV is combinatorial purged
cross-validation.
"""

from datetime import datetime

from luckiest._core import counted, format_time, listed
from luckiest._render._charts import (
    X_IS_ZERO,
    Y_IS_ZERO,
    Axis,
    Chart,
    Mark,
    Tone,
    time_axis,
    two_row_axis,
)
from luckiest._render._document import Answer, Document, Remark, Section, Table, Text
from luckiest._render._words import format_probability, format_share, named
from luckiest.validation import Candidate, Gate, PassSetting, PromotionReport, Rules, by_merit

_TONES = {"passed": "good", "failed": "bad"}  # the style of a table's cell, by its gate's status
_ROWS_IN_TEXT = 30  # the most candidates in a table of the text report
_MAX_DOTS = 2_000  # the most candidates in the chart of Pass A against Pass B


def present(report: PromotionReport) -> Document:
    """Which candidates are promoted, and how each did in the passes and at the gates."""
    ranked = by_merit(report.candidates)
    legend = Text("Every gate must pass; ? means no evidence. DD is the worst run's drawdown.")
    cautions = [note for note in report.notes if note.code == "no-benchmark"]
    warnings = [Remark("Caution", note.parts, is_warning=True) for note in cautions]
    sections = [
        Section("", [_answer(report), *warnings, *map(Text, _details(report))]),
        Section("Passes, with standard errors", [*_charts(report), _passes_table(ranked)]),
        Section("Gates", [legend, _gates_table(ranked, report.rules)]),
    ]
    title = f"Which of {counted(len(report.candidates), 'candidate')} to promote"
    notes = [note for note in report.notes if note not in cautions]
    return Document("Dual-pass validation", title, _subtitles(report), sections, notes)


def _subtitles(report: PromotionReport) -> list[str]:
    """The counts, the unit of the ratios, and the two windows."""
    counts = f"{counted(len(report.candidates), 'candidate')}, {counted(report.trials, 'trial')}"
    opening = f"{counts}; Sharpe ratios are annual"
    setting = report.setting
    if setting is None:
        return [opening]
    basis = f"{setting.annualise:g} periods a year, overlap {setting.overlap}"
    return [f"{opening} ({basis})", *windows_in_words(setting)]


def _answer(report: PromotionReport) -> Answer:
    """How many candidates were promoted, and which of their results luck cannot explain."""
    promoted = [candidate for candidate in report.candidates if candidate.promoted]
    cleared = "all six gates" if report.rules.pass_b_deflated is None else "all seven gates"
    has_unchecked_gate = any(not gate.passed for candidate in promoted for gate in candidate.gates)
    if has_unchecked_gate or report.rules.waive:
        cleared = "every gate that was checked"
    text = f"{len(promoted):,} of {counted(len(report.candidates), 'candidate')} cleared {cleared}."
    if not promoted:
        return Answer("no", "None promoted", text)
    untested = [candidate.name for candidate in promoted if candidate.luck_pvalue is None]
    # `beyond_luck` names the promoted candidates whose results luck cannot explain.
    proven_or_untested = {*report.beyond_luck, *untested}
    could_be_luck = [name for name in report.promoted if name not in proven_or_untested]
    trials = counted(report.trials, "trial")
    proven, doubtful = "More than luck", "Could be luck"
    if report.benchmark is not None:
        proven = f"Alpha against {named(report.benchmark)} is more than luck"
        doubtful = "Could be luck or market beta"
    for finding, names in (
        (f"{proven}, given {trials}", report.beyond_luck),
        (f"{doubtful}, given {trials}", could_be_luck),
        ("Not tested against luck, for lack of standard errors", untested),
    ):
        text += f" {finding}: {listed(names, 10)}." if names else ""
    if report.beyond_luck:
        return Answer("yes", "Promoted", text)
    return Answer("unknown", "Promoted, but not proven", text)


def _details(report: PromotionReport) -> list[str]:
    """How many candidates reached each stage, beside the number that noise alone would give.

    If any candidate was rejected, a last line names the one that came closest to promotion.
    """
    lines = [
        f"Positive in both passes: {counted(report.positive_in_both, 'candidate')}. Noise alone"
        f" would average {report.positive_in_both_by_chance:g} candidates."
    ]
    if (expected := report.through_sharpe_gates_by_chance) is not None:
        lines.append(
            f"Through gates 1 and 2: {counted(report.through_sharpe_gates, 'candidate')}. Noise"
            f" alone would average {expected:.1f} candidates."
        )
    if (name := report.closest) is not None:
        closest = next(candidate for candidate in report.candidates if candidate.name == name)
        lines.append(f"Closest: {named(name)}, which {_gates_not_cleared(closest)}.")
    return lines


def _gates_not_cleared(candidate: Candidate) -> str:
    """The gates that a candidate did not clear, as a clause."""
    clauses = []
    for status, verb in (("failed", "fails"), ("no evidence", "has no evidence for")):
        if numbers := [str(gate.number) for gate in candidate.gates if gate.status == status]:
            noun = "gates" if len(numbers) > 1 else "gate"
            clauses.append(f"{verb} {noun} {', '.join(numbers)}")
    return " and ".join(clauses)


def windows_in_words(setting: PassSetting) -> list[str]:
    """A line for each pass, with its length and dates."""
    pass_a, pass_b = (
        f"{counted(window.periods, 'period')}, {format_time(window.first)} to"
        f" {format_time(window.last)}"
        for window in (setting.pass_a, setting.pass_b)
    )
    if setting.form == "cascade-excluded":
        # The user chose to run Pass B on the window `test`, minus any periods in the cascade.
        pass_b += ", with the cascade left out"
    return [f"Pass A: {pass_a}", f"Pass B: {pass_b}"]


def sharpe_with_error(sharpe: float | None, error: float | None) -> str:
    """A Sharpe ratio, with its standard error if that is known."""
    if sharpe is None:
        return "?"
    return f"{sharpe:.2f} +/- {error:.2f}" if error else f"{sharpe:.2f}"


def _passes_table(ranked: list[Candidate]) -> Table:
    """Each candidate's Sharpe ratios. CPCV and alpha columns appear only if there are values."""

    def if_known(probability: float | None) -> str:
        return "?" if probability is None else format_probability(probability)

    columns = {
        "Candidate": [named(candidate.name) for candidate in ranked],
        "Pass A": [
            sharpe_with_error(candidate.pass_a_sharpe, candidate.pass_a_error)
            for candidate in ranked
        ],
        "Pass B": [
            sharpe_with_error(candidate.pass_b_sharpe, candidate.pass_b_error)
            for candidate in ranked
        ],
    }
    if any(candidate.path_sharpes for candidate in ranked):
        columns["CPCV median"] = [
            sharpe_with_error(candidate.path_median, None) for candidate in ranked
        ]
        columns["CPCV worst"] = [
            sharpe_with_error(candidate.path_worst, None) for candidate in ranked
        ]
    if any(candidate.pass_a_alpha_sharpe is not None for candidate in ranked):
        columns["A alpha"] = [
            sharpe_with_error(candidate.pass_a_alpha_sharpe, None) for candidate in ranked
        ]
        columns["B alpha"] = [
            sharpe_with_error(candidate.pass_b_alpha_sharpe, None) for candidate in ranked
        ]
    columns["B deflated"] = [if_known(candidate.pass_b_deflated) for candidate in ranked]
    columns["Adjusted p"] = [if_known(candidate.luck_pvalue) for candidate in ranked]
    # A *regime bet* is positive in both passes, but too weak in Pass B to clear gate 2.
    columns["Positive in"] = [
        "both: regime bet" if candidate.regime_bet else candidate.quadrant for candidate in ranked
    ]
    return Table.by_column("Sharpe ratios, best candidate first", columns, _ROWS_IN_TEXT)


def _gate_cell(candidate: Candidate, gate: Gate) -> str:
    """A candidate's figure at one gate, and whether it passed."""
    if gate.status == "waived":
        return "waived"
    if gate.status == "unchecked":  # gate 6 lacked the exposures to check its limit on capital
        return "capital not checked"
    if gate.value is None:
        return "?"
    value = f"{gate.value:.2f}"
    if gate.name == "max_drawdown":
        value = format_share(gate.value)
    elif gate.name == "flags":
        value = "+".join(candidate.flags or ["clean"])
        if "OVER_CAPITAL" in value and candidate.gross_exposure is not None:
            value += f" (exposure {abs(candidate.gross_exposure):.7g})"
    elif gate.name == "pass_b_deflated":
        value = format_probability(gate.value)
    return f"{value} {'pass' if gate.passed else 'FAIL'}"


def _gates_table(ranked: list[Candidate], rules: Rules) -> Table:
    """Each candidate's result at each gate. A column's heading gives the gate's threshold.

    A *run* is one pass with one random seed. The gates judge these figures:

    1. the Sharpe ratio in Pass A;
    2. the Sharpe ratio in Pass B;
    3. the 10th percentile of the Sharpe ratios of Pass B's runs;
    4. the largest drawdown in any run;
    5. the rank correlation, across folds, of the training objective with the Sharpe ratio;
    6. any flagged faults, such as an exposure above the limit on capital;
    7. optionally, the deflated Sharpe ratio in Pass B.
    """
    header = [
        "Candidate",
        f"1: A >{rules.pass_a_sharpe:g}",
        f"2: B >{rules.pass_b_sharpe:g}",
        f"3: p10 >{rules.pass_b_p10:g}",
        f"4: DD <{100 * rules.max_drawdown:g}%",
        f"5: corr >{rules.fold_correlation:g}",
        "6: flags",
    ]
    if rules.pass_b_deflated is not None:
        header.append(f"7: deflated >{rules.pass_b_deflated:g}")
    return Table(
        "Each candidate at each gate",
        header,
        [
            [named(candidate.name), *(_gate_cell(candidate, gate) for gate in candidate.gates)]
            for candidate in ranked
        ],
        [
            ["", *(_TONES.get(gate.status, "muted") for gate in candidate.gates)]
            for candidate in ranked
        ],
        _ROWS_IN_TEXT,
    )


def _charts(report: PromotionReport) -> list[Chart]:
    """A chart of Pass A against Pass B, and a timeline of the two windows if they are known.

    A candidate's `quadrant` says in which of the passes its Sharpe ratio was positive.
    """
    plotted = [
        candidate for candidate in by_merit(report.candidates) if candidate.quadrant != "unknown"
    ][:_MAX_DOTS]
    not_promoted = [candidate for candidate in plotted if not candidate.promoted]
    positive_in_both = [candidate for candidate in not_promoted if candidate.quadrant == "both"]
    others = [candidate for candidate in not_promoted if candidate.quadrant != "both"]
    marks = [X_IS_ZERO, Y_IS_ZERO]
    groups: list[tuple[Tone, str, list[Candidate]]] = [
        ("muted", "others", others),
        ("main", "positive in both, not promoted", positive_in_both),
        ("gain", "promoted", [candidate for candidate in plotted if candidate.promoted]),
    ]
    for tone, label, group in groups:
        if group:
            points = [
                (candidate.pass_a_sharpe or 0, candidate.pass_b_sharpe or 0) for candidate in group
            ]
            marks.append(Mark("dots", points, tone, label, [candidate.name for candidate in group]))
    marks.append(Mark("horizontal", [(0, report.rules.pass_b_sharpe)], "plain", "Gate 2"))
    quadrants = Chart(
        f"{report.positive_in_both:,} positive in both, and {len(report.promoted):,} promoted",
        "Each dot is a candidate, and those in the upper right were positive in both.",
        Axis("Pass A Sharpe ratio"),
        Axis("Pass B Sharpe ratio"),
        marks,
    )
    return [quadrants, _timeline(report.setting)] if report.setting else [quadrants]


def _timeline(setting: PassSetting) -> Chart:
    """The two windows on one axis of time."""
    a, b = setting.pass_a, setting.pass_b
    origin, end = min(a.first, b.first), max(a.last, b.last)

    def days(time: datetime) -> float:
        return (time - origin).total_seconds() / 86_400

    # The corners of the two bars. Pass A's is centred at height 1, and Pass B's at height 0.
    bar_a = [(days(a.first), 0.75), (days(a.last), 1.25)]
    bar_b = [(days(b.first), -0.25), (days(b.last), 0.25)]
    times = [(days(time), time) for time in (origin, origin + (end - origin) / 2, end)]
    return Chart(
        f"Pass A rests on {a.periods:,} periods, and Pass B on {b.periods:,}",
        "Each pass uses only the periods in its bar, so a short bar means a noisy Sharpe ratio.",
        time_axis(times),
        two_row_axis("Pass A", "Pass B"),
        [
            Mark("bars", bar_a, "main", "the tail"),
            Mark("bars", bar_b, "second", "the earlier regime"),
        ],
    )
