"""The rows of the two out-of-sample passes."""

from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Any, Literal, get_args

from luckiest._core import InputError, Option, Window, check_windows_apart, one_of, window_rows
from luckiest.data import Panel
from luckiest.validation._purge import Labels, Length, listed_rows, without

Form = Literal["cascade-strict", "cascade-excluded"]


@dataclass(frozen=True, repr=False)
class Split:
    """The rows of one pass, numbered from 0.

    Attributes:
        train: the rows to fit a model on.
        validation: the rows to tune it on, or to stop its training early.
        test: the rows to judge it on.
    """

    train: list[int]
    validation: list[int]
    test: list[int]

    def __repr__(self) -> str:
        sizes = map(len, (self.train, self.validation, self.test))
        return "Split({:,} train, {:,} validation, {:,} test)".format(*sizes)


@dataclass(frozen=True, repr=False)
class DualPass:
    """The rows of both passes, as `dual_pass` laid them out.

    Attributes:
        pass_a: the rows of the pass that tests on the tail.
        pass_b: the rows of the pass that tests on an earlier regime.
        form: "cascade-strict" or "cascade-excluded".
    """

    pass_a: Split
    pass_b: Split
    form: Form
    _labels: Labels  # so that folds are purged by the same rule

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
    form: Form = "cascade-strict",
    test: Window | None = None,
) -> DualPass:
    """Which rows train, validate and test a model in each of two out-of-sample passes?

    From the article "Dual-pass OOS: one backtest is not enough".

    Args:
        times: the time of each row, or a `Panel`.
        tail: the window that Pass A tests on, at the end of the history, as "FROM..TO" or a pair
            of dates. Every window includes both its ends.
        cascade: the window that Pass B tests on: an earlier regime, cut out of its training.
        validation: a window before the tail to tune on, kept out of training; default none.
        horizon: how far each row's label looks ahead, in rows or as a timedelta; default 0.
        embargo: how much more to drop after a test, in rows or as a timedelta; default 0.
        label_ends: the time at which each row's label ends, in place of `horizon`; default None.
        form: "cascade-strict" (the default), or "cascade-excluded", in which Pass B neither trains
            nor tests on the cascade.
        test: the window that Pass B tests on in the cascade-excluded form; default None.

    >>> days = [f"2025-01-{day:02d}" for day in range(1, 21)]
    >>> passes = dual_pass(days, tail="2025-01-17..2025-01-20", cascade="2025-01-05..2025-01-08",
    ...                    validation="2025-01-14..2025-01-16", horizon=1)
    >>> passes.pass_b.train, passes.pass_b.validation, passes.pass_b.test
    ([0, 1, 2, 9, 10, 11], [13, 14], [4, 5, 6, 7])
    """
    one_of("form", form, get_args(Form))
    if (form == "cascade-excluded") != (test is not None):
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
        not_held_out = without([range(labels.rows)], held_out)
        to_train, to_validate = labels.purged(usable, held_out), without(usable, not_held_out)
        _require_rows(name, "training", to_train)
        _require_rows(name, "test", tested)
        if held_out:
            _require_rows(name, "validation", to_validate)
        return Split(*(listed_rows(runs, numbers) for runs in (to_train, to_validate, tested)))

    pass_a = split("A", [rows["tail"]], [future])
    pass_b = split("B", test_b, [future, regime, *test_b])
    if test is None and not pass_b.train[0] < regime.start < pass_b.train[-1]:
        raise InputError(Option("cascade"), " must leave training data on both sides. Move it.")
    return DualPass(pass_a, pass_b, form, labels)


def _require_rows(name: str, part: str, runs: list[range]) -> None:
    if not runs:
        raise InputError(
            f"Pass {name} has no {part} rows once labels are purged. Move or widen the windows, or"
            " shorten ",
            Option("horizon"),
            ".",
        )


def _check_no_overlap(rows: dict[str, range]) -> None:
    for (first, one), (second, other) in combinations(rows.items(), 2):
        overlaps = max(one.start, other.start) < min(one.stop, other.stop)
        if overlaps and (first, second) != ("cascade", "test"):  # the cascade is cut from the test
            raise InputError(Option(first), " and ", Option(second), " overlap. Move one of them.")
    if rows.get("validation", range(0)).stop > rows["tail"].start:
        raise InputError(Option("validation"), " must end before ", Option("tail"), " begins.")
