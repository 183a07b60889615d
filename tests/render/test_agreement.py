"""Over many kinds of sweep, an audit's page agrees with its figures, itself and other reports."""

import math
import re
from datetime import date, timedelta
from functools import cache
from html import unescape
from statistics import fmean, pstdev, stdev
from types import SimpleNamespace

import pytest
from worlds import KINDS, market_world, world

from luckiest import as_panel, audit, compare, cscv, read_csv, replay, sharpe_report
from luckiest._render import _audit
from luckiest._render._comparison import luck_chart
from luckiest._render._document import Answer, Evidence, KeyFigures, Remark, Steps
from luckiest._render._track_record import growth_chart, record_charts, record_table

YEAR = 52  # weeks, so that the simulated paths are quick to draw


def named(series, scale=1):
    return {f"v{at:02}": [scale * x for x in one] for at, one in enumerate(series)}


def sweep_of(kind, seed, edge, variants=4, scale=1):
    return named(world(kind, seed, variants=variants, periods=260, edge=edge), scale)


def against_market(seed, alpha, sharpe, **options):
    sweep = market_world(seed, variants=3, periods=260, alpha=alpha, sharpe=sharpe)
    return sweep, {"benchmark": "market", **options}


CASES = {
    **{kind: (sweep_of(kind, seed, 0.25 * (seed % 2)), {}) for seed, kind in enumerate(KINDS)},
    **{f"near the bar {at}": (sweep_of("normal", 1, at / 100), {}) for at in range(8, 20, 2)},
    **{f"optimiser {x}": (sweep_of("normal", 2, x), {"search": "adaptive"}) for x in (0, 0.3)},
    **{f"unseen {x}": (sweep_of("normal", 3, x), {"unseen": 0.4}) for x in (0, 0.4)},
    **{f"one backtest {x}": (sweep_of("normal", 4, x, variants=1), {}) for x in (-0.1, 0.1, 0.3)},
    "one of many": (sweep_of("normal", 4, 0.2, variants=1), {"trials": 30}),
    "wild": (sweep_of("normal", 5, 0.08, scale=12), {}),
    "all lose": (
        named([x - 0.003 for x in one] for one in world("normal", 6, periods=260)[:3]),
        {},
    ),
    "all good": (named([x + 0.001 for x in one] for one in world("normal", 1, periods=260)), {}),
    "drag": (
        named([x * 25 + 0.03 for x in one] for one in world("normal", 1, periods=780)[:2]),
        {},
    ),
    "too good": (sweep_of("normal", 7, 1.2), {}),
    "no alpha": against_market(0, 0, 0.1),
    "alpha, and earns less": against_market(1, 0.0008, 0.3),
    "alpha, and earns more": against_market(2, 0.0012, 0.05),
    "a higher mean": against_market(3, 0.003, 0.05, lead="mean"),
}
EACH_CASE = pytest.mark.parametrize("case", CASES)


@cache
def report_of(case):
    sweep, options = CASES[case]
    sweep = as_panel(sweep, returns=True) if case == "drag" else sweep
    return audit(sweep, annualise=YEAR, resamples=199, null_draws=19, **options)


@cache
def screen_of(case):
    """The answer, the steps, and by label the key figures, the remarks and the findings."""
    sections = _audit.present_text(report_of(case)).sections
    items = [item for section in sections if not section.is_folded for item in section.items]
    (answer,), (steps,), (key,), (evidence,), remarks = (
        [item for item in items if type(item) is kind]
        for kind in (Answer, Steps, KeyFigures, Evidence, Remark)
    )
    return SimpleNamespace(
        answer=answer,
        steps=" ".join(steps.steps),
        caption=key.caption,
        figures={figure.label: figure for figure in key.figures},
        remarks={remark.label: remark.parts[0] for remark in remarks},
        findings={finding.name: finding for finding in evidence.findings},
    )


def shows(text, *values):
    """Are these the figures in the text, to the digits that it gives?"""
    if text == "over 99%":
        return len(values) == 1 and 0.99 < values[0] < 1
    figures = re.findall(r"([-+]?\d[\d,]*\.?(\d*))(%?)", text)
    return len(figures) == len(values) and all(
        abs(float(figure.replace(",", "")) - value * (100 if sign else 1))
        <= 0.51 / 10 ** len(places)
        for (figure, places, sign), value in zip(figures, values)
    )


def compounded(returns):
    return math.prod(1 + value for value in returns) ** (YEAR / len(returns)) - 1


def max_drawdown(returns, within):
    wealth = [math.prod(1 + value for value in returns[:end]) for end in range(len(returns) + 1)]
    return max(1 - min(wealth[at : at + within + 1]) / peak for at, peak in enumerate(wealth))


