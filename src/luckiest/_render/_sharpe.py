"""Presents a Sharpe ratio, the test for its decay, and the difference between two ratios.

A Sharpe report with no variants is about a *claim*: a ratio that was stated without its returns.
A search is "fixed" if its variants were listed in advance, or "adaptive" if an optimiser chose
them.
"""

from luckiest._core import Units, counted
from luckiest._numerics import USUAL_POWER
from luckiest._render._charts import (
    X_IS_ZERO,
    Y_IS_ZERO,
    Axis,
    Chart,
    Mark,
    time_axis,
    two_row_axis,
)
from luckiest._render._document import Document, Facts, Item, Remark, Section, Table, Text
from luckiest._render._words import (
    annualised,
    capitalised,
    data_summary,
    exact_percent,
    figure,
    format_probability,
    format_share,
    named,
    p_equals,
    whole_percent,
)
from luckiest.sharpe import DecayReport, DifferenceReport, SharpeReport, ranked

_MAX_DOTS = 500  # the most variants that are drawn beside the best one
# The end of a sentence whose subject is the deflated Sharpe ratio.
DEFLATION_CAVEAT = "treats all trials as independent, and all their differences as luck."


def present(report: SharpeReport) -> Document:
    """The best Sharpe ratio with its uncertainty, before and after allowing for the search."""
    units = Units(report.annualise)
    claim = f"A claim on {counted(report.periods, 'period')}"
    data = data_summary(report) if report.variants else claim
    subtitle = f"{data}; {counted(report.trials, 'trial')}; {annualised(report.annualise)}"
    if report.sharpe is None:
        sections = [Section("", [Text("No variant has a Sharpe ratio.", is_answer=True)])]
    else:
        sections = [
            Section("", [_answer(report, units), _what_decides(report)]),
            Section("", [_chart(report, units), _inference_table(report)]),
            Section("The winner's returns" if report.variants else "", [_facts(report)]),
        ]
    if report.trials > 1 and report.haircuts:
        sections.append(Section("", [_haircuts(report)]))
    if report.variants > 1:
        sections.append(Section("Every variant", [_variants(report)], is_folded=True))
    methods = {
        "Robust": "allows for serial correlation, and for variants that are nearly copies",
        "Classic (iid)": "the published formulas, which assume independent returns",
        "ddof": str(report.ddof),
    }
    sections.append(Section("Methods and settings", [Facts(methods)], is_folded=True))
    unnamed = "No winner" if report.variants else "A claimed backtest"
    title = unnamed if report.best is None else report.best
    return Document("Sharpe ratio", title, [subtitle], sections, report.notes)


def _answer(report: SharpeReport, units: Units) -> Text:
    """The Sharpe ratio, its interval, and the confidence that it exceeds what luck would give."""
    who = "The claim" if report.best is None else named(report.best)
    sharpe, low, high = map(units.ratio, (report.sharpe, report.low, report.high))
    measured = (
        f"{who} has a Sharpe ratio of {sharpe} ({exact_percent(report.confidence)} range {low} to"
        f" {high}, before allowing for any search)."
    )
    if report.deflated is None:  # the search was adaptive, so the ratio cannot be deflated
        return Text(f"{measured} An optimiser can get that from noise.", is_answer=True)
    threshold = "zero (probabilistic Sharpe)"
    if report.trials > 1:
        luck = units.ratio(report.expected_max)
        measured += f" The luckiest of {report.trials:,} worthless trials would show {luck}."
        threshold = f"{luck} (deflated Sharpe)"
    confidence = whole_percent(report.deflated)
    text = f"{measured} The confidence that the true ratio is above {threshold} is {confidence}."
    return Text(text, is_answer=True)


def _what_decides(report: SharpeReport) -> Remark:
    """A reminder that this report reaches no decision. The text follows "What decides:"."""
    text = "the audit's test for an edge, and not this figure."
    if not report.variants:
        text += " The audit needs the returns, so ask for them."
    elif report.search == "adaptive":
        text += " After an optimiser, a pass needs a holdout."
    elif report.variants > 1:
        text += f" The deflated Sharpe ratio {DEFLATION_CAVEAT}"
    return Remark("What decides", [text])


