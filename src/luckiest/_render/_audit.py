"""Presents an audit: the verdict, one chart, then the evidence, a question at a time."""

from collections.abc import Sequence

from luckiest._audit import AuditReport
from luckiest._core import Option, Part, counted
from luckiest._outlook import OutlookReport
from luckiest._render import (
    _comparison as comparison,
    _promotion as promotion,
    _selection as selection,
)
from luckiest._render._charts import Axis, Chart, Mark, Point, sum_axis
from luckiest._render._comparison import opponent
from luckiest._render._document import Answer, Document, Facts, Item, Remark, Section, Table, Text
from luckiest._render._outlook import cone_marks, drawdown_chart, outlook_items, return_range
from luckiest._render._replay import parameter_items, replay_items
from luckiest._render._sharpe import decay_items
from luckiest._render._trading import extreme_advice, extreme_answer, trading_items
from luckiest._render._words import (
    duration,
    gains,
    level,
    named,
    odds_beside,
    p_equals,
    percent,
    ratio,
    rough_duration,
    rough_ratio,
    rounded_ratio,
    share,
    size,
    unit,
    what_was_read,
)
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
_LONGEST_WAIT = 10  # years of new data that anyone would wait for


def present(report: AuditReport) -> Document:
    return _document(report, selection.main_charts(report.selection))


def present_text(report: AuditReport) -> Document:
    """Leaves out the charts of PBO, which need the winner's rank in every split."""
    return _document(report, [])


def _document(report: AuditReport, pbo_charts: list[Chart]) -> Document:
    found, annualise = report.comparison, report.sharpe.annualise
    sections = [Section("", _first_screen(report))]
    net = _net_of_benchmark(
        report, "the seen part" if report._curves.unseen else "the whole history"
    )
    if found is not None:
        sections.append(Section("Is it more than luck?", _luck(report, found)))
    sections.append(Section("Would it survive trading?", trading_items(report)))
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
        [note for note in report.notes if not note.is_caveat and note.message != report._why_spent],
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
    return [
        *items,
        Facts(facts + comparison.benchmark_facts(found)),
        *comparison.discoveries(found),
    ]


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
    cut = f"We cut {_what_was_cut(report)} into {found.blocks} blocks."
    items: list[Item] = [
        selection.choice_answer(report.verdict.selection, found.metric),
        Text(f"{cut} {selection.pbo_in_words(found)}"),
    ]
    if found.chance is not None:
        items.append(Text(selection.chance_in_words(found.chance)))
    if tests is None or tests.unseen is not None:
        return [*items, Facts(facts), *charts]
    facts += [comparison.confidence_set(tests), *comparison.absent_trial_facts(tests)]
    return [*items, Facts(facts), *charts, comparison.variants(tests, _BEST_VARIANTS)]


