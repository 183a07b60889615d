"""Presents an audit: the verdict, one chart, then the evidence, a question at a time."""

from luckiest._audit import AuditReport
from luckiest._core import counted
from luckiest._render import (
    _comparison as comparison,
    _promotion as promotion,
    _selection as selection,
)
from luckiest._render._amounts import odds_beside
from luckiest._render._decay import decay_items
from luckiest._render._document import Answer, Chart, Document, Facts, Item, Section, Text
from luckiest._render._history import history_chart
from luckiest._render._outlook import drawdown_chart, outlook_items
from luckiest._render._parameters import parameter_items
from luckiest._render._ratios import p_equals, ratio
from luckiest._render._replay import replay_items
from luckiest._render._verdict import verdict_items
from luckiest._render._words import named, share, unit, what_was_read
from luckiest.comparison import ComparisonReport
from luckiest.sharpe import SharpeReport
from luckiest.validation import PromotionReport

_SCORES = {
    "sharpe": "Sharpe ratio",
    "mean": "mean return",
    "sortino": "Sortino ratio",
    "omega": "Omega ratio",
}
_BEST_VARIANTS = 5


def present(report: AuditReport) -> Document:
    return _document(report, selection.main_charts(report.selection))


def present_text(report: AuditReport) -> Document:
    """Leaves out the charts of PBO, which need the winner's rank in every split."""
    return _document(report, [])


def _document(report: AuditReport, pbo_charts: list[Chart]) -> Document:
    found, annualise = report.comparison, report.sharpe.annualise
    sections = [Section("", [*verdict_items(report), history_chart(report)])]
    net = _net_of_benchmark(
        report, "the seen part" if report._curves.unseen else "the whole history"
    )
    if found is not None:
        sections.append(Section("Is it more than luck?", _luck(report, found)))
    if report.outlook is not None:
        items = [*outlook_items(report.outlook), *drawdown_chart(report.outlook)]
        sections.append(Section("What should I brace for?", items))
    if report.decay is not None:
        question = "Had it faded in the seen part?" if report._curves.unseen else "Has it faded?"
        sections.append(Section(question, [*decay_items(report.decay), *net]))
    if report.windows is not None:
        items = [*_windows(report, report.windows), *_net_of_benchmark(report, "the whole history")]
        sections.append(Section("Did it hold up in both windows?", items))
    sections.append(Section("Does choosing the best work?", [*_choice(report, pbo_charts), *net]))
    if report.parameters is not None:
        score = _SCORES.get(report.selection.metric, "score")
        places = 2 if annualise and report.selection.metric != "mean" else 3
        items = parameter_items(report.parameters, score, places)
        sections.append(Section("Which parameters matter?", [*items, *net]))
    if report.replay is not None:
        sections.append(Section("One variant, or a blend?", [*replay_items(report.replay), *net]))
    sections.append(Section("Methods and settings", [_methods(report)], is_folded=True))
    return Document(
        "Audit: is the winner's edge real?",
        [f"{what_was_read(report)}; {'annualised' if annualise else 'figures per period'}"],
        sections,
        [note for note in report.notes if note not in report.caveats],
    )


def _net_of_benchmark(report: AuditReport, fitted_to: str) -> list[Text]:
    if report.settings["benchmark"] is None:
        return []
    found = report.comparison
    lead = report.settings["lead"] if found is None else found.lead
    fit = f", as fitted to {fitted_to}" if lead == "alpha" else ""
    return [Text(f"These figures are net of the benchmark{fit}.")]


def _luck(report: AuditReport, found: ComparisonReport) -> list[Item]:
    answer = Text(comparison.luck_in_words(found, found._winner_edge_pvalue), is_answer=True)
    facts = comparison.unseen_facts(found) or _deflation_facts(report.sharpe, found)
    if not facts:
        return [answer]
    items: list[Item] = [answer]
    if found.unseen is None and report.edge != report.sharpe._beats_luck:
        kind = "a stricter test" if report.edge else "another test"
        text = (
            f"The deflated Sharpe ratio below is {kind}, which does not decide. It takes every"
            " trial as unrelated, and any real difference between them as luck."
        )
        items.append(Text(text))
    return [*items, Facts(facts + comparison.benchmark_facts(found))]


