"""From a checked panel to a verdict: the analyses run together, and their questions kept apart."""

from collections.abc import Mapping

from luckiest import __version__
from luckiest._audit._curves import curves_of
from luckiest._audit._pbo import block_counts, selection_of
from luckiest._audit._result import AuditReport
from luckiest._audit._settings import AuditSettings, data_hash
from luckiest._audit._verdict import audit_notes, verdict_of
from luckiest._audit._windows import in_windows, rows_of
from luckiest._core import Workers
from luckiest.comparison import comparison_of, comparison_on_unseen
from luckiest.data import Panel
from luckiest.search import SweepSource, seen_part, without_rows
from luckiest.sharpe import (
    SearchKind,
    SharpeSettings,
    VariantEstimate,
    best_variant,
    estimate_variants,
    search_kind,
    sharpe_report_of,
)
from luckiest.validation import PromotionReport


def run_audit(
    panel: Panel, source: SweepSource | None, settings: AuditSettings, workers: Workers
) -> AuditReport:
    # 1. The search, on the periods that it saw. Only the winner is ever shown on the others.
    tests = settings.tests
    seen = seen_part(panel)
    selection = selection_of(seen, settings, workers)
    estimates = estimate_variants(seen)
    search = search_kind(seen, estimates, settings.search)
    sharpe_settings = SharpeSettings.checked(
        trials=settings.trials,
        annualise=tests.annualise,
        ddof=tests.ddof,
        significance=tests.significance,
    )
    sharpe = sharpe_report_of(seen, estimates, sharpe_settings, search)

    # 2. The winner, and the variant that the windows judge.
    winner, windows = _winner_and_windows(panel, estimates, search, settings)

    # 3. The test for an edge, where a valid one exists.
    comparison = None
    if panel.unseen is not None:
        comparison = comparison_on_unseen(panel, winner, estimates[winner], source, tests, workers)
    elif not search.is_adaptive:
        comparison = comparison_of(panel, estimates, tests, workers)

    notes = [*selection.notes, *(comparison.notes if comparison else ())]
    notes += audit_notes(panel, search, selection, windows, settings)
    return AuditReport(
        **panel.facts(),
        notes=tuple(dict.fromkeys(notes)),
        verdict=verdict_of(panel, search, comparison, selection, windows, settings),
        winner=winner,
        trials=settings.trials,
        seed=tests.seed,
        version=__version__,
        data_hash=data_hash(panel),
        settings=settings.as_options(panel, selection.metric),
        selection=selection,
        comparison=comparison,
        sharpe=sharpe,
        windows=windows,
        block_counts=block_counts(seen, selection, settings, workers),
        _search=search,
        _curves=curves_of(panel, winner, estimates),
    )


def _winner_and_windows(
    panel: Panel,
    estimates: Mapping[str, VariantEstimate],
    search: SearchKind,
    settings: AuditSettings,
) -> tuple[str, PromotionReport | None]:
    """The windows judge the variant that is best without them, which may not be the winner."""
    winner, windows = best_variant(estimates), settings.windows
    if windows is None:
        return winner, None
    rows, unseen = rows_of(windows, panel), panel.unseen or range(0)
    are_unseen = all(window[0] in unseen and window[-1] in unseen for window in rows)
    if search.is_adaptive and not are_unseen:
        return winner, None  # the optimiser has already fitted them
    outside = without_rows(panel, [*rows, unseen])
    candidate = best_variant(estimate_variants(outside))
    if panel.unseen is not None:
        winner = candidate  # the unseen periods are opened for one variant only
    return winner, in_windows(panel, candidate, windows, settings.trials)
