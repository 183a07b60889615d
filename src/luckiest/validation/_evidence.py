"""A candidate's *evidence*: the figures that the promotion gates judge.

A *candidate* is a strategy that the user is thinking of trading, and a *gate* is a threshold that
one of its figures must clear. The figures come from the candidate's test returns in two passes.
Pass A tests on the latest part of the history. By default, Pass B tests on the *cascade*, which is
an earlier regime such as a crash. A *run* is one training and test of the candidate, with one
random seed, in one pass or cross-validation fold.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from operator import mul
from statistics import correlation, fmean, median
from typing import Literal, NamedTuple

from luckiest._core import InputError, Note, Option, number, periods_a_year, quoted, whole_number
from luckiest._numerics import percentile, ranks
from luckiest._sweep import Estimate, TrackRecord, VariantEstimate, drawdown_of
from luckiest.data import Floats, Panel

Form = Literal["cascade-strict", "cascade-excluded"]
# One candidate's dated returns in one pass, kept for a test of alpha. Each panel has one column for
# each seed. There is one panel, unless form="cascade-excluded" cuts the cascade out of the middle
# of Pass B's test window. There is then one panel before the cascade, and one after it.
Pieces = Sequence[Panel]

MIN_PERIODS = 4  # the fewest test periods allowed in a pass or a fold
MIN_FOLDS = 4  # with three folds, a perfect rank correlation occurs by chance one time in six

# Returns *overlap* if each one spans several periods, and a new one is recorded in every period.
# With a span of two periods their lag-1 autocorrelation is 1/2, and with a longer span it is
# higher. Ordinary returns have almost none. So returns are taken to overlap if their
# autocorrelation is above 1/3, and is also more than 4 standard errors above 0.
_OVERLAP_CORRELATION = 1 / 3
_OVERLAP_STANDARD_ERRORS = 4  # strict enough to avoid false positives among thousands of runs


@dataclass(frozen=True)
class PassWindow:
    """The periods that a pass was tested on.

    Attributes:
        first: the time of the first period.
        last: the time of the last period.
        periods: the number of test periods.
    """

    first: datetime
    last: datetime
    periods: int


@dataclass(frozen=True, kw_only=True)
class PassSetting:
    """How the two out-of-sample tests, Pass A and Pass B, were run.

    Attributes:
        annualise: periods in a year.
        overlap: how many periods each return spans, such as 24 for a 24-hour return that is
            recorded on every hourly row.
        pass_a: the periods that Pass A was tested on.
        pass_b: the periods that Pass B was tested on.
        form: which periods Pass B was tested on. "cascade-strict" means the window `cascade`, an
            earlier regime such as a crash. "cascade-excluded" means a separate window, given as the
            option `test`, without any periods that are also in `cascade`.
        dropped: the names of the candidates that were left out because they had missing values.
            They still count as trials.
    """

    annualise: float
    overlap: int
    pass_a: PassWindow
    pass_b: PassWindow
    form: Form = "cascade-strict"
    dropped: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """The figures known for one candidate. A figure that is None or NaN counts as no evidence.

    The figures come from two out-of-sample tests: Pass A on the latest data, and Pass B on an
    earlier regime. `run_passes` and `window_evidence` return `Evidence` objects. If you have the
    figures already, you can construct one yourself.

    Attributes:
        name: the candidate's name.
        pass_a_sharpe: the annual Sharpe ratio in Pass A, as the median over seeds.
        pass_b_sharpe: the annual Sharpe ratio in Pass B, as the median over seeds.
        pass_b_p10: the 10th percentile over seeds of Pass B's annual Sharpe ratio.
        max_drawdown: the account's maximum drawdown, as a fraction, in the worst pass and seed. It
            is measured before any risk-free rate is subtracted. Its sign is ignored, so 0.12 and
            -0.12 both mean 12%.
        fold_correlation: Spearman's rank correlation, across cross-validation folds, between the
            model's objective (the score that training maximises) and its Sharpe ratio. Both are
            measured on each fold's test rows. It is from -1 to 1.
        flags: the names of the faults that were found, such as "OVER_CAPITAL". That flag means that
            the losses used up all the capital, or that gross exposure exceeded its limit. The field
            is empty if no fault was found, and None if no check for faults was made.
        gross_exposure: the largest gross exposure (long plus short) in either pass, as a multiple
            of capital.
        runs_without_exposure: how many runs left their gross exposure unreported in at least one
            period. A run is one seed in one pass.
        pass_a_error: the standard error of the annual `pass_a_sharpe`.
        pass_b_error: the standard error of the annual `pass_b_sharpe`.
        pass_a_degrees: the degrees of freedom of `pass_a_error`, for a t test.
        pass_b_degrees: the degrees of freedom of `pass_b_error`, for a t test.
        pass_a_periods: how many periods Pass A was tested on.
        pass_b_periods: how many periods Pass B was tested on.
        fold_sharpe: the annual Sharpe ratio on a fold's test rows, as the median over folds.
        path_sharpes: the annual Sharpe ratio of each backtest path from combinatorial purged
            cross-validation (CPCV), as the median over seeds. Each path covers Pass A's training
            periods. It is empty unless the splitter was a `CombinatorialPurgedCV`.
        seeds: how many seeds were run in Pass B.
        folds: how many cross-validation folds were run.
        setting: how the passes were run; None for evidence that you gave as summary figures, and
            not as returns.
        notes: what was dropped, filled or converted as the evidence was read.
    """

    name: str
    pass_a_sharpe: float | None = None
    pass_b_sharpe: float | None = None
    pass_b_p10: float | None = None
    max_drawdown: float | None = None
    fold_correlation: float | None = None
    flags: Sequence[str] | None = None
    gross_exposure: float | None = None
    runs_without_exposure: int | None = None
    pass_a_error: float | None = None
    pass_b_error: float | None = None
    pass_a_degrees: float | None = None
    pass_b_degrees: float | None = None
    pass_a_periods: float | None = None
    pass_b_periods: float | None = None
    fold_sharpe: float | None = None
    path_sharpes: tuple[float, ...] = ()
    seeds: int | None = None
    folds: int | None = None
    setting: PassSetting | None = None
    notes: tuple[Note, ...] = ()
    # The returns of Pass A and Pass B with their dates, from which alpha can be estimated later.
    _dated_returns: tuple[Pieces, Pieces] | None = field(default=None, repr=False, compare=False)
    # The conservative t statistics of Pass A and Pass B (see `PassScore.corrected_t`). In each
    # pass, the significance test in `promote` uses min(corrected t, Sharpe ratio / standard error).
    # If the user supplied the figures, there are no returns from which to compute a corrected t.
    # The default, infinity, then has no effect on that minimum.
    _corrected_t: tuple[float, float] = field(
        default=(math.inf, math.inf), repr=False, compare=False
    )

    # The attributes to leave out of each candidate's JSON. The report from `promote` has them once.
    _detail = ("setting", "notes")


class SeedRun(NamedTuple):
    """One candidate's results with one seed, in one pass or fold."""

    returns: Floats  # one return for each period
    peak_exposure: float | None  # the largest gross exposure, or None if none was reported
    has_every_exposure: bool  # whether the exposure is known in every period
    objective: float = math.nan  # the score that training maximises, measured on the test rows
    returns_before_risk_free: Floats | None = None  # None if no risk-free rate was subtracted


