"""The variants of a panel with exact copies folded together, so that each is scored once."""

from operator import eq
from typing import NamedTuple

from luckiest.data import Floats, Panel
from luckiest.sharpe import Blocks, Metric


class Distinct(NamedTuple):
    """One entry in each list for every distinct variant, in name order, which settles ties."""

    groups: list[list[str]]  # the names that share these returns
    returns: list[Floats]
    summaries: list[Blocks]

    @property
    def names(self) -> list[str]:
        return [group[0] for group in self.groups]

    @property
    def copies(self) -> list[int]:
        return [len(group) for group in self.groups]


def distinct_variants(panel: Panel, metric: Metric, length: int) -> Distinct:
    """Sum each variant over blocks of `length` periods, and group those with equal returns."""
    groups: list[list[str]] = []
    returns: list[Floats] = []
    summaries: list[Blocks] = []
    by_fingerprint: dict[tuple[float, float], list[int]] = {}
    for name, series in sorted(zip(panel.names, panel.returns)):
        summary = metric.summarise(series, length)
        # Copies share these two sums, so few series need comparing period by period.
        fingerprint = sum(summary.totals), sum(summary.squares[::2])
        alike = by_fingerprint.setdefault(fingerprint, [])
        for earlier in alike:
            if all(map(eq, returns[earlier], series)):
                groups[earlier].append(name)
                break
        else:
            alike.append(len(groups))
            groups.append([name])
            returns.append(series)
            summaries.append(summary)
    return Distinct(groups, returns, summaries)
