"""Runs the bootstrap. Each resample is drawn once, and is passed to every test.

The tests for an edge examine the mean of each variant's *lead*, which is its alpha or active return
over the benchmark, or its own return if there is no benchmark. The confidence set and the
winner's-curse correction examine the Sharpe ratios of the leads, called *ratios* here.

The resamples are divided into *tasks*, which workers can run in parallel.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from luckiest._core import Workers, chunks, sampled_pvalue
from luckiest._sweep import Sweep
from luckiest.comparison._blocks import Blocking
from luckiest.comparison._confidence_set import ConfidenceSet, Pairs, StandIn
from luckiest.comparison._null import NullDistribution, UpperTails
from luckiest.comparison._observed import ObservedLead, ObservedSharpe
from luckiest.comparison._resampler import Resample, Resampler
from luckiest.comparison._tests import Discoveries, RealityCheck, RomanoWolf, Spa, Studentiser
from luckiest.comparison._winner import LargestSharpeError
from luckiest.sharpe import pvalue_of_best

_RESAMPLES_IN_A_TASK = 250
# A p-value counts as close to the significance level if it is within this many Monte Carlo standard
# errors of that level. A p-value that is further away has a chance of under about 1 in 200 of being
# on the wrong side of the level because of Monte Carlo error.
_CLOSE_STANDARD_ERRORS = 2.6


class BootstrapResults(NamedTuple):
    """What all the tests found in one set of resamples."""

    resamples: int
    spa_pvalue: float  # the lowest p-value of any lead, not yet adjusted for missing trials
    reality_check_pvalue: float
    adjusted_pvalues: dict[str, float]  # for each lead, adjusted for all the trials
    discoveries: set[str]  # the variants that pass the Benjamini-Hochberg test
    confidence_set_pvalues: dict[str, float]  # for each Sharpe ratio
    # Each resample's largest error in any Sharpe ratio, for the winner's-curse correction.
    winner_noise: LargestSharpeError
    null: NullDistribution | None  # the resampled t statistics, or None if no lead varies


class _Job(NamedTuple):
    """A worker's inputs.

    The lists that describe leads are in ascending order of observed t. The lists that describe
    Sharpe ratios run from the highest ratio to the lowest.
    """

    resampler: Resampler
    blocking: Blocking  # the length and number of the bootstrap's blocks
    # The Reality Check multiplies its resampled means by this factor. Their spread is estimated
    # from a limited number of blocks, so the factor widens it as Student's t widens the normal.
    widening: float
    # For the Reality Check: each lead's mean over all periods, counting 0 outside its own history.
    means: list[float]
    t: list[float]
    sign_test_pvalues: list[float]  # a lower bound on each p-value; see `ObservedLead.least_pvalue`
    significance: float
    fdr: float
    # To save time, the confidence set resamples the null distributions of at most three variants.
    # Those stand in for the null distributions of all the others.
    stand_ins: list[StandIn]
    sharpe_errors: list[float]


class _Tests:
    """Every test's running counts, over the resamples that one task has drawn."""

    def __init__(self, job: _Job) -> None:
        resampler = job.resampler
        self.observed_t = job.t
        self.sign_test_pvalues = job.sign_test_pvalues
        # The studentiser computes each resampled t. It puts a floor under each lead's resampled
        # variance. The floor is set from `usual_squares`, the sum of squares in a typical resample.
        self.studentiser = Studentiser(resampler.usual_squares, job.blocking.block_count)
        self.spa = Spa(job.t, job.blocking.periods)
        self.romano_wolf = RomanoWolf(job.t)
        self.discoveries = Discoveries(job.t, job.fdr)
        self.tails = UpperTails(job.significance)  # keeps each resample's high t statistics
        # `lead_units` and `sharpe_unit` convert a resample's sums to means and to Sharpe ratios.
        self.reality_check = RealityCheck(job.means, resampler.lead_units, job.widening)
        self.confidence_set = ConfidenceSet(job.stand_ins, resampler.sharpe_unit)
        self.winner_noise = LargestSharpeError(job.sharpe_errors, resampler.sharpe_unit)

    def add(self, resample: Resample) -> None:
        """Pass one resample to every test."""
        t = self.studentiser.add(resample)
        self.spa.add(t)
        self.romano_wolf.add(t)
        self.discoveries.add(t)
        self.tails.add(t)
        self.reality_check.add(resample.lead_sums)
        self.confidence_set.add(resample.sharpe_sums)
        self.winner_noise.add(resample.sharpe_sums)

    def merge(self, other: "_Tests") -> None:
        """Add the counts from another task."""
        self.studentiser.merge(other.studentiser)
        self.spa.merge(other.spa)
        self.romano_wolf.merge(other.romano_wolf)
        self.discoveries.merge(other.discoveries)
        self.tails.merge(other.tails)
        self.reality_check.merge(other.reality_check)
        self.confidence_set.merge(other.confidence_set)
        self.winner_noise.merge(other.winner_noise)

    def pvalue_floors(self, resamples: int) -> list[float]:
        """The lower bound on each lead's p-value. It is the larger of two bounds.

        - The tests raise any resampled variance that is below a minimum. The first bound is the
          share of resamples whose variance was raised, and whose t would otherwise have reached the
          observed t. It matters for a variant with a few large losses. A resample that misses those
          losses has a tiny variance and a high t, and raising the variance hides that t.
        - The second bound comes from a sign test, for a variant with few trades.
        """
        from_unfloored_t = self.studentiser.pvalue_floors(self.observed_t, resamples)
        return list(map(max, from_unfloored_t, self.sign_test_pvalues))

    def pvalues(self, resamples: int) -> list[float]:
        """Each lead's final p-value: the lower of its SPA and Romano-Wolf p-values.

        SPA is Hansen's test for superior predictive ability. Taking the lower of two p-values is
        usually invalid, but here it is safe. The stepwise SPA test (Hsu, Hsu and Kuan 2010), which
        combines SPA's recentring with Romano and Wolf's stepdown, is valid. Neither of the two
        p-values can be below that test's p-value, so their minimum cannot be below it either.
        """
        least = self.pvalue_floors(resamples)
        stepped_down = self.romano_wolf.adjusted_pvalues(least, resamples)
        return list(map(min, self.spa.pvalues(least), stepped_down))


