"""The coverage and size of the 90% confidence set, as the table in docs/measurements.md.

python tests/simulations/confidence_set.py [WORLDS]
"""

import sys
from functools import partial
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import KINDS, smooth_grid, world

from luckiest import compare


def grid(peak, seed):
    sweep, truths = smooth_grid(seed, side=7, periods=500, peak=peak)
    return sweep, truths.index(max(truths))


def first_is_best(kind, edge, seed):
    return world(kind, seed, edge=edge), 0


CASES = {
    "smooth grid of 49, nearly flat": partial(grid, 0.001),
    "smooth grid of 49, peak 0.1": partial(grid, 0.1),
    "smooth grid of 49, peak 0.2": partial(grid, 0.2),
    "20 correlated 0.9, one ahead by 0.03": partial(first_is_best, "correlated 0.9", 0.03),
    **{kind: partial(first_is_best, kind, 0) for kind in KINDS},
}


def main(worlds):
    print("| Sweep | Holds the best | Mean size |\n| --- | ---: | ---: |")
    for title, case in CASES.items():
        held, sizes = [], []
        for seed in range(worlds):
            sweep, best = case(seed)
            kept = compare(sweep, resamples=199, seed=seed).confidence_set
            held.append(f"v{best:02}" in kept)
            sizes.append(len(kept))
        print(f"| {title} | {fmean(held):.1%} | {fmean(sizes):.1f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
