"""The options of an audit, with their defaults worked out, and the record that repeats a run."""

import hashlib
import math
from typing import Any, NamedTuple

from luckiest._core import InputError, Option, Window
from luckiest.comparison import ComparisonSettings
from luckiest.data import Panel, compact
from luckiest.selection import METRICS_WITH_CHANCE, MetricChoice, Trim
from luckiest.sharpe import Search

DEFAULT_BLOCKS = 10


class PboSettings(NamedTuple):
    """`cscv` explains and checks the fields."""

    blocks: int
    metric: MetricChoice
    trim: Trim | None
    null_draws: int | None
    sampled_splits: int | None


class Windows(NamedTuple):
    tail: Window
    cascade: Window
    overlap: int
    annualise: float


class AuditSettings(NamedTuple):
    trials: int
    pick: str | None  # the variant's exact name
    search: Search | None
    unseen: Window | float | None
    sweep: str | None
    pbo: PboSettings
    tests: ComparisonSettings  # these hold the units and the seed for every analysis
    windows: Windows | None
    risk_free_annual: float | None  # already taken off; a monitor takes it off live returns too

    def as_options(self, panel: Panel, metric_name: str) -> dict[str, Any]:
        """The keywords of `audit` that repeat this run, as plain data."""
        windows: dict[str, Any] = {"tail": None, "cascade": None, "overlap": 1}
        if self.windows is not None:
            tail, cascade, overlap, _ = self.windows
            windows = {"tail": _spelled(tail), "cascade": _spelled(cascade), "overlap": overlap}
        unseen = _spelled(self.unseen) if isinstance(self.unseen, tuple | list) else self.unseen
        return {
            **self.pbo._asdict(),
            "metric": metric_name,
            "trials": self.trials,
            "pick": self.pick,
            "search": self.search,
            "unseen": unseen,
            "sweep": self.sweep,
            "benchmark": panel.benchmark_name,
            **self.tests._asdict(),
            **windows,
        }


def pbo_settings(
    blocks: int | None,
    metric: MetricChoice,
    trim: Trim | None,
    null_draws: int | None,
    sampled_splits: int | None,
) -> PboSettings:
    """Blocks that the user chose must fit, or be trimmed as they say. Ours take the newest."""
    if blocks is None:
        return PboSettings(DEFAULT_BLOCKS, metric, trim or "oldest", null_draws, sampled_splits)
    return PboSettings(blocks, metric, trim, null_draws, sampled_splits)


def _spelled(window: Window) -> str:
    if isinstance(window, str):
        return window
    return "..".join("" if end is None else str(end) for end in window)


def checked_windows(
    tail: Window | None, cascade: Window | None, overlap: int, annualise: float | None
) -> Windows | None:
    if tail is not None and cascade is not None:
        if annualise is None:
            raise InputError("The windows use annual ratios. Give ", Option("annualise"), ".")
        return Windows(tail, cascade, overlap, annualise)
    if tail is not None or cascade is not None:
        raise InputError("Give both ", Option("tail"), " and ", Option("cascade"), ", or neither.")
    if overlap != 1:
        text = " applies only to the windows. The other tests measure any overlap themselves."
        raise InputError(Option("overlap"), text)
    return None


def enough_null_draws(metric: MetricChoice, significance: float) -> int | None:
    """So many that the least p-value is half of the level. None if the metric has no such test."""
    if metric not in METRICS_WITH_CHANCE:
        return None
    needed = math.ceil(2 / significance) - 1
    return min(max(199, needed), 1_999)


def data_hash(panel: Panel) -> str:
    labels = panel.names, panel.benchmark_name, [time.isoformat() for time in panel.times or ()]
    digest = hashlib.sha256(ascii(labels).encode())
    for series in panel.returns:
        digest.update(compact(series))
    if panel.benchmark is not None:
        digest.update(compact(panel.benchmark))
    return digest.hexdigest()
