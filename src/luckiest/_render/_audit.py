"""Presents an audit. The parts are built by other modules, and appear in this order:

1. the decision, next steps and key figures (`_first_screen`);
2. the winner's past performance (`_track_record`), and any portfolio (`_portfolio`);
3. the table of test results (`_evidence`);
4. in HTML only, folded sections of detail (`_audit_detail`).

The *winner* is the variant that was audited. On an HTML page, a *folded* section shows only its
heading until it is clicked.
"""

import math
from collections.abc import Collection

from luckiest._audit import AuditReport
from luckiest._core import counted, ratio_name
from luckiest._render._audit_detail import PBO_NOTE_CODES, detail_sections, no_evidence_warning
from luckiest._render._comparison import luck_chart, parameters_line
from luckiest._render._document import Columns, Document, Item, Remark, Section, Text
from luckiest._render._evidence import evidence_of
from luckiest._render._first_screen import (
    decision_items,
    footnotes,
    headline_figures,
    text_before_options,
    units_of,
)
from luckiest._render._portfolio import portfolio_items
from luckiest._render._track_record import growth_chart, record_charts, record_table
from luckiest._render._words import annualised, dates, period_name, score_name


def present(report: AuditReport) -> Document:
    """The audit's document for an HTML page, with its charts and its folded sections."""
    figures: list[Item] = [headline_figures(report), growth_chart(report)]
    first_screen = Columns([*decision_items(report), *footnotes(report)], figures, wider="right")
    evidence: list[Item] = [*no_evidence_warning(report), evidence_of(report)]
    has_valid_test = report.verdict.edge_pvalue is not None
    if report.comparison and has_valid_test and (chart := luck_chart(report.comparison)):
        evidence = [Columns(evidence, chart, wider="left")]
    sections = [
        Section("", [first_screen]),
        Section("Track record", _two_per_row([*record_charts(report), *_performance(report)])),
        *_portfolio(report),
        Section("Evidence", evidence),
    ]
    return _document(report, sections, detail_sections(report), codes_in_detail=PBO_NOTE_CODES)


def present_text(report: AuditReport) -> Document:
    """The audit's document for text. It has no charts or detail, so it skips computing them."""
    sections = [
        Section("", [*decision_items(report), headline_figures(report), *footnotes(report)]),
        Section("Track record", _performance(report)),
        *_portfolio(report),
        Section("Evidence", [*no_evidence_warning(report), evidence_of(report)]),
    ]
    more = Text("The HTML page and the JSON have the detail, and every variant.")
    return _document(report, sections, [Section("", [more], is_folded=True)])


def _performance(report: AuditReport) -> list[Item]:
    """The table of the backtest's performance, or nothing if it would repeat the key figures.

    The key figures show the backtest's performance when there is no forecast. The table is then
    needed only to compare it with a benchmark.
    """
    return [record_table(report)] if report.outlook or report.benchmark else []


def _portfolio(report: AuditReport) -> list[Section]:
    if report.trading.portfolio is None:
        return []
    heading = "Portfolio" if report.holdout is None else "Portfolio, in the holdout"
    return [Section(heading, portfolio_items(report.trading.portfolio, units_of(report)))]


def _two_per_row(items: list[Item]) -> list[Item]:
    """The items, laid out two to a row. An odd last item has a row to itself."""
    pairs: list[Item] = [Columns([left], [right]) for left, right in zip(items[::2], items[1::2])]
    return pairs + items[2 * len(pairs) :]


def _document(
    report: AuditReport,
    sections: list[Section],
    detail: list[Section],
    codes_in_detail: Collection[str] = (),
) -> Document:
    """The whole document: `sections`, then advice on how to take the next steps, then `detail`.

    The document's list of notes leaves out any note that already appears on the first screen or in
    `detail`. `codes_in_detail` holds the codes of the notes in `detail`.
    """
    steps = enumerate(report.steps, 1)
    if advice := [Remark(f"Step {number}", step.how) for number, step in steps if step.how]:
        sections = [*sections, Section("How to take the steps", advice, is_folded=True)]
    # The first screen says why a holdout could not be tested. It also shows each caveat, but cuts
    # off any advice on options. A caveat that was cut short stays in the notes, in full.
    first_screen_messages = {
        report._spent_holdout_message,
        *map(text_before_options, report.caveats),
    }
    notes = [
        note
        for note in report.notes
        if note.message not in first_screen_messages and note.code not in codes_in_detail
    ]
    return Document("Audit", report.winner, _subtitles(report), [*sections, *detail], notes)


def _subtitles(report: AuditReport) -> list[str]:
    """The subtitles: the winner's dates, how it was chosen, the annualisation, its parameters."""
    facts = report._baseline.facts  # the length and dates of the winner's own history
    parts = [counted(facts["periods"], period_name(report))]
    if facts["first_time"] and facts["last_time"]:
        parts = [f"{dates(facts['first_time'], facts['last_time'])}, {parts[0]}"]
    if report.variants > 1:
        score = score_name(report.settings["metric"])
        if report.settings["metric"] == "sharpe":
            score = ratio_name(report.settings["benchmark"])
        if report.holdout is not None:
            score = f"in-sample {score}"
        chosen = f"best {score}" if report.settings["pick"] is None else "your pick"
        parts.append(f"{chosen} of {report.variants:,} variants")
    if report.trials > report.variants:
        parts.append(f"{report.trials:,} trials in all")
    annualise, observed = report.settings["annualise"], report.observed_periods_a_year
    parts.append(annualised(annualise))
    # If the dates imply a different number of periods a year, say so. That explains why the annual
    # return does not match the total return over those dates.
    if annualise and observed and not math.isclose(annualise, observed, rel_tol=0.02):
        parts[-1] += f" (the dates give {observed:,.0f})"
    parameters = parameters_line(report.winner, report.winner_parameters, report.winner_label)
    return ["; ".join(parts), *parameters]
