"""Presents the probability of backtest overfitting (PBO).

PBO comes from combinatorially symmetric cross-validation (CSCV). Each *split* takes half of the
history's blocks as in sample, and the rest as out of sample. Here the *winner* is a split's best
variant in sample, and PBO is the share of splits in which the winner ranks at or below the median
out of sample. The *average variant* has the mean of all the variants' scores. `report.chance` is
PBO's null distribution: its distribution if all the variants are equally good.
"""

import math
from typing import NamedTuple

from luckiest._core import Option, Units, chunks
from luckiest._numerics import percentile
from luckiest._render._charts import Axis, Chart, Mark, Point, histogram
from luckiest._render._document import (
    Answer,
    Columns,
    Document,
    Facts,
    Item,
    Remark,
    Section,
    Table,
    Text,
)
from luckiest._render._words import (
    capitalised,
    data_summary,
    figure,
    format_share,
    named,
    p_equals,
    score_name,
    whole_percent,
)
from luckiest._sweep import METRICS_WITH_PBO_NULL
from luckiest.selection import Chance, SelectionReport

# The number of bins on each side of the median, in the histogram of the winner's ranks. More bins
# take longer on a large job, since the ranks must then be computed more precisely.
_BINS_IN_TEXT, _BINS_ON_A_PAGE = 2, 10
_TEXT_PLACES = 6  # decimal places; enough to check the text against published figures
_PAGE_PLACES = 3  # decimal places on an HTML page
_USUAL_SIGNIFICANCE = 0.05  # for the test of PBO against its null distribution
_MAX_DOTS = 1_500  # the most splits in the chart of out-of-sample against in-sample scores
_MAX_WINNERS = 6  # rows in the table of the most frequent winners
_ELSEWHERE = "see the JSON or the HTML page"  # replaces a figure that the text leaves out


class _AverageFacts(NamedTuple):
    """The average variant's score, and the winner's stochastic dominance over it, as text."""

    score: str
    dominance: str


def present(report: SelectionReport) -> Document:
    """The document for an HTML page, with every chart."""
    facts = _score_facts(report, _average_facts(report, _PAGE_PLACES), _PAGE_PLACES)
    charts = [*main_charts(report), _degradation_chart(report)]
    if report.dominance is not None:
        charts.append(_dominance_chart(report))
    return _document(report, facts, charts)


def present_text(report: SelectionReport) -> Document:
    """The document for text, whose only chart is that of the winner's ranks.

    The average variant's figures need the score of every variant in every split. Computing those
    scores is slow on a large job, so the text then leaves the figures out.
    """
    if report._results.are_averages_slow:
        average = _AverageFacts(score=_ELSEWHERE, dominance=_ELSEWHERE)
    else:
        average = _average_facts(report, _TEXT_PLACES)
    facts = _score_facts(report, average, _TEXT_PLACES)
    return _document(report, facts, [_ranks_chart(report, _BINS_IN_TEXT)])


def _document(report: SelectionReport, facts: Facts, charts: list[Chart]) -> Document:
    """The parts that the text and the page share."""
    wins = [
        (named(name), f"{count:,}", format_share(count / report.splits))
        for name, count in report.chosen.items()
    ]
    header = ("Variant", "Splits", "Share")
    table = Table("Most often best in sample", header, wins[:_MAX_WINNERS], rows_in_text=3)
    is_annual = report.annualise and report.metric in ("sharpe", "mean", "sortino")
    score = f"{'annual ' if is_annual else ''}{score_name(report.metric)}"
    heading = f"{capitalised(score)}, averaged over the splits"
    return Document(
        "Selection",
        "Probability of backtest overfitting (PBO)",
        [data_summary(report)],
        [
            Section("", [conclusion(report, _USUAL_SIGNIFICANCE), *_what_next(report)]),
            Section(heading, [Columns([facts], [table]), *charts]),
            Section("Methods and settings", [_methods(report)], is_folded=True),
        ],
        report.notes,
    )


