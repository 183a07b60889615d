"""From a checked panel to a verdict: the analyses run together, and their questions kept apart."""

from luckiest import __version__
from luckiest._audit._ahead import backtest_of, baseline_of, periods_to_settle
from luckiest._audit._choice import Contest
from luckiest._audit._curves import curves_of
from luckiest._audit._pbo import block_counts, selection_of
from luckiest._audit._result import AuditReport
from luckiest._audit._settings import AuditSettings, data_hash
from luckiest._audit._verdict import audit_notes, other_winner_notes, verdict_of, windfall_notes
from luckiest._audit._windows import in_windows, rows_of
from luckiest._core import Workers
from luckiest._outlook import default_horizon, outlook_of
from luckiest.comparison import ComparisonReport, comparison_of, comparison_on_unseen
from luckiest.data import Panel
from luckiest.search import SweepSource, seen_part, without_rows
from luckiest.selection import ReplayReport, ReplaySettings, parameter_map, replay_of
from luckiest.sharpe import (
    DecayReport,
    SearchKind,
    SharpeReport,
    SharpeSettings,
    decay_of,
    search_kind,
    sharpe_report_of,
)
from luckiest.validation import PromotionReport


def run_audit(
    panel: Panel, source: SweepSource | None, settings: AuditSettings, workers: Workers
) -> AuditReport:
    # 1. The search, on the periods that it saw. Only the winner is ever shown on the others.
    seen = seen_part(panel)
    contest = Contest.of(seen, settings)
    search = search_kind(seen, contest.own, settings.search)
    selection = selection_of(contest.leads, settings, workers)

    # 2. The windows, which may change the winner.
    best_seen = contest.winner
    contest, windows = _with_windows(panel, contest, search, settings)
    sharpe = _sharpe_report(contest, search, settings)

    # 3. The test for an edge, where a valid one exists.
    comparison = _comparison(panel, source, contest, search, settings, workers)

    # 4. What lies ahead.
    tests, lead = settings.tests, contest.estimates[contest.winner]
    baseline = baseline_of(panel, contest, comparison, settings)
    outlook = None
    if baseline.forecast is not None:
        horizon = default_horizon(baseline)
        outlook = outlook_of(
            baseline, horizon, seed=tests.seed, confidence=min(tests.confidence, 0.99)
        )

    notes = [note for part in (selection, comparison, outlook) if part for note in part.notes]
    if not any(note.code in ("one-period", "few-trades") for note in notes):
        notes += windfall_notes(contest.winner, lead)
    notes += other_winner_notes(best_seen, contest.winner)
    notes += audit_notes(panel, search, selection, windows, settings)
    return AuditReport(
        **panel.facts(),
        notes=tuple(dict.fromkeys(notes)),
        verdict=verdict_of(panel, search, comparison, selection, windows, settings),
        winner=contest.winner,
        backtest=backtest_of(seen, contest, settings),
        outlook=outlook,
        decay=_decay(contest, settings),
        periods_to_settle=None if comparison is None else periods_to_settle(lead, comparison),
        trials=settings.trials,
        seed=tests.seed,
        version=__version__,
        data_hash=data_hash(panel),
        settings=settings.as_options(panel, selection.metric),
        selection=selection,
        comparison=comparison,
        sharpe=sharpe,
        windows=windows,
        block_counts=block_counts(contest.leads, selection, settings, workers),
        replay=None if search.is_adaptive else _replay(contest, settings),
        parameters=parameter_map(contest.leads, contest.scores, contest.winner),
        _search=search,
        _curves=curves_of(panel, contest.winner, contest.own),
        _baseline=baseline,
    )


def _with_windows(
    panel: Panel, contest: Contest, search: SearchKind, settings: AuditSettings
) -> tuple[Contest, PromotionReport | None]:
    """The windows judge the variant that is best without them, which may not be the winner."""
    windows = settings.windows
    if windows is None:
        return contest, None
    rows, unseen = rows_of(windows, panel), panel.unseen or range(0)
    are_unseen = all(window[0] in unseen and window[-1] in unseen for window in rows)
    if search.is_adaptive and not are_unseen:
        return contest, None  # the optimiser has already fitted them
    candidate = Contest.of(without_rows(panel, [*rows, unseen]), settings).winner
    if panel.unseen is not None:  # those periods are opened for one variant only
        contest = contest._replace(winner=candidate)
    return contest, in_windows(panel, candidate, windows, settings)


def _sharpe_report(contest: Contest, search: SearchKind, settings: AuditSettings) -> SharpeReport:
    tests = settings.tests
    checked = SharpeSettings.checked(
        trials=settings.trials,
        annualise=tests.annualise,
        ddof=tests.ddof,
        significance=tests.significance,
    )
    return sharpe_report_of(contest.leads, contest.estimates, checked, search, contest.winner)


def _comparison(
    panel: Panel,
    source: SweepSource | None,
    contest: Contest,
    search: SearchKind,
    settings: AuditSettings,
    workers: Workers,
) -> ComparisonReport | None:
    tests, winner = settings.tests, contest.winner
    if not contest.has_lead:  # nothing to test, so any unseen periods stay shut
        return comparison_of(seen_part(panel), contest.own, tests, workers)
    if panel.unseen is not None:
        lead = contest.estimates[winner]
        return comparison_on_unseen(panel, winner, lead, source, tests, workers)
    if search.is_adaptive:
        return None
    return comparison_of(panel, contest.own, tests, workers, winner, contest.estimates)


def _decay(contest: Contest, settings: AuditSettings) -> DecayReport | None:
    tests = settings.tests
    return decay_of(
        contest.estimates[contest.winner],
        contest.winner,
        contest.leads.times,
        annualise=tests.annualise,
        significance=tests.significance,
        ddof=tests.ddof,
    )


def _replay(contest: Contest, settings: AuditSettings) -> ReplayReport | None:
    tests = settings.tests
    checked = ReplaySettings(settings.pbo.metric, tests.ddof, tests.annualise, tests.significance)
    return replay_of(contest.leads, checked)
