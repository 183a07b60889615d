"""What is known of the winner's rank in each split, short of the rank itself."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence


class Brackets:
    """In each split, the winner beats from `fewest` to `most` variants out of sample.

    Most questions ask only which side of an *edge* that count is on: below it, or at it and above.
    They need the exact count only where a bracket straddles the edge.
    """

    def __init__(self, fewest: Iterable[int], most: Iterable[int]) -> None:
        self.fewest = array("I", fewest)
        self.most = array("I", most)

    def straddling(self, edges: Sequence[int]) -> list[int]:
        """The splits whose count may lie on either side of one of these rising edges."""
        edges_reached = [bisect_right(edges, count) for count in range(max(self.most) + 1)]
        return [
            split
            for split, (fewest, most) in enumerate(zip(self.fewest, self.most))
            if edges_reached[fewest] != edges_reached[most]
        ]

    def with_counts(self, splits: Iterable[int], counts: Iterable[int]) -> "Brackets":
        """The same, but closed on the exact count in these splits."""
        closed = Brackets(self.fewest, self.most)
        for split, count in zip(splits, counts):
            closed.fewest[split] = closed.most[split] = count
        return closed
