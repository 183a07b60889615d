"""Which variants are close to which, judged by their parameters alone.

Text has no order, so neighbours must agree on every parameter that is text. A number counts by its
place among the values that were tried, so 10, 20, 50, 200 are even steps. On a grid, whole or
ragged, a setting's neighbours are one step away along one parameter. A random sample has no such
steps, and there they are the few nearest settings.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

from luckiest.data import Panel

Value = float | str | None  # of one parameter; None if the variant does not have it
Places = tuple[int, ...]  # a setting's place along each parameter that is a number

_MOST_NEAREST = 8
_LARGEST_CELL = 128  # the nearest are sought within cells of this many, to keep the cost linear
_LEAST_SETTINGS = 6  # with fewer, every neighbourhood is most of the sweep


class Neighbourhood(NamedTuple):
    """A setting of the parameters, and those around it."""

    centre: list[int]  # the variants with this very setting: nearly always one
    settings: list[int]  # positions in the list of neighbourhoods, its own included


def parameter_columns(panel: Panel) -> dict[str, dict[int, Value]]:
    """For each parameter that varies, its value by the position of each variant that has any."""
    known = {at: own for at, name in enumerate(panel.names) if (own := panel.parameters.get(name))}
    keys = dict.fromkeys(key for own in known.values() for key in own)
    columns = {key: {at: _value(own.get(key)) for at, own in known.items()} for key in keys}
    return {key: column for key, column in columns.items() if len(set(column.values())) > 1}


def _value(given: object) -> Value:
    if isinstance(given, Real) and not isinstance(given, bool):
        return float(given) if math.isfinite(given) else str(given)
    return None if given is None else str(given)


def neighbourhoods(columns: Mapping[str, Mapping[int, Value]]) -> list[Neighbourhood]:
    """One for each setting that has a neighbour. There are none unless most settings have."""
    by_text: dict[tuple[object, ...], dict[tuple[float, ...], list[int]]] = {}
    for variant in next(iter(columns.values()), ()):
        values = [column[variant] for column in columns.values()]
        text = tuple(float if isinstance(value, float) else value for value in values)
        numbers = tuple(value for value in values if isinstance(value, float))
        by_text.setdefault(text, {}).setdefault(numbers, []).append(variant)

    found: list[Neighbourhood] = []
    for family in by_text.values():
        if len(family) > 1:
            settings, offset = sorted(family), len(found)
            points = _places(settings)
            for setting, near in zip(settings, _on_grid(points) or _nearest(points)):
                found.append(Neighbourhood(family[setting], [offset + at for at in near]))
    all_settings = sum(map(len, by_text.values()))
    return found if len(found) >= max(_LEAST_SETTINGS, all_settings / 2) else []


def _places(settings: Sequence[tuple[float, ...]]) -> list[Places]:
    """Each value's place among those of its parameter, less the parameters that are constant."""
    axes = []
    for values in zip(*settings):
        place = {value: at for at, value in enumerate(sorted(set(values)))}
        if len(place) > 1:
            axes.append([place[value] for value in values])
    return list(zip(*axes))


def _on_grid(points: Sequence[Places]) -> list[list[int]] | None:
    """Each point with those one step from it. None if too few have any: this is no grid."""
    position = {point: at for at, point in enumerate(points)}
    near = [[at] for at in range(len(points))]
    for axis in range(len(points[0])):
        joined = set()
        for at, point in enumerate(points):
            above = position.get((*point[:axis], point[axis] + 1, *point[axis + 1 :]))
            if above is not None:
                near[at].append(above)
                near[above].append(at)
                joined |= {at, above}
        if len(joined) < len(points) / 2:
            return None
    return near if min(map(len, near)) > 1 else None


def _nearest(points: Sequence[Places]) -> list[list[int]]:
    """Each point with its nearest: two for each parameter, as on a grid."""
    tops = [max(places) for places in zip(*points)]
    scaled = [tuple(place / top for place, top in zip(point, tops)) for point in points]
    count = max(1, min(2 * len(tops), _MOST_NEAREST, len(points) // 4))
    near: list[list[int]] = [[] for _ in points]
    for cell in _cells(list(range(len(points))), scaled):
        for at in cell:
            distances = {other: math.dist(scaled[at], scaled[other]) for other in cell}
            near[at] = sorted(cell, key=distances.__getitem__)[: count + 1]
    return near


def _cells(members: list[int], points: Sequence[tuple[float, ...]]) -> Iterator[list[int]]:
    """Halve the points across their widest parameter, until each part is small."""
    if len(members) <= _LARGEST_CELL:
        yield members
        return
    widths = [max(places) - min(places) for places in zip(*(points[at] for at in members))]
    widest = widths.index(max(widths))
    members = sorted(members, key=lambda at: points[at][widest])
    middle = len(members) // 2
    yield from _cells(members[:middle], points)
    yield from _cells(members[middle:], points)
