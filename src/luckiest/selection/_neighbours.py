"""The neighbours of each variant in parameter space.

A *setting* is one combination of parameter values. These rules decide which settings are
neighbours:

- Text has no order, so neighbours must agree on every parameter that is text. Any value that is not
  a finite number, such as True or a missing value, counts as text.
- A numeric value is replaced by its rank among the values that were tried. So the values 10, 20, 50
  and 200 count as equally spaced.
- On a grid, even one with gaps, a setting's neighbours are one step away along one parameter.
- If the settings do not form a grid, as in a random search, a setting's neighbours are the k
  nearest settings.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import NamedTuple

from luckiest.data import Panel

Value = float | str | None  # the value of one parameter; None if the variant lacks the parameter
Ranks = tuple[int, ...]  # a setting's rank along each numeric parameter

_MAX_NEIGHBOURS = 8  # the largest k, for the k nearest settings in a random sample
# A setting's nearest neighbours are sought only within its own leaf of a k-d tree, and a leaf holds
# at most this many settings. The result is approximate, but the number of distances to compute is
# then linear in the number of settings.
_MAX_LEAF_SIZE = 128
_MIN_SETTINGS = 6  # with fewer settings, every neighbourhood covers most of the sweep


class Neighbourhood(NamedTuple):
    """One setting of the parameters, and its neighbouring settings."""

    centre: list[int]  # the variants that have exactly this setting; usually there is just one
    # The indexes of this setting and of its neighbours, in the list that `neighbourhoods` returns.
    settings: list[int]


def parameter_columns(panel: Panel) -> dict[str, dict[int, Value]]:
    """For each parameter that varies, a mapping from each variant's index to its value.

    Variants that have no parameters at all are left out.
    """
    parameters_of = {
        variant: parameters
        for variant, name in enumerate(panel.names)
        if (parameters := panel.parameters.get(name))
    }
    columns = {}
    for key in dict.fromkeys(chain.from_iterable(parameters_of.values())):
        column = {variant: _parameter_value(own.get(key)) for variant, own in parameters_of.items()}
        if len(set(column.values())) > 1:
            columns[key] = column
    return columns


def _parameter_value(given: object) -> Value:
    """A parameter's value as a float if it is a finite number, and otherwise as text or None."""
    if isinstance(given, Real) and not isinstance(given, bool):
        return float(given) if math.isfinite(given) else str(given)
    return None if given is None else str(given)


def neighbourhoods(columns: Mapping[str, Mapping[int, Value]]) -> list[Neighbourhood]:
    """The neighbourhood of each setting that has a neighbour, given the `parameter_columns`.

    The list is empty unless at least six settings, and at least half of all settings, have a
    neighbour.
    """
    families = _families(columns)
    found: list[Neighbourhood] = []
    for family in families:
        if len(family) > 1:
            settings, offset = sorted(family), len(found)
            points = _value_ranks(settings)
            neighbours = _grid_neighbours(points) or _nearest_neighbours(points)
            for setting, indexes in zip(settings, neighbours):
                found.append(Neighbourhood(family[setting], [offset + index for index in indexes]))
    setting_count = sum(map(len, families))
    return found if len(found) >= max(_MIN_SETTINGS, setting_count / 2) else []


def _families(
    columns: Mapping[str, Mapping[int, Value]],
) -> list[dict[tuple[float, ...], list[int]]]:
    """Group the variants into families that agree on every text parameter.

    Each family is a mapping. Its keys are tuples of the numeric parameters' values, such as
    (10.0, 50.0), and each key maps to the indexes of the variants that have those values.
    """
    by_text: dict[tuple[object, ...], dict[tuple[float, ...], list[int]]] = {}
    for variant in next(iter(columns.values()), ()):
        values = [column[variant] for column in columns.values()]
        # In the family's key, every number is replaced by the type `float`. Variants that differ
        # only in their numbers then have the same key.
        text = tuple(float if isinstance(value, float) else value for value in values)
        numbers = tuple(value for value in values if isinstance(value, float))
        family = by_text.setdefault(text, {})
        family.setdefault(numbers, []).append(variant)
    return list(by_text.values())


def _value_ranks(settings: Sequence[tuple[float, ...]]) -> list[Ranks]:
    """Each setting as the ranks of its values. Parameters that are constant are left out."""
    axes = []
    for values in zip(*settings):
        rank = {value: index for index, value in enumerate(sorted(set(values)))}
        if len(rank) > 1:
            axes.append([rank[value] for value in values])
    return list(zip(*axes))


def _grid_neighbours(points: Sequence[Ranks]) -> list[list[int]] | None:
    """For each point, its own index and those of the points one step away.

    A *point* is a setting given as ranks, and has one *axis* for each numeric parameter. Returns
    None if the points do not form a grid. They form a grid if both of these hold:

    - Every point has a neighbour.
    - For each axis, at least half of the points have a neighbour along that axis.
    """
    position = {point: index for index, point in enumerate(points)}
    neighbours = [[index] for index in range(len(points))]
    for axis in range(len(points[0])):
        with_neighbour = set()
        for index, point in enumerate(points):
            above = position.get((*point[:axis], point[axis] + 1, *point[axis + 1 :]))
            if above is not None:
                neighbours[index].append(above)
                neighbours[above].append(index)
                with_neighbour |= {index, above}
        if len(with_neighbour) < len(points) / 2:
            return None
    return neighbours if min(map(len, neighbours)) > 1 else None


def _nearest_neighbours(points: Sequence[Ranks]) -> list[list[int]]:
    """For each point, its own index and those of its k nearest neighbours.

    Each axis is scaled to run from 0 to 1. The count k is at most twice the number of parameters,
    since that is how many neighbours a point has inside a full grid.
    """
    highest_ranks = [max(ranks) for ranks in zip(*points)]
    scaled = [tuple(rank / top for rank, top in zip(point, highest_ranks)) for point in points]
    count = max(1, min(2 * len(highest_ranks), _MAX_NEIGHBOURS, len(points) // 4))
    neighbours: list[list[int]] = [[] for _ in points]
    for leaf in _kd_leaves(list(range(len(points))), scaled):
        for index in leaf:
            distances = {other: math.dist(scaled[index], scaled[other]) for other in leaf}
            neighbours[index] = sorted(leaf, key=distances.__getitem__)[: count + 1]
    return neighbours


def _kd_leaves(members: list[int], points: Sequence[tuple[float, ...]]) -> Iterator[list[int]]:
    """Yield the leaves of a k-d tree. Each node splits its points in half on their widest axis."""
    if len(members) <= _MAX_LEAF_SIZE:
        yield members
        return
    widths = [max(axis) - min(axis) for axis in zip(*(points[index] for index in members))]
    widest = widths.index(max(widths))
    members = sorted(members, key=lambda index: points[index][widest])
    middle = len(members) // 2
    yield from _kd_leaves(members[:middle], points)
    yield from _kd_leaves(members[middle:], points)