def _format_duration(periods: float | None, annualise: float | None) -> str:
    """A required length of history in words. None means that no length would be enough."""
    if periods is None:
        return "none suffices"
    if annualise is None:
        return f"{periods:,.0f} periods"
    return f"{figure(periods / annualise, 2)} years"


def _inference_table(report: SharpeReport) -> Table:
    """A table of each figure in two versions: robust to serial correlation, and assuming i.i.d."""
    min_lengths = report.min_track_record, report.min_track_record_iid
    errors = report.standard_error, report.standard_error_iid
    rows = [
        ("Sharpe ratio", figure(report.sharpe), figure(report.sharpe)),
        ("Standard error", *map(figure, errors)),
        (
            "Probabilistic Sharpe ratio (PSR)",
            format_probability(report.psr),
            format_probability(report.psr_iid),
        ),
        (
            "Minimum track record",
            *(_format_duration(length, report.annualise) for length in min_lengths),
        ),
    ]
    if report.search == "fixed":
        luck = figure(report.expected_max), figure(report.expected_max_iid)
        deflated = format_probability(report.deflated), format_probability(report.deflated_iid)
        rows.append(("Expected best by luck", *luck))
        rows.append(("Deflated Sharpe ratio (DSR)", *deflated))
    header = ("", "Robust", "Classic (iid)")
    return Table("The best Sharpe ratio", header, rows, rows_in_text=len(rows))


def _facts(report: SharpeReport) -> Facts:
    """Descriptive statistics of the returns and the trials."""
    rows = {"Skewness, kurtosis": f"{figure(report.skewness, 2)}, {figure(report.kurtosis, 2)}"}
    if report.variants:
        rows["Lag-1 autocorrelation"] = figure(report.autocorrelation, 2)
        if report.annualise:
            rows["Sharpe with Lo's annualisation"] = figure(report.lo_sharpe)
        rows["Sortino, Omega"] = f"{figure(report.sortino)}, {figure(report.omega)}"
        rows["Maximum drawdown"] = format_share(report.max_drawdown)
    if report.target:
        rows[f"Power at SR {report.target:.3g}"] = format_share(report.power)
    if report.trials > 1 and report.search == "fixed":
        rows["Minimum backtest length"] = _format_duration(report.min_backtest, report.annualise)
    if report.independent_trials and report.search == "fixed":
        like = f"like {report.independent_trials:,.0f} independent trials; the DSR ignores this"
        rows["Mean correlation"] = f"{figure(report.mean_correlation, 2)} ({like})"
    return Facts(rows)


def _haircuts(report: SharpeReport) -> Table:
    """The Sharpe ratio that is left after each adjustment for multiple testing."""
    rows = [
        (
            cut.method.title(),
            format_probability(cut.pvalue),
            figure(cut.sharpe),
            format_share(cut.haircut),
        )
        for cut in report.haircuts
    ]
    header = ("Adjustment", "Two-sided p", "Sharpe left", "Haircut")
    return Table("Haircuts for multiple testing", header, rows)


def _variants(report: SharpeReport) -> Table:
    """A table of every variant, with Holm's adjusted p-value if known, or else Bonferroni's.

    After an adaptive search (an optimiser), neither adjustment is valid, so no p-value is shown.
    """
    table = ranked(report.table)
    columns = {
        "Variant": [named(row.name) for row in table],
        "Periods": [f"{row.periods:,}" for row in table],
        "Sharpe": [figure(row.sharpe) for row in table],
        "Std error": [figure(row.standard_error) for row in table],
    }
    if report.search == "fixed" and table[0].holm is not None:
        columns["Holm p"] = [format_probability(row.holm) for row in table]
    elif report.search == "fixed":
        columns["Bonferroni p"] = [format_probability(row.bonferroni) for row in table]
    return Table.by_column("Ordered by Sharpe ratio", columns)


