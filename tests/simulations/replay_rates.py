"""How often `replay` tells a rule from the best so far on worthless sweeps: docs/measurements.md.

python tests/simulations/replay_rates.py [WORLDS]    exits with 1 if the overall rate is over 7%
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))

from worlds import EXTREME_KINDS, KINDS, world

from luckiest import as_panel, replay


def tells_apart(kind, seed):
    panel = as_panel(world(kind, seed), returns=True)
    grid = {name: {"x": at % 5, "y": at // 5} for at, name in enumerate(panel.names)}
    report = replay(replace(panel, parameters=grid), search="fixed")
    return bool(report.better or report.worse)


def main(worlds):
    rates = []
    for kind in dict.fromkeys([*KINDS, *EXTREME_KINDS]):
        rates.append(fmean(tells_apart(kind, seed) for seed in range(worlds)))
        print(f"{kind}: {rates[-1]:.1%}", flush=True)
    print(f"overall: {fmean(rates):.1%}")
    return fmean(rates) > 0.07


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 400))
