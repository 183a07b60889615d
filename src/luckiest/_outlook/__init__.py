"""After the verdict: the returns and drawdowns to expect, and a watch on live returns."""

from typing import TYPE_CHECKING

from luckiest._core import load_on_use

if TYPE_CHECKING:
    from luckiest._outlook._baseline import Baseline as Baseline
    from luckiest._outlook._live import LiveError as LiveError
    from luckiest._outlook._monitor import monitor
    from luckiest._outlook._outlook import (
        default_horizon as default_horizon,
        outlook,
        outlook_of as outlook_of,
    )
    from luckiest._outlook._result import ConePoint, LivePoint, MonitorReport, OutlookReport
else:
    __getattr__, __dir__ = load_on_use(
        __name__, ["_result", "_baseline", "_outlook", "_live", "_monitor"]
    )

__all__ = ["ConePoint", "LivePoint", "MonitorReport", "OutlookReport", "monitor", "outlook"]
