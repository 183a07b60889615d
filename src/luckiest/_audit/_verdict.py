"""The audit's answers, and the notes that qualify them."""

from statistics import fmean

from luckiest._audit._result import Verdict
from luckiest._audit._settings import AuditSettings
from luckiest._core import Note, Option, quoted
from luckiest.comparison import ComparisonReport, what_to_beat
from luckiest.data import Panel
from luckiest.selection import SelectionReport
from luckiest.sharpe import SearchKind, VariantEstimate
from luckiest.validation import PromotionReport

_BEST_PERIODS = 5
_LEAST_GAINS = 50  # among fewer, any five are a large part


def verdict_of(
    panel: Panel,
    search: SearchKind,
    comparison: ComparisonReport | None,
    selection: SelectionReport,
    windows: PromotionReport | None,
    settings: AuditSettings,
) -> Verdict:
    significance = settings.tests.significance
    edge_pvalue = None if comparison is None else comparison._winner_edge_pvalue
    selection_pvalue = selection.chance.pvalue if selection.chance else None
    return Verdict(
        edge=edge_pvalue is not None and edge_pvalue <= significance,
        selection=None if selection_pvalue is None else selection_pvalue <= significance,
        held_up=None if windows is None else windows.positive_in_both == 1,
        search=search.kind,
        edge_pvalue=edge_pvalue,
        selection_pvalue=selection_pvalue,
        significance=significance,
        against=what_to_beat(panel),
    )


def audit_notes(
    panel: Panel,
    search: SearchKind,
    selection: SelectionReport,
    windows: PromotionReport | None,
    settings: AuditSettings,
) -> list[Note]:
    notes = []
    if any(note.code == "trimmed" for note in selection.notes):
        notes.append(Note("trim-scope", "Only PBO drops those periods; the other tests use them."))
    if settings.windows is not None and windows is None:
        text = "The optimiser saw the tail or the cascade, so they cannot test its winner."
        notes.append(Note("windows-seen", text))
    if panel.adaptive and not search.is_adaptive and panel.unseen is None:
        text = "The source says that an optimiser chose these variants. If so, no test holds with "
        notes.append(Note("search-overruled", text, Option("search", "fixed"), "."))
    variants, trials = len(panel.names), settings.trials
    if trials > variants and panel.unseen is None and not search.is_adaptive:
        text = (
            f"Only {variants:,} of {trials:,} trials are here. The test for an edge and the"
            " forecast allow for the rest, as if they were like these."
        )
        notes.append(Note("unseen-trials", text))
    return notes


def other_winner_notes(best_seen: str, winner: str) -> list[Note]:
    if best_seen == winner:
        return []
    text = (
        f"{quoted(best_seen)} is best on all the seen periods, but this audit is of"
        f" {quoted(winner)}, which is best without the two windows. To audit another, use "
    )
    return [Note("winner-without-windows", text, Option("pick"), ".")]


def windfall_notes(name: str, lead: VariantEstimate) -> list[Note]:
    """Does the winner's gain rest on a few periods, far more than ordinary returns would?"""
    gains = sorted((value for value in lead.returns if value > 0), reverse=True)
    total, best = lead.mean * len(lead.returns), sum(gains[:_BEST_PERIODS])
    if len(gains) < _LEAST_GAINS or not 0 < total < 2 * best:
        return []
    # Any weak result is small beside its best periods, so those must be unusual too. Of normal
    # gains, the best five make at most a quarter of the sum, and are under five times the mean.
    if best < sum(gains) / 3 and best / _BEST_PERIODS < 8 * fmean(gains):
        return []
    text = (
        f"Over half of the gain of {quoted(name)} comes from its best {_BEST_PERIODS} periods."
        " Check them."
    )
    return [Note("few-periods-decide", text)]
