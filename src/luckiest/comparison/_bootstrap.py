"""One pass over the resamples, which feeds every test."""

from collections.abc import Mapping
from functools import partial
from itertools import compress
from typing import NamedTuple

from luckiest._core import chunks
from luckiest._sweep import Sweep
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._confidence_set import ConfidenceSet, Pairs, StandIn
from luckiest.comparison._observed import Lead, Ratio
from luckiest.comparison._resampler import Resample, Resampler
from luckiest.comparison._tests import Discoveries, RealityCheck, RomanoWolf, Spa, Studentiser
from luckiest.comparison._winner import WinnerNoise

_RESAMPLES_IN_A_TASK = 250


class BootstrapResults(NamedTuple):
    spa_pvalues: dict[str, float]  # for each lead
    reality_check_pvalue: float
    adjusted_pvalues: dict[str, float]  # Romano-Wolf, for each lead
    discoveries: set[str]
    confidence_set_pvalues: dict[str, float]  # for each Sharpe ratio
    winner_noise: WinnerNoise


class _Job(NamedTuple):
    """All that a worker needs. Leads are in ascending order of t, and Sharpe ratios descend."""

    resampler: Resampler
    blocking: Blocking
    widening: float
    means: list[float]
    t: list[float]
    fdr: float
    stand_ins: list[StandIn]
    sharpe_errors: list[float]


class _Tests:
    def __init__(self, job: _Job) -> None:
        resampler = job.resampler
        self.studentiser = Studentiser(job.t, resampler.usual_spreads, job.blocking.blocks)
        self.spa = Spa(job.t, job.blocking.periods)
        self.romano_wolf = RomanoWolf(job.t)
        self.discoveries = Discoveries(job.t, job.fdr)
        self.reality_check = RealityCheck(job.means, resampler.lead_units, job.widening)
        self.confidence_set = ConfidenceSet(job.stand_ins, resampler.sharpe_unit)
        self.winner_noise = WinnerNoise(job.sharpe_errors, resampler.sharpe_unit)

    def add(self, resample: Resample) -> None:
        t = self.studentiser.add(resample)
        self.spa.add(t)
        self.romano_wolf.add(t)
        self.discoveries.add(t)
        self.reality_check.add(resample.lead_sums)
        self.confidence_set.add(resample.sharpe_sums)
        self.winner_noise.add(resample.sharpe_sums)

    def merge(self, other: "_Tests") -> None:
        self.studentiser.merge(other.studentiser)
        self.spa.merge(other.spa)
        self.romano_wolf.merge(other.romano_wolf)
        self.discoveries.merge(other.discoveries)
        self.reality_check.merge(other.reality_check)
        self.confidence_set.merge(other.confidence_set)
        self.winner_noise.merge(other.winner_noise)


def _run_task(job: _Job, draws: range) -> _Tests:
    tests = _Tests(job)
    for resample in job.resampler.resamples(draws):
        tests.add(resample)
    return tests


def run_bootstrap(
    leads: Mapping[str, Lead],
    ratios: Mapping[str, Ratio],
    blocking: Blocking,
    resamples: int,
    sweep: Sweep,
) -> BootstrapResults:
    if not ratios:
        return BootstrapResults({}, 1.0, {}, set(), {}, WinnerNoise([], 1.0))
    by_t = sorted(leads, key=lambda name: leads[name].t)
    by_sharpe = sorted(ratios, key=lambda name: -ratios[name].sharpe)
    pairs = Pairs([ratios[name] for name in by_sharpe], blocking)
    job = _Job(
        resampler=Resampler(
            [leads[name].block_sums for name in by_t],
            [ratios[name].block_sums for name in by_sharpe],
            blocking,
            sweep.settings.seed,
        ),
        blocking=blocking,
        widening=blocking.widening(),
        means=[leads[name].mean for name in by_t],
        t=[leads[name].t for name in by_t],
        fdr=sweep.settings.fdr,
        stand_ins=pairs.stand_ins(),
        sharpe_errors=[ratios[name].error for name in by_sharpe],
    )
    tasks = chunks(resamples, _RESAMPLES_IN_A_TASK)
    tests, *others = sweep.workers.map("resamples", partial(_run_task, job), tasks)
    for other in others:
        tests.merge(other)

    least = tests.studentiser.least_pvalues([leads[name].trades for name in by_t], resamples)
    set_pvalues = tests.confidence_set.pvalues(pairs.deficits(), resamples)
    return BootstrapResults(
        spa_pvalues=dict(zip(by_t, tests.spa.pvalues(least))),
        reality_check_pvalue=tests.reality_check.pvalue(resamples),
        adjusted_pvalues=dict(zip(by_t, tests.romano_wolf.adjusted_pvalues(least, resamples))),
        discoveries=set(compress(by_t, tests.discoveries.kept(least, resamples, sweep.trials))),
        confidence_set_pvalues=dict(zip(by_sharpe, set_pvalues)),
        winner_noise=tests.winner_noise,
    )