class PassScore(NamedTuple):
    """One pass's annual Sharpe ratio, as the median over seeds, with the inputs to its t test."""

    sharpe: float
    error: float | None  # the standard error, or None if every run's returns are constant
    degrees: float  # the degrees of freedom of `error`
    # A conservative t statistic, from `TrackRecord.t_statistic`. It is lower than the plain t if
    # the returns show a pattern that inflates t, such as betting more during a drawdown.
    corrected_t: float


class FoldScore(NamedTuple):
    """The training objective and the annual Sharpe ratio, both measured on a fold's test rows."""

    objective: float
    sharpe: float


def checked_annualise_and_overlap(
    annualise: float | None, overlap: int | None
) -> tuple[float, int]:
    """Validate `annualise` and `overlap`, and return both. `overlap` defaults to 1."""
    if annualise is None:
        raise InputError("The passes use annual Sharpe ratios. Give ", Option("annualise"), ".")
    overlap_periods = 1 if overlap is None else whole_number("overlap", overlap, 1)
    return number("annualise", periods_a_year(annualise)), overlap_periods


def unstated_overlap_error(cause: str, periods: int | None = None) -> InputError:
    """The error that asks the user to state `overlap`. It suggests `periods`, if that is given."""
    return InputError(
        f"{cause} If each return spans several periods and so overlaps the next, give the number"
        " of periods as ",
        Option("overlap", periods),
        ". If each is earned in one period, say ",
        Option("overlap", 1),
        ".",
    )


