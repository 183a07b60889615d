"""Presents how the score varies with the parameters."""

from luckiest._core import counted, quoted
from luckiest._render._document import Axis, Chart, Item, Mark, Point, Table, Text, shortened
from luckiest._render._words import figure
from luckiest.selection import ParameterEffect, ParameterMap

_MOST_CHARTS = 4
_CAUTION = (
    "This describes the backtest, and is no evidence of an edge. Neighbouring settings share their"
    " luck, so a worthless sweep has slopes and plateaus too. A plateau is worth something only if"
    " choosing by it earns more, walking forward."
)


def parameter_items(found: ParameterMap, score: str, places: int = 2) -> list[Item]:
    """`score` names what was mapped, such as "Sharpe ratio"; `places` goes to `figure`."""
    items: list[Item] = [
        Text(_answer(found, score), is_answer=True),
        Text(_CAUTION),
        _table(found, places),
    ]
    if found.grid is not None:
        items.append(_heat_map(found, score, places))
    return items + [_profile(found, one, score, places) for one in found.effects[:_MOST_CHARTS]]


def _answer(found: ParameterMap, score: str) -> str:
    first = found.effects[0]
    if first.explained is None:
        return f"How much of the {score}'s spread a parameter explains cannot be measured here."
    if first.explained < 0.005:
        return f"No parameter alone explains any of the spread in {score} between variants."
    rank = ", more than any other" if len(found.effects) > 1 else ""
    return (
        f"The parameter {quoted(first.name)} explains {first.explained:.0%} of the spread"
        f" (variance) in {score} between variants{rank}."
    )


def _table(found: ParameterMap, places: int) -> Table:
    rows = []
    for effect in found.effects:
        best = max(effect.levels, key=lambda level: level.mean)
        own = "" if effect.winner_level is None else effect.levels[effect.winner_level].label
        rows.append(
            (
                shortened(effect.name, 20),
                "undefined" if effect.explained is None else f"{effect.explained:.0%}",
                shortened(best.label, 16),
                figure(best.mean, places),
                shortened(own, 16),
            )
        )
    return Table(("Parameter", "Explains", "Best at", "Mean there", "Winner at"), rows)


def _axis(effect: ParameterEffect) -> Axis:
    """Levels at even steps. A range is labelled by its start, so that the labels fit."""
    labels = [level.label for level in effect.levels]
    starts = [label.split(" to ")[0] for label in labels] if effect.is_ordered else labels
    name = effect.name + ("" if starts == labels else " (ranges, by where they start)")
    return Axis(name, list(enumerate(starts)), (-0.5, len(labels) - 0.5))


def _winner_mark(found: ParameterMap, x: float | None, y: float | None) -> list[Mark]:
    if x is None or y is None:
        return []
    return [Mark("dots", [(x, y)], "accent", "the winner", [found.winner])]


def _heat_map(found: ParameterMap, score: str, places: int) -> Chart:
    across, up = found.effects[:2]
    means = {
        (column, row): mean
        for row, cells in enumerate(found.grid or ())
        for column, mean in enumerate(cells)
        if mean is not None
    }
    low, high = min(means.values()), max(means.values())
    names = [
        f"{across.levels[column].label}; {up.levels[row].label}: {figure(mean, places)}"
        for (column, row), mean in means.items()
    ]
    strengths = [(mean - low) / ((high - low) or 1) for mean in means.values()]
    has_gaps = len(means) < len(across.levels) * len(up.levels)
    return Chart(
        f"Mean {score} by {quoted(across.name)} and {quoted(up.name)}",
        f"The faintest cell is {figure(low, places)} and the strongest {figure(high, places)}."
        + (" A blank was not tried." if has_gaps else ""),
        _axis(across),
        _axis(up),
        [
            Mark("cells", list(means), names=names, strengths=strengths),
            *_winner_mark(found, across.winner_level, up.winner_level),
        ],
        is_main=True,
    )


def _profile(found: ParameterMap, effect: ParameterEffect, score: str, places: int) -> Chart:
    levels = list(enumerate(effect.levels))
    means: list[Point] = [(at, level.mean) for at, level in levels]
    spans: list[Point] = [(at, end) for at, level in levels for end in (level.low, level.high)]
    names = [
        f"{level.label}: {figure(level.mean, places)}, over {counted(level.variants, 'variant')}"
        for level in effect.levels
    ]
    return Chart(
        f"By {quoted(effect.name)}",
        "Each stroke spans the variants with that value, whatever their other parameters.",
        _axis(effect),
        Axis(score),
        [
            Mark("spans", spans, "muted", "lowest to highest"),
            *([Mark("line", means)] if effect.is_ordered else []),
            Mark("dots", means, "main", "mean", names),
            *_winner_mark(found, effect.winner_level, found.winner_score),
        ],
    )
