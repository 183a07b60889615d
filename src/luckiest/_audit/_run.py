"""From a sweep to a verdict: the analyses run together, and their questions kept apart."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from luckiest import __version__
from luckiest._core import (
    InputError,
    Note,
    Option,
    Progress,
    Window,
    number,
    periods_a_year,
    total_trials,
)
from luckiest.comparison import ComparisonReport, compare
from luckiest.data import Panel, PanelReport, compact, panel_for
from luckiest.selection import (
    METRICS_WITH_CHANCE,
    MetricChoice,
    SelectionReport,
    cscv,
    fit_to_blocks,
    fitting_blocks,
)
from luckiest.sharpe import SharpeReport, pvalue_of_best, sharpe_report
from luckiest.validation import PromotionReport, promote, window_evidence

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CURVES, _CURVE_POINTS = 30, 200


@dataclass(frozen=True)
class Verdict:
    """False means "not shown", which is not "shown to be false"."""

    edge: bool  # some variant's mean beats `against` by more than the luck of the search
    selection: bool | None  # choosing tells the variants apart; None if the metric has no test
    held_up: bool | None  # the winner was positive in both windows; None without windows
    edge_pvalue: float
    selection_pvalue: float | None
    significance: float
    against: str


@dataclass(frozen=True)
class BlockCount:
    blocks: int
    pbo: float
    standard_error: float | None  # from sampling the splits


class Curves(NamedTuple):
    """Running totals of returns, thinned for drawing."""

    rows: list[int]
    times: list[datetime]
    totals: dict[str, list[float]]


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditReport(PanelReport):
    """What `audit` found, with all that is needed to repeat it."""

    verdict: Verdict
    trials: int
    seed: int
    version: str
    data_hash: str  # SHA-256 of the names, times and returns that were analysed
    settings: dict[str, object]
    selection: SelectionReport
    comparison: ComparisonReport
    sharpe: SharpeReport
    windows: PromotionReport | None
    block_counts: tuple[BlockCount, ...]
    curves: Curves

    _headline = ("edge", "winner")
    _detail = ("curves", "table", "edge", "winner")

    @property
    def edge(self) -> bool:
        return self.verdict.edge

    @property
    def winner(self) -> str:
        return self.comparison.winner.name

    @property
    def table(self) -> list[dict[str, object]]:
        """One row a variant, best Sharpe ratio first."""
        wins = self.selection.chosen
        return [vars(row) | {"wins": wins.get(row.name, 0)} for row in self.comparison.table]


def audit(
    variants: Any,
    *,
    blocks: int,
    metric: MetricChoice,
    annualise: float | None = None,
    trials: int | None = None,
    benchmark: str | None = None,
    tail: Window | None = None,
    cascade: Window | None = None,
    overlap: int = 1,
    ddof: int = 1,
    trim: str | None = None,
    null_draws: int | None = None,
    sampled_splits: int | None = None,
    resamples: int | None = None,
    block_length: int | None = None,
    significance: float = 0.05,
    confidence: float = 0.9,
    seed: int = 0,
    rows: str | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> AuditReport:
    """Is the best result more than luck, can choosing tell the variants apart, what Sharpe ratio
    should be expected, and did the winner hold up in two windows?

    The options are those of `cscv` and `compare`, with their papers. `trials` is the total tried.
    `tail` and `cascade` are "FROM..TO" windows. Figures are per period unless `annualise` is given.

    >>> from random import Random
    >>> random = Random(2)
    >>> sweep = [[random.gauss(0.002, 0.01) for _ in range(500)] for _ in range(10)]
    >>> verdict = audit(sweep, blocks=10, metric="sharpe").verdict
    >>> verdict.edge, verdict.selection  # all are good, so the choice among them is pointless
    (True, False)
    """
    annualise = periods_a_year(annualise)
    significance = number("significance", significance, above=1e-12, below=0.5)
    if (tail is None) != (cascade is None):
        raise InputError("Give both ", Option("tail"), " and ", Option("cascade"), ", or neither.")
    if tail is None and overlap != 1:
        text = " applies only to the windows. The other tests measure any overlap themselves."
        raise InputError(Option("overlap"), text)
    panel = panel_for(variants, rows, annualise).against(benchmark)
    trials = total_trials(trials, panel.trials)
    searches = trials / len(panel.names)
    # By default, draw enough that a p-value can fall well below the significance.
    if resamples is None:
        resamples = max(999, min(19_999, math.ceil(5 * searches / significance)))
    if null_draws is None and metric in METRICS_WITH_CHANCE:
        null_draws = max(199, min(1_999, math.ceil(2 / significance) - 1))
    shared: Any = {"ddof": ddof, "seed": seed, "executor": executor, "progress": progress}
    scoring: Any = {
        "metric": metric,
        "annualise": None if callable(metric) else annualise,
        **shared,
    }

    selection = cscv(
        panel,
        blocks=blocks,
        trim=trim,
        null_draws=null_draws,
        sampled_splits=sampled_splits,
        **scoring,
    )
    comparison = compare(
        panel,
        annualise=annualise,
        resamples=resamples,
        block_length=block_length,
        significance=significance,
        confidence=confidence,
        **shared,
    )
    # No drawdown is shown, so the scale of the returns is no reason to refuse them.
    sharpe = sharpe_report(
        replace(panel, is_export=False),
        annualise=annualise,
        trials=trials,
        ddof=ddof,
        significance=significance,
    )
    winner, windows = comparison.winner.name, None
    if tail is not None and cascade is not None:
        alone = replace(panel, names=(winner,), returns=(panel.returns[panel.names.index(winner)],))
        options: Any = {
            "tail": tail,
            "cascade": cascade,
            "annualise": annualise,
            "overlap": overlap,
        }
        windows = promote(window_evidence(alone, **options), trials=trials)

    edge_pvalue = (
        comparison.spa_pvalue if searches == 1 else pvalue_of_best(comparison.spa_pvalue, searches)
    )
    selection_pvalue = selection.chance.pvalue if selection.chance else None
    notes = [*selection.notes, *comparison.notes, *_notes(panel, selection, comparison, trials)]
    return AuditReport(
        **panel.facts(),
        notes=tuple(dict.fromkeys(notes)),
        verdict=Verdict(
            edge=edge_pvalue <= significance,
            selection=None if selection_pvalue is None else selection_pvalue <= significance,
            held_up=None if windows is None else windows.positive_in_both == 1,
            edge_pvalue=edge_pvalue,
            selection_pvalue=selection_pvalue,
            significance=significance,
            against=comparison.against,
        ),
        trials=trials,
        seed=comparison.seed,
        version=__version__,
        data_hash=_hash(panel),
        settings={
            "blocks": selection.blocks,
            "metric": selection.metric,
            "ddof": selection.ddof,
            "annualise": annualise,
            "trim": trim,
            "trials": trials,
            "null_draws": null_draws,
            "sampled_splits": sampled_splits,
            "benchmark": comparison.benchmark,
            "resamples": comparison.resamples,
            "block_length": block_length,
            "significance": significance,
            "confidence": comparison.confidence,
            "tail": _spelled(tail),
            "cascade": _spelled(cascade),
            "overlap": overlap,
            "seed": comparison.seed,
        },
        selection=selection,
        comparison=comparison,
        sharpe=sharpe,
        windows=windows,
        block_counts=_block_counts(
            fit_to_blocks(panel, selection.blocks, trim), selection, scoring
        ),
        curves=_curves(panel, [row.name for row in comparison.table]),
    )


def _spelled(window: Window | None) -> str | None:
    return window if isinstance(window, str | None) else "..".join(map(str, window))


def _notes(
    panel: Panel, selection: SelectionReport, comparison: ComparisonReport, trials: int
) -> list[Note]:
    notes, count = [], len(panel.names)
    if selection.periods < panel.periods:
        notes.append(
            Note("trim-scope", "Only PBO uses the trimmed periods; the other tests use all.")
        )
    if trials > count:
        text = (
            f"Only {count:,} of {trials:,} trials are here. The test for an edge and the deflated"
            " Sharpe ratio allow for the rest; the corrected Sharpe ratio cannot, so it errs high."
        )
        notes.append(Note("unseen-trials", text))
    if pvalue_of_best(1 / (comparison.resamples + 1), trials / count) > comparison.significance:
        text = "For so many trials, no result could be significant with these resamples. Raise "
        notes.append(Note("few-resamples", text, Option("resamples"), "."))
    return notes


def _block_counts(panel: Panel, selection: SelectionReport, scoring: Any) -> tuple[BlockCount, ...]:
    counts, sample = [], 100 if callable(scoring["metric"]) else 1_000
    for blocks in sorted({selection.blocks, *fitting_blocks(panel.periods)[1:]}):
        run = selection
        if blocks != selection.blocks:
            run = cscv(panel, blocks=blocks, sampled_splits=sample, **scoring)
        counts.append(BlockCount(blocks, run.pbo, run.pbo_standard_error))
    return tuple(counts)


def _curves(panel: Panel, ranked: list[str]) -> Curves:
    """The best variant, and others spread evenly down the ranking."""
    rows = sorted({panel.periods * i // _CURVE_POINTS for i in range(_CURVE_POINTS + 1)})
    totals = {}
    for name in ranked[:: math.ceil(len(ranked) / _CURVES)]:
        running = list(accumulate(panel.returns[panel.names.index(name)], initial=0.0))
        totals[name] = [running[row] for row in rows]
    return Curves(
        rows, [panel.times[max(0, row - 1)] for row in rows] if panel.times else [], totals
    )


def _hash(panel: Panel) -> str:
    labels = panel.names, panel.benchmark_name, [time.isoformat() for time in panel.times or ()]
    digest = hashlib.sha256(ascii(labels).encode())
    for series in filter(None, (*panel.returns, panel.benchmark)):
        digest.update(compact(series))
    return digest.hexdigest()
