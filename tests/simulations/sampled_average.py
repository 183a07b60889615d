"""How often the range behind a large job's printed average misses the exact figure.

python tests/simulations/sampled_average.py [SWEEPS] [SEEDS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import KINDS, world

from luckiest import as_panel, cscv
from luckiest.selection._average import sampled_average


def ranges(kind, metric, sweep, seeds):
    """The exact average of one sweep, and its range under each seed, if it is sampled."""
    panel = as_panel(world(kind, sweep, variants=40, periods=1600), returns=True)
    report = cscv(panel, blocks=16, metric=metric)
    if report._sampled_average is None:
        return []
    found = [sampled_average(report._sums, report._results.pairs, seed, 1) for seed in range(seeds)]
    return [(sample.low, report.mean_oos_all, sample.high) for sample in found]


def main(sweeps=2, seeds=50):
    print("| Returns | Samples | Misses |\n| --- | ---: | ---: |")
    for kind in KINDS:
        rows = [
            row
            for metric in ("sharpe", "sortino", "omega")
            for sweep in range(sweeps)
            for row in ranges(kind, metric, sweep, seeds)
        ]
        misses = sum(not low <= exact <= high for low, exact, high in rows)
        print(f"| {kind} | {len(rows):,} | {misses} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
