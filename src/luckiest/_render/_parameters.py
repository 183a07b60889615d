"""Presents how the variants' scores depend on their parameters, as a section of the audit.

As in the analysis of variance, a *level* is a value, or a range of values, of one parameter. A
*score* is the value of the user's metric, such as the Sharpe ratio. The *winner* is the variant
that was audited.
"""

from luckiest._core import counted, quoted
from luckiest._render._charts import Axis, Chart, Mark, Point
from luckiest._render._document import Item, Table, Text, heat, shortened
from luckiest._render._words import capitalised, figure
from luckiest.selection import ParameterEffect, ParameterMap

_MAX_CHARTS = 4
_NEGLIGIBLE = 0.005  # a smaller share of the variance would print as 0%
_CAUTION = (
    "This describes the backtest, and is not evidence of an edge. Neighbouring settings share"
    " their luck, so a worthless sweep has slopes and plateaus too. A plateau is worth something"
    " only if choosing from it earns more in a walk-forward test."
)


def parameter_items(parameter_map: ParameterMap, score: str, places: int = 2) -> list[Item]:
    """The finding, a heat map, a table, and a chart for each of the main parameters.

    Args:
        score: the name of the variants' score, such as "Sharpe ratio".
        places: the decimal places of a score.
    """
    items: list[Item] = [Text(_answer(parameter_map, score), is_answer=True), Text(_CAUTION)]
    if parameter_map.grid is not None:
        items.append(_heat_map(parameter_map, score, places))
    items.append(_table(parameter_map, places))
    return items + [
        _effect_chart(parameter_map, effect, score, places)
        for effect in parameter_map.effects[:_MAX_CHARTS]
    ]


def _answer(parameter_map: ParameterMap, score: str) -> str:
    """How much of the variance in the score is explained by the most important parameter."""
    first = parameter_map.effects[0]  # the effects are in descending order of variance explained
    if first.explained is None:
        return f"How much of the variance in {score} a parameter explains cannot be measured here."
    if first.explained < _NEGLIGIBLE:
        return f"No parameter alone explains more of the variance in {score} than chance would."
    text = (
        f"The parameter {quoted(first.name)} explains {first.explained:.0%} of the variance in"
        f" {score} between variants, after a discount for chance."
    )
    return f"{text} No other does more by itself." if len(parameter_map.effects) > 1 else text


def _table(parameter_map: ParameterMap, places: int) -> Table:
    """A table of each parameter's share of the variance, its best level and the winner's level."""
    rows = []
    for effect in parameter_map.effects:
        best = max(effect.levels, key=lambda level: level.mean)
        explains = "undefined" if effect.explained is None else f"{effect.explained:.0%}"
        winner_at = "" if effect.winner_level is None else effect.levels[effect.winner_level].label
        name, at_best = shortened(effect.name, 20), shortened(best.label, 16)
        rows.append((name, explains, at_best, figure(best.mean, places), shortened(winner_at, 16)))
    header = ("Parameter", "Variance explained", "Best at", "Mean there", "Winner at")
    return Table("Each parameter on its own", header, rows)


def _heat_map(parameter_map: ParameterMap, score: str, places: int) -> Table:
    """The mean score at each pair of levels of two parameters.

    A cell is shaded by its distance from the break-even score, which is 1 for the Omega ratio and 0
    for other scores.
    """
    by_name = {effect.name: effect for effect in parameter_map.effects}
    across, down = (by_name[name] for name in parameter_map.grid_parameters)
    break_even = 1 if score == "Omega ratio" else 0
    grid = parameter_map.grid or ()
    distances = [abs(mean - break_even) for means in grid for mean in means if mean is not None]
    darkest, palest = max(distances), min(distances)  # the distances at the ends of the shading
    rows, tones = [], []
    for level, means in zip(down.levels, grid):
        cells = ["" if mean is None else figure(mean, places) for mean in means]
        shades = [
            "" if mean is None else heat(mean - break_even, darkest, palest) for mean in means
        ]
        rows.append([shortened(level.label, 20), *cells])
        tones.append(["", *shades])
    caption = (
        f"Mean {score} by {quoted(down.name)} (rows) and {quoted(across.name)} (columns)"
        f"{', the pair that matters most' if len(parameter_map.effects) > 2 else ''}."
    )
    if down.winner_level is not None and across.winner_level is not None:
        tones[down.winner_level][1 + across.winner_level] += " key"  # "key" draws the outline
        caption += " The winner's cell is outlined."
    if any(None in means for means in grid):
        caption += " A blank cell is a pair that was not tried."
    header = ["", *(shortened(level.label, 20) for level in across.levels)]
    return Table(caption, header, rows, tones, is_heat_map=True)


def _effect_chart(
    parameter_map: ParameterMap, effect: ParameterEffect, score: str, places: int
) -> Chart:
    """The score at each level of one parameter, with a row for each level."""
    # The levels are drawn from the top down, at y = 0, -1, -2 and so on.
    rows = [(-position, level) for position, level in enumerate(effect.levels)]
    means: list[Point] = [(level.mean, row) for row, level in rows]
    spans: list[Point] = [(end, row) for row, level in rows for end in (level.low, level.high)]
    names = [
        f"{level.label}: {figure(level.mean, places)}, over {counted(level.variants, 'variant')}"
        for level in effect.levels
    ]
    marks = [Mark("spans", spans, "muted", "range"), Mark("dots", means, "second", "mean", names)]
    if effect.winner_level is not None and parameter_map.winner_score is not None:
        winner = [(parameter_map.winner_score, -effect.winner_level)]
        marks.append(Mark("dots", winner, "main", "winner", [parameter_map.winner]))
    best = max(effect.levels, key=lambda level: level.mean)
    ticks = [(row, level.label) for row, level in rows]
    y_limits = (0.4 - len(rows), 0.6)  # a margin of 0.6 beyond the last row and the first
    return Chart(
        f"On average, {quoted(effect.name)} does best at {best.label}",
        "Each row shows the mean, lowest and highest score of the variants with that value.",
        Axis(capitalised(score)),
        Axis("", ticks, y_limits, is_categorical=True),
        marks,
    )
