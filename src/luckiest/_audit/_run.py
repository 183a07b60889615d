"""From a checked panel to a verdict: the analyses run together, and their questions kept apart."""

from dataclasses import replace

from luckiest import __version__
from luckiest._audit._curves import curves_of
from luckiest._audit._pbo import block_counts, selection_of
from luckiest._audit._result import AuditReport, Verdict
from luckiest._audit._settings import AuditSettings, data_hash
from luckiest._core import InputError, Note, Option, Workers
from luckiest.comparison import ComparisonReport, comparison_of
from luckiest.data import Panel
from luckiest.selection import SelectionReport
from luckiest.sharpe import SharpeSettings, estimate_variants, pvalue_of_best, sharpe_report_of
from luckiest.validation import PromotionReport, promote, window_evidence


def run_audit(panel: Panel, settings: AuditSettings, workers: Workers) -> AuditReport:
    tests = settings.tests
    selection = selection_of(panel, settings, workers)
    estimates = estimate_variants(panel)
    comparison = comparison_of(panel, estimates, tests, workers)
    sharpe_settings = SharpeSettings.checked(
        trials=settings.trials,
        annualise=tests.annualise,
        ddof=tests.ddof,
        significance=tests.significance,
    )
    windows = _in_windows(panel, comparison.winner.name, settings)
    notes = [*selection.notes, *comparison.notes, *_notes(panel, selection, settings)]
    return AuditReport(
        **panel.facts(),
        notes=tuple(dict.fromkeys(notes)),
        verdict=_verdict(comparison, selection, windows, settings.trials),
        trials=settings.trials,
        seed=tests.seed,
        version=__version__,
        data_hash=data_hash(panel),
        settings=settings.as_options(panel, selection.metric),
        selection=selection,
        comparison=comparison,
        sharpe=sharpe_report_of(panel, estimates, sharpe_settings),
        windows=windows,
        block_counts=block_counts(panel, selection, settings, workers),
        _curves=curves_of(panel, [row.name for row in comparison.table]),
    )


def _in_windows(panel: Panel, winner: str, settings: AuditSettings) -> PromotionReport | None:
    if settings.windows is None:
        return None
    tail, cascade, overlap = settings.windows
    annualise = settings.tests.annualise
    if annualise is None:
        raise InputError("The windows use annual Sharpe ratios. Give ", Option("annualise"), ".")
    alone = replace(panel, names=(winner,), returns=(panel.returns[panel.names.index(winner)],))
    evidence = window_evidence(
        alone, tail=tail, cascade=cascade, annualise=annualise, overlap=overlap
    )
    return promote(evidence, trials=settings.trials)


def _verdict(
    comparison: ComparisonReport,
    selection: SelectionReport,
    windows: PromotionReport | None,
    trials: int,
) -> Verdict:
    significance, edge_pvalue = comparison.significance, comparison.spa_pvalue
    if trials > comparison.variants:  # as if the sweep were one of several like it
        edge_pvalue = pvalue_of_best(edge_pvalue, trials / comparison.variants)
    selection_pvalue = selection.chance.pvalue if selection.chance else None
    return Verdict(
        edge=edge_pvalue <= significance,
        selection=None if selection_pvalue is None else selection_pvalue <= significance,
        held_up=None if windows is None else windows.positive_in_both == 1,
        edge_pvalue=edge_pvalue,
        selection_pvalue=selection_pvalue,
        significance=significance,
        against=comparison.against,
    )


def _notes(panel: Panel, selection: SelectionReport, settings: AuditSettings) -> list[Note]:
    notes, variants, trials = [], len(panel.names), settings.trials
    if selection.periods < panel.periods:
        text = "Only PBO uses the trimmed periods; the other tests use all."
        notes.append(Note("trim-scope", text))
    if trials > variants:
        text = (
            f"Only {variants:,} of {trials:,} trials are here. The test for an edge and the"
            " deflated Sharpe ratio allow for the rest; the corrected Sharpe ratio cannot, so it"
            " errs high."
        )
        notes.append(Note("unseen-trials", text))
    least_pvalue = pvalue_of_best(1 / (settings.tests.resamples + 1), trials / variants)
    if least_pvalue > settings.tests.significance:
        text = "For so many trials, no result could be significant with these resamples. Raise "
        notes.append(Note("few-resamples", text, Option("resamples"), "."))
    return notes
