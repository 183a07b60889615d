"""How often `compare` finds an edge over a rising market, as the table in docs/measurements.md.

python tests/simulations/alphas.py    exits with 1 if a rate misses its bound
"""

import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import market_world

from luckiest import compare

FAT = {"market": "student t(4)"}
CASES = {  # how many sweeps to draw, and the options of `market_world`
    "Unlevered copies plus noise": (1000, {"betas": (1, 1)}),
    "Copies levered 0.5 to 3 times, plus noise": (1000, {}),
    "The same, in a fat-tailed market": (400, FAT),
    "The same, over 60 periods with a Sharpe ratio of 0.5": (400, {"periods": 60, "sharpe": 0.5}),
    "Long-or-flat rules": (400, {"betas": None}),
    "Long-or-flat rules, in a fat-tailed market": (400, {"betas": None} | FAT),
    "Real alpha at a beta of 0.45, among copies": (100, {"alpha": 0.0004, "betas": (1, 1)}),
    "Real alpha, in a fat-tailed market": (100, {"alpha": 0.0004, "betas": (1, 1)} | FAT),
}


def share_passed(case, lead, worlds):
    reports = (
        compare(market_world(seed, **case), benchmark="market", lead=lead, resamples=199, seed=seed)
        for seed in range(worlds)
    )
    return fmean(report.spa_pvalue <= 0.05 for report in reports)


def main():
    print('| Variants | Sweeps | `"alpha"` | `"mean"` |\n| --- | ---: | ---: | ---: |')
    misses = []
    for title, (worlds, case) in CASES.items():
        alpha, mean = share_passed(case, "alpha", worlds), share_passed(case, "mean", 100)
        print(f"| {title} | {worlds:,} | {alpha:.1%} | {mean:.0%} |", flush=True)
        is_within_bound = alpha >= 0.8 if "alpha" in case else alpha <= 0.07
        if not is_within_bound:
            misses.append(title)
    print("\nOutside their bounds:", misses or "none")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
