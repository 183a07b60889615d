"""Presents an audit: the verdict, then each question with its figures."""

from luckiest._audit import AuditReport
from luckiest._core import counted, quoted
from luckiest._render import (
    _comparison as comparison,
    _promotion as promotion,
    _selection as selection,
)
from luckiest._render._decay import decay_items
from luckiest._render._document import (
    Answer,
    Axis,
    Chart,
    Document,
    Facts,
    Item,
    Mark,
    Remark,
    Section,
    Text,
)
from luckiest._render._outlook import outlook_items
from luckiest._render._parameters import parameter_items
from luckiest._render._replay import replay_items
from luckiest._render._words import between, chance, figure, share, unit, what_was_read
from luckiest.comparison import ComparisonReport
from luckiest.validation import PromotionReport

_SHOWN = {True: "yes", False: "not shown", None: "not tested"}


def present(report: AuditReport) -> Document:
    verdict, found = report.verdict, report.comparison
    if found is None:
        sections = [_cannot_tell(report), _choice(report)]
    else:
        summary = (
            f"An edge over {verdict.against}: {_SHOWN[verdict.edge]}. Choosing tells the variants"
            f" apart: {_SHOWN[verdict.selection]}. Sharpe ratio to expect:"
            f" {figure(found.winner.expected)} ({between(found.winner.low, found.winner.high)}),"
            " where the backtest shows"
            f" {figure(found.winner.sharpe)}."
        )
        sections = [
            Section("Verdict", [Text(summary, is_answer=True), Text(comparison.assumption(found))]),
            _edge(report, found),
            _choice(report),
            comparison.expectation("3. What Sharpe ratio should I expect?", found),
        ]
    if report.outlook:
        sections.append(Section("What should I brace for?", outlook_items(report.outlook)))
    if report.decay:
        sections.append(Section("Has it faded?", decay_items(report.decay)))
    if report.windows:
        sections.append(_windows(report.windows))
    if report.parameters:
        score = f"{report.selection.metric} score"
        sections.append(
            Section("Which parameters matter?", parameter_items(report.parameters, score))
        )
    if report.replay:
        sections.append(Section("Which should I hold?", replay_items(report.replay)))
    settings = ", ".join(
        f"{k} {v:g}" if type(v) is float else f"{k} {v}"
        for k, v in report.settings.items()
        if v is not None
    )
    record = [
        ("Version", f"luckiest {report.version}"),
        ("Settings", settings),
        ("Data SHA-256", report.data_hash),
    ]
    sections.append(Section("To repeat this run", [Facts(record)]))
    lead = [
        what_was_read(report),
        f"{counted(report.trials, 'trial')}; ratios are {unit(report.sharpe.annualise)}",
    ]
    return Document("Audit of a backtest sweep", lead, sections, report.notes)


def _cannot_tell(report: AuditReport) -> Section:
    text = (
        f"{report._search.cause} It has fitted their noise, so no test on these periods is valid."
    )
    ways_out = Remark("Next step", report._search.ways_out())
    return Section("Verdict", [Answer("unknown", "Cannot tell", text), ways_out, _equity(report)])


def _edge(report: AuditReport, found: ComparisonReport) -> Section:
    verdict, sharpe = report.verdict, report.sharpe
    spa = f"p = {chance(found.spa_pvalue)}"
    if report.trials > report.variants:
        spa += f" among these, {chance(verdict.edge_pvalue)} for all {report.trials:,} trials"
    facts = comparison.unseen_facts(found) or [
        ("Hansen's SPA, which decides", spa),
        ("The winner's own adjusted p", chance(found.adjusted_pvalues.get(report.winner))),
        (
            "Deflated Sharpe ratio",
            f"{chance(sharpe.deflated)} (classic {chance(sharpe.deflated_iid)})",
        ),
        ("Sharpe expected from luck", figure(sharpe.expected_max)),
    ]
    facts += comparison.benchmark_facts(found)
    items: list[Item] = [
        Text(comparison.edge_in_words(found, verdict.edge_pvalue or 1), is_answer=True)
    ]
    if verdict.edge and found.benchmark is None:
        items.append(
            Text(f"Holding the market also beats {verdict.against}; a benchmark column tests that.")
        )
    return Section(
        "1. Is the best result more than the luck of the search?",
        [*items, Facts(facts), _equity(report)],
    )


def _choice(report: AuditReport) -> Section:
    found = report.selection
    answer = {
        True: (
            "Yes. The in-sample winner ranks higher out of sample than chance allows. That alone"
            " is no edge."
        ),
        False: (
            "Not shown. PBO is no lower than chance allows. The variants may be equally good, or"
            " equally bad."
        ),
        None: f"Not tested: there is no chance range for {found.metric}.",
    }[report.verdict.selection]
    moves = ", ".join(f"{one.blocks}: {one.pbo:.2f}" for one in report.block_counts)
    facts = [
        ("Winner loses out of sample", f"{share(found.oos_loss_share)} of splits"),
        ("PBO by block count", moves),
    ]
    items: list[Item] = [
        Text(answer, is_answer=True),
        Text(f"PBO is {found.pbo:.3f}: {selection.pbo_in_words(found)}"),
    ]
    if found.chance:
        items.append(Text(selection.chance_in_words(found.chance)))
    items += [Facts(facts), *(chart._replace(text_bars=()) for chart in selection.charts(found))]
    if report.comparison and not report.comparison.unseen:
        items += [
            Facts([comparison.confidence_set(report.comparison)]),
            comparison.variants(report.comparison, 5),
        ]
    return Section("2. Can choosing tell these variants apart?", items)


def _windows(windows: PromotionReport) -> Section:
    (winner,) = windows.candidates
    where = {"both": "both", "A only": "the tail only", "B only": "the cascade only"}.get(
        winner.quadrant, "neither"
    )
    answer = (
        f"{'Yes' if winner.quadrant == 'both' else 'No'}. It was positive in {where}: an annual"
        " Sharpe ratio of"
        f" {promotion.with_error(winner.pass_a_sharpe, winner.pass_a_error)} in the tail, and"
        f" {promotion.with_error(winner.pass_b_sharpe, winner.pass_b_error)} in the cascade."
    )
    caveat = f"This is {quoted(winner.name)}, the best variant once both windows are left out."
    spans = promotion.windows_in_words(windows.setting) if windows.setting else []
    items = [Text(answer, is_answer=True), Text(caveat), *map(Text, spans)]
    return Section(
        "4. Did the winner hold up in both windows?", [*items, *promotion.charts(windows)]
    )


def _equity(report: AuditReport) -> Chart:
    curves = report._curves
    rows, times = curves.rows, curves.times
    crowd = f"{len(curves.others)} others, best to worst"
    marks = [Mark("line", list(zip(rows, totals)), "muted", crowd) for totals in curves.others]
    if curves.unseen:
        marks.append(
            Mark("zone", [(curves.unseen.start, 0), (curves.unseen.stop, 0)], label="unseen")
        )
    ticks = [(rows[at], f"{times[at]:%Y-%m-%d}") for at in (0, len(rows) // 2, -1) if times]
    return Chart(
        "Equity curves",
        "The best of many always stands out, so ask whether it leaves the crowd behind.",
        Axis("date" if times else "period", ticks),
        Axis("sum of returns"),
        [*marks, Mark("line", list(zip(rows, curves.winner)), "accent", report.winner)],
    )
