"""How often funds that are the market, smoothed, get a yes, as the table in docs/measurements.md.

python tests/simulations/stale_prices.py    exits with 1 if worthless funds pass over 7% of the time
"""

import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import smoothed_funds

from luckiest import compare

WORLDS = 300
CASES = {  # the weights on this period and on earlier ones, and the options of `smoothed_funds`
    "Not smoothed": ((1,), {}),
    "A tenth of each move comes a period late": ((0.9, 0.1), {}),
    "Averaged over 2 periods": ((1 / 2,) * 2, {}),
    "Averaged over 3 periods": ((1 / 3,) * 3, {}),
    "Averaged over 4 periods": ((1 / 4,) * 4, {}),
    "Averaged over 3, with noise as large as the market's": ((1 / 3,) * 3, {"noise": 1}),
    "Real alpha, not smoothed": ((1,), {"alpha": 0.1}),
    "Real alpha, averaged over 2 periods": ((1 / 2,) * 2, {"alpha": 0.1}),
}


def main():
    print("| Funds | Yes | Lags used |\n| --- | ---: | ---: |")
    worst = 0
    for title, (weights, case) in CASES.items():
        reports = [
            compare(smoothed_funds(seed, weights, **case), benchmark="market", resamples=99)
            for seed in range(WORLDS)
        ]
        yes = fmean(report.edge for report in reports)
        lags = fmean(any(n.code == "benchmark-lags" for n in report.notes) for report in reports)
        print(f"| {title} | {yes:.1%} | {lags:.0%} |", flush=True)
        worst = max(worst, 0 if "alpha" in case else yes)
    return worst > 0.07


if __name__ == "__main__":
    sys.exit(main())
