"""The folds of gate 5: a splitter's cuts of Pass A's training periods."""

from collections.abc import Iterable, Iterator
from typing import Any

from luckiest._core import InputError, Option
from luckiest.validation._evidence import LEAST_PERIODS
from luckiest.validation._passes import DualPass, Periods
from luckiest.validation._purge import Labels, runs_of
from luckiest.validation._splitting import Splitter, nothing_to_train_on
from luckiest.validation._timeline import Timeline


def folds_of(passes: DualPass, splitter: Any) -> Iterator[Periods]:
    """Each is purged by the passes' rule, whatever the splitter's own."""
    if not hasattr(splitter, "split") or isinstance(splitter, str):
        raise InputError(Option("splitter"), " must be a splitter, such as PurgedKFold(5).")
    periods = [period for run in passes._periods_a.train for period in run]
    if isinstance(splitter, Splitter):
        cuts = _cuts_by_ours(splitter, periods, passes._labels.timeline)
    else:  # it sees periods and not rows, so it cannot put one time on both sides
        cuts = ((_runs(periods, a), _runs(periods, b)) for a, b in splitter.split(periods))
    for train, test in cuts:
        if sum(map(len, test)) < LEAST_PERIODS:
            raise InputError(
                Option("splitter"),
                f" makes a fold of under {LEAST_PERIODS} periods. Use fewer folds.",
            )
        yield Periods(passes._labels.purged(train, test), passes._periods_a.validation, test)


def _runs(periods: list[int], positions: Iterable[int]) -> list[range]:
    return runs_of(sorted({periods[at] for at in positions}))


def _cuts_by_ours(
    splitter: Splitter, periods: list[int], timeline: Timeline
) -> Iterator[tuple[list[range], list[range]]]:
    labels = _own_labels(splitter, timeline)
    for number, (pool, tests) in enumerate(splitter._layout(len(periods)), 1):
        test = _runs(periods, (at for run in tests for at in run))
        train = labels.purged(_runs(periods, pool), test)
        if not train:
            raise nothing_to_train_on(number)
        yield train, test


def _own_labels(splitter: Splitter, timeline: Timeline) -> Labels:
    own = splitter._stated_timeline() or timeline
    if list(own.order) != list(timeline.order) or list(own.edges) != list(timeline.edges):
        raise InputError(
            Option("splitter"),
            f" must describe all {timeline.rows:,} rows as the passes do. Leave out its ",
            Option("times"),
            ".",
        )
    return splitter._labels(own)
