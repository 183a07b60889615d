"""CSCV the slow, obvious way, in 60-digit decimals. It shares no code with the library."""

from decimal import Decimal, localcontext
from itertools import combinations

TIE = Decimal("1e-10")
INFINITY = Decimal("Infinity")


def score(metric, values):
    count, total = len(values), sum(values)
    losses = [-value for value in values if value < 0]
    if metric == "mean":
        is_rounding = total**2 <= Decimal("1e-28") * count * sum(value**2 for value in values)
        return Decimal(0) if is_rounding else total / count
    if metric == "sharpe":
        spread = sum((value - total / count) ** 2 for value in values)
        if (spread / count).sqrt() <= TIE * abs(total / count):
            return Decimal(0)
        return total / count / (spread / (count - 1)).sqrt()
    if not losses:
        return INFINITY if total else Decimal(metric == "omega")
    if metric == "sortino":
        return total / count / (sum(loss**2 for loss in losses) / count).sqrt()
    return sum(value for value in values if value > 0) / sum(losses)


def is_below(value, reference, metric):
    if reference == INFINITY:
        return value < INFINITY
    return value < reference - TIE * max(abs(reference), metric != "mean")


def naive_cscv(variants, blocks, metric):
    """For each split: the winner, its two scores, the average score outside, and its rank."""
    with localcontext(prec=60):
        names = sorted(variants)
        length = len(variants[names[0]]) // blocks
        exact = {name: list(map(Decimal, variants[name])) for name in names}
        scores = {
            half: {
                name: score(metric, [x for row, x in enumerate(values) if row // length in half])
                for name, values in exact.items()
            }
            for half in combinations(range(blocks), blocks // 2)
        }
        rows = []
        for half, inside in scores.items():
            outside = scores[tuple(block for block in range(blocks) if block not in half)]
            best = max(inside.values())
            winner = next(name for name in names if not is_below(inside[name], best, metric))
            rank = 1 + sum(is_below(value, outside[winner], metric) for value in outside.values())
            average = sum(outside.values()) / len(names)
            rows.append(
                (winner, float(inside[winner]), float(outside[winner]), float(average), rank)
            )
        return rows
