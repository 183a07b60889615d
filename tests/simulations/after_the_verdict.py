"""How well the decision, `outlook` and `monitor` do, as the tables in docs/measurements.md.

python tests/simulations/after_the_verdict.py decays [RUNS]
python tests/simulations/after_the_verdict.py drops [RUNS]
python tests/simulations/after_the_verdict.py brownian
python tests/simulations/after_the_verdict.py winners [WORLDS]
python tests/simulations/after_the_verdict.py alarms [RUNS]
python tests/simulations/after_the_verdict.py delays [RUNS]     needs holdout-backtest
python tests/simulations/after_the_verdict.py times
"""

import math
import sys
import time
from itertools import accumulate, product
from pathlib import Path
from random import Random
from statistics import fmean, median, stdev

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import EXTREME_KINDS, KINDS, world

from luckiest import InputError, as_panel, audit, compare, monitor, outlook
from luckiest._audit._decision import has_faded, holdout_drop_notes, latest_third_of
from luckiest._numerics import bins_of
from luckiest._outlook._watch import SequentialTests
from luckiest._sweep import Settings, Sweep, VariantEstimate, drawdown_of
from luckiest.sharpe import decay_of

YEAR, BACKTEST, LIVE = 252, 1000, 5 * 252
DAILY = 1 / math.sqrt(YEAR)  # an annual Sharpe ratio of 1
STILL = {"half_life": math.inf}  # simulated worlds do not drift
FUTURES = 40  # years drawn for each world, since an outlook costs far more than a future
# The mean and the 95% maximum drawdown in annual deviations, by Sharpe ratio and years.
BROWNIAN = {
    (0, 1): (1.2533, 2.2414),
    (1, 1): (0.9251, 1.6116),
    (0.5, 10): (2.5250, 4.2651),
    (1, 10): (1.8552, 2.9162),
    (2, 3): (0.9691, 1.5077),
}


def table(*header):
    print(f"\n| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}")


