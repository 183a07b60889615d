"""Presents a CSCV report."""

import math
from typing import NamedTuple

from luckiest._core import chunks
from luckiest._numerics import percentile
from luckiest._render._charts import Axis, Chart, Mark, Point, histogram
from luckiest._render._document import Document, Facts, Remark, Section, Table, Text
from luckiest._render._words import Units, figure, named, odds, p_equals, share, what_was_read
from luckiest.selection import Chance, SelectionReport

# Bins of ranks, on each side of the middle. Each edge between two takes some work to place.
_BINS_IN_TEXT, _BINS_ON_A_PAGE = 2, 10
_ARTICLES_PLACES = 6  # text can be checked against the article's figures


class _Average(NamedTuple):
    """What is said of the average variant: its score, and whether the winner dominates it."""

    score: str
    dominance: str


def present(report: SelectionReport) -> Document:
    facts = _scores(report, _exact_average(report, 3), 3)
    charts = [*main_charts(report), _degradation(report)]
    if report.dominance is not None:
        charts.append(_dominance(report))
    return _document(report, facts, charts)


def present_text(report: SelectionReport) -> Document:
    """Leaves out the charts that text cannot draw, and on a large job all that needs every cell."""
    average = _sampled_average(report) or _exact_average(report, _ARTICLES_PLACES)
    facts = _scores(report, average, _ARTICLES_PLACES)
    return _document(report, facts, [_ranks(report, _BINS_IN_TEXT)])


def _document(report: SelectionReport, facts: Facts, charts: list[Chart]) -> Document:
    wins = [
        (named(name), f"{count:,}", share(count / report.splits))
        for name, count in report.chosen.items()
    ]
    reading = (
        "Equally good variants give about 0.5, with a wide scatter, so only a PBO near 0 shows that"
        " choosing works, and none shows that the winner makes money."
    )
    if report.chance:
        reading = chance_in_words(report.chance)
    decides = "the audit's test for an edge. PBO shows only whether choosing the best works."
    table = Table("The best of a half", ("Most often chosen", "splits", "share"), wins[:20], (), 3)
    answer = Text(pbo_in_words(report), is_answer=True)
    return Document(
        "Probability of backtest overfitting (PBO)",
        [what_was_read(report), _settings(report)],
        [
            Section("", [answer, Text(reading), Remark("What decides", [decides])]),
            Section("", [facts]),
            Section("", charts),
            Section("", [table]),
        ],
        report.notes,
        report.best,
    )


def _settings(report: SelectionReport) -> str:
    kind = "splits" if report.pbo_standard_error is None else "sampled splits"
    is_random = report.chance is not None or report.pbo_standard_error is not None
    seed = f", seed {report.seed}" if is_random else ""
    units = "a ratio of gains to losses" if report.metric == "omega" else Units(report.annualise)
    gap = f" with a gap of {report.gap:,}" if report.gap else ""
    return (
        f"{report.blocks} blocks{gap}, {report.splits:,} {kind}{seed}; {report.metric}, ddof"
        f" {report.ddof}, {units}"
    )


def pbo_in_words(report: SelectionReport) -> str:
    error = report.pbo_standard_error
    return (
        f"In {round(report.pbo * report.splits):,} of {report.splits:,} splits, the best of one"
        " half of the history fell to the middle or below in the other: a probability of backtest"
        f" overfitting (PBO) of {report.pbo:.3f}"
        + ("." if error is None else f", give or take {error:.3f} from sampling.")
    )


def chance_in_words(found: Chance) -> str:
    return (
        f"If no variant were better than another, PBO would lie from {found.low:.2f} to"
        f" {found.high:.2f} nine times in ten, and be this low"
        f" {odds(found.pvalue)} of the time ({p_equals(found.pvalue)})."
    )


def _exact_average(report: SelectionReport, places: int) -> _Average:
    found, order = report.dominance, "undefined"
    if found is not None:
        order = "second order" if found.second_order else "no"
        order = "first order" if found.first_order else order
    return _Average(figure(report.mean_oos_all, places), order)


def _sampled_average(report: SelectionReport) -> _Average | None:
    sample = report._sampled_average
    if sample is None or (digits := _common_digits(sample.low, sample.high)) is None:
        return None
    score = f"{digits} (from a sample of {sample.splits:,} splits)"
    return _Average(score, "see the JSON or the HTML page")


