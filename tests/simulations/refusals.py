"""How often are real strategies refused as not returns, and cumulative returns let through?

python tests/simulations/refusals.py [SWEEPS [VARIANTS [PERIODS]]]
"""

import sys
from itertools import accumulate
from operator import sub
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from worlds import EXTREME_KINDS, KINDS, world

from luckiest import InputError, as_panel


def refused(sweep):
    """Lists stand for any container, since the rules are the same."""
    try:
        as_panel(sweep)
    except InputError:
        return True
    return False


def main(sweeps=1000, variants=20, periods=1000):
    print(f"Refused, of {sweeps:,} sweeps of {variants} x {periods:,}")
    for kind in KINDS + EXTREME_KINDS:
        worlds = (world(kind, seed, variants=variants, periods=periods) for seed in range(sweeps))
        print(f"{kind}: {sum(map(refused, worlds))}", flush=True)
    series = (world("normal", seed, variants=1, periods=periods + 6)[0] for seed in range(sweeps))
    totals = [list(accumulate(one)) for one in series]
    print(f"one cumulative series: {sum(refused([total[:periods]]) for total in totals)}")
    overlapping = (list(map(sub, total[6:], total)) for total in totals)
    print(f"one series with a 6-bar overlap: {sum(refused([one]) for one in overlapping)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