def refuse_evident_overlap(name: str, pass_a: Sequence[SeedRun], pass_b: Sequence[SeedRun]) -> None:
    """Refuse returns whose lag-1 autocorrelation shows overlap, when `overlap` was not stated.

    Treating overlapping returns as one-period returns would inflate every Sharpe ratio.
    """
    # Each seed has one run in each pass. The two runs are demeaned separately, and then joined.
    for runs in zip(pass_a, pass_b):
        means = [fmean(run.returns) for run in runs]
        demeaned = [value - mean for run, mean in zip(runs, means) for value in run.returns]
        lag_products = list(map(mul, demeaned, demeaned[1:]))
        # The autocorrelation is sum(lag_products) / sum(demeaned^2). The returns are refused only
        # if the autocorrelation is both significant and large. Significance is judged by White's
        # (1980) standard error of the numerator, which keeps a few outliers from causing a refusal.
        min_significant_sum = _OVERLAP_STANDARD_ERRORS * math.hypot(*lag_products)
        min_large_sum = _OVERLAP_CORRELATION * math.hypot(*demeaned) ** 2
        if sum(lag_products) > max(min_significant_sum, min_large_sum):
            raise unstated_overlap_error(
                f"The returns of {quoted(name)} are strongly autocorrelated."
            )


def exceeds(value: float, threshold: float) -> bool:
    """Whether `value` is above `threshold` by more than single-precision rounding."""
    return value > threshold and not math.isclose(value, threshold, rel_tol=1e-6, abs_tol=1e-12)


def annual_estimate(variant: VariantEstimate, setting: PassSetting) -> Estimate:
    """A run's annual Sharpe ratio, with its standard error and degrees of freedom.

    Each return spans `overlap` periods, so the Sharpe ratio of the returns is annualised by
    sqrt(annualise / overlap). A run whose returns are constant has a Sharpe ratio of 0, and a
    standard error of NaN.
    """
    per_period = variant.sharpe_with_error(ddof=1)
    if per_period is None:
        return Estimate(0.0, math.nan, math.inf)
    scale = math.sqrt(setting.annualise / setting.overlap)
    degrees = variant.strict_degrees(per_period.degrees)  # lowered if there are few trades
    return Estimate(per_period.sharpe * scale, per_period.error * scale, degrees)


def pass_score(seeds: Sequence[TrackRecord], setting: PassSetting) -> PassScore:
    """Summarise one pass over its seeds.

    `seeds` has one `TrackRecord` for each seed. Its attribute `lead` is the series to be tested:
    the seed's returns, or its alpha.

    The Sharpe ratio, the standard error and the corrected t statistic are medians. The degrees of
    freedom are those of the seed that has the fewest.
    """
    sharpes, errors, degrees = zip(*(annual_estimate(seed.lead, setting) for seed in seeds))
    # The Sharpe ratio's standard error, times the standard deviation, is used as the standard error
    # of the mean.
    corrected_t = median(
        seed.t_statistic(seed.lead.error * seed.lead.deviation) if seed.lead.varies else 0.0
        for seed in seeds
    )
    return PassScore(median(sharpes), _nanmedian(list(errors)), min(degrees), corrected_t)