def conclusion(report: SelectionReport, significance: float) -> Answer:
    """Whether choosing the best variant works.

    A low PBO alone is not enough to say that it works. PBO must also be significantly low under its
    null distribution, in which all variants are equally good.
    """
    error = report.pbo_standard_error
    text = (
        f"PBO is {report.pbo:.3f}{'' if error is None else f' (sampling error {error:.3f})'}: in"
        f" {round(report.pbo * report.splits):,} of {report.splits:,} splits, the in-sample winner"
        " ranked at or below the median out of sample. "
    )
    if report.chance is None:
        text += "Equally good variants give about 0.5, with a wide scatter."
    else:
        text += (
            f"Equally good variants give {report.chance.low:.2f} to {report.chance.high:.2f} nine"
            f" times in ten, and give a PBO this low or lower"
            f" {whole_percent(report.chance.pvalue)} of the time"
            f" ({p_equals(report.chance.pvalue)})."
        )
    if report.chance is not None and report.chance.pvalue <= significance:
        return Answer("neutral", "Choosing the best beats choosing at random", text)
    if report.pbo >= 0.5:
        return Answer("neutral", "Choosing the best did not work", text)
    if report.chance is not None:
        return Answer("neutral", "PBO cannot tell whether choosing the best works", text)
    return Answer("neutral", "Choosing the best may work, but that is untested", text)


def _what_next(report: SelectionReport) -> list[Item]:
    audit = "PBO cannot show that the winner makes money, so run the audit for that."
    can_simulate_null = report.metric in METRICS_WITH_PBO_NULL
    if report.chance is None and report.pbo < 0.5 and can_simulate_null:
        test = "test this PBO against chance with ", Option("null_draws", 199), ". "
        return [Remark("Next", [*test, audit])]
    return [Remark("Next", [audit])]


def _methods(report: SelectionReport) -> Text:
    """The blocks, the splits and the score, on one line."""
    kind = "splits" if report.pbo_standard_error is None else "sampled splits"
    is_random = report.chance is not None or report.pbo_standard_error is not None
    seed = f", seed {report.seed}" if is_random else ""
    gap = f" with a gap of {report.gap:,}" if report.gap else ""
    units = "a ratio of gains to losses" if report.metric == "omega" else Units(report.annualise)
    splits = f"{report.blocks} blocks{gap}, {report.splits:,} {kind}{seed}"
    return Text(f"{splits}; {report.metric}, ddof {report.ddof}, {units}")


def _average_facts(report: SelectionReport, places: int) -> _AverageFacts:
    """The average variant's figures, which need its score in every split."""
    if report.dominance is None:
        order = "undefined"
    elif report.dominance.first_order:
        order = "first order"
    else:
        order = "second order" if report.dominance.second_order else "none"
    return _AverageFacts(figure(report.mean_oos_all, places), order)


def _score_facts(report: SelectionReport, average: _AverageFacts, places: int) -> Facts:
    """The main figures of CSCV, such as the winner's and the average variant's mean scores."""
    rows = {
        "Winner in sample": figure(report.mean_is_best, places),
        "Winner out of sample": figure(report.mean_oos_of_is_best, places),
        "Average variant out of sample": average.score,
        **loss_fact(report),
        "Winner's stochastic dominance": average.dominance,
        "Degradation slope": f"{figure(report.degradation_slope, places)} (usually negative)",
        "Best on the whole history": f"{named(report.best)}, {figure(report.best_score, places)}",
    }
    return Facts(rows)


def loss_fact(report: SelectionReport) -> dict[str, str]:
    """The share of splits in which the winner's mean return is negative out of sample.

    The label does not call this the probability of loss. With volatility drag, a split with a
    positive mean return can still compound to a loss.
    """
    splits = f"in {format_share(report.oos_loss_share)} of splits, out of sample"
    return {"Winner's mean return is negative": splits}


def main_charts(report: SelectionReport) -> list[Chart]:
    """Charts of the winner's out-of-sample ranks, and of PBO's null distribution if computed."""
    ranks = _ranks_chart(report, _BINS_ON_A_PAGE)
    return [ranks, _null_distribution_chart(report.chance)] if report.chance else [ranks]


