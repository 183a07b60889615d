"""One decision, which the text, the page, the JSON and the exit status all give."""

import ast
import math
import os
import re
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from random import Random
from statistics import fmean, stdev

import pytest

import luckiest
from luckiest import as_panel, audit, from_positions, max_drawdown
from luckiest._audit._decision import CONDITIONS, FLAWS_IN_THE_TEST, WARNINGS
from luckiest.comparison import is_borderline

WEEKS = 52
QUICK = {"annualise": WEEKS, "resamples": 499, "null_draws": 3}


def weeks(*stages, seed=0, volatility=0.1):
    """Returns that have exactly each (years, annual Sharpe ratio) in turn."""
    random, returns = Random(seed), []
    for years, sharpe in stages:
        noise = [random.gauss(0, 1) for _ in range(years * WEEKS)]
        mean, deviation = fmean(noise), stdev(noise)
        scores = [(x - mean) / deviation + sharpe / WEEKS**0.5 for x in noise]
        returns += [score * volatility / WEEKS**0.5 for score in scores]
    return returns


def beside_noise(returns, volatility=0.1):
    return {"a": returns, "b": weeks((len(returns) // WEEKS, 0), seed=9, volatility=volatility)}


def as_csv(sweep):
    return "\n".join(",".join(map(str, row)) for row in [sweep, *zip(*sweep.values())])


def codes(report):
    return [step.code for step in report.steps]


WILD = beside_noise(weeks((20, 0.9), volatility=1.8), volatility=1.8)
CASES = {
    "check-backtest": (beside_noise(weeks((6, 9))), ""),
    "cannot-tell": (beside_noise(weeks((6, 2))), "--search adaptive"),
    "not-proven": (beside_noise(weeks((6, 0.3))), ""),
    "faded": (beside_noise(weeks((10, 2.2), (5, 0.5), (5, -0.9))), ""),
    "unprofitable": (WILD, "--returns"),
    "conditional": ({"a": weeks((6, 2))}, ""),
    "trade": (beside_noise(weeks((6, 2))), ""),
}


@pytest.mark.parametrize("decision", CASES)
def test_the_json_the_text_and_the_exit_status_follow_the_decision(decision, cli, save):
    sweep, flags = CASES[decision]
    command = f"audit --annualise 52 --resamples 499 --null-draws 3 --check {flags}"
    path = [save(as_csv(sweep))]
    text, data = cli(command, path), cli(command, path, "--json")
    verdict, steps = data.json["verdict"], data.json["steps"]
    has_edge = decision in ("conditional", "trade")
    assert (verdict["decision"], verdict["edge"]) == (decision, has_edge)
    assert text.status == data.status == (0 if has_edge else 1)
    assert (steps[0]["code"] == "do-not-trade") == ("Do not trade" in text.out) == (not has_edge)
    for step in steps:
        assert step["text"].split(". ")[0] in " ".join(text.out.split())
        assert not re.search(r"\w=", step["text"])  # options are spelled as flags
    if decision in ("faded", "unprofitable"):
        assert verdict["edge_pvalue"] <= 0.05


def test_a_decay_that_leaves_an_edge_is_a_condition():
    report = audit(beside_noise(weeks((8, 4), (8, 1.5))), **QUICK)
    assert report.decay.faded and report.verdict.decision == "conditional" and report.edge
    assert codes(report)[0] == "faded" and codes(report)[-2:] == ["trade", "monitor"]


def test_a_weak_latest_third_without_a_significant_decay_has_not_faded():
    report = audit(beside_noise(weeks((6, 1), (3, 0.7))), **QUICK)
    assert report.edge and not report.decay.faded


def test_with_a_holdout_only_its_own_decay_counts():
    fitted = audit(beside_noise(weeks((4, 4), (4, 0), (8, 1.3))), unseen=0.5, **QUICK)
    assert fitted.verdict.decision == "trade" and "faded" not in codes(fitted)
    faded = audit(beside_noise(weeks((10, 3), (5, -0.5), (1, 0))), unseen=0.75, **QUICK)
    assert faded.verdict.decision == "faded" and faded.decay.periods == faded.holdout.periods


@pytest.mark.parametrize(
    ("options", "decision"),
    [({}, "conditional"), ({"trials": 10**6}, "trade"), ({"search": "adaptive"}, "trade")],
)
def test_a_drop_into_the_holdout_is_a_condition_unless_the_search_explains_it(options, decision):
    report = audit(beside_noise(weeks((10, 3.2), (10, 1.3))), unseen=0.5, **QUICK, **options)
    assert report.verdict.decision == decision and not report.decay.faded
    assert ("fell-in-holdout" in codes(report)) == (decision == "conditional")


def test_the_size_that_is_advised_is_profitable_and_twice_that_breaks_even():
    def at_size(share):
        sweep = {name: [share * x for x in one] for name, one in WILD.items()}
        return audit(as_panel(sweep, returns=True), **QUICK)

    (step,) = [step for step in at_size(1).steps if step.code == "reduce-size"]
    breakeven, best = (float(share) / 100 for share in re.findall(r"([\d.]+)%", step.text))
    assert at_size(best).edge
    assert at_size(0.85 * breakeven).edge and not at_size(1.15 * breakeven).edge


def test_a_typical_loss_that_comes_from_skew_is_cured_by_time_and_not_by_size():
    random = Random(0)
    lottery = [random.gauss(-0.001, 0.002) + 0.2 * (week % 80 == 40) for week in range(100 * WEEKS)]
    options = QUICK | {"trials": 2, "half_life": math.inf}
    assert "hold-longer" in codes(audit(lottery, **options))
    assert audit(lottery, years=10, **options).edge


def test_holding_on_is_not_advised_if_a_gain_would_stay_a_coin_toss():
    random = Random(0)
    lottery = [
        random.gauss(-0.0006, 0.002) + 0.2 * (week % 200 == 99) for week in range(400 * WEEKS)
    ]
    report = audit(lottery, **QUICK, trials=2, half_life=math.inf)
    assert report.verdict.decision == "unprofitable"
    assert 0 < report.outlook.expected < 0.2  # so ten years gain under 3 times in 4
    assert codes(report) == ["do-not-trade", "try-another-idea"]


def test_a_winner_that_passes_is_not_said_to_fall_short_of_luck():
    loser = weeks((10, -4), seed=3)
    report = audit({"a": weeks((10, 1.2)), "b": loser}, **QUICK)
    assert report.edge and report.sharpe.deflated < 0.5
    text = " ".join(str(report).split())
    assert "counts real differences" in text and "if no trial has an edge" not in text


def test_the_hedge_that_is_advised_is_profitable():
    market, alpha = weeks((8, 1), seed=1, volatility=0.15), weeks((8, 1.5), volatility=0.04)
    short = [own - move for own, move in zip(alpha, market)]
    report = audit(short, benchmark=market, trials=2, **QUICK)
    assert report.verdict.decision == "unprofitable"
    assert codes(report) == ["do-not-trade", "hedge", "audit-again"]
    units = float(re.search(r"with (\S+) units", report.steps[1].text)[1])
    hedged = [own + units * move for own, move in zip(short, market)]
    assert audit(hedged, benchmark=market, trials=2, **QUICK).edge


def test_an_edge_that_is_lost_a_period_late_is_conditional_on_the_fills():
    market, random = weeks((10, 0), volatility=0.15), Random(1)
    peeks = [float(move + random.gauss(0, 0.06) > 0) for move in market[1:]] + [0.0]
    report = audit(from_positions({"peek": peeks}, market, cost=0), trials=2, **QUICK)
    assert report.verdict.decision == "conditional" and codes(report)[0] == "lost-when-late"
    assert "with no look-ahead" not in " ".join(str(report).split())


def test_a_list_of_closed_trades_is_conditional_on_its_open_losses(cli, save):
    days = [date(2015, 1, 5) + timedelta(7 * week) for week in range(6 * WEEKS)]
    trades = [f"{day},{day},{1e4 * x:.2f}" for day, x in zip(days, weeks((6, 2)))]
    path = save("\n".join(["Entry time,Exit time,Profit", *trades]))
    report = cli("audit", [path], "--capital 10000 --trials 2 --resamples 499 --json").json
    assert report["verdict"]["decision"] == "conditional"
    assert report["steps"][0]["code"] == "closed-trades"


def test_the_holdouts_records_are_of_the_periods_that_were_tested():
    market = weeks((6, -0.5), (4, 2), seed=1, volatility=0.2)
    alpha = weeks((6, 1), (4, -0.5), volatility=0.05)
    returns = [own + move for own, move in zip(alpha, market)]
    report = audit(returns, benchmark=market, unseen=0.4, **QUICK)
    periods = report.comparison.unseen.periods
    for record, whole in ((report.holdout, returns), (report.holdout_benchmark, market)):
        tested = whole[-periods:]
        assert record.periods == periods and record.drawdown == max_drawdown(tested)
        assert record.sharpe == pytest.approx(fmean(tested) / stdev(tested) * math.sqrt(WEEKS))
    # The gain that is forecast is the holdout's market beta, and the steps say so.
    assert 0 < report.outlook.expected < report.holdout.sharpe and report.backtest.sharpe < 0
    assert "no edge over the benchmark, whatever its exposure may earn" in report.steps[0].text
    assert audit(returns, benchmark=market, **QUICK).holdout is None


def test_a_blend_is_not_advised_after_its_sweep_failed_on_the_holdout():
    random = Random(0)
    means = [0.0006] * 700 + [-0.001] * 300
    sweep = [[random.gauss(mean, 0.01) for mean in means] for _ in range(20)]
    report = audit(sweep, unseen=0.3, annualise=252, resamples=199, null_draws=19)
    blend = report.replay.rules["all"]
    assert blend.sharpe > 2 * blend.standard_error and report.verdict.decision == "not-proven"
    assert "paper-trade-blend" not in [step.code for step in report.steps]


def test_every_caution_in_the_source_has_a_step():
    cautions = set()
    for path in Path(luckiest.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_note = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Note"
            if is_note and any(keyword.arg == "is_caveat" for keyword in node.keywords):
                cautions.add(node.args[0].value)
    decide_alone = {"never-lost", "too-good"}  # their decisions have steps of their own
    answered = {step.code for step in (*CONDITIONS, *FLAWS_IN_THE_TEST, *WARNINGS)}
    assert cautions - decide_alone <= answered


@pytest.mark.skipif(os.name != "posix", reason="the example is for a POSIX shell")
@pytest.mark.parametrize(("decision", "status"), [("trade", 0), ("conditional", 1)])
def test_the_example_gates_a_ci_job_on_the_decision(decision, status, save, tmp_path):
    script = (Path(__file__).parents[2] / "examples/ci_gate.sh").read_text("utf-8")
    commands = f'luckiest() {{ "{sys.executable}" -m luckiest "$@"; }}\n{script}'
    arguments = [save(as_csv(CASES[decision][0])), "--annualise", "52", "--resamples", "499"]
    run = subprocess.run(
        ["sh", "-c", commands, "sh", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == status and run.stdout.startswith(f"Decision: {decision}\n- [")


@pytest.mark.parametrize("significance", [0.01, 0.05, 0.1])
def test_a_pvalue_exactly_on_a_bound_is_borderline(significance):
    per_thousand = round(1000 * significance)
    borderline = [hits for hits in range(1, 1000) if is_borderline(hits / 1000, significance)]
    assert (borderline[0], borderline[-1]) == (per_thousand * 4 // 5, per_thousand * 6 // 5)


def test_a_pass_against_zero_says_to_subtract_interest_on_cash():
    sweep = beside_noise(weeks((6, 2)))
    steps = codes(audit(sweep, **QUICK))
    assert steps.index("subtract-risk-free") < steps.index("trade")
    over_cash = audit(as_panel(sweep, risk_free_annual=0.02), **QUICK)
    assert over_cash.edge and "subtract-risk-free" not in codes(over_cash)
