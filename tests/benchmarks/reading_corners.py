"""Reading against NumPy, and each slow corner against its plain case, as a Markdown table.

python tests/benchmarks/reading_corners.py [plain] [cells] [times] [frames]

Each time is CPU time, the best of three runs, taken in turn so that all meet the same machine.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from luckiest import as_panel, read_csv, sharpe_ratio

FOLDER = tempfile.TemporaryDirectory()
RANDOM = np.random.default_rng(2027)


def sweep(variants, periods, step="B"):
    """Correlated and fat-tailed, to eight decimals."""
    market, own = RANDOM.standard_t(4, (periods, 1)), RANDOM.standard_t(4, (periods, variants))
    times = pd.date_range("2000-01-03", periods=periods, freq=step, name="date")
    return pd.DataFrame((0.005 * (market + own)).round(8), times).add_prefix("v")


def reader(frame, *, index=True, **options):
    path = Path(tempfile.mkdtemp(dir=FOLDER.name), "sweep.csv")
    frame.to_csv(path, index=index)
    return partial(read_csv, path, **options)


def race(work, plain_name, plain, corners):
    functions = {plain_name: plain, **corners}
    best = dict.fromkeys(functions, float("inf"))
    for _ in range(3):
        for name, function in functions.items():
            start = time.process_time()
            function()
            best[name] = min(best[name], time.process_time() - start)
    for name in corners:
        shown = [f"{case} {1000 * best[case]:,.1f} ms" for case in (plain_name, name)]
        ratio = best[name] / best[plain_name]
        print(f"| {work} | {shown[0]} | {shown[1]} | {ratio:.2f} |", flush=True)


def plain():
    for variants, periods in ((20, 1000), (100, 1600), (616, 2400)):
        frame = sweep(variants, periods)
        for digits, values in (("8 decimals", frame), ("all digits", frame / 3)):
            ours = reader(values)
            columns = range(1, variants + 1)
            numpy = partial(np.loadtxt, *ours.args, delimiter=",", skiprows=1, usecols=columns)
            work = f"reading {variants} x {periods:,}, {digits}"
            race(work, "`loadtxt`", numpy, {"`read_csv`": ours})


def cells():
    frame = sweep(400, 2500)
    long = frame.reset_index().melt("date", var_name="variant", value_name="return")
    corners = {
        "`%` cells": reader(frame.map("{:.6%}".format)),
        "1% blanks": reader(frame.mask(RANDOM.random(frame.shape) < 0.01), missing="zero"),
        "long form, by variant": reader(long, index=False),
        "long form, by date": reader(long.sort_values("date", kind="stable"), index=False),
    }
    race("reading 400 x 2,500", "plain", reader(frame), corners)


def times():
    frame = sweep(5, 200_000, "h")
    days = pd.date_range("1700-01-01", periods=len(frame), name="date")
    spellings = {
        "ISO": frame.index,
        "epoch": frame.index.as_unit("s").astype("int64"),
        "US dates": frame.index.strftime("%m/%d/%Y %H:%M"),
        "`02-Jan-2020 09:00`": frame.index.strftime("%d-%b-%Y %H:%M"),
        "`02-Jan-2020`": days.strftime("%d-%b-%Y"),
    }
    corners = {name: reader(frame.set_axis(index)) for name, index in spellings.items()}
    race("reading 5 x 200,000", "no times", reader(frame, index=False), corners)


def frames():
    frame = sweep(5, 200_000, "h")
    series = frame["v0"]
    corners = {"a dated Series": partial(sharpe_ratio, series)}
    race("`sharpe_ratio` of 200,000", "an array", partial(sharpe_ratio, series.to_numpy()), corners)

    zoned = frame.tz_localize("UTC").tz_convert("America/New_York")
    corners = {"a zoned index": partial(as_panel, zoned)}
    race("`as_panel`, 5 x 200,000", "no zone", partial(as_panel, frame), corners)

    wide = sweep(10_000, 50)
    corners = {"`columns=`": partial(as_panel, wide, columns=list(wide.columns))}
    race("`as_panel`, 10,000 x 50", "all", partial(as_panel, wide), corners)


if __name__ == "__main__":
    print("| Work | Plain | Slow | Ratio |\n| --- | --- | --- | --- |")
    for group in (plain, cells, times, frames):
        if group.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            group()