def row(name, *cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def shares(outcomes):
    return [f"{fmean(column):.1%}" for column in zip(*outcomes)]


def series(kind, seed, periods, annual_sharpe=0.0):
    (noise,) = world(kind, seed, variants=1, periods=periods)
    return [value + annual_sharpe * DAILY / 100 for value in noise]


def momentum_sweep(kind, seed, years, memory):
    """Rules that follow the last few days' move, in a market with a serial correlation.

    That is `memory(share of the history that has passed)`.
    """
    shocks, market = series(kind, seed, years * YEAR + 5), [0.0]
    for day, shock in enumerate(shocks):
        market.append(memory(day / len(shocks)) * market[-1] + shock)
    return {
        f"{span} days": [
            math.copysign(1, sum(market[day - span : day])) * market[day]
            for day in range(6, len(market))
        ]
        for span in range(1, 6)
    }


def decays(runs="400"):
    """How often a pass is called faded, when the edge is steady and when it has gone."""
    edges = {
        "steady, weak": lambda _: 0.05,
        "steady, strong": lambda _: 0.12,
        "falls steadily to 0": lambda passed: 0.2 * (1 - passed),
        "ends half way": lambda passed: 0.2 * (passed < 0.5),
    }
    table("Edge", "market", "years", "passes", "called faded")
    markets = [("student t(4)", 4), ("volatility clusters", 4), ("volatility clusters", 20)]
    for (name, memory), (kind, years) in product(edges.items(), markets):
        faded = []
        for seed in range(int(runs)):
            returns = momentum_sweep(kind, seed, years, memory)
            if compare(returns, resamples=99, search="fixed").winner.pvalue <= 0.05:
                sweep = Sweep.open(returns, Settings())
                faded.append(has_faded(decay_of(sweep, sweep.winner), latest_third_of(sweep)))
        row(name, kind, str(years), str(len(faded)), f"{fmean(faded):.1%}")


def drops(runs="200"):
    """How often a pass on a holdout gets the caution that its Sharpe ratio fell."""
    edges = {
        "steady, weak": lambda _: 0.05,
        "steady, strong": lambda _: 0.12,
        "halves at the holdout": lambda passed: 0.2 if passed < 0.5 else 0.1,
    }
    table("Edge", "years", "passes", "cautioned")
    for (name, memory), years in product(edges.items(), (8, 20)):
        cautioned = []
        for seed in range(int(runs)):
            returns = momentum_sweep("volatility clusters", seed, years, memory)
            if compare(returns, unseen=0.5, resamples=99, search="fixed").edge:
                sweep = Sweep.open(returns, Settings(unseen=0.5, search="fixed"))
                cautioned.append(bool(holdout_drop_notes(sweep)))
        row(name, str(years), str(len(cautioned)), f"{fmean(cautioned):.1%}")


def brownian():
    """Returns too small for compounding to matter, and too frequent to miss a high or a low."""
    backtests = [[x / 1e4 for x in series("normal", seed, 400_000)] for seed in range(6)]
    table("Sharpe ratio, years", "mean, exact", "`outlook`", "95%, exact", "`outlook`", "range")
    for (sharpe, years), (mean, worst) in BROWNIAN.items():
        options = {"annualise": 8760, "annual_expected": sharpe, "years": years, **STILL}
        reports = [outlook(one, seed=seed, **options) for seed, one in enumerate(backtests)]
        means = [report.drawdown_mean / report.volatility for report in reports]
        worsts = [report.drawdown_95 / report.volatility for report in reports]
        figures = [f"{figure:.2f}" for figure in (mean, fmean(means), worst, fmean(worsts))]
        row(f"{sharpe}, {years}", *figures, f"{min(worsts):.2f} to {max(worsts):.2f}")


def judged(sweep, annualise, futures_of):
    """The shares of the winner's futures that break each of the outlook's figures."""
    panel = as_panel(sweep, returns=True)
    try:
        ours = outlook(panel, annualise=annualise, **STILL)
    except InputError:  # a fixed sweep that was taken for an optimiser's
        ours = outlook(audit(panel, annualise=annualise, search="fixed", **STILL))
    winner = as_panel(sweep[ours.name], returns=True)
    lucky = outlook(winner, annualise=annualise, annual_expected=ours.backtest_sharpe, **STILL)
    outcomes = []
    for future in futures_of(ours.name):
        drawdown, gain = drawdown_of(future), math.prod(1 + value for value in future) - 1
        is_outside = not ours.return_low <= gain <= ours.return_high
        outcomes.append((drawdown > ours.drawdown_95, drawdown > lucky.drawdown_95, is_outside))
    return [fmean(column) for column in zip(*outcomes)]


JUDGED = "drawdown over the 95% figure", "with the backtest's own drift", "return outside its range"


def winners(worlds="60"):
    truths = {
        "all 0.5": lambda random: [0.5] * 20,
        "spread by 0.5 about 0": lambda random: [random.gauss(0, 0.5) for _ in range(20)],
        "one at 1.5, the rest 0": lambda random: [1.5] + [0] * 19,
    }
    cases = [(kind, kind, lambda random: [0] * 20) for kind in KINDS]
    cases += [(f"normal, {name}", "normal", truth) for name, truth in truths.items()]
    table("Sweep", *JUDGED)
    for name, kind, truth in cases:
        row(name, *shares(one_world(kind, truth, f"{name} {at}") for at in range(int(worlds))))


def one_world(kind, truth, seed):
    sharpes = dict(zip(map(str, range(20)), truth(Random(seed))))
    sweep = {
        name: [value + sharpe * DAILY / 100 for value in noise]
        for (name, sharpe), noise in zip(sharpes.items(), world(kind, seed, periods=BACKTEST))
    }

    def futures_of(winner):
        return bins_of(series(kind, f"future {seed}", FUTURES * YEAR, sharpes[winner]), YEAR)

    return judged(sweep, YEAR, futures_of)


def watch_of(backtest, annual_expected):
    """The tests that `monitor` runs, without the outlook that takes most of its time."""
    return SequentialTests.of(VariantEstimate(backtest), annual_expected * DAILY, YEAR, 0.05)


def alarms(runs="1000"):
    table("Returns", "false alarm", "false positive", "false change of volatility")
    for kind in [*KINDS, "about 60 trades, skewed", *EXTREME_KINDS]:
        row(kind, *shares(false_findings(kind, seed) for seed in range(int(runs))))


def false_findings(kind, seed):
    """Whether five years of daily looks ever find what is not there."""
    both = series(kind, seed, BACKTEST + LIVE, 1)
    backtest, live = both[:BACKTEST], both[BACKTEST:]
    if not VariantEstimate(backtest).varies:  # `monitor` refuses such a backtest
        return False, False, False
    watch = watch_of(backtest, 1)
    worthless = watch.run_shortfall_test([value - DAILY / 100 for value in live])
    edge = any(watch.edge_pvalue(worthless, day) <= 0.05 for day in range(1, LIVE + 1))
    sums = enumerate(zip(accumulate(live), accumulate(value**2 for value in live)), 1)
    changed = any(
        watch.volatility_changed(math.sqrt(abs(squares - total**2 / count) / (count - 1)), count)
        for count, (total, squares) in sums
        if count > 1
    )
    return watch.run_shortfall_test(live).alarm_period is not None, edge, changed


def delays(runs="2000"):
    """A Sharpe ratio of 2 is expected, and from the first live day it is 2, 0 or -2."""
    import numpy

    truths = 2, 0, -2
    ours, estimates = {truth: [] for truth in truths}, []
    shortfalls = {truth: [] for truth in truths}  # running means, in the backtest's deviations
    for seed in range(int(runs)):
        backtest, noise = series("normal", seed, BACKTEST), series("normal", f"live {seed}", LIVE)
        watch, deviation = watch_of(backtest, 2), stdev(backtest)
        for truth in truths:
            live = [value + truth * DAILY / 100 for value in noise]
            ours[truth].append(watch.run_shortfall_test(live).alarm_period or math.inf)
            sums = numpy.cumsum(2 * DAILY - numpy.array(live) / deviation)
            shortfalls[truth].append(sums / numpy.arange(1, LIVE + 1))
        if seed < 100:
            estimates.append(watch.periods_to_alarm_if_no_edge())

    def show(name, rang):
        medians = [f"{median(rang[truth]):.0f}" for truth in truths[1:]]
        row(name, f"{false_alarms(rang[2]):.1%}", *medians)

    table("Test", "false alarms", "days, 2 falls to 0", "days, 2 falls to -2")
    show("`monitor`", ours)
    for target in (LIVE, YEAR, YEAR // 4):
        low, high = 0.001, 0.5  # the peer's level, set to ring falsely as often as ours does
        for _ in range(14):
            alpha = (low + high) / 2
            is_less = false_alarms(peer(shortfalls[2], alpha, target)) < false_alarms(ours[2])
            low, high = (alpha, high) if is_less else (low, alpha)
        rang = {truth: peer(shortfalls[truth], high, target) for truth in truths}
        show(f"`holdout-backtest`, `target={target}`, `alpha={high:.3f}`", rang)
    print(f"\nThe report's own figure for a fall to 0: {median(estimates):.0f} days")


def false_alarms(periods):
    return fmean(period < math.inf for period in periods)


def peer(shortfalls, alpha, target):
    """When the peer's interval first lies below the expected mean.

    Given the volatility, its width does not depend on the returns, so one call serves every run.
    """
    import holdout
    import numpy

    sequence = holdout.confidence_sequence(
        series("normal", 0, LIVE), alpha=alpha, volatility=1.0, target=target
    )
    widths = [math.inf] + [bound.half_width for bound in sequence.bounds]  # it starts on day 2
    is_out = numpy.array(shortfalls) > numpy.array(widths)
    return numpy.where(is_out.any(axis=1), is_out.argmax(axis=1) + 1, math.inf)


def times():
    def returns(periods, annualise):
        return [x * math.sqrt(YEAR / annualise) for x in series("student t(4)", periods, periods)]

    def seconds(analysis, *data, annualise):
        spent = []
        for _ in range(3):
            start = time.process_time()
            analysis(*data, annualise=annualise, annual_expected=1)
            spent.append(time.process_time() - start)
        return f"{min(spent):.2f}"

    table("Job", "seconds")
    rates = [(2400, "days", YEAR), (17_520, "hours", 8760), (525_600, "minutes", 525_600)]
    for periods, name, year in rates:
        spent = seconds(outlook, returns(periods, year), annualise=year)
        row(f"`outlook` for a year, from {periods:,} {name}", spent)
    backtest = returns(17_520, 8760)
    for periods in (1000, 100_000, 1_000_000):
        spent = seconds(monitor, backtest, returns(periods, 8760), annualise=8760)
        row(f"`monitor`, with {periods:,} live hours", spent)


if __name__ == "__main__":
    measures = {
        one.__name__: one for one in (decays, drops, brownian, winners, alarms, delays, times)
    }
    if len(sys.argv) < 2 or sys.argv[1] not in measures:
        sys.exit(__doc__)
    measures[sys.argv[1]](*sys.argv[2:])
