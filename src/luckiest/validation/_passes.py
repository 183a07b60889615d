"""The rows of the two out-of-sample passes."""

from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any

from luckiest._core import InputError, Option, Window, check_windows_apart, one_of, window_rows
from luckiest.data import Panel
from luckiest.validation._purge import Labels, Length, listed_rows, without

FORMS = ("cascade-strict", "cascade-excluded")


@dataclass(frozen=True, repr=False)
class Split:
    """Row numbers, from 0."""

    train: list[int]
    validation: list[int]
    test: list[int]

    def __repr__(self) -> str:
        sizes = map(len, (self.train, self.validation, self.test))
        return "Split({:,} train, {:,} validation, {:,} test)".format(*sizes)


@dataclass(frozen=True, repr=False)
class DualPass:
    """What `dual_pass` laid out."""

    pass_a: Split
    pass_b: Split
    form: str
    labels: Labels

    def __repr__(self) -> str:
        return f"DualPass(pass_a={self.pass_a}, pass_b={self.pass_b})"


def dual_pass(
    times: Any,
    *,
    tail: Window,
    cascade: Window,
    validation: Window | None = None,
    horizon: Length = 0,
    embargo: Length = 0,
    label_ends: Any = None,
    form: str = "cascade-strict",
    test: Window | None = None,
) -> DualPass:
    """Which rows train, validate and test a model in each of two out-of-sample passes?

    Pass A tests on the `tail`. Pass B tests on the `cascade`, an earlier regime that is cut out of
    its training. With `form="cascade-excluded"` it tests on `test` instead, and the cascade is
    left out altogether. Windows are "FROM..TO" or pairs, and include both ends. `horizon` and
    `embargo` are rows or timedeltas. From the article "Dual-pass OOS: one backtest is not enough".

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08",
    ...                    validation="2025-01-14..2025-01-16", horizon=1)
    >>> passes.pass_b.train, passes.pass_b.validation, passes.pass_b.test
    ([0, 1, 2, 9, 10, 11], [13, 14], [4, 5, 6, 7])
    """
    one_of("form", form, FORMS)
    if (test is None) != (form == "cascade-strict"):
        raise InputError(
            Option("test"), " and ", Option("form", "cascade-excluded"), " go together."
        )
    moments = times.require_times("A pass") if isinstance(times, Panel) else list(times)
    labels = Labels(len(moments), moments, horizon, embargo, label_ends)
    if not moments or not isinstance(labels.starts[0], datetime):
        raise InputError(Option("times"), " must hold a date or a datetime for each row.")
    stated = {"tail": tail, "cascade": cascade, "validation": validation, "test": test}
    rows = {
        name: window_rows(name, w, labels.starts) for name, w in stated.items() if w is not None
    }
    check_windows_apart(tail, cascade)
    _check_no_overlap(rows)

    future = range(rows["tail"].start, labels.rows)
    held_out = [rows["validation"]] if validation is not None else []
    regime = rows["cascade"]
    test_b = [regime] if test is None else labels.purged([rows["test"]], [regime])
    numbers = list(range(labels.rows))

    def split(name: str, tested: list[range], barred: list[range]) -> Split:
        usable = labels.purged([range(labels.rows)], barred)
        chosen = without(usable, without([range(labels.rows)], held_out))
        train = labels.purged(usable, held_out)
        parts = {"training": train, "test": tested} | ({"validation": chosen} if held_out else {})
        if empty := [part for part, runs in parts.items() if not runs]:
            raise InputError(
                f"Pass {name} has no {empty[0]} rows once labels are purged. Move or widen the"
                " windows, or shorten ",
                Option("horizon"),
                ".",
            )
        return Split(*(listed_rows(runs, numbers) for runs in (train, chosen, tested)))

    pass_a = split("A", [rows["tail"]], [future])
    pass_b = split("B", test_b, [future, regime, *test_b])
    if test is None and not pass_b.train[0] < regime.start < pass_b.train[-1]:
        raise InputError(Option("cascade"), " must leave training data on both sides. Move it.")
    return DualPass(pass_a, pass_b, form, labels)


def _check_no_overlap(rows: dict[str, range]) -> None:
    for (first, one), (second, other) in combinations(rows.items(), 2):
        overlaps = max(one.start, other.start) < min(one.stop, other.stop)
        if overlaps and (first, second) != ("cascade", "test"):  # the cascade is cut from the test
            raise InputError(Option(first), " and ", Option(second), " overlap. Move one of them.")
    if rows.get("validation", range(0)).stop > rows["tail"].start:
        raise InputError(Option("validation"), " must end before ", Option("tail"), " begins.")
