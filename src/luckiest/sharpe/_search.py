"""Were the variants fixed beforehand, or did each one learn from those before it?

Every allowance for luck takes the variants as fixed. An optimiser fits each new one to the same
noise, so its best is luckier than the best of any fixed list of that length.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from luckiest._core import InputError, Option, Part, one_of
from luckiest.data import Panel
from luckiest.sharpe._estimate import VariantEstimate
from luckiest.sharpe._signs import shows_optimiser

Search = Literal["fixed", "adaptive"]


class SearchKind(NamedTuple):
    kind: Search
    cause: str = ""  # of taking it as adaptive, as a sentence
    is_inferred: bool = False

    @property
    def is_adaptive(self) -> bool:
        return self.kind == "adaptive"

    def if_mistaken(self) -> tuple[Part, ...]:
        """How to overrule the signs, where they are all that we have."""
        if not self.is_inferred:
            return ()
        return (
            " If you listed all the variants before running any, say ",
            Option("search", "fixed"),
            ".",
        )

    def ways_out(self) -> tuple[Part, ...]:
        return (
            "Audit the winner on periods that the search never saw, with ",
            Option("unseen"),
            " or a Ledger; or run the whole search again on scrambled markets, with rerun_search.",
            *self.if_mistaken(),
        )

    def refusal(self, consequence: str) -> InputError:
        return InputError(f"{self.cause} {consequence} ", *self.ways_out())


def search_kind(
    panel: Panel, variants: Mapping[str, VariantEstimate], stated: Search | None
) -> SearchKind:
    """The user's word comes first, then the source's, then the order of the columns."""
    if stated is not None:
        one_of("search", stated, get_args(Search))
        return SearchKind(stated, "You said that an optimiser chose these variants.")
    if panel.adaptive:
        return SearchKind("adaptive", "An optimiser chose these variants.")
    sharpes = [one.mean / one.deviation if one.varies else None for one in variants.values()]
    if panel.spans is None and shows_optimiser(panel.returns, sharpes):
        cause = "The order of the variants shows that an optimiser chose them."
        return SearchKind("adaptive", cause, is_inferred=True)
    return SearchKind("fixed")