def _chart(report: SharpeReport, units: Units) -> Chart:
    """The best Sharpe ratio with its interval, the other ratios, and the best expected by luck."""
    others = [row for row in report.table if row.sharpe is not None and row.name != report.best]
    stride = 1 + len(others) // _MAX_DOTS
    others = others[::stride]
    line_label, luck_clause = "Zero", "what luck gives an optimiser is unknown"
    if report.expected_max is not None:
        line_label = "Expected from luck"
        luck_clause = f"luck alone would give {units.ratio(report.expected_max)}"
    other_points = [(row.sharpe or 0, 0) for row in others]
    interval = f"its {exact_percent(report.confidence)} interval"
    marks = [
        Mark("dots", other_points, "muted", names=[row.name for row in others]),
        Mark("spans", [(report.low or 0, 1), (report.high or 0, 1)]),
        Mark("dots", [(report.sharpe or 0, 1)]),
        Mark("vertical", [(report.expected_max or 0, 0)], "plain", line_label),
    ]
    title = f"The best Sharpe ratio is {units.ratio(report.sharpe)}, and {luck_clause}"
    axes = Axis("Sharpe ratio"), two_row_axis("Best", "Others" if others else "")
    return Chart(title, f"The line through the best ratio is {interval}.", *axes, marks)


def present_decay(report: DecayReport) -> Document:
    return _one_section_document("Sharpe ratio decay", report.name, report, decay_items(report))


def _one_section_document(
    kind: str, title: str, report: DecayReport | DifferenceReport, items: list[Item]
) -> Document:
    """A report of one section."""
    subtitle = f"{data_summary(report)}; {annualised(report.annualise)}"
    return Document(kind, title, [subtitle], [Section("", items)], report.notes)


def decay_items(report: DecayReport, ratio: str = "Sharpe ratio") -> list[Item]:
    """The answer, its figures and a chart. `ratio` is what the tested ratio is called."""
    answer = Text(_decay_answer(report, ratio), is_answer=True)
    if report.sharpe is None or report.fall is None:
        return [answer]
    decay = report.fall  # how far the ratio's linear trend drops from start to end
    chart = _decay_chart(report, report.sharpe, decay, ratio)
    return [answer, _decay_facts(report, decay, ratio), chart]


def _decay_answer(report: DecayReport, ratio: str) -> str:
    """Whether the Sharpe ratio has decayed, and whether the test had the power to detect decay."""
    name = named(report.name)
    if report.pvalue is None:
        return f"{name} cannot be tested for decay: its returns do not vary."
    test = p_equals(report.pvalue)
    if report.faded:
        return f"The {ratio} of {name} has decayed by more than luck ({test})."
    if report._is_nearly_significant:
        return f"The {ratio} of {name} may have decayed, but luck could explain it ({test})."
    doubt = ""
    if report.power is not None and report.power < USUAL_POWER:
        missed = f"{whole_percent(1 - report.power)} of the time"
        doubt = f", but the test would miss even a steady decay to zero {missed}"
    return f"There is no clear decay in the {ratio} of {name} ({test}){doubt}."


def _decay_facts(report: DecayReport, decay: float, ratio: str) -> Facts:
    """The size of the decay, and the test's power. `decay` is the total drop in the trend."""
    units = Units(report.annualise)
    halves = f"{units.ratio(report.first_half)}, then {units.ratio(report.second_half)}"
    drop_between_halves = (report.first_half or 0) - (report.second_half or 0)
    if decay * drop_between_halves < 0:
        halves += ". The trend differs in sign, as it weighs the start and the end most."
    change, error = units.ratio(-decay, signed=True), units.ratio(report.standard_error)
    rows = {
        f"{capitalised(ratio)} in each half": halves,
        "Change from start to end (trend)": f"{change}, standard error {error}",
        "Smallest decay detectable (80% power)": units.ratio(report.detectable_fall),
    }
    if report.power is not None:
        power = f"{whole_percent(report.power)}, if the ratio began at twice its average"
        rows["Power to detect a decay to zero"] = power
    return Facts(rows)


