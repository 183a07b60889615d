"""Presents a Sharpe report."""

from luckiest._core import counted
from luckiest._render._amounts import odds_beside
from luckiest._render._document import (
    Answer,
    Axis,
    Chart,
    Document,
    Facts,
    Mark,
    Section,
    Table,
    Text,
)
from luckiest._render._ratios import ratio
from luckiest._render._words import chance, figure, level, named, share, unit, what_was_read
from luckiest.sharpe import SharpeReport, ranked

_MOST_DOTS = 500


def present(report: SharpeReport) -> Document:
    source = (
        what_was_read(report)
        if report.variants
        else f"A claim on {counted(report.periods, 'period')}"
    )
    lead = [
        source,
        f"{counted(report.trials, 'trial')}; ddof {report.ddof}; ratios are"
        f" {unit(report.annualise)}",
    ]
    if report.sharpe is None:
        sections = [Section("", [Text("No variant has a Sharpe ratio.", is_answer=True)])]
    else:
        sections = [
            Section("", [_answer(report), *_why_the_range_includes_zero(report)]),
            Section("", [_inference(report), _chart(report)]),
            Section("", [Facts(_facts(report))]),
        ]
    if report.trials > 1 and report.haircuts:
        sections.append(Section("", [_haircuts(report)]))
    if report.variants > 1:
        sections.append(Section("", [_variants(report)]))
    return Document("Sharpe ratio: is it more than luck?", lead, sections, report.notes)


def _answer(report: SharpeReport) -> Answer:
    who = "The claim" if report.best is None else named(report.best)
    sharpe, low, high, luck = (
        ratio(value, report.annualise)
        for value in (report.sharpe, report.low, report.high, report.expected_max)
    )
    measured = (
        f"{who} has a Sharpe ratio of {sharpe} ({level(report.confidence)} range {low} to {high},"
        " before allowing for any search)."
    )
    if report.deflated is None:
        return Answer("unknown", "Cannot tell", f"{measured} An optimiser can find that in noise.")
    bar = "zero"
    if report.trials > 1:
        bar = f"the {luck} that the luckiest of {report.trials:,} worthless trials would show"
    needed = 1 - report.significance
    text = (
        f"{measured} The confidence that it beats {bar} is {odds_beside(report.deflated, needed)},"
        f" and a yes needs {level(needed)}."
    )
    return Answer("yes", "Yes", text) if report._beats_luck else Answer("no", "Not proven", text)


def _why_the_range_includes_zero(report: SharpeReport) -> list[Text]:
    """The test is one-sided and the range two-sided, so near the threshold they seem to differ."""
    if not report._beats_luck or report.low is None or report.low > 0:
        return []
    text = (
        "The range includes 0 because it is stricter than the test. It allows for error both ways,"
        f" so it leaves only a {level((1 - report.confidence) / 2)} chance that the truth is below"
        f" it, where a yes accepts {level(report.significance)}. Take this as a narrow yes."
    )
    return [Text(text)]


def _length(periods: float | None, annualise: float | None) -> str:
    if periods is None:
        return "none suffices"
    if annualise is None:
        return f"{periods:,.0f} periods"
    return f"{figure(periods / annualise, 2)} years"


def _inference(report: SharpeReport) -> Table:
    records = report.min_track_record, report.min_track_record_iid
    rows = [
        ("Sharpe ratio", figure(report.sharpe), figure(report.sharpe)),
        (
            "Its noise (standard error)",
            figure(report.standard_error),
            figure(report.standard_error_iid),
        ),
        ("Confidence above 0 (probabilistic Sharpe)", chance(report.psr), chance(report.psr_iid)),
        ("Track record needed", *(_length(record, report.annualise) for record in records)),
    ]
    if report.search == "fixed":
        rows += [
            ("What luck would show", figure(report.expected_max), figure(report.expected_max_iid)),
            (
                "Confidence above that (deflated Sharpe)",
                chance(report.deflated),
                chance(report.deflated_iid),
            ),
        ]
    return Table(("", "ours", "classic (iid)"), rows, rows_in_text=len(rows))


def _facts(report: SharpeReport) -> list[tuple[str, str]]:
    rows = [("Skewness, kurtosis", f"{figure(report.skewness, 2)}, {figure(report.kurtosis, 2)}")]
    if report.variants:
        rows.append(("Lag-1 correlation", figure(report.autocorrelation, 2)))
        if report.annualise:
            rows.append(("Sharpe with Lo's annualisation", figure(report.lo_sharpe)))
        rows.append(("Sortino, Omega", f"{figure(report.sortino)}, {figure(report.omega)}"))
        rows.append(("Maximum drawdown", share(report.max_drawdown)))
    if report.target:
        rows.append((f"Power to find {report.target:.3g}", share(report.power)))
    if report.trials > 1 and report.search == "fixed":
        rows.append(("Minimum backtest length", _length(report.min_backtest, report.annualise)))
    if report.independent_trials and report.search == "fixed":
        like = f"like {report.independent_trials:,.0f} independent trials; the bar is not lowered"
        rows.append(("Mean correlation", f"{figure(report.mean_correlation, 2)} ({like})"))
    return rows


def _haircuts(report: SharpeReport) -> Table:
    rows = [
        (cut.method.title(), chance(cut.pvalue), figure(cut.sharpe), share(cut.haircut))
        for cut in report.haircuts
    ]
    return Table(("Haircut", "two-sided p", "Sharpe left", "cut"), rows)


def _variants(report: SharpeReport) -> Table:
    """With the sharpest adjusted p-value that the report has. An adaptive search has none."""
    table = ranked(report.table)
    header = ["Variant", "periods", "Sharpe", "error"]
    rows = [
        [named(row.name), f"{row.periods:,}", figure(row.sharpe), figure(row.standard_error)]
        for row in table
    ]
    if report.search == "fixed":
        has_holm = table[0].holm is not None
        header.append("Holm p" if has_holm else "Bonferroni p")
        for cells, row in zip(rows, table):
            cells.append(chance(row.holm if has_holm else row.bonferroni))
    return Table(header, rows)


def _chart(report: SharpeReport) -> Chart:
    others = [row for row in report.table if row.sharpe is not None and row.name != report.best]
    others = others[:: 1 + len(others) // _MOST_DOTS]
    bar = "zero" if report.expected_max is None else "expected from luck"
    reading = "A dot near the dashed line, or left of it, is what the search alone could give."
    if report.search == "adaptive":
        reading = "An optimiser can climb far to the right of the dashed line on noise alone."
    return Chart(
        "The best Sharpe ratio beside luck",
        reading,
        Axis("Sharpe ratio"),
        Axis("", [(1, "best"), (0, "others")], (-0.7, 1.7)),
        [
            Mark(
                "dots",
                [(row.sharpe or 0, 0) for row in others],
                "muted",
                names=[row.name for row in others],
            ),
            Mark("spans", [(report.low or 0, 1), (report.high or 0, 1)]),
            Mark(
                "dots",
                [(report.sharpe or 0, 1)],
                label=f"with its {level(report.confidence)} interval",
            ),
            Mark("vertical", [(report.expected_max or 0, 0)], "accent", bar),
        ],
    )