def _run_task(job: _Job, draws: range) -> _Tests:
    tests = _Tests(job)
    for resample in job.resampler.resamples(draws):
        tests.add(resample)
    return tests


def _run(job: _Job, draws: range, workers: Workers) -> _Tests:
    """Draw these resamples in tasks, and merge their counts."""
    tasks = [draws[part.start : part.stop] for part in chunks(len(draws), _RESAMPLES_IN_A_TASK)]
    tests, *others = workers.map("resamples", partial(_run_task, job), tasks)
    for other in others:
        tests.merge(other)
    return tests


def sidak_adjusted(pvalue: float, trials_per_variant: float) -> float:
    """A p-value adjusted for the trials that are not in the data, by Šidák's 1 - (1 - p)^m.

    The missing trials are treated as further sweeps, independent of the one in the data and of the
    same size. The total number of sweeps, m, is `trials_per_variant`. For example, if 300 variants
    were tried and 100 of them are in the data, m is 3.
    """
    return pvalue if trials_per_variant == 1 else pvalue_of_best(pvalue, trials_per_variant)


def _unadjusted_level(sweep: Sweep) -> float:
    """The highest p-value that is still significant after `sidak_adjusted` has adjusted it."""
    return pvalue_of_best(sweep.settings.significance, 1 / sweep.trials_per_variant)


def _is_close(pvalue: float, resamples: int, sweep: Sweep) -> bool:
    """Whether Monte Carlo error could put a p-value on the other side of the significance level.

    The p-value and the level are compared by their square roots, because the square root of a small
    sampled proportion has a standard error of about 1 / (2 sqrt(resamples)), whatever its value.
    """
    smallest_pvalue = sampled_pvalue(0, resamples)  # 1 / (resamples + 1)
    share = max(0.0, pvalue - smallest_pvalue)  # the share of resamples that reached the observed t
    distance = abs(math.sqrt(share) - math.sqrt(_unadjusted_level(sweep)))
    return distance * 2 * math.sqrt(resamples) < _CLOSE_STANDARD_ERRORS