def verdicts(report):
    return re.findall(r'class="verdict (\w+)"', report.to_html())


STATES = {
    "trade": "yes",
    "conditional": "conditional",
    "unprofitable": "unprofitable",
    "faded": "faded",
    "not-proven": "no",
    "cannot-tell": "unknown",
    "check-backtest": "suspect",
}


def test_the_cases_reach_every_decision_and_remark():
    assert {report_of(case).verdict.decision for case in CASES} == set(STATES)
    everything = str(list(map(screen_of, CASES)))
    for words in ("borderline", "earned less", "fixed list", "would survive", "blend", "as low as"):
        assert words in everything


@EACH_CASE
def test_the_answer_follows_from_the_test(case):
    report, answer = report_of(case), screen_of(case).answer
    verdict, test = report.verdict, report.comparison
    lacks_benchmark = verdict.decision == "trade" and report.benchmark is None
    assert answer.state == ("conditional" if lacks_benchmark else STATES[verdict.decision])
    assert ("showed an edge" in answer.text) == ((verdict.edge_pvalue or 1) <= 0.05)
    is_about_the_test = verdict.decision in ("conditional", "not-proven")
    assert ("borderline" in answer.label) == (verdict.borderline and is_about_the_test)
    assert ("too good to be true" in answer.text) == (verdict.plausible is False)
    assert ("optimiser" in answer.text) == (verdict.search == "adaptive" and test is None)
    assert ("alpha" in answer.text) == (report.benchmark is not None and test.lead == "alpha")
    assert "beat" not in answer.text
    if test is not None:
        assert ("earned no" in answer.text) == ((test.unseen or test.winner).sharpe <= 0)
    if tried := re.search(r"trying (\d+)|list of (\d+)", answer.text):
        assert int(tried[1] or tried[2]) == report.trials
    assert ("only trial" in answer.text) == (report.trials == 1)
    if survived := re.search(r"survive up to ([\d,]+)", answer.text):
        assert shows(survived[1], report.tries_survived)


@EACH_CASE
def test_the_steps_follow_from_the_answer(case):
    report, screen = report_of(case), screen_of(case)
    steps = screen.steps
    assert bool(re.search("Trade it|, trade it", steps)) == report.edge
    assert steps.startswith("Do not trade") != report.edge
    assert ("token size" in steps) == (report.edge and report.verdict.borderline)
    if report.edge:
        assert f"drawdown of {screen.figures['Drawdown to plan for'].value} within" in steps
    rules = report.replay.rules if report.replay else {}
    blends = [rules[name] for name in ("all", "best-quarter") if name in rules]
    best = max((one.sharpe for one in blends if one.sharpe > 1.645 * one.standard_error), default=0)
    assert not (best and "Try another idea" in steps)
    assert ("Consider" in steps) == bool(
        report.edge and rules and report.replay.better and not report.holdout
    )
    if blend := re.search(r"blend.* ratio of (\S+)\. ", steps):
        assert shows(blend[1], best)
    if wait := re.search(r"about (\S+) years would settle", steps):
        assert float(wait[1]) == pytest.approx(report.periods_to_settle / YEAR, rel=0.1)
    if "over 10 years" in steps:
        assert report.periods_to_settle > 10 * YEAR


@EACH_CASE
def test_a_decision_to_trade_names_its_benchmark_if_the_steps_question_it(case):
    report, screen = report_of(case), screen_of(case)
    is_questioned = any(step.code == "add-benchmark" for step in report.steps)
    if report.verdict.decision == "trade":
        assert screen.answer.label == "Trade" + is_questioned * ", if zero is the right benchmark"
    assert not (is_questioned and "Trade it" in screen.steps)
    asks_for_costs = any(step.code == "confirm-costs" for step in report.steps)
    assert asks_for_costs == (report.verdict.decision == "conditional")
    assert ("Conditions" in screen.findings) == (report.verdict.decision == "conditional")


@EACH_CASE
def test_the_cost_that_would_undo_a_pass_is_shown_once(case):
    report, screen = report_of(case), screen_of(case)
    assert ("Costs" in screen.remarks) == report.edge
    if report.edge:
        assert shows(screen.remarks["Costs"], report.trading._proven_cost_same_winner)
        assert "fail" not in screen.findings["Break-even cost"].meaning


