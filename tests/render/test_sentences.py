"""A report's sentences agree with its figures, and its advice works when it is followed."""

import re
from random import Random

import pytest
from worlds import market_world, world

from luckiest import Ledger, as_panel, audit, compare, sharpe_report
from luckiest._render._document import Document, Section, Table
from luckiest._render._replay import _earnings, _held
from luckiest._render._text import write_text
from luckiest._render._words import figure, odds_beside
from luckiest.selection import replay

QUICK = {"resamples": 199, "null_draws": 19}


def words(report):
    return " ".join(str(report).split())


def claim(annual_sharpe, **options):
    """Five years, so a yes needs about 1.645 / sqrt(5) = 0.736, and a range above 0 needs 0.877."""
    return words(sharpe_report(annual_sharpe=annual_sharpe, periods=1260, annualise=252, **options))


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
    assert odds_beside(probability, threshold) == shown


def test_a_near_miss_does_not_show_the_confidence_that_a_yes_needs():
    assert re.search("NOT PROVEN.* is under 95%, and a yes needs 95%", claim(0.725))


def test_a_yes_beside_a_range_that_includes_zero_says_why():
    assert re.search(r"YES.*range -0\.08 to.* only a 2\.5% chance .* accepts 5%", claim(0.8))
    for text in (claim(0.6), claim(0.9), claim(0.8, confidence=0.9)):
        assert "The range includes 0" not in text


def test_an_audits_yes_beside_a_range_that_reaches_zero_says_so():
    sweeps = (
        {name: with_sharpe(sharpe - at / 1e3, at) for at, name in enumerate("abcdef")}
        for sharpe in (0.12, 0.3)
    )
    close, clear = (audit(sweep, annualise=252, years=10, **QUICK) for sweep in sweeps)
    assert close.edge and close.comparison.winner.low < 0 and "may be no gain" in words(close)
    assert clear.edge and "may be no gain" not in words(clear)


def test_the_variant_that_an_audit_advises_does_pass():
    report = audit(SMOOTH_AND_SOLID, **QUICK)
    assert report.winner == "smooth" and not report.edge
    advised = re.search(r"audit that one, with pick='(\w+)'", words(report))[1]
    assert audit(SMOOTH_AND_SOLID, pick=advised, **QUICK).edge


def test_a_comparison_says_when_its_yes_is_not_for_its_winner():
    assert "The yes is not for this variant" in words(compare(SMOOTH_AND_SOLID, resamples=199))
    assert "not for this" not in words(compare(SMOOTH_AND_SOLID, pick="solid", resamples=199))


def test_a_brief_history_of_minutes_is_not_said_to_forecast_a_year():
    report = audit(world("normal", 0, variants=3, periods=400), annualise=120_000, **QUICK)
    assert report.outlook.horizon == 120_000 / 6
    assert "Total return in 2 months" in words(report) and "return next year" not in words(report)


def test_an_audit_says_which_pvalues_leave_out_absent_trials():
    text = words(audit(world("normal", 0, variants=3, periods=200), trials=9, **QUICK))
    assert "Trials in all 9; the p-values below count only the 3 here" in text


def test_a_benchmark_that_comes_off_whole_is_not_called_fitted():
    sweep = market_world(0, alpha=0.0005)
    text = words(audit(sweep, benchmark="market", lead="mean", **QUICK))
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


def test_a_replays_chart_is_in_the_unit_of_the_data():
    percent = [[100 * value for value in with_sharpe(0.1, seed)] for seed in range(3)]
    report = replay(as_panel(percent))
    chart = _earnings(report)
    _, end = chart.marks[-1].points[-1]
    assert end == pytest.approx(sum(report.rules["best"].returns)) and "%" not in chart.y.label


def test_figures_near_zero_and_near_one_are_written_plainly():
    assert figure(-0.001, 2) == "0.00"
    assert _held({"cash": 0.998, "risky": 0.002}) == "'cash' 100%, 'risky' 0.20%"


@pytest.mark.parametrize(("figures", "lines"), [(1, 1), (7, 2), (12, 1)])
def test_a_name_gets_its_own_line_only_if_that_makes_the_table_fit(figures, lines):
    table = Table(["Name", *["figure"] * figures], [["'fast=10 slow=200'", *["1234.56"] * figures]])
    text = write_text(Document("Title", [], [Section("", [table])], []), flags=False)
    assert len(text.split("figure\n")[1].split("\n")) == lines