def evidence_from_runs(
    name: str,
    pass_a: Sequence[SeedRun],
    pass_b: Sequence[SeedRun],
    folds: Sequence[FoldScore],
    setting: PassSetting,
    *,
    dated_returns: tuple[Pieces, Pieces],
    path_sharpes: tuple[float, ...] = (),
    notes: tuple[Note, ...] = (),
) -> Evidence:
    """One candidate's evidence, from its runs in each pass."""
    runs = [*pass_a, *pass_b]
    if any(len(run.returns) < MIN_PERIODS for run in runs):
        raise InputError(
            f"A pass needs at least {MIN_PERIODS} periods to test on. Widen its window."
        )
    seeds_a, seeds_b = list(map(_track_record, pass_a)), list(map(_track_record, pass_b))
    in_a, in_b = pass_score(seeds_a, setting), pass_score(seeds_b, setting)
    sharpes_in_b = sorted(annual_estimate(seed.lead, setting).sharpe for seed in seeds_b)
    # A position is opened in every period and held for `overlap` periods. So `overlap` positions
    # are open at once, and each has 1 / `overlap` of the capital.
    returns_on_capital = [
        [value / setting.overlap for value in run.returns_before_risk_free or run.returns]
        for run in runs
    ]
    exposures = [run.peak_exposure for run in runs if run.peak_exposure is not None]
    return Evidence(
        name=name,
        pass_a_sharpe=in_a.sharpe,
        pass_b_sharpe=in_b.sharpe,
        pass_b_p10=percentile(sharpes_in_b, 0.1) if len(pass_b) > 1 else None,
        max_drawdown=max(map(drawdown_of, returns_on_capital)),
        fold_correlation=_rank_correlation(folds),
        flags=("OVER_CAPITAL",) if any(map(_is_ruined, returns_on_capital)) else (),
        gross_exposure=max(exposures, default=None),
        runs_without_exposure=sum(not run.has_every_exposure for run in runs),
        pass_a_error=in_a.error,
        pass_b_error=in_b.error,
        pass_a_degrees=in_a.degrees,
        pass_b_degrees=in_b.degrees,
        pass_a_periods=setting.pass_a.periods,
        pass_b_periods=setting.pass_b.periods,
        fold_sharpe=_nanmedian([fold.sharpe for fold in folds]),
        path_sharpes=path_sharpes,
        seeds=len(pass_b),
        folds=len(folds),
        setting=setting,
        notes=notes,
        _dated_returns=dated_returns,
        _corrected_t=(in_a.corrected_t, in_b.corrected_t),
    )


def _track_record(run: SeedRun) -> TrackRecord:
    return TrackRecord(VariantEstimate(run.returns), run.returns_before_risk_free or run.returns)


def _is_ruined(returns: Floats) -> bool:
    """Whether all capital is lost: one return, or the running sum of the returns, reaches -1.

    The running sum is the profit or loss of an account that trades a fixed stake.
    """
    return not exceeds(min(*returns, *accumulate(returns)), -1)


def _nanmedian(values: list[float]) -> float | None:
    """The median of the values that are not NaN, or None if there are none."""
    known = [value for value in values if not math.isnan(value)]
    return median(known) if known else None


def _rank_correlation(folds: Sequence[FoldScore]) -> float | None:
    """Spearman's rank correlation of the objective with the Sharpe ratio, over the folds.

    It is None with fewer than `MIN_FOLDS` folds. It is also None if the objective or the Sharpe
    ratio is the same in every fold, or is missing in any fold.
    """
    if len(folds) < MIN_FOLDS:
        return None
    objectives, sharpes = zip(*folds)
    if any(len(set(side)) == 1 or any(map(math.isnan, side)) for side in (objectives, sharpes)):
        return None
    return correlation(ranks(objectives), ranks(sharpes))