def _decay_chart(report: DecayReport, sharpe: float, decay: float, ratio: str) -> Chart:
    """The Sharpe ratio of each part of the history, with the linear trend.

    `sharpe` is the ratio over the whole history, and `decay` is the trend's drop from start to end.
    """
    units = Units(report.annualise)
    length = report.periods / len(report.parts)  # of one part, in periods
    dots = [
        ((index + 0.5) * length, part_sharpe)
        for index, part_sharpe in enumerate(report.parts)
        if part_sharpe is not None
    ]
    trend = [(0, sharpe + decay / 2), (report.periods, sharpe - decay / 2)]
    start, end = (units.ratio(height) for _, height in trend)
    ends = [(0, report.first_time), (report.periods, report.last_time)]
    return Chart(
        f"The trend in the {ratio} runs from {start} to {end}",
        f"Each dot is the {ratio} of about {length:,.0f} periods, at their own volatility. The"
        " trend uses the volatility of all the dots together, so it need not run through the dots.",
        time_axis(ends, (0, report.periods)),
        Axis(capitalised(ratio)),
        [
            Y_IS_ZERO,
            Mark("line", trend, "second", "Trend"),
            Mark("dots", dots),
        ],
    )


def present_difference(report: DifferenceReport) -> Document:
    """Whether two Sharpe ratios differ, with the interval of their difference."""
    answer = Text(_difference_answer(report), is_answer=True)
    items: list[Item] = [answer, _difference_facts(report)]
    if report.difference is not None and report.low is not None and report.high is not None:
        caution = "The test assumes that both were named beforehand, and not picked from many."
        if not report.differs:
            caution = f"This does not show that they are equal: see the interval. {caution}"
        chart = _difference_chart(report, report.difference, report.low, report.high)
        items += [Text(caution), chart]
    both = f"{report.name_a} against {report.name_b}"
    return _one_section_document("Two Sharpe ratios", both, report, items)


def _difference_answer(report: DifferenceReport) -> str:
    """Which Sharpe ratio is the higher, if the two can be told apart."""
    a, b = named(report.name_a), named(report.name_b)
    if report.pvalue is None or report.difference is None:
        return f"{a} and {b} cannot be compared: returns that do not vary have no Sharpe ratio."
    test = p_equals(report.pvalue)
    if not report.differs:
        return f"The Sharpe ratios of {a} and {b} cannot be told apart ({test})."
    higher, lower = (a, b) if report.difference > 0 else (b, a)
    return f"{higher} has a higher Sharpe ratio than {lower}, by more than luck ({test})."


def _difference_facts(report: DifferenceReport) -> Facts:
    """The two ratios, their difference, and its test."""
    units = Units(report.annualise)
    interval = f"{exact_percent(report.confidence)} confidence interval"
    rows = {
        "First Sharpe ratio": f"{units.ratio(report.sharpe_a)}, {named(report.name_a)}",
        "Second Sharpe ratio": f"{units.ratio(report.sharpe_b)}, {named(report.name_b)}",
        "Difference": units.ratio(report.difference, signed=True),
        interval: units.difference_interval(report.low, report.high),
        "Two-sided p-value": format_probability(report.pvalue),
    }
    return Facts(rows)


def _difference_chart(
    report: DifferenceReport, difference: float, low: float, high: float
) -> Chart:
    """The difference and its interval, against zero."""
    return Chart(
        f"The interval for the difference {'includes' if low <= 0 <= high else 'excludes'} zero",
        f"The difference is the Sharpe ratio of {named(report.name_a)} less the other's.",
        Axis("Difference in Sharpe ratio"),
        Axis("", [(0, "")], (-1, 1), is_categorical=True),
        [
            X_IS_ZERO,
            Mark(
                "spans", [(low, 0), (high, 0)], label=f"{exact_percent(report.confidence)} interval"
            ),
            Mark("dots", [(difference, 0)], "second", "estimate"),
        ],
    )