def _deflation_facts(sharpe: SharpeReport, found: ComparisonReport) -> list[tuple[str, str]]:
    if sharpe.deflated is None:
        return []
    name = "Its Sharpe ratio" if found.benchmark is None else "Its net Sharpe ratio"
    confidence = odds_beside(sharpe.deflated, 1 - sharpe.significance)
    return [
        (f"{name} in the backtest", ratio(sharpe.sharpe, found.annualise)),
        ("The luckiest unrelated trial's", ratio(sharpe.expected_max, found.annualise)),
        ("Confidence that it beats that", f"{confidence} (deflated Sharpe)"),
    ]


def _choice(report: AuditReport, charts: list[Chart]) -> list[Item]:
    found, tests = report.selection, report.comparison
    counts = ", ".join(f"{one.pbo:.2f} at {one.blocks}" for one in report.block_counts)
    facts = [
        ("Overfitting (PBO), by blocks", counts),
        ("Winner loses in the other half", f"{share(found.oos_loss_share)} of splits"),
    ]
    items: list[Item] = [
        selection.choice_answer(report.verdict.selection, found.metric),
        Text(
            f"We cut {_history(report)} into {found.blocks} blocks. {selection.pbo_in_words(found)}"
        ),
    ]
    if found.chance is not None:
        items.append(Text(selection.chance_in_words(found.chance)))
    if tests is None or tests.unseen is not None:
        return [*items, Facts(facts), *charts]
    facts += [comparison.confidence_set(tests), *comparison.absent_trial_facts(tests)]
    return [*items, Facts(facts), *charts, comparison.variants(tests, _BEST_VARIANTS)]


def _history(report: AuditReport) -> str:
    found = report.selection
    if found.periods == report.periods:
        return "the history"
    if any(note.code == "trimmed" for note in found.notes):
        end = "newest" if found.trim == "oldest" else "oldest"
        seen = " seen" if report._curves.unseen else ""
        return f"the {end} {found.periods:,}{seen} periods"
    return f"the {found.periods:,} seen periods"


def _windows(report: AuditReport, windows: PromotionReport) -> list[Item]:
    (judged,) = windows.candidates
    text = (
        f"{named(judged.name)} had an annual Sharpe ratio of"
        f" {promotion.with_error(judged.pass_a_sharpe, judged.pass_a_error)} in the tail (Pass A),"
        f" and {promotion.with_error(judged.pass_b_sharpe, judged.pass_b_error)} in the cascade"
        " (Pass B)."
    )
    answer = Answer("yes", "Yes", text) if report.verdict.held_up else Answer("no", "No", text)
    choice = "It is the best variant once both windows are left out."
    if report.settings["pick"] is not None:
        choice = "It is your pick, so the windows test it only if you chose it without them."
    elif judged.name != report.winner:
        choice += f" {named(report.winner)} wins only with them in view."
    spans = promotion.windows_in_words(windows.setting) if windows.setting else []
    return [answer, Text(choice), *map(Text, spans)]


def _methods(report: AuditReport) -> Facts:
    found, rows = report.comparison, []
    if found is not None:
        test = "a block bootstrap of the winner alone"
        if found.unseen is None:
            trials = counted(report.trials, "trial")
            test = f"Hansen's test for superior predictive ability (SPA), over {trials}"
        rows += [
            ("Edge", f"{test}; {p_equals(found._winner_edge_pvalue)}"),
            ("Forecast", "shrinkage; its range is by Andrews, Kitagawa and McCloskey"),
        ]
    settings = ", ".join(
        f"{name} {value:g}" if type(value) is float else f"{name} {value}"
        for name, value in report.settings.items()
        if value is not None
    )
    return Facts(
        [
            *rows,
            ("Overfitting", "combinatorially symmetric cross-validation (CSCV)"),
            ("Units", unit(report.sharpe.annualise)),
            ("Settings", settings),
            ("Version", f"luckiest {report.version}"),
            ("Data SHA-256", report.data_hash),
        ]
    )
