"""The one decision on what each column of a table is. docs/input.md states the same rules."""

import re
from collections.abc import Collection
from datetime import timedelta
from enum import Enum, auto
from typing import NamedTuple

from luckiest.data._columns._clues import Clue, time_clue
from luckiest.data._names import Names
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column, RawTable, Texts, are_numbers, distinct_cells, is_missing

# A number in a spelling that we cannot read, such as "12 bps". It must be refused, not left out.
_ALMOST_NUMBER = r"\W{0,3}[\d.,' ]+(e-?\d+)? ?(\W{0,2}|bps?|pct|[a-z]{3})|[a-z]{3} \W?[\d.,]+"


class Role(Enum):
    TIME = auto()  # a time, a part of one, or a row number
    NAME = auto()  # text, which in a long table names the variants
    RETURNS = auto()
    LEVEL = auto()  # a price or an equity curve
    PROFIT = auto()  # in money
    RATE = auto()  # the risk-free return of each period, whatever the other columns hold
    FLOWS = auto()  # money paid in or out
    OTHER = auto()  # left out by the user, and so never looked at again


class Choice(NamedTuple):
    """The positions that `columns` and `exclude` name in one table."""

    selected: Collection[int] | None  # None if nothing is selected, which means all
    excluded: Collection[int]


class Cast(NamedTuple):
    """A table's columns by role. They are given by position."""

    roles: list[Role]
    times: list[int]  # the surest first
    clue: Clue | None  # what shows the surest to be a time
    benchmark: int | None

    def playing(self, *roles: Role) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]


def value_role(options: PanelOptions) -> Role:
    """What the variants hold. Only the user says so: it is never guessed."""
    if options.get("prices"):
        return Role.LEVEL
    return Role.PROFIT if options.get("capital") else Role.RETURNS


def cast_of(table: RawTable, choice: Choice, options: PanelOptions) -> Cast:
    names_a_column = any(options.get(name) is not None for name in ("time", "long", "flows"))
    if not (table.is_named or names_a_column or choice.selected or choice.excluded):
        return Cast([value_role(options)] * len(table.columns), [], None, None)
    names = Names(column.name for column in table.columns)
    stated = _stated_roles(names, options)
    benchmark = _position(names, "benchmark", options)
    if benchmark is not None:
        stated.setdefault(benchmark, value_role(options))
    decided = [
        _role_of(table, at, stated.get(at), choice, options) for at in range(len(names.names))
    ]
    clues = {at: clue for at, (_, clue) in enumerate(decided) if clue is not None}

    def sureness(at: int) -> tuple[Clue, int]:
        """Between two bare counters, the finer one is the time: the other may be a seed."""
        is_counter = clues[at] is Clue.COUNTER
        return clues[at], -len(set(table.columns[at].cells)) if is_counter else 0

    times = sorted(clues, key=sureness)
    clue = clues[times[0]] if times and clues[times[0]] is not Clue.PART else None
    return Cast([role for role, _ in decided], times, clue, benchmark)


def _role_of(
    table: RawTable, at: int, stated: Role | None, choice: Choice, options: PanelOptions
) -> tuple[Role, Clue | None]:
    """The first rule that fits gives the role. A time comes with what shows it to be one."""
    column = table.columns[at]
    if stated is not None:
        return stated, Clue.STATED if stated is Role.TIME else None
    if at in choice.excluded or options.get("long"):
        return Role.OTHER, None
    is_selected = choice.selected is not None and at in choice.selected
    clue = time_clue(column, table, prices=bool(options.get("prices")), by_name=is_selected)
    if clue is not None:
        return Role.TIME, clue
    if choice.selected is not None and not is_selected:
        return Role.OTHER, None
    if column.is_index or (table.is_export and _holds_text(column)):
        return Role.NAME, None
    return value_role(options), None


def _stated_roles(names: Names, options: PanelOptions) -> dict[int, Role]:
    stated = {}
    if long := options.get("long"):
        roles = [Role.NAME] * (len(long) - 2) + [Role.TIME, value_role(options)]
        stated = {names.one("long", label): role for label, role in zip(long, roles)}
    for option, role in (("time", Role.TIME), ("flows", Role.FLOWS)):
        if (label := options.get(option)) is not None:
            stated[names.one(option, label)] = role
    if (rate := _position(names, "risk_free_column", options)) is not None:
        stated[rate] = Role.RATE
    return stated


def _position(names: Names, option: str, options: PanelOptions) -> int | None:
    """None is no error yet: the option may name a variant of a long table, or a file."""
    label = options.get(option)
    return names.one(option, label) if label is not None and names.named(label) else None


def _holds_text(column: Column) -> bool:
    """A duration counts as text, as it would in a file."""
    if are_numbers(column.cells):
        return False
    kinds = {str} if isinstance(column.cells, Texts) else set(map(type, column.cells))
    if not all(issubclass(kind, str | float | timedelta) for kind in kinds):
        return False
    known = [cell for cell in distinct_cells(column.cells) if not is_missing(cell)]
    return not any(
        isinstance(cell, float) or re.fullmatch(_ALMOST_NUMBER, str(cell).lower()) for cell in known
    )
