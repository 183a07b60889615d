"""From returns to a comparison report."""

from __future__ import annotations

import math
from array import array
from operator import sub
from typing import TYPE_CHECKING, Any

from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Workers,
    listed,
    number,
    periods_a_year,
    whole_number,
)
from luckiest._numerics import block_length as dependence_length
from luckiest.comparison._blocks import BLOCK_PER_REACH, Blocking
from luckiest.comparison._bootstrap import Statistic, run_bootstrap
from luckiest.comparison._result import ComparisonReport, VariantComparison, Winner
from luckiest.comparison._winner import corrected_sharpe, covariances
from luckiest.data import Floats, Panel, panel_for
from luckiest.sharpe import (
    FLAT,
    Sharpe,
    cash_notes,
    centre_and_deviation,
    first_best,
    flat_notes,
    influence,
    trade_notes,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_WORK = 25 * 10**10  # variants x resamples x blocks: several minutes of one core


def compare(
    variants: Any,
    *,
    annualise: float | None = None,
    benchmark: str | None = None,
    resamples: int = 999,
    block_length: int | None = None,
    significance: float = 0.05,
    confidence: float = 0.9,
    ddof: int = 1,
    seed: int = 0,
    rows: str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> ComparisonReport:
    """Does any variant beat the benchmark, given the search, and what Sharpe ratio should be
    expected from the best?

    `variants` are returns, not losses. `benchmark` names a column, and is otherwise zero.
    `block_length` is in periods, and automatic by default. `confidence` is that of the confidence
    set and of the winner's interval. Figures are per period unless `annualise` is given.

    White (2000), Hansen (2005), Romano and Wolf (2005), Hansen, Lunde and Nason (2011), and
    Andrews, Kitagawa and McCloskey (2024). `docs/comparison.md` lists our departures.

    >>> from random import Random
    >>> random = Random(1)
    >>> sweep = {name: [random.gauss(mean, 0.01) for _ in range(500)]
    ...          for name, mean in [("real", 0.003), ("noise", 0), ("more noise", 0)]}
    >>> report = compare(sweep)
    >>> report.spa_pvalue, report.confidence_set
    (0.001, ('real',))
    """
    annualise, seed = periods_a_year(annualise), whole_number("seed", seed, 0)
    resamples, ddof = (
        whole_number("resamples", resamples, 19, 10**6),
        whole_number("ddof", ddof, 0, 1),
    )
    significance = number("significance", significance, above=0, below=1)
    confidence = number("confidence", confidence, above=0.5, below=1 - 1e-9)
    panel = panel_for(variants, rows, annualise).against(benchmark)
    if panel.periods < 20:
        raise InputError(
            f"A block bootstrap needs at least 20 periods, not {panel.periods}. Give more."
        )
    shapes = dict(zip(panel.names, map(centre_and_deviation, panel.returns)))
    returns = {
        name: series for name, series in sorted(zip(panel.names, panel.returns)) if shapes[name][1]
    }
    if not returns:
        raise InputError(
            "No variant's returns vary, so there is nothing to compare. Check the data."
        )
    leads = _leads(returns, panel.benchmark, shapes)
    judged = [*returns.values(), *(leads.values() if panel.benchmark else ())]
    reach = max(map(dependence_length, judged))
    blocking = _blocking(panel, reach, block_length, resamples)

    metric = Sharpe(panel.periods, ddof)
    sharpes, influences = _sharpe_statistics(returns, shapes, metric, blocking)
    means = _mean_statistics(leads, blocking)
    workers = Workers(executor, progress)
    outcome = run_bootstrap(list(means.values()), sharpes, blocking, resamples, seed, workers)

    ratios = [sharpe.value for sharpe in sharpes]
    best, scale = first_best(ratios), math.sqrt(annualise or 1)
    reach = reach if block_length is None else block_length / BLOCK_PER_REACH
    spread = covariances(influences, best, blocking, reach)
    expected = corrected_sharpe(ratios, best, *spread, outcome, confidence)
    adjusted, kept = dict(zip(means, outcome.adjusted)), dict(zip(returns, outcome.set_pvalues))
    annual = {name: ratio * scale for name, ratio in zip(returns, ratios)}
    base = centre_and_deviation(panel.benchmark) if panel.benchmark else (0.0, 0.0)
    table = tuple(
        VariantComparison(
            name=name,
            sharpe=annual.get(name),
            mean=(shapes[name][0] - base[0]) * (annualise or 1),
            t=means[name].value / means[name].error if name in means else None,
            adjusted_pvalue=adjusted.get(name),
            confidence_set_pvalue=kept.get(name),
        )
        for name in sorted(panel.names, key=lambda name: (-annual.get(name, -math.inf), name))
    )
    level = round(1 - confidence, 12)
    notes = flat_notes([name for name in panel.names if name not in returns])
    notes += cash_notes(list(returns), ratios) + trade_notes(*list(returns.items())[best])
    notes += _test_notes(panel, [name for name in returns if name not in means], blocking)
    if 1 / (resamples + 1) > significance:
        text = f"With {resamples:,} resamples no p-value can reach {significance:g}. Raise "
        notes.append(Note("few-resamples", text, Option("resamples"), "."))
    return ComparisonReport(
        **panel.facts(),
        notes=(*panel.notes, *notes),
        annualise=annualise,
        ddof=ddof,
        resamples=resamples,
        block_length=blocking.length,
        seed=seed,
        significance=significance,
        confidence=confidence,
        benchmark=panel.benchmark_name,
        against=panel.benchmark_name or ("cash" if panel.in_excess else "zero"),
        benchmark_sharpe=scale * metric.ratio(*base) if base[1] else None,
        spa_pvalue=outcome.spa,
        reality_check_pvalue=outcome.reality_check,
        confidence_set=tuple(row.name for row in table if kept.get(row.name, 0) >= level),
        winner=Winner(list(returns)[best], *(scale * x for x in (ratios[best], *expected))),
        table=table,
    )


def _leads(
    returns: dict[str, Floats], benchmark: Floats | None, shapes: dict[str, tuple[float, float]]
) -> dict[str, Floats]:
    """Each variant's return less the benchmark's, where that varies by more than rounding."""
    if benchmark is None:
        return returns
    leads = {name: array("d", map(sub, series, benchmark)) for name, series in returns.items()}
    return {k: v for k, v in leads.items() if centre_and_deviation(v)[1] > FLAT * shapes[k][1]}


def _sharpe_statistics(
    returns: dict[str, Floats],
    shapes: dict[str, tuple[float, float]],
    metric: Sharpe,
    blocking: Blocking,
) -> tuple[list[Statistic], list[Floats]]:
    """With each variant's influence series, by bin."""
    influences: list[Floats] = [
        array("d", influence(blocking.bins(series), *shapes[name]))
        for name, series in returns.items()
    ]
    ratios = (metric.ratio(*shapes[name]) for name in returns)
    return [_statistic(*pair, blocking) for pair in zip(ratios, influences)], influences


def _mean_statistics(leads: dict[str, Floats], blocking: Blocking) -> dict[str, Statistic]:
    """Of the leads whose blocks differ, so that they can be tested."""
    means = {}
    for name, lead in leads.items():
        totals = list(map(sum, blocking.bins(lead)))
        mean = _statistic(sum(lead) / blocking.periods, totals, blocking)
        if mean.error > FLAT * abs(mean.value):
            means[name] = mean._replace(least_pvalue=0.5 ** (len(totals) - totals.count(0)))
    return means


def _statistic(value: float, bins: Floats, blocking: Blocking) -> Statistic:
    sums = blocking.centred_sums(bins)
    return Statistic(value, blocking.error_of_mean(sums), array("d", sums))


def _blocking(panel: Panel, reach: float, length: int | None, resamples: int) -> Blocking:
    if length is None:
        blocking = Blocking.automatic(panel.periods, reach)
    else:
        length = whole_number("block_length", length, 1, panel.periods // 3)
        blocking = Blocking.of_length(panel.periods, length)
    work = (len(panel.names) + 30) * resamples * (blocking.blocks + 200)
    if work > _MOST_WORK:
        raise InputError(
            f"{resamples:,} resamples of {blocking.blocks:,} blocks for {len(panel.names):,}"
            " variants would take too long. Lower ",
            Option("resamples"),
            " or raise ",
            Option("block_length"),
            ".",
        )
    return blocking


def _test_notes(panel: Panel, untested: list[str], blocking: Blocking) -> list[Note]:
    notes = []
    if untested:
        text = f"Not tested, since their lead over the benchmark does not vary: {listed(untested)}."
        notes.append(Note("untested", text))
    if blocking.blocks < 10:
        text = (
            f"Blocks of {blocking.length:,} periods leave only {blocking.blocks} to resample, so"
            " the tests are weak and their p-values rough."
        )
        notes.append(Note("few-bootstrap-blocks", text))
    if panel.benchmark:
        text = (
            "The tests ask for a higher mean than the benchmark's, which more risk alone can give."
        )
        notes.append(Note("higher-mean", text))
    return notes
