"""The seeded data of the article "Your Best Backtest Is the Luckiest One You Tried"."""

from random import Random

from luckiest.data._names import numbered

CASES = ("equal", "edge")


def article_sweep(case: str, seed: int = 20260922) -> dict[str, list[float]]:
    """Twenty variants of 1,000 days. They are equally good, but for v07 in the "edge" case."""
    random = Random(seed)
    sweep = {}
    for name in numbered(20):
        mean = 0.0009 if case == "edge" and name == "v07" else 0.0002
        sweep[name] = [round(random.gauss(mean, 0.01), 10) for _ in range(1000)]
    return sweep