@EACH_CASE
def test_the_findings_that_decide_give_the_decision(case):
    report, findings = report_of(case), screen_of(case).findings
    failed = [name for name, one in findings.items() if one.result in ("fail", "untested")]
    assert failed == {
        "check-backtest": ["Plausibility"],
        "cannot-tell": ["Test for an edge"],
        "not-proven": ["Test for an edge"],
        "faded": ["Decay"],
        "unprofitable": ["Median forecast return"],
    }.get(report.verdict.decision, [])
    if report.selection is not None:
        pbo = findings["Overfitting (PBO)"]
        assert shows(pbo.value, report.selection.pbo) and not pbo.result
    if report.trials > 1 and report.verdict.search == "fixed":
        deflated = findings["Deflated Sharpe ratio"]
        assert shows(deflated.value, min(0.99, report.sharpe.deflated)) and not deflated.result


@EACH_CASE
def test_the_table_of_performance_holds_the_datas_own_figures(case):
    report, (sweep, _) = report_of(case), CASES[case]
    table, returns = record_table(report), sweep[report.winner]
    series = [returns[: report.backtest.periods], *filter(None, [sweep.get("market")])]
    series += [returns[-report.holdout.periods :]] if report.holdout else []
    assert len(table.header) == 1 + len(series)
    for column, values in enumerate(series, 1):
        cells = {row[0]: row[column] for row in table.rows}
        assert shows(cells["Annual return (CAGR)"], compounded(values))
        assert shows(cells["Volatility"], pstdev(values) * YEAR**0.5)
        assert shows(cells["Sharpe ratio"], fmean(values) / stdev(values) * YEAR**0.5)
        assert shows(cells["Maximum drawdown"], max_drawdown(values, len(values)))
        assert shows(cells["Worst period"], min(values))
        assert shows(cells["Periods with a gain"], fmean(value > 0 for value in values))
        flat_share = fmean(value == 0 for value in values)
        assert ("Flat periods" in cells) == (flat_share >= 0.05)
        assert flat_share < 0.05 or shows(cells["Flat periods"], flat_share)


@EACH_CASE
def test_the_key_figures_and_the_charts_show_one_forecast(case):
    report, screen, (sweep, _) = report_of(case), screen_of(case), CASES[case]
    ahead, returns, figures = report.outlook, sweep[report.winner], screen.figures
    assert ("no forecast" in screen.caption) == (ahead is None)
    assert screen.caption.startswith("Forecast") == report.edge
    marks = {mark.label: mark.points for mark in growth_chart(report).marks}
    wealth = math.exp((marks.get("Winner") or marks["Backtest"])[-1][1])
    assert wealth == pytest.approx(math.prod(1 + value for value in returns))
    if ahead is None:
        assert "90% range" not in marks
        return
    expect, plan = figures["Return to expect"], figures["Drawdown to plan for"].value
    ends = [math.exp(y) / wealth - 1 for x, y in marks["90% range"] if x == len(returns) + YEAR]
    assert shows(expect.context[1].removeprefix("90% range"), *ends)
    assert shows(expect.value, math.exp(marks[f"Forecast {expect.value}"][-1][1]) / wealth - 1)
    assert shows(plan, max(max_drawdown(returns, YEAR), ahead.drawdown_95))
    assert f"Plan for {plan}" in [mark.label for mark in record_charts(report)[0].marks]
    assert shows(figures["Chance of a loss"].value, min(0.99, max(0.01, ahead.loss_probability)))
    assert shows(figures["Sharpe ratio"].value, ahead.expected)
    assert shows(figures["Sharpe ratio"].before, (report.holdout or report.backtest).sharpe)


@EACH_CASE
def test_the_remarks_are_made_when_they_are_true(case):
    report, remarks, (sweep, _) = report_of(case), screen_of(case).remarks, CASES[case]
    assert ("Size of the edge" in remarks) == (report.edge and report.comparison.winner.low < 0.05)
    assert ("Benchmark" in remarks) == bool(report.benchmark and report.outlook)
    if "Alpha" in remarks.get("Benchmark", ""):
        earned_less = compounded(sweep[report.winner]) < compounded(sweep["market"])
        assert ("earned less" in remarks["Benchmark"]) == earned_less


