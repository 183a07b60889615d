"""How the score varies with each parameter, and with the two parameters that matter most.

A variant's *score* is its value of the metric, such as the Sharpe ratio. As in an analysis of
variance, the variants are grouped into *levels* of each parameter. A level is one value of the
parameter, or one range of its values. The *winner* is the variant that the report is about,
normally the one with the best score. The private functions identify a variant by its index in the
panel.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

from luckiest._numerics import mean_of
from luckiest._sweep import FLAT
from luckiest.data import Panel
from luckiest.selection._neighbours import Value, parameter_columns
from luckiest.selection._rules import clip_to_finite

# A numeric parameter gets one level per distinct value in either of these cases:
# - It has at most `_FEW_VALUES` values.
# - It has at most `_MAX_VALUES` values, with `_MIN_VARIANTS_PER_LEVEL` or more variants per value
#   on average.
# Otherwise its values are grouped into at most `_MAX_RANGES` ranges.
_FEW_VALUES = 12
_MAX_VALUES = 25
_MAX_RANGES = 10
_MIN_VARIANTS_PER_LEVEL = 5
# Only this many parameters, those with the largest effects, are considered for `ParameterMap.grid`.
_GRID_CANDIDATES = 10

_Groups = Sequence[Sequence[float]]  # the scores, grouped by level


@dataclass(frozen=True, kw_only=True)
class ParameterLevel:
    """The variants that share one value of a parameter, or one range of its values.

    Attributes:
        label: the parameter's value, or a range such as "5 to 20". The label "(not set)" is for the
            variants that lack the parameter, and "(other)" pools rare text values.
        variants: how many variants are at this level.
        mean: the mean score of the variants at this level.
        low: the lowest score of the variants at this level.
        high: the highest score of the variants at this level.
    """

    label: str
    variants: int
    mean: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ParameterEffect:
    """How the score varies with one parameter, pooled over all values of the other parameters.

    Attributes:
        name: the parameter's name.
        is_ordered: whether all the parameter's values are numbers.
        levels: a summary of the scores at each of the parameter's values, or ranges of values.
            Numbers come first, in ascending order, and then text values.
        explained: the share of the scores' variance that the parameter explains, from 0 to 1. It is
            Kelley's epsilon squared, which subtracts the share that the same number of levels would
            explain by chance. None if the scores do not vary, or if no two variants share a level.
        winner_level: the index in `levels` of the winning variant's level, or None if that variant
            has no parameters or no score.
    """

    name: str
    is_ordered: bool
    levels: tuple[ParameterLevel, ...]
    explained: float | None
    winner_level: int | None


@dataclass(frozen=True, kw_only=True)
class ParameterMap:
    """How the score varies across a sweep's parameters. This is a description, not a test.

    A score of +inf is replaced by the highest finite score, and -inf by the lowest.

    Attributes:
        variants: how many variants are included: those that have both parameters and a score.
        winner: the name of the variant that the audit reports on, normally the one with the best
            score.
        winner_score: the score of the variant `winner`, or None if it has no parameters or no
            score.
        effects: the effect of each parameter that varies, in descending order of variance
            explained.
        grid_parameters: the names of the two parameters that together explain the most variance,
            including their interaction. Empty if only one parameter varies.
        grid: the mean score for each pair of levels of the two `grid_parameters`. Each row is a
            level of the second parameter, and each column is a level of the first. A cell with no
            variant holds None. The grid itself is None if only one parameter varies.
    """

    variants: int
    winner: str
    winner_score: float | None
    effects: tuple[ParameterEffect, ...]
    grid_parameters: tuple[str, ...]
    grid: tuple[tuple[float | None, ...], ...] | None


def parameter_map(
    panel: Panel, scores: Mapping[str, float | None], winner: str
) -> ParameterMap | None:
    """Map the variants' scores against their parameters. Returns None if no parameter varies.

    `scores` maps each variant's name to its score, in the unit that the report will show.
    """
    mapped = _mapped_scores(panel, scores)  # only variants with parameters and a score are used
    winner_index = panel.names.index(winner)
    columns = parameter_columns(panel)
    # Each of these is keyed by the name of a parameter that varies.
    labels = {}  # the label of each level
    groups = {}  # the scores at each level
    level_of = {}  # the level of each variant
    for name, column in columns.items():
        levels = _levels({variant: column[variant] for variant in mapped})
        if len(levels) > 1:
            labels[name], members = zip(*levels)
            groups[name] = [[mapped[variant] for variant in variants] for variants in members]
            level_of[name] = {
                variant: level for level, variants in enumerate(members) for variant in variants
            }
    if not groups:
        return None

    is_full_grid = _is_full_grid(list(level_of.values()))
    # The share of the variance that each parameter explains beyond chance, which can be negative.
    # A negative share is reported as 0, but keeps its negative value when the effects are sorted.
    shares = {}
    for name in groups:
        other_factors = [groups[other] for other in groups if other != name] if is_full_grid else []
        shares[name] = _epsilon_squared(groups[name], other_factors)
    effects = [
        ParameterEffect(
            name=name,
            is_ordered=all(isinstance(columns[name][variant], float) for variant in mapped),
            levels=tuple(map(_level_summary, labels[name], groups[name])),
            explained=None if share is None else max(0.0, share),
            winner_level=level_of[name].get(winner_index),
        )
        for name, share in shares.items()
    ]
    effects.sort(key=lambda effect: -(shares[effect.name] or 0))
    pair = _most_explanatory_pair(effects, mapped, level_of)
    return ParameterMap(
        variants=len(mapped),
        winner=winner,
        winner_score=mapped.get(winner_index),
        effects=tuple(effects),
        grid_parameters=pair,
        grid=_grid(mapped, level_of[pair[0]], level_of[pair[1]]) if pair else None,
    )


def _mapped_scores(panel: Panel, scores: Mapping[str, float | None]) -> dict[int, float]:
    """The score of each variant that has both parameters and a score, by the variant's index.

    Infinite scores are clipped to the range of the finite scores.
    """
    mapped = {}
    for variant, name in enumerate(panel.names):
        score = scores.get(name)
        if score is not None and panel.parameters.get(name):
            mapped[variant] = score
    return clip_to_finite(mapped)


def _levels(values: Mapping[int, Value]) -> list[tuple[str, list[int]]]:
    """The levels of one parameter, as (label, variants) pairs. Numeric levels come first."""
    numbers = sorted((x, variant) for variant, x in values.items() if isinstance(x, float))
    texts = {
        variant: "(not set)" if value is None else value
        for variant, value in values.items()
        if not isinstance(value, float)
    }
    counts = Counter(texts.values())
    if len(counts) > _MAX_VALUES:  # too many levels, so pool the rare values
        commonest = counts.most_common(_MAX_VALUES - 1)
        kept = {text for text, count in commonest if count > 1}
        texts = {variant: text if text in kept else "(other)" for variant, text in texts.items()}
    by_text = groupby(sorted(texts, key=texts.__getitem__), key=texts.__getitem__)
    return _number_levels(numbers) + [(text, list(members)) for text, members in by_text]


def _number_levels(numbers: Sequence[tuple[float, int]]) -> list[tuple[str, list[int]]]:
    """The levels of sorted (value, variant) pairs: one for each value, or else quantile bins."""
    runs = [list(run) for _, run in groupby(numbers, key=lambda pair: pair[0])]
    max_levels = len(numbers) // _MIN_VARIANTS_PER_LEVEL  # more levels would be too sparse
    if len(runs) > max(_FEW_VALUES, min(_MAX_VALUES, max_levels)):
        bin_count = min(_MAX_RANGES, max_levels)
        bins: dict[int, list[tuple[float, int]]] = {}
        variants_before = 0
        # A run of equal values is never divided. It goes into the bin that holds its midpoint.
        for run in runs:
            middle_rank = variants_before + len(run) / 2
            bin_index = int(middle_rank * bin_count / len(numbers))
            bins.setdefault(bin_index, []).extend(run)
            variants_before += len(run)
        runs = list(bins.values())
    ranges = [(run[0][0], run[-1][0]) for run in runs]  # each level's lowest and highest value
    label_of = _labels({value for ends in ranges for value in ends})
    levels = []
    for run, (lowest, highest) in zip(runs, ranges):
        low, high = label_of[lowest], label_of[highest]
        label = low if low == high else f"{low} to {high}"
        levels.append((label, [variant for _, variant in run]))
    return levels


def _labels(values: set[float]) -> dict[float, str]:
    """A label for each value. Whole numbers are written in full.

    Other values get three significant digits, or more if that is needed to tell them apart.
    """
    for digits in range(3, 18):  # 17 digits tell any two floats apart
        labels = {
            x: f"{x:.0f}" if x.is_integer() and abs(x) < 1e15 else f"{x:.{digits}g}" for x in values
        }
        if len(set(labels.values())) == len(values):
            break
    return labels


def _level_summary(label: str, scores: Sequence[float]) -> ParameterLevel:
    """The summary of the scores at one level."""
    return ParameterLevel(
        label=label, variants=len(scores), mean=mean_of(scores), low=min(scores), high=max(scores)
    )


def _is_full_grid(level_of: Sequence[Mapping[int, int]]) -> bool:
    """Whether every combination of the parameters' levels was tried equally often.

    `level_of` holds a mapping for each parameter, from a variant to its level.
    """
    tried = Counter(tuple(levels[variant] for levels in level_of) for variant in level_of[0])
    possible = math.prod(len(set(levels.values())) for levels in level_of)
    return len(tried) == possible and len(set(tried.values())) == 1


def _epsilon_squared(groups: _Groups, other_factors: Sequence[_Groups] = ()) -> float | None:
    """Kelley's (1935) epsilon squared: the share of variance that k groups explain beyond chance.

        (SS_between - (k - 1) MS_error) / SS_total

    MS_error is normally the variance within the groups. In a full grid, however, every group holds
    the same mix of the other parameters' levels, so those parameters cannot make the groups' means
    differ by chance. Their main effects are then removed from MS_error, as in a factorial analysis
    of variance. For that purpose, `other_factors` holds the scores grouped by each other parameter.

    The result can be negative. It is None if the scores do not vary, or if every group has just one
    score.
    """
    scores = [score for group in groups for score in group]
    if len(scores) == len(groups):
        return None
    rounding_error = FLAT * max(map(abs, scores))  # FLAT is a tiny relative tolerance
    if max(scores) - min(scores) <= rounding_error:
        return None
    mean = mean_of(scores)
    ss_total = math.dist(scores, [mean] * len(scores)) ** 2

    def ss_between(factor: _Groups) -> float:
        return math.fsum(len(group) * (mean_of(group) - mean) ** 2 for group in factor)

    factors = [groups, *other_factors]
    error_degrees = len(scores) - 1 - sum(len(factor) - 1 for factor in factors)
    ms_error = max(0.0, ss_total - sum(map(ss_between, factors))) / error_degrees
    return min(1.0, (ss_between(groups) - (len(groups) - 1) * ms_error) / ss_total)


def _most_explanatory_pair(
    effects: Sequence[ParameterEffect],
    scores: Mapping[int, float],
    level_of: Mapping[str, Mapping[int, int]],
) -> tuple[str, ...]:
    """The names of the two parameters that together explain the most variance in the scores.

    Two parameters can matter together even if neither matters alone. A *cell* is one pair of
    levels. If the occupied cells hold fewer than two variants on average, an interaction cannot be
    told from noise. The two parameters are then judged by the sum of their separate effects.
    """

    def explained_together(pair: tuple[ParameterEffect, ParameterEffect]) -> float:
        first, second = (level_of[effect.name] for effect in pair)
        cells: dict[tuple[int, int], list[float]] = {}
        for variant, score in scores.items():
            cells.setdefault((first[variant], second[variant]), []).append(score)
        if 2 * len(cells) > len(scores):
            return sum(effect.explained or 0 for effect in pair)
        return _epsilon_squared(list(cells.values())) or 0

    best = max(combinations(effects[:_GRID_CANDIDATES], 2), key=explained_together, default=())
    return tuple(effect.name for effect in best)


def _grid(
    scores: Mapping[int, float], column_of: Mapping[int, int], row_of: Mapping[int, int]
) -> tuple[tuple[float | None, ...], ...]:
    """The mean score in each cell of two parameters' levels, by row. An empty cell is None."""
    columns, rows = range(max(column_of.values()) + 1), range(max(row_of.values()) + 1)
    cells: list[list[list[float]]] = [[[] for _ in columns] for _ in rows]
    for variant, score in scores.items():
        cells[row_of[variant]][column_of[variant]].append(score)
    return tuple(tuple(mean_of(cell) if cell else None for cell in row) for row in cells)