def _ranks_chart(report: SelectionReport, bins_each_side: int) -> Chart:
    """The winner's ranks. No bin straddles the median, so the lower bins add up to PBO."""
    median = (report.variants + 1) // 2
    bins = []
    for side in (range(1, median + 1), range(median + 1, report.variants + 1)):
        for chunk in chunks(len(side), math.ceil(len(side) / bins_each_side)):
            bins.append(side[chunk.start : chunk.stop])
    lower: list[Point] = []
    upper: list[Point] = []
    text_bars = []
    for ranks, share_of_splits in zip(bins, report._rank_shares(bins)):
        first, last = ranks[0], ranks[-1]
        gap = 0.04 * len(ranks)  # so that neighbouring bars do not touch
        corners = lower if first <= median else upper
        corners += [(first - 0.5 + gap, 0), (last + 0.5 - gap, share_of_splits / len(ranks))]
        text_bars.append((str(first) if first == last else f"{first}-{last}", share_of_splits))
    height = "Share of splits at each rank"
    if len(bins) < report.variants:
        height += ", averaged over a bar's ranks"
    tick_step = math.ceil(report.variants / 4)
    ticks = sorted({1, *range(report.variants, 0, -tick_step)})
    return Chart(
        f"The winner fell to the bottom half in {report.pbo:.0%} of splits",
        "The bars show where the in-sample winner ranked out of sample (1 is worst).",
        Axis("Out-of-sample rank", [(tick, f"{tick:,}") for tick in ticks]),
        Axis(height, is_percent=True),
        [
            Mark("bars", lower, "loss", "at or below the median"),
            Mark("bars", upper, "main", "above"),
        ],
        text_bars,
    )


def _null_distribution_chart(chance: Chance) -> Chart:
    """PBO against its distribution when no variant is better than another."""
    return Chart(
        f"Chance gives a PBO this low or lower {whole_percent(chance.pvalue)} of the time",
        "The bars show PBO on copies of the data in which no variant is better than another.",
        Axis("PBO", limits=(0, 1)),
        Axis("Share of draws", is_percent=True),
        [
            Mark("bars", histogram(chance.draws, 0, 1), "muted"),
            Mark("vertical", [(chance.observed, 0)], "main", "This sweep", style="solid"),
        ],
    )


def _degradation_chart(report: SelectionReport) -> Chart:
    """The winner's score out of sample against its score in sample."""
    stride = math.ceil(report.splits / _MAX_DOTS)
    # Make the stride odd. The order of the splits has a regular pattern, so an even stride would
    # give a biased sample.
    if stride % 2 == 0:
        stride += 1
    points = list(zip(report.is_scores[::stride], report.oos_scores[::stride]))
    break_even = 1.0 if report.metric == "omega" else 0.0
    which = "a split" if stride == 1 else f"one split in {stride:,}"
    return Chart(
        f"Out of sample, the winner's mean was negative in {report.oos_loss_share:.0%} of splits",
        f"Each dot is {which}. A downward slope is normal, and not a sign of overfitting: a good"
        " block that is in sample cannot also be out of sample.",
        Axis(f"In-sample {score_name(report.metric)}"),
        Axis(f"Out-of-sample {score_name(report.metric)}"),
        [
            Mark("dots", points, style="faint"),
            Mark("horizontal", [(0, break_even)], "muted", style="faint"),
        ],
    )


def _dominance_chart(report: SelectionReport) -> Chart:
    """The quantiles of the winner's and the average variant's out-of-sample scores."""

    def quantiles(scores: tuple[float, ...]) -> list[Point]:
        ordered = sorted(scores)
        return [(step / 100, percentile(ordered, step / 100)) for step in range(101)]

    is_ahead = (report.mean_oos_of_is_best or 0) > (report.mean_oos_all or 0)
    return Chart(
        f"Overall, the winner {'beat' if is_ahead else 'did not beat'} the average variant",
        "First-order stochastic dominance needs the winner to be ahead at every percentile.",
        Axis("Percentile of splits", limits=(0, 1), is_percent=True),
        Axis(capitalised(f"out-of-sample {score_name(report.metric)}")),
        [
            Mark("line", quantiles(report.oos_averages), "second", "Average"),
            Mark("line", quantiles(report.oos_scores), "main", "Winner"),
        ],
    )
