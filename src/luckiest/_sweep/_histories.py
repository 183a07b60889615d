"""Rules for a sweep whose variants do not all cover the same periods.

These functions drop the variants that are too short to test, rank short histories fairly against
long ones, and find a balanced panel (one with no missing values) for the analyses that need one.
"""

import math
from collections.abc import Mapping

from luckiest._core import InputError, Note, counted, listed, quoted
from luckiest._numerics import percentile
from luckiest._sweep._benchmark import MIN_PERIODS_PER_BETA
from luckiest._sweep._holdout import MIN_PERIODS_FOR_A_TEST, in_sample_part
from luckiest._sweep._metrics import MetricChoice
from luckiest.data import Panel, known


def min_periods_to_test(panel: Panel) -> int:
    """The fewest periods that a variant needs in order to be tested."""
    periods_to_fit_betas = MIN_PERIODS_PER_BETA * len(panel.benchmarks)
    return max(MIN_PERIODS_FOR_A_TEST, periods_to_fit_betas)


def without_short_histories(
    panel: Panel, pick: str | None, *, drops_short_histories: bool
) -> Panel:
    """The panel without the variants that have too few in-sample periods.

    With `drops_short_histories`, a variant needs the number of periods that `min_periods_to_test`
    gives. Otherwise only the variants with no in-sample period at all are dropped. The dropped
    variants still count as trials. If all variants cover the same periods, none is dropped.

    `pick` is the variant that the user named, if any. It is an error if `pick` would be dropped, or
    if every variant would be.
    """
    if not panel.is_ragged:
        return panel
    least = min_periods_to_test(panel) if drops_short_histories else 1
    in_sample = zip(panel.names, in_sample_part(panel).returns)
    # `known` leaves out the missing returns.
    kept = [name for name, returns in in_sample if len(known(returns)) >= least]
    short = sorted(set(panel.names).difference(kept))
    if not kept or pick in short:
        who = f"{quoted(pick)} does not have" if kept else "No variant has"
        raise InputError(f"{who} the {least} periods that a test needs. Give a longer history.")
    text = (
        f"These variants are not judged, since they have under {counted(least, 'period')}:"
        f" {listed(short)}."
    )
    return panel.keeping(kept).noted(Note("short-history", text)) if short else panel


def shrink_short_histories(
    scores: Mapping[str, float], periods: Mapping[str, int], metric: MetricChoice
) -> dict[str, float]:
    """Shrink the scores of short histories, which would otherwise win more often by luck.

    A score's standard error is proportional to 1 / sqrt(periods). So each score becomes

        baseline + (score - baseline) * sqrt(periods / longest history)

    where the baseline stands for the score of a variant with no edge. Positive Sharpe ratios then
    rank in the order of their t statistics. A score below the baseline is left unchanged.
    """
    longest = max(periods.values())
    baseline = 0.0
    # The Omega ratio and a user's own metric need not be 0 for a variant with no edge, so their
    # baseline is the median score.
    if callable(metric) or metric == "omega":
        finite = sorted(filter(math.isfinite, scores.values()))
        baseline = percentile(finite, 0.5) if finite else 0.0
    return {
        name: min(score, baseline + (score - baseline) * math.sqrt(periods[name] / longest))
        for name, score in scores.items()
    }


def largest_balanced_panel(panel: Panel) -> Panel | None:
    """The largest balanced panel: a set of variants with no gaps over some consecutive periods.

    A panel's size is its number of variants times its number of periods. Only each variant's
    longest unbroken run of periods is considered. The result is None if no two of those runs
    overlap by at least `MIN_PERIODS_FOR_A_TEST` periods.
    """
    spans = dict(zip(panel.names, panel.spans or ()))  # each variant's longest unbroken run
    candidates = []  # for each start, the (size, start, stop) of its largest balanced panel
    for start in {span.start for span in spans.values()}:
        stops = sorted((span.stop for span in spans.values() if span.start <= start), reverse=True)
        sizes = [
            (count * (stop - start), start, stop)
            for count, stop in enumerate(stops[1:], 2)
            if stop - start >= MIN_PERIODS_FOR_A_TEST
        ]
        if sizes:
            candidates.append(max(sizes))
    if not candidates:
        return None
    _, start, stop = max(candidates)
    kept = [name for name, span in spans.items() if span.start <= start and stop <= span.stop]
    text = (
        "PBO and the walk-forward replay need a common history, so they use only"
        f" {len(kept):,} of the {len(spans):,} variants, over {stop - start:,} of the"
        f" {panel.periods:,} periods."
    )
    balanced = panel.keeping(kept).rows(range(start, stop)).complete()  # marked as having no gaps
    return balanced.noted(Note("common-part", text))
