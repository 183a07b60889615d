"""Presents a Sharpe report."""

from luckiest._core import counted
from luckiest._render._document import Axis, Chart, Document, Facts, Mark, Section, Table, Text
from luckiest._render._words import between, chance, figure, level, share, unit, what_was_read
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
                row.name,
                f"{row.periods:,}",
                figure(row.sharpe),
                figure(row.standard_error),
                chance(row.holm if has_holm else row.bonferroni),
            )
            for row in ranked(report.table)
        ]
        header = ("Variant", "periods", "Sharpe", "error", "Holm p" if has_holm else "Bonferroni p")
        sections.append(Section("", [Table(header, rows)]))
    return Document("Sharpe ratio", lead, sections, report.notes)


def _answer(report: SharpeReport) -> Text:
    who = "The claim" if report.best is None else report.best
    measured = (
        f"{who} has a Sharpe ratio of {figure(report.sharpe)} ({level(report.confidence)} interval"
        f" {between(report.low, report.high)}, before allowing for any search). "
    )
    if report.search == "adaptive":
        return Text(measured + "An optimiser found it, so it may be all luck.", is_answer=True)
    bar = 1 - report.significance
    clears = "clears" if (report.deflated or 0) > bar else "does not clear"
    luck = ""
    if report.trials > 1:
        from_luck = figure(report.expected_max)
        luck = f"Luck alone would show {from_luck} from {report.trials:,} trials. "
    return Text(
        measured
        + luck
        + f"The deflated Sharpe ratio, {chance(report.deflated)}, {clears} {bar:g}.",
        is_answer=True,
    )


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
        ("Standard error", figure(report.standard_error), figure(report.standard_error_iid)),
        ("Probabilistic Sharpe ratio", chance(report.psr), chance(report.psr_iid)),
        ("Track record needed", *(_length(record, report.annualise) for record in records)),
        ("Sharpe expected from luck", figure(report.expected_max), figure(report.expected_max_iid)),
        ("Deflated Sharpe ratio", chance(report.deflated), chance(report.deflated_iid)),
    ]
    return Table(("", "ours", "classic (iid)"), rows)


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
    return Chart(
        "The best Sharpe ratio beside luck",
        "An interval that reaches left of the dashed line is what the search alone could give.",
        Axis("Sharpe ratio"),
        Axis("variants", [(1, "best"), (0, "others")], (-0.7, 1.7)),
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
            Mark("vertical", [(report.expected_max or 0, 0)], "accent", "expected from luck"),
        ],
    )
