"""A report's sentences agree with its figures, and its advice works when it is followed."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import accumulate
from random import Random
from statistics import linear_regression

import pytest
from worlds import market_world, world

from luckiest import (
    Ledger,
    as_panel,
    audit,
    compare,
    cscv,
    from_positions,
    monitor,
    outlook,
    sharpe_report,
)
from luckiest._core import Units, percent
from luckiest._render._charts import Axis, Chart, Mark, growth_axis, time_axis
from luckiest._render._document import Document, Section, Table
from luckiest._render._replay import _cumulative_return_chart, _holdings_in_words
from luckiest._render._svg import write_chart
from luckiest._render._text import write_text
from luckiest._render._track_record import growth_chart, record_charts, record_table
from luckiest._render._words import figure, whole_percent, whole_percent_beside
from luckiest.data import article_sweep
from luckiest.selection import replay

QUICK = {"resamples": 199, "null_draws": 19}


def words(report):
    return " ".join(str(report).split())


def with_sharpe(sharpe, seed, periods=600, memory=0.0):
    """Returns with exactly this per-period Sharpe ratio, and this correlation at lag 1."""
    random, noise = Random(seed), [0.0]
    for _ in range(periods):
        noise.append(memory * noise[-1] + random.gauss(0, 1))
    noise = noise[1:]
    mean = sum(noise) / periods
    deviation = (sum((value - mean) ** 2 for value in noise) / (periods - 1)) ** 0.5
    return [0.01 * (sharpe + (value - mean) / deviation) for value in noise]


# The best Sharpe ratio is too smooth to prove much, and the runner-up is solid.
SMOOTH_AND_SOLID = {"smooth": with_sharpe(0.2, 1, memory=0.85), "solid": with_sharpe(0.19, 2)}


@pytest.mark.parametrize(
    ("probability", "threshold", "shown"),
    [
        (0.946, 0.95, "under 95%"),
        (0.954, 0.95, "over 95%"),
        (0.05, 0.05, "5%"),
        (0.995, 0.999, "under 99.9%"),
        (0.004, 0.001, "over 0.1%"),
        (0.74, 0.95, "74%"),
    ],
)
def test_rounding_never_crosses_a_threshold(probability, threshold, shown):
    assert whole_percent_beside(probability, threshold) == shown


@pytest.mark.parametrize("annual_sharpe", [0.2, 0.725, 3])
def test_a_sharpe_report_states_its_figure_and_leaves_the_verdict_to_the_audit(annual_sharpe):
    report = sharpe_report(annual_sharpe=annual_sharpe, periods=1260, annualise=252, trials=5)
    assert 'class="verdict' not in report.to_html()
    assert (
        f"(deflated Sharpe) is {whole_percent(report.deflated)}. What decides: the audit"
        in words(report)
    )


def test_an_audits_pass_beside_a_range_that_reaches_zero_says_so():
    sweeps = (
        {name: with_sharpe(sharpe - at / 1e3, at) for at, name in enumerate("abcdef")}
        for sharpe in (0.12, 0.3)
    )
    close, clear = (audit(sweep, annualise=252, years=10, **QUICK) for sweep in sweeps)
    assert close.edge and close.comparison.winner.low < 0.05  # which is shown as 0.0
    assert "may be as low as" in words(close)
    assert clear.edge and "may be as low as" not in words(clear)


def test_the_variant_that_an_audit_advises_does_pass():
    report = audit(SMOOTH_AND_SOLID, **QUICK)
    assert report.winner == "smooth" and not report.edge
    advised = re.search(r"audit that one.* pick='(\w+)'", words(report))[1]
    assert audit(SMOOTH_AND_SOLID, pick=advised, **QUICK).edge


def test_a_comparison_says_when_its_pass_is_not_for_its_winner():
    assert "The chosen variant, 'smooth', is not among the proven" in words(
        compare(SMOOTH_AND_SOLID, resamples=199)
    )
    assert "not among" not in words(compare(SMOOTH_AND_SOLID, pick="solid", resamples=199))


def test_the_limit_that_an_audit_advises_lets_it_test_the_backtest():
    sweep = world("normal", 0, variants=3, periods=200, edge=0.8)
    advised = re.search(r"extreme_sharpe=(\d+) lets", words(audit(sweep, annualise=252, **QUICK)))
    assert audit(sweep, annualise=252, extreme_sharpe=int(advised[1]), **QUICK).edge


def every_day():
    days = [date(2024, 1, 1) + timedelta(day) for day in range(200)]
    return {"date": days, "a": with_sharpe(0.1, 0, 200), "b": with_sharpe(0.1, 1, 200)}


@pytest.mark.parametrize(
    ("hours", "labels"),
    [
        (24 * 365 * 31, ["1995", "2000", "2005", "2010", "2015", "2020"]),
        (24 * 365 * 4, ["1994", "1995", "1996", "1997"]),
        (24 * 365, ["Apr 1993", "Jul 1993", "Oct 1993", "Jan 1994"]),
        (24 * 3, ["18 Mar", "19 Mar", "20 Mar"]),
        (3, ["10:00", "11:00", "12:00"]),
    ],
)
def test_ticks_fall_on_round_dates_at_their_own_place(hours, labels):
    first = datetime(1993, 3, 17, 9, 30)
    known = [(hours * step / 7, first + timedelta(hours=hours * step / 7)) for step in range(8)]
    ticks = time_axis(known).ticks
    assert [label for _, label in ticks] == labels
    for hour, _ in ticks:
        assert (first + timedelta(minutes=round(60 * hour))).minute == 0


def test_a_library_is_sorted_into_tiers_by_name_and_all_of_it_is_charted():
    sharpes = {"star": 0.3, "fair": 0.085, "solid": 0.088, "decent": 0.082, "dud": 0, "flop": -0.02}
    sweep = {name: with_sharpe(x, seed) for seed, (name, x) in enumerate(sharpes.items())}
    report = compare(sweep, resamples=499)
    tiers = re.search(r"Proven \(.*?\)\.(.*)Worth keeping(.*)Drop(.*)Assumes", words(report))
    proven, kept, dropped = (set(re.findall(r"'(\w+)'", tier)) for tier in tiers.groups())
    assert proven == set(report.significant) and kept == set(report.discoveries) - proven
    assert dropped == set(sharpes) - proven - kept >= {"dud", "flop"}
    assert f"KEEP {len(proven | kept)} OF 6" in words(report) and "Ordered by" in words(report)
    chart = report.to_html().split("<figure")[1]
    assert all(f">{name}</text>" in chart for name in sharpes)


def test_a_comparison_that_is_too_good_to_be_true_is_not_green():
    report = compare(world("normal", 0, variants=3, edge=0.6), annualise=252, resamples=199)
    assert report.edge and 'class="verdict suspect"' in report.to_html()


@pytest.mark.parametrize(
    ("edge", "draws", "conclusion"),
    [(0.3, 99, "BEATS CHOOSING AT RANDOM"), (0.3, None, "MAY WORK"), (0, None, "DID NOT WORK")],
)
def test_only_a_test_against_chance_concludes_that_choosing_works(edge, draws, conclusion):
    sweep = world("normal", 0, edge=edge) if edge else article_sweep("equal")
    report = cscv(sweep, blocks=10, metric="sharpe", null_draws=draws)
    assert str(report).split("\n\n")[1].startswith(f"  CHOOSING THE BEST {conclusion}")


def test_a_monitor_that_has_rung_says_to_stop_and_loses_no_more_than_everything():
    live = with_sharpe(-0.2, 1)
    report = monitor(with_sharpe(0.1, 0), live, annualise=252, annual_expected=1.5)
    assert report.alarm and report.deep_fall_period and report.total < -1
    assert "1. Stop trading it" in words(report) and "take years" not in words(report)
    assert f"Return {report.live_return:.0%} " in words(report)
    assert not re.search(r"-\d{3}%", words(report))


def test_a_monitor_dates_the_day_on_which_the_drawdown_went_past_the_plan():
    days = [date(2020, 1, 1) + timedelta(day) for day in range(2_000)]
    live = {"date": days, "a": with_sharpe(-0.05, 1, len(days))}
    report = monitor(with_sharpe(0.1, 0), live, annualise=365, annual_expected=1.5)
    assert f"{percent(report.brace_for)} on {days[report.deep_fall_period - 1]}." in words(report)


def test_a_stub_of_a_year_is_not_counted_as_a_year():
    days = [date(2019, 12, 31) + timedelta(day) for day in range(1 + 366 + 365)]
    report = audit({"date": days, "a": [-0.02, *with_sharpe(0.15, 0, 731)]}, annualise=365, **QUICK)
    assert record_charts(report)[1].title.startswith("It gained in 2 of 2 full years")


def test_a_growth_axis_writes_extreme_multiples_as_powers_of_ten():
    labels = [
        label[:-1] for _, label in growth_axis([Mark("line", [(0, -19), (1, 0)])], True).ticks
    ]
    assert labels == ["10⁻⁸", "10⁻⁶", "0.0001", "0.01", "1"]


def test_a_comparison_counts_the_kept_variants_that_have_no_forecast_gain():
    report = compare({"a": with_sharpe(0.3, 0), "b": with_sharpe(-0.1, 1)}, resamples=199)
    assert "of those kept" not in words(report)
    table = tuple(replace(row, expected=-0.1) for row in report.table)
    assert "For 1 of those kept, the forecast is zero" in words(replace(report, table=table))


def test_a_brief_history_of_minutes_is_not_said_to_forecast_a_year():
    report = audit(world("normal", 0, variants=3, periods=400), annualise=120_000, **QUICK)
    assert report.outlook.horizon == 120_000 / 6
    assert "for the next 2 months" in words(report) and "1 year" not in words(report)


def test_the_winner_has_one_pvalue_on_the_page_even_with_absent_trials():
    report = audit(world("normal", 0, variants=3, periods=200, edge=0.15), trials=9, **QUICK)
    page, pvalue = report.to_html(), f"{report.verdict.edge_pvalue:.3f}"
    row = re.search(f">'{report.winner}'</th>(.*?)</tr>", page)[1]
    assert f"<td>p = {pvalue}</td>" in page and f"<td>{pvalue}</td>" in row


def test_a_benchmark_that_comes_off_whole_is_not_called_fitted():
    sweep = market_world(0, alpha=0.0005)
    text = audit(sweep, benchmark="market", lead="mean", **QUICK).to_html()
    assert "These figures are net of the benchmark." in text and "fitted" not in text


def test_trials_that_the_data_counts_raise_the_resamples_as_stated_ones_do(tmp_path):
    ledger = Ledger(tmp_path / "research.db", unseen="none")
    for seed in range(60):
        ledger.record(with_sharpe(0, seed, periods=20), sweep="first", search="fixed")
    ledger.record(with_sharpe(0.5, 0), sweep="second", search="fixed")
    assert compare(ledger).edge  # of 999 resamples, the least p-value would be 1 - 0.999^61 = 0.059
    assert "few-resamples" in [note.code for note in compare(ledger, resamples=999).notes]


def test_an_adaptive_search_has_no_column_of_undefined_pvalues():
    text = words(sharpe_report(world("normal", 0, variants=3, periods=200), search="adaptive"))
    assert "undefined" not in text and "the bar" not in text


@pytest.mark.parametrize("unit", [1, 100])
def test_a_replays_chart_is_in_percent_whatever_the_unit_of_the_data(unit):
    sweep = [[unit * value for value in with_sharpe(0.1, seed)] for seed in range(3)]
    report = replay(as_panel(sweep), annualise=252, ddof=0)
    chart, best = _cumulative_return_chart(report), report.rules["best"]
    _, end = chart.marks[-1].points[-1]
    years = len(best.returns) / 252
    assert end == pytest.approx(0.1 * best.sharpe * years) and "10% a year" in chart.caption


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([-0.9999, 0.5, 2e5], ["-100%", "+50%", "+20,000,000%"]),
        ([-1.0, 1e30], ["-100%", "+1.0e+32%"]),
        ([-3e-8, 0, 1.2e-8], ["-0.0000030%", "0%", "+0.0000012%"]),
    ],
)
def test_one_extreme_return_does_not_make_the_others_unreadable(values, shown):
    assert Units(None).gains(values) == shown


def test_a_loss_short_of_ruin_is_not_rounded_to_everything():
    returns = [12 * value for value in with_sharpe(-0.02, 1, periods=800)]
    report = audit(as_panel({"levered": returns}), annualise=252, **QUICK)
    assert 0.999 < report.backtest.drawdown < 1
    (yearly,) = Units(252).gains([report.backtest.compounded])
    assert f"returned {yearly} a year" in growth_chart(report).title
    assert record_charts(report)[0].title == "The maximum drawdown was over 99%"
    assert "Maximum drawdown over 99%" in words(report)


@pytest.mark.parametrize(("memory", "share"), [(-0.2, "All"), (0.3, "Most")])
def test_the_caution_says_how_much_of_the_edge_a_late_trade_loses(memory, share):
    market = with_sharpe(0, 1, memory=memory)
    peeks = [float(move > 0) for move in market[1:]] + [0.0]
    report = audit(from_positions({"peek": peeks}, market, cost=0), **QUICK)
    assert (report.trading.late_sharpe > 0) == (share == "Most")
    assert f"{share} of the edge" in words(report)


def test_a_backtest_that_is_not_tested_is_not_compared_with_the_test():
    report = audit({"a": with_sharpe(0.6, 1), "b": with_sharpe(0.5, 2)}, annualise=252, **QUICK)
    assert "Deflated Sharpe ratio" in words(report) and "than the test" not in words(report)


def test_only_the_text_of_a_selection_has_the_articles_six_decimals():
    report = cscv(world("normal", 0, variants=4, periods=200), blocks=4, metric="sharpe")
    six = f"{report.mean_is_best:.6f}"
    assert six in str(report) and six not in report.to_html() and six[:4] in report.to_html()


def test_figures_near_zero_and_near_one_are_written_plainly():
    assert figure(-0.001, 2) == "0.00"
    assert list(map(percent, [1, 0.0996, 0.0994, 1e-7])) == ["100%", "10%", "9.9%", "0.000010%"]
    assert _holdings_in_words({"cash": 0.998, "risky": 0.002}) == "'cash' 100%, 'risky' 0.20%"


@pytest.mark.parametrize(("figures", "lines"), [(1, 1), (7, 2), (12, 1)])
def test_a_name_gets_its_own_line_only_if_that_makes_the_table_fit(figures, lines):
    row = ["'fast=10 slow=200'", *["1234.56"] * figures]
    table = Table("Caption", ["Name", *["figure"] * figures], [row])
    text = write_text(Document("Kind", "Title", [], [Section("", [table])], []), flags=False)
    assert len(text.split("figure\n")[1].split("\n")) == lines


def test_time_under_water_is_never_said_to_outlast_the_horizon():
    report = outlook(world("normal", 0, variants=1)[0], annualise=252, annual_expected=1)
    for spell in range(235, 253):
        assert "over 1 year" not in str(replace(report, under_water_95=spell))


def test_alpha_and_beta_stand_in_the_winners_column():
    sweep = market_world(0, alpha=0.0005)
    report = audit(sweep, benchmark="market", annualise=252, **QUICK)
    beta, alpha = linear_regression(sweep["market"], sweep[report.winner])
    rows = {name: cells for name, *cells in record_table(report).rows}
    assert rows["Beta"] == [f"{beta:.2f}", ""]
    assert float(rows["Alpha a year"][0].rstrip("%")) == pytest.approx(25_200 * alpha, abs=0.5)


def test_what_was_converted_is_said_under_the_title():
    prices = list(
        accumulate(with_sharpe(0.1, 0, 100), lambda price, x: price * (1 + x), initial=50)
    )
    report = sharpe_report(as_panel({"close": prices}, prices=True))
    (read,) = [note.message for note in report.notes if note.code == "read"]
    assert read in " ".join(str(report).split("\n\n")[0].split()) and words(report).count(read) == 1


def test_a_drawdown_is_never_said_to_exceed_the_capital():
    report = outlook(world("normal", 0, variants=1)[0], annualise=252, annual_expected=1)
    text = words(replace(report, drawdown_median=0.998, drawdown_95=0.9999))
    assert "median over 99%; all or nearly all of the capital on 1 path in 20" in text


def test_a_ratio_net_of_the_benchmark_has_one_name():
    page = audit(market_world(0, alpha=0.0005), benchmark="market", **QUICK).to_html()
    start, end = page.index("Sensitivity to costs"), page.index("Methods and settings")
    assert "Information ratio in each half" in page and "Sharpe" not in page[start:end]


def test_a_line_that_ends_early_is_named_in_the_legend():
    marks = [
        Mark("line", [(0, 0), (6, 1)], label="Early"),
        Mark("line", [(0, 0), (9, 2)], label="Late"),
    ]
    drawn = write_chart(Chart("", "", Axis(), Axis(), marks))
    assert 'line">Early</span>' in drawn and "Early</text>" not in drawn and "Late</text>" in drawn


def test_a_tiny_bar_shows_and_one_of_zero_does_not():
    bars = Mark("bars", [(0, 0), (1, 1), (2, 0), (3, -1e-9), (4, 0), (5, 0)])
    drawn = write_chart(Chart("", "", Axis(), Axis(), [bars]))
    _, tiny, zero = map(float, re.findall(r'height="([\d.]+)%"', drawn))
    assert tiny > 0.5 and zero == 0
