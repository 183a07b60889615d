"""The options of an audit, with their defaults worked out, and the record that repeats a run."""

import hashlib
import math
from typing import Any, NamedTuple

from luckiest._core import InputError, Option, Window
from luckiest.comparison import ComparisonSettings
from luckiest.data import Panel, compact
from luckiest.selection import METRICS_WITH_CHANCE, MetricChoice, Trim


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


class AuditSettings(NamedTuple):
    trials: int
    pbo: PboSettings
    tests: ComparisonSettings  # these hold the units and the seed for every analysis
    windows: Windows | None

    def as_options(self, panel: Panel, metric_name: str) -> dict[str, Any]:
        """The keywords of `audit` that repeat this run, as plain data."""
        windows: dict[str, Any] = {"tail": None, "cascade": None, "overlap": 1}
        if self.windows is not None:
            tail, cascade, overlap = self.windows
            windows = {"tail": _spelled(tail), "cascade": _spelled(cascade), "overlap": overlap}
        return {
            **self.pbo._asdict(),
            "metric": metric_name,
            "trials": self.trials,
            "benchmark": panel.benchmark_name,
            **self.tests._asdict(),
            **windows,
        }


def _spelled(window: Window) -> str:
    if isinstance(window, str):
        return window
    return "..".join("" if end is None else str(end) for end in window)


def checked_windows(tail: Window | None, cascade: Window | None, overlap: int) -> Windows | None:
    if tail is not None and cascade is not None:
        return Windows(tail, cascade, overlap)
    if tail is not None or cascade is not None:
        raise InputError("Give both ", Option("tail"), " and ", Option("cascade"), ", or neither.")
    if overlap != 1:
        text = " applies only to the windows. The other tests measure any overlap themselves."
        raise InputError(Option("overlap"), text)
    return None


def enough_resamples(trials_a_variant: float, significance: float) -> int:
    """So many that the least p-value, once all trials are paid for, is a fifth of the level."""
    needed = math.ceil(5 * trials_a_variant / significance)
    return min(max(999, needed), 19_999)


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
