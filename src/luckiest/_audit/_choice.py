"""The variant that the user would hold: their own pick, or the best by their metric."""

from typing import NamedTuple

from luckiest._audit._settings import AuditSettings
from luckiest.comparison import flat_pick_error, leads_of
from luckiest.data import Panel
from luckiest.selection import tie_floor_of, whole_scores
from luckiest.sharpe import VariantEstimate, estimate_variants, first_best, no_winner_error


class Contest(NamedTuple):
    """The variants as they are judged: by their lead over the benchmark, if there is one."""

    leads: Panel
    own: dict[str, VariantEstimate]  # of each variant's own returns
    estimates: dict[str, VariantEstimate]  # of its lead; the same objects, without a benchmark
    scores: dict[str, float]  # of the leads that vary, by the user's metric
    winner: str

    @classmethod
    def of(cls, panel: Panel, settings: AuditSettings) -> "Contest":
        own = estimate_variants(panel)
        leads = leads_of(panel, settings.tests.lead)
        estimates = own if panel.benchmark is None else estimate_variants(leads)
        scores = _scores(leads, estimates, settings)
        if settings.pick is not None and settings.pick not in scores:
            raise flat_pick_error(settings.pick)
        # Copies of the benchmark have no lead to score, so the best of them is best on its own.
        winner = settings.pick or _best(scores or _scores(panel, own, settings), settings)
        return cls(leads, own, estimates, scores, winner)

    @property
    def has_lead(self) -> bool:
        return self.winner in self.scores


def _scores(
    panel: Panel, estimates: dict[str, VariantEstimate], settings: AuditSettings
) -> dict[str, float]:
    tests = settings.tests
    scores = whole_scores(panel, settings.pbo.metric, tests.ddof, tests.annualise)
    return {name: scores[name] for name in sorted(scores) if estimates[name].varies}


def _best(scores: dict[str, float], settings: AuditSettings) -> str:
    if not scores:
        raise no_winner_error()
    tie_floor = tie_floor_of(settings.pbo.metric)
    return list(scores)[first_best(list(scores.values()), tie_floor)]