def _job_of(
    leads: Sequence[ObservedLead],
    ratios: Sequence[ObservedSharpe],
    pairs: Pairs,
    blocking: Blocking,
    sweep: Sweep,
) -> _Job:
    """Pack what a worker needs. The leads and ratios must already be in `_Job`'s order."""
    return _Job(
        resampler=Resampler(
            [lead.block_sums for lead in leads],
            [ratio.block_sums for ratio in ratios],
            blocking,
            sweep.settings.seed,
        ),
        blocking=blocking,
        widening=blocking.widening(),
        means=[lead.mean * lead.share_of_periods for lead in leads],
        t=[lead.t for lead in leads],
        sign_test_pvalues=[lead.least_pvalue for lead in leads],
        significance=sweep.settings.significance,
        fdr=sweep.settings.fdr,
        stand_ins=pairs.stand_ins(),
        sharpe_errors=[ratio.error for ratio in ratios],
    )


def run_bootstrap(
    leads: Mapping[str, ObservedLead],
    ratios: Mapping[str, ObservedSharpe],
    blocking: Blocking,
    resamples: int,
    resamples_if_close: int,
    sweep: Sweep,
) -> BootstrapResults:
    """Run every test on the same resamples.

    The number drawn at first is `resamples`. Two p-values decide the verdict: the lowest of any
    variant, and the winner's. If either is so close to the significance level that another seed
    might change the verdict, more resamples are drawn, to make a total of `resamples_if_close`.
    """
    if not ratios:
        return BootstrapResults(
            resamples, 1.0, 1.0, {}, set(), {}, LargestSharpeError([], 1.0), None
        )
    by_t = sorted(leads, key=lambda name: leads[name].t)
    by_sharpe = sorted(ratios, key=lambda name: -ratios[name].sharpe)
    ordered_ratios = [ratios[name] for name in by_sharpe]
    pairs = Pairs(ordered_ratios, blocking)  # the gaps between ratios, for the confidence set
    job = _job_of([leads[name] for name in by_t], ordered_ratios, pairs, blocking, sweep)

    tests = _run(job, range(resamples), sweep.workers)
    pvalues = dict(zip(by_t, tests.pvalues(resamples)))
    deciding = min(pvalues.values(), default=1.0), pvalues.get(sweep.winner, 1.0)
    is_close = any(_is_close(pvalue, resamples, sweep) for pvalue in deciding)
    if is_close and resamples_if_close > resamples:
        tests.merge(_run(job, range(resamples, resamples_if_close), sweep.workers))
        resamples = resamples_if_close
        pvalues = dict(zip(by_t, tests.pvalues(resamples)))
    if all(lead.t <= 0 for lead in leads.values()):  # Hansen's statistic is then 0
        pvalues = dict.fromkeys(by_t, 1.0)

    is_discovery = tests.discoveries.kept(tests.pvalue_floors(resamples), resamples, sweep.trials)
    deficits = pairs.deficits()  # the largest standardised gap by which each ratio trails a rival
    set_pvalues = tests.confidence_set.pvalues(deficits, resamples)
    return BootstrapResults(
        resamples=resamples,
        spa_pvalue=min(pvalues.values(), default=1.0),
        reality_check_pvalue=tests.reality_check.pvalue(resamples),
        adjusted_pvalues={
            name: sidak_adjusted(p, sweep.trials_per_variant) for name, p in pvalues.items()
        },
        discoveries=set(compress(by_t, is_discovery)),
        confidence_set_pvalues=dict(zip(by_sharpe, set_pvalues)),
        winner_noise=tests.winner_noise,
        null=NullDistribution(
            leads={name: leads[name]._replace(block_sums=()) for name in by_t},
            blocking=blocking,
            maxima=sorted(tests.spa.statistics),
            tails=tests.tails,
            unfloored=dict(zip(by_t, tests.studentiser.unfloored)),
            level=_unadjusted_level(sweep),
        ),
    )