@EACH_CASE
def test_the_page_is_short_has_one_decision_and_can_be_read_aloud(case):
    report = report_of(case)
    page, text = report.to_html(), str(report)
    assert len(verdicts(report)) == 1 and not re.search(r"\de[-+]\d", text)
    assert len(text.splitlines()) <= 70 and max(map(len, text.splitlines())) <= 80
    first_screen = unescape(re.sub("<.*?>", " ", page.split("<section>")[1]))
    assert not re.search(r"`|--\w|\w=|\w_\w", first_screen)
    assert f"<title>{report.winner} " in page and f"<h1>{report.winner}</h1>" in page
    assert f"<h2>{screen_of(case).answer.label}</h2>" in page and "<h2>Next steps</h2>" in page
    assert page.count("<details>") == page.count("<summary><h2>") > 1
    assert page.count("<figure") == page.count('role="img" aria-label="')
    if report.variants > 1:
        assert all(f">'{row['name']}'</th>" in page for row in report.table)
    if report.comparison is None:
        for section in page.split("<section")[2:]:
            has_a_test = re.search(r"\(p (=|&lt;)", section)
            assert not has_a_test or re.search("no figure here|mean nothing", section)


@EACH_CASE
def test_no_other_report_gives_the_opposite_verdict(case):
    report, (sweep, options) = report_of(case), CASES[case]
    if (
        report.verdict.decision in ("trade", "not-proven")
        and report.comparison
        and report.variants > 1
    ):
        other = compare(sweep, annualise=YEAR, resamples=199, **options)
        assert {*verdicts(report), *verdicts(other)} != {"yes", "no"}
    sweep = {name: one for name, one in sweep.items() if name != "market"}
    others = [sharpe_report(sweep)]
    if report.variants > 1:
        others += [cscv(sweep, blocks=4, metric="sharpe"), replay(sweep, search="fixed")]
    for other in filter(None, [*others, report.outlook, report.decay]):
        assert set(verdicts(other)) <= {"neutral"} and not re.search("(?i)not proven", str(other))


@EACH_CASE
def test_the_winner_is_drawn_past_the_critical_value_only_if_it_passes(case):
    test = report_of(case).comparison
    for chart in luck_chart(test) if test else ():
        bars, winner, critical_value = chart.marks
        passes = test.winner.pvalue <= 0.05
        assert (winner.points > critical_value.points) == passes == ("rarely" in chart.title)
        assert 0.3 < sum(share for _, share in bars.points) <= 1 + 1e-9
    if case in ("normal", "all good"):
        assert "Critical value" in report_of(case).to_html()


def test_the_page_gives_the_cost_at_which_its_own_winner_fails():
    quiet, wild = world("normal", 0, variants=2, periods=1040)
    sweep = {"quiet": [x + 0.004 for x in quiet], "wild": [10 * (x + 0.0025) for x in wild]}
    report = audit(sweep, annualise=YEAR, resamples=199)
    cost = float(re.search(r"rose by about ([\d.]+)% a year", str(report))[1]) / 100
    assert report.winner == "quiet" and report.trading.proven_drag > 2 * cost
    for share, passes in ((0.85, True), (1.15, False)):
        net = {name: [x - share * cost / YEAR for x in one] for name, one in sweep.items()}
        pvalue = audit(net, annualise=YEAR, resamples=199, pick="quiet").verdict.edge_pvalue
        assert (pvalue <= 0.05) == passes


def test_a_year_that_starts_in_mid_january_is_not_a_full_year():
    days = [date(2020, 1, 18) + timedelta(day) for day in range(1444)]  # to the end of 2023
    (returns,) = world("normal", 0, variants=1, periods=len(days))
    report = audit({"date": days, "rule": returns}, annualise=365, resamples=199)
    chart = record_charts(report)[1]
    assert "of 3 full years" in chart.title and "only part of 2020." in chart.caption


def test_lengths_of_time_follow_the_dates_and_not_the_rate_annualised_at(tmp_path):
    weeks = [date(2010, 1, 1) + timedelta(weeks=week) for week in range(261)]  # five years
    returns = [0.02, 0.01] * 26 + [-0.02, -0.01] * 104 + [-0.01]  # the last four under water
    path = tmp_path / "weekly.csv"
    path.write_text("date,rule\n" + "".join(f"{day},{x}\n" for day, x in zip(weeks, returns)))
    report = audit(read_csv(path), annualise=50, resamples=199)
    assert growth_chart(report).title.endswith("in 5 years")
    assert "after 4 years under water" in record_charts(report)[0].caption


@pytest.mark.parametrize(
    ("ending", "caption"),
    [
        ([], "Its longest time under water was 12 periods."),
        ([-0.2], "It ends 20% below its peak. Its longest time under water was 12 periods."),
        ([-0.2] + [0.0] * 12, "It ends 20% below its peak, after 13 periods under water"),
    ],
)
def test_a_drawdown_that_has_not_ended_is_not_told_as_past(ending, caption):
    returns = [0.02, -0.01] * 20 + [0.02] + [-0.01] * 12 + [0.2] + ending
    report = audit({"rule": returns}, resamples=199)
    assert record_charts(report)[0].caption.startswith(caption)