def _common_digits(low: float, high: float) -> str | None:
    """The longest figure that all numbers in this range round to; None if it has no decimals."""
    if figure(low, 6) == figure(high, 6):
        return figure(low, 6)
    for places in range(6, 0, -1):
        if round(low, places) == round(high, places):
            return f"{low:z,.{places}f}"
    return None


def _scores(report: SelectionReport, average: _Average, places: int) -> Facts:
    rows = {
        "Winner in sample": figure(report.mean_is_best, places),
        "Winner out of sample": figure(report.mean_oos_of_is_best, places),
        "Average variant out of sample": average.score,
        "Winner loses money out of sample": f"{share(report.oos_loss_share)} of splits",
        "Winner dominates the average": average.dominance,
        "Degradation slope": f"{figure(report.degradation_slope, places)} (no evidence either way)",
        "Best on the whole history": f"{named(report.best)}, {figure(report.best_score, places)}",
    }
    return Facts(rows)


def main_charts(report: SelectionReport) -> list[Chart]:
    ranks = _ranks(report, _BINS_ON_A_PAGE)
    return [ranks, _by_chance(report.chance)] if report.chance else [ranks]


def _ranks(report: SelectionReport, bins_each_side: int) -> Chart:
    """No bin straddles the middle, so the lower bins add up to PBO."""
    middle, bins = (report.variants + 1) // 2, []
    for side in (range(1, middle + 1), range(middle + 1, report.variants + 1)):
        for chunk in chunks(len(side), math.ceil(len(side) / bins_each_side)):
            bins.append(side[chunk.start : chunk.stop])
    low: list[Point] = []
    high: list[Point] = []
    text_bars = []
    for ranks, part in zip(bins, report._rank_shares(bins)):
        first, last = ranks[0], ranks[-1]
        corners = low if first <= middle else high
        corners += [(first - 0.5, 0), (last + 0.5, 100 * part / len(ranks))]
        text_bars.append((str(first) if first == last else f"{first}-{last}", part))
    ticks = sorted({1 + (report.variants - 1) * i // 4 for i in range(5)})
    return Chart(
        "Where the winner ranked out of sample (1 is worst)",
        f"It ranked at the middle or below in {share(report.pbo)} of splits, and that is PBO.",
        Axis("out-of-sample rank", [(tick, str(tick)) for tick in ticks]),
        Axis("% of splits at each rank"),
        [
            Mark("bars", low, "accent", "middle or below"),
            Mark("bars", high, "main", "above the middle"),
        ],
        text_bars,
    )


def _by_chance(found: Chance) -> Chart:
    return Chart(
        "PBO beside what chance gives",
        f"Equally good variants would give a PBO this low {odds(found.pvalue)} of the time.",
        Axis("PBO", limits=(0, 1)),
        Axis("% of draws"),
        [
            histogram(found.draws, 0, 1, "if no variant is better"),
            Mark("vertical", [(found.observed, 0)], "accent", "this data"),
        ],
    )


def _degradation(report: SelectionReport) -> Chart:
    step = math.ceil(report.splits / 1_500)
    if step % 2 == 0:  # an even step would follow the pattern in the order of the splits
        step += 1
    points = list(zip(report.is_scores[::step], report.oos_scores[::step]))
    break_even = 1.0 if report.metric == "omega" else 0.0
    which = "a split" if step == 1 else f"one split in {step:,}"
    return Chart(
        "The winner, in and out of sample",
        f"Each dot is {which}, and in {share(report.oos_loss_share)} of splits the winner lost"
        " money out of sample.",
        Axis("in-sample score"),
        Axis("out-of-sample score"),
        [Mark("dots", points), Mark("horizontal", [(0, break_even)], "muted")],
    )


def _dominance(report: SelectionReport) -> Chart:
    def curve(values: tuple[float, ...]) -> list[Point]:
        ordered = sorted(values)
        return [(percentile(ordered, part / 100), part) for part in range(101)]

    return Chart(
        "The winner against the average variant",
        f"Out of sample, the winner's mean score was {figure(report.mean_oos_of_is_best)}, and the"
        f" average variant's {figure(report.mean_oos_all)}.",
        Axis("out-of-sample score"),
        Axis("% of splits at or below", limits=(0, 100)),
        [
            Mark("line", curve(report.oos_averages), "main", "average variant"),
            Mark("line", curve(report.oos_scores), "accent", "winner"),
        ],
    )
