"""Inputs that could make an analysis slow, each beside its plain case, as a Markdown table.

python tests/benchmarks/analysis_corners.py

Each time is CPU time, and the best of several runs taken in turn. Memory is the peak of a call.
"""

import time
import tracemalloc
from functools import partial
from itertools import accumulate
from random import Random

from luckiest import as_panel, compare, sharpe_report

VARIANTS = 5
MINUTES_A_YEAR = 525_600


def sweep(periods, overlap=1):
    """Each return is the sum of the last `overlap` independent moves."""
    random, variants = Random(2027), []
    for _ in range(VARIANTS):
        running = list(accumulate(random.gauss(0, 0.001) for _ in range(periods + overlap)))
        variants.append([late - early for early, late in zip(running, running[overlap:])])
    return as_panel(variants)


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(work, plain, slow, runs=3):
    plain_times, slow_times = zip(*[(seconds(plain), seconds(slow)) for _ in range(runs)])
    row(work, min(plain_times), min(slow_times), "{:.2f} s")


def row(work, plain, slow, form):
    print(f"| {work} | {form.format(plain)} | {form.format(slow)} | {slow / plain:.2f} |")


def overlaps(periods, runs):
    panels = sweep(periods), sweep(periods, overlap=240)
    for name, analysis in {
        "`sharpe_report`": sharpe_report,
        "`sharpe_report` with `annualise`": partial(sharpe_report, annualise=MINUTES_A_YEAR),
    }.items():
        work = f"{name}, {VARIANTS} x {periods:,}: independent, and a 240-bar overlap"
        race(work, *(partial(analysis, panel) for panel in panels), runs)


def block_lengths(periods):
    panel = sweep(periods)
    plain, slow = (partial(compare, panel, block_length=length) for length in (400, 397))
    race(f"`compare`, {VARIANTS} x {periods:,}: `block_length` of 400, and of 397", plain, slow)
    row("Its memory", megabytes(plain), megabytes(slow), "{:.1f} MB")


if __name__ == "__main__":
    print("| Work | Plain | Slow | Ratio |\n| --- | --- | --- | --- |")
    overlaps(100_000, runs=3)
    overlaps(400_000, runs=2)
    block_lengths(100_000)
