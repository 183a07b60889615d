"""Telling a rate of interest from a strategy."""

from collections.abc import Iterable, Sequence

from luckiest._core import Note, Option, listed


def cash_notes(names: Sequence[str], sharpes: Iterable[float | None]) -> list[Note]:
    """Point out variants whose mean exceeds their deviation, which few strategies manage."""
    steady = [name for name, sharpe in zip(names, sharpes) if sharpe and sharpe > 1]
    if not steady:
        return []
    return [
        Note(
            "steady-as-cash",
            f"As steady as cash, with a mean above the deviation: {listed(steady)}. If that is"
            " a rate and not a strategy, use ",
            Option("risk_free_column"),
            " or ",
            Option("exclude"),
            ".",
        )
    ]