def _what_was_cut(report: AuditReport) -> str:
    found = report.selection
    if report._is_ragged:
        return f"{found.periods:,} periods that {found.variants:,} of the variants share"
    if found.periods == report.periods:
        return "the history"
    unseen = report._curves.unseen or range(0)
    if found.periods == report.periods - len(unseen):
        return f"the {found.periods:,} seen periods"
    end = "newest" if found.trim == "oldest" else "oldest"
    return f"the {end} {found.periods:,}{' seen' if unseen else ''} periods"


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
        elif found.unseen.budget_share is not None:
            test = comparison.LEDGER_TEST
        rows += [
            ("Edge", f"{test}; {p_equals(found._winner_edge_pvalue)}"),
            ("Forecast", comparison.forecast_method(found)),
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


def _first_screen(report: AuditReport) -> list[Item]:
    """It must stand alone: the answer, the figures, what to do, and one chart."""
    return [
        _answer(report),
        *comparison.parameters_of(report.winner, report.winner_parameters, report.winner_label),
        *_cautions(report),
        _backtest_beside_forecast(report),
        *_range_reaches_zero(report),
        *_units(report),
        *_assumptions(report),
        Remark("Next step", _next_step(report)),
        _history_chart(report),
    ]


def _answer(report: AuditReport) -> Answer:
    found, winner = report.comparison, named(report.winner)
    if report._extreme:
        return extreme_answer(report, report._extreme)
    if found is None and report._why_spent:
        return Answer("unknown", "Cannot tell", report._why_spent)
    if found is None:
        opening = "The order of the variants shows that an" if report._search.is_inferred else "An"
        text = (
            f"{opening} optimiser found {winner}, and no test on the data that it searched is"
            " valid."
        )
        return Answer("unknown", "Cannot tell", text)
    against = opponent(found)
    if found.winner.name != report.winner:
        return Answer(
            "no", "Not proven", f"{winner} only copies {against}, and adds nothing to it."
        )
    if found.unseen is not None:
        where = (
            f"{duration(found.unseen.periods, found.annualise)} of data that the search never saw"
        )
        net = "" if found.benchmark is None else ", net of the benchmark"
        sharpe = rough_ratio(found.unseen.sharpe, found.annualise)
        there = f"Its Sharpe ratio there was {sharpe}{net}."
        if report.edge:
            text = f"{winner} beat {against} by more than luck, on {where}. {there}"
            return Answer("yes", "Yes", text)
        text = f"{winner} did not clearly beat {against} on {where}. {there}"
        return Answer("no", "Not proven", text)
    tried = f"the luck of trying {counted(report.trials, 'variant')}"
    if report.edge:
        return Answer("yes", "Yes", f"{winner} beats {against} by more than {tried}.")
    if found.winner.sharpe <= 0:
        return Answer("no", "Not proven", f"{winner} did not beat {against}, even in its backtest.")
    text = f"The winner, {winner}, may have beaten {against} only by {tried}."
    return Answer("no", "Not proven", text)


def _cautions(report: AuditReport) -> list[Remark]:
    cautions = [list(note.parts) for note in report.caveats]
    if report.edge and report.verdict.held_up is False:
        cautions.append(["The choice lost in the tail or in the cascade, which you set as tests."])
    return [Remark("Caution", parts, is_warning=True) for parts in cautions]


def _backtest_beside_forecast(report: AuditReport) -> Table:
    past, ahead, found = report.backtest, report.outlook, report.comparison
    annualise, is_fraction = report.sharpe.annualise, past.drawdown is not None
    net_row: list[Sequence[str]] = []
    total_row: list[Sequence[str]] = []
    if found is None or ahead is None:
        (past_mean,) = gains([past.mean], is_fraction)
        heading = "To expect"
        sharpe = mean = volatility = fall = "unknown"
    else:
        past_mean, mean = gains([past.mean, ahead.expected_return], is_fraction)
        heading = f"To expect ({level(found.confidence)} range)"
        sharpe = _forecast(found)
        if found.benchmark is not None:
            # What the benchmark alone would earn can be large, and must not read as the edge.
            lead = rough_ratio(found.winner.sharpe, annualise)
            net_row = [("Sharpe ratio net of benchmark", lead, _forecast(found))]
            sharpe = f"{rough_ratio(ahead.expected, annualise)}, with the benchmark's part"
        volatility, fall = size(ahead.volatility, is_fraction), _deepest_ahead(ahead)
        # The total is compounded, so the mean need not lie within its range.
        total_row = [(f"Total return {_when(ahead)}", "", return_range(ahead, "to"))]

    each = "a year" if annualise else "a period"
    rows = [
        *net_row,
        ("Return for risk (Sharpe ratio)", rough_ratio(past.sharpe, annualise), sharpe),
        (f"Mean return {each}", past_mean, mean),
        *total_row,
        (f"Swings {each} (volatility)", size(past.volatility, is_fraction), volatility),
    ]
    if is_fraction:
        rows.append(("Deepest fall (drawdown)", _deepest_so_far(report), fall))
    header = ("", "Seen part" if report._curves.unseen else "Backtest", heading)
    tones = [["", "", ""] for _ in rows]
    if ahead is not None:
        tones[0] = ["", "", "key"]
    return Table(header, rows, tones, rows_in_text=len(rows))


def _when(ahead: OutlookReport) -> str:
    """The outlook stops short of a year if the backtest is too brief to speak of one."""
    span = duration(ahead.horizon, ahead.annualise)
    return "next year" if span == "1 year" else f"in {span}"


def _deepest_ahead(ahead: OutlookReport) -> str:
    if ahead.drawdown_median is None or ahead.drawdown_95 is None:
        return "unknown"
    when = "next year" if _when(ahead) == "next year" else "in those"
    return f"{percent(ahead.drawdown_median)} {when}; 1 time in 20, {percent(ahead.drawdown_95)}"


def _deepest_so_far(report: AuditReport) -> str:
    """The outlook's figure takes in any unseen periods, once they have been opened."""
    if report.outlook is not None and report.outlook.backtest_drawdown is not None:
        return f"{percent(report.outlook.backtest_drawdown)} ever"
    return percent(report.backtest.drawdown or 0) + ("" if report._curves.unseen else " ever")


def _range_reaches_zero(report: AuditReport) -> list[Remark]:
    if not report.edge or report.comparison is None or report.comparison.winner.low > 0:
        return []
    text = "very uncertain. The backtest shows more than luck, but what lies ahead may be no gain."
    return [Remark("Size of the edge", [text])]


def _units(report: AuditReport) -> list[Remark]:
    if not report._baseline.in_excess:
        return []
    return [Remark("Units", ["every figure is of the return over cash."])]


def _forecast(found: ComparisonReport) -> str:
    winner = found.winner
    expected, low, high = (
        rough_ratio(value, found.annualise) for value in (winner.expected, winner.low, winner.high)
    )
    return f"{expected} ({low} to {high}, before luck)"  # the true ratio, and not what will show


def _assumptions(report: AuditReport) -> list[Remark]:
    found = report.comparison
    if found is None:
        return []
    search = "no optimiser chose the variants, and all that you tried are counted"
    if found.unseen is not None:
        search = "the unseen periods played no part in the search"
    return [Remark("Assumes", [f"{search}; returns are after costs, with no look-ahead."])]


def _how_to_start(
    report: AuditReport, found: ComparisonReport, ahead: OutlookReport
) -> tuple[Part, ...]:
    if found.benchmark is not None and ahead.expected <= 0:
        shares = found._benchmark_shares.items()
        hedge = ", ".join(f"{-units:+.2f} units of {named(name)}" for name, units in shares)
        return (
            "Do not trade it alone, since it is expected to lose. To earn its edge, hedge each unit"
            f" of it with {hedge}, and audit the whole after costs.",
        )
    text = "Check the cautions, then start small" if _cautions(report) else "Start small"
    if ahead.drawdown_95:
        span = duration(ahead.horizon, found.annualise)
        text += f", at a size that can bear a fall of {percent(ahead.drawdown_95)} within {span}"
    expected = rounded_ratio(ahead.expected, found.annualise)
    parts: list[Part] = [
        f"{text}. To watch it, give `monitor` its own backtest, its live returns and ",
        Option("annual_expected" if found.annualise else "expected", expected),
        ".",
    ]
    if found.benchmark is None:
        text = " It was not compared with the market: if it is mostly long, first audit it with "
        parts += [text, Option("benchmark"), "."]
    return tuple(parts)


def _next_step(report: AuditReport) -> tuple[Part, ...]:
    found, ahead, wait = report.comparison, report.outlook, report.periods_to_settle
    if report._extreme:
        return extreme_advice(report._extreme)
    if found is None and report._why_spent:
        return ("Do not trade on this backtest. Run it unchanged until there are newer periods.",)
    if found is None:
        return "Do not trade on this backtest. ", *report._search.ways_out()
    if report.edge and ahead is not None:
        return _how_to_start(report, found, ahead)
    if found.edge:
        text = "Do not trade it yet. Another variant does pass the test, so audit that one, with "
        return text, Option("pick", found._most_significant), "."
    too_long = _LONGEST_WAIT * found.annualise if found.annualise else 3 * report.periods
    if wait is not None and wait <= too_long:
        needed = rough_duration(wait, found.annualise)
        return (
            f"Do not trade it yet. Run it unchanged on new data: {needed} would settle it, if the"
            " forecast is right.",
        )
    cause = "The forecast is no gain"
    if wait is not None:
        limit = duration(round(too_long), found.annualise)
        edge = "Its edge" if found.benchmark is None else f"Its lead over {opponent(found)}"
        cause = f"{edge}, if any, would take over {limit} of new data to prove"
    return (f"Do not trade it. {cause}, so try another idea, not more variants of this one.",)


def _history_chart(report: AuditReport) -> Chart:
    """The winner among the crowd, and the cone ahead of it."""
    curves, ahead = report._curves, report.outlook
    y_axis, y_unit = sum_axis(report.backtest.drawdown is not None)

    def points(totals: list[float]) -> list[Point]:
        return [(row, total * y_unit) for row, total in zip(curves.rows, totals)]

    marks = []
    if curves.unseen is not None:
        ends = [(curves.unseen.start, 0), (curves.unseen.stop, 0)]
        marks.append(Mark("zone", ends, "muted", "never seen by the search"))
    crowd = "the other variants"
    if len(curves.others) < report.variants - 1:
        crowd = f"{len(curves.others)} of the others, from best to worst"
    marks += [Mark("line", points(totals), "muted", crowd) for totals in curves.others]
    if curves.benchmark is not None:
        marks.append(Mark("line", points(curves.benchmark), "second", "the benchmark"))
    winner = points(curves.winner)
    marks.append(Mark("line", winner, "accent", named(report.winner)))
    reading = "The best of many always stands out from the crowd, even when all are worthless."
    if ahead is not None:
        marks += cone_marks(ahead, start=winner[-1], y_unit=y_unit)
        reading += " The cone rests on the forecast, and not on the backtest's slope."

    ticks = []
    if curves.times:
        last = len(curves.rows) - 1
        ticks = [(curves.rows[at], f"{curves.times[at]:%Y-%m-%d}") for at in (0, last // 2, last)]
    end = report.periods + (0 if ahead is None else ahead.horizon)
    return Chart(
        "The winner among the crowd" + ("" if ahead is None else ", and what may lie ahead"),
        reading,
        Axis("" if ticks else "period", ticks, (0, end)),
        y_axis,
        marks,
        is_main=True,
    )
