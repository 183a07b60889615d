"""Presents a Sharpe report."""

from luckiest._core import counted
from luckiest._render._amounts import odds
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
            Section("", [_answer(report)]),
            Section("", [_inference(report), _chart(report)]),
        ]
        sections.append(Section("", [Facts(_facts(report))]))
    if report.trials > 1 and report.haircuts:
        cuts = [
            (h.method.title(), chance(h.pvalue), figure(h.sharpe), share(h.haircut))
            for h in report.haircuts
        ]
        sections.append(
            Section("", [Table(("Haircut", "two-sided p", "Sharpe left", "cut"), cuts)])
        )
    if report.variants > 1:
        has_holm = report.table[0].holm is not None or report.table[0].bonferroni is None
        rows = [
            (
                named(row.name),
                f"{row.periods:,}",
                figure(row.sharpe),
                figure(row.standard_error),
                chance(row.holm if has_holm else row.bonferroni),
            )
            for row in ranked(report.table)
        ]
        header = ("Variant", "periods", "Sharpe", "error", "Holm p" if has_holm else "Bonferroni p")
        sections.append(Section("", [Table(header, rows)]))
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
    text = (
        f"{measured} The confidence that it beats {bar} is {odds(report.deflated)}, and a yes"
        f" needs {level(1 - report.significance)}."
    )
    if report.deflated > 1 - report.significance:
        return Answer("yes", "Yes", text)
    return Answer("no", "Not proven", text)


def _length(periods: float | None, annualise: float | None) -> str:
    if periods is None:
        return "none suffices"
    return (
        f"{periods:,.0f} periods"
        if annualise is None
        else f"{figure(periods / annualise, 2)} years"
    )


def _inference(report: SharpeReport) -> Table:
    records = report.min_track_record, report.min_track_record_iid
    rows = [
        ("Sharpe ratio", *[figure(report.sharpe)] * 2),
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
    if report.independent_trials:
        like = f"like {report.independent_trials:,.0f} independent trials; the bar is not lowered"
        rows.append(("Mean correlation", f"{figure(report.mean_correlation, 2)} ({like})"))
    return rows


def _chart(report: SharpeReport) -> Chart:
    others = [row for row in report.table if row.sharpe is not None and row.name != report.best]
    others = others[:: 1 + len(others) // 500]
    bar = "zero" if report.expected_max is None else "expected from luck"
    return Chart(
        "The best Sharpe ratio beside luck",
        "A dot near the dashed line, or left of it, is what the search alone could give.",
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
