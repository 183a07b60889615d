"""No label leaks on data with several assets a date, wherever its times are kept."""

from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings, strategies as st

from luckiest import (
    CombinatorialPurgedCV,
    InputError,
    Outcome,
    PurgedKFold,
    WalkForward,
    dual_pass,
    run_passes,
    sharpe_ratio,
)

pd, np = pytest.importorskip("pandas"), pytest.importorskip("numpy")
NEW_YORK = ZoneInfo("America/New_York")
DAY, HOUR = timedelta(1), timedelta(hours=1)
PERIODS = 90


@st.composite
def panels(draw):
    """A ragged panel around a clock change, and when each row's label really ends, in UTC."""
    random = Random(draw(st.integers(0, 10**6)))
    change = draw(st.sampled_from([datetime(2024, 11, 3), datetime(2024, 3, 10)]))
    step = draw(st.sampled_from([DAY, DAY, HOUR]))
    before = draw(st.sampled_from([17, 22, 29, 45, 67, 79]))  # the change is where two sets meet
    first = (change - before * step).replace(tzinfo=NEW_YORK)
    if step == HOUR:
        first = first.astimezone(UTC)  # so that the hour which repeats is there twice
    grid = [(first + at * step).astimezone(UTC) for at in range(PERIODS)]
    histories = {"whole": grid}
    for name in ("late", "holed"):
        start, stop = random.randrange(40), random.randrange(50, PERIODS + 1)
        histories[name] = [time for time in grid[start:stop] if random.random() < 0.8]

    way, span = (
        draw(st.sampled_from(["shift", "duration", "ends"])),
        draw(st.sampled_from([1, 2, 0])),
    )
    rows = []
    for name, own in histories.items():
        for at, time in enumerate(own):
            if way == "shift":
                end = own[min(at + span, len(own) - 1)]
            elif way == "duration":
                on_the_wall = (time.astimezone(NEW_YORK) + span * step).astimezone(UTC)
                end = max(time + span * step, on_the_wall if step == DAY else time)
            else:
                end = time + random.randrange(4) * step
            rows.append((name, time, end))
    order = draw(st.sampled_from(["asset", "time", "newest", "shuffled"]))
    if order == "shuffled":
        random.shuffle(rows)
    elif order != "asset":
        rows.sort(key=lambda row: row[1], reverse=order == "newest")
    names, times, ends = zip(*rows)
    local = pd.DatetimeIndex(times).tz_convert(NEW_YORK)
    levels = [names, local][:: draw(st.sampled_from([1, -1]))]
    frame = pd.DataFrame({"x": 0.0}, index=pd.MultiIndex.from_arrays(levels))
    options = {"shift": {"horizon": span}, "duration": {"horizon": span * step}}
    labels = options.get(way, {"label_ends": ends})
    labels["embargo"] = draw(st.sampled_from([0, 1, step]))
    seconds = [np.array([time.timestamp() for time in column]) for column in (times, ends)]
    return frame, grid, labels, *seconds


def overlap(starts, ends, these, those):
    these, those = np.ix_(np.array(these, int), np.array(those, int))
    return ((starts[these] <= ends[those]) & (ends[these] >= starts[those])).any()


@settings(max_examples=60)
@given(panels())
def test_no_splitter_leaks_on_a_panel(panel):
    frame, _, labels, starts, ends = panel
    for cv in (
        PurgedKFold(4, **labels),
        CombinatorialPurgedCV(5, 2, **labels),
        WalkForward(train=30, test=20, **labels),
    ):
        splits = list(cv.split(frame))
        assert len(splits) == cv.get_n_splits(frame)
        for train, test in splits:
            assert not overlap(starts, ends, train, test)
            assert np.isin(starts, starts[test]).sum() == len(test)
            assert not isinstance(cv, WalkForward) or starts[train].max() < starts[test].min()
    tested = [row for _, test in PurgedKFold(4, **labels).split(frame) for row in test]
    assert tested == list(np.argsort(starts, kind="stable"))


class EveryOtherBlock:
    """A splitter that knows nothing of labels."""

    def split(self, X):
        yield [[at for at in range(len(X)) if at // 20 % 2 == side] for side in (0, 1)]


@settings(max_examples=60)
@given(panels(), st.booleans(), st.sampled_from([PurgedKFold(3), EveryOtherBlock()]))
def test_no_pass_or_fold_leaks_on_a_panel(panel, excluded, splitter):
    frame, grid, labels, starts, ends = panel
    spans = {"cascade": (22, 29), "validation": (64, 79), "tail": (80, 87)}
    spans |= {"test": (10, 35)} if excluded else {}
    windows = {name: (grid[first], grid[last]) for name, (first, last) in spans.items()}
    form = "cascade-excluded" if excluded else "cascade-strict"
    passes, calls = dual_pass(frame, form=form, **windows, **labels), []

    def model(train, validation, test, seed):
        calls.append((train, validation, test))
        return [0.01 * (row % 3 - 1) for row in test]

    run_passes(model, passes, annualise=365, seeds=1, splitter=splitter, overlap=1)
    future = list(np.flatnonzero(starts >= grid[80].timestamp()))
    for train, validation, test in calls:
        assert not overlap(starts, ends, train + validation, test + future)
        assert not overlap(starts, ends, train, validation)
    cascade = np.flatnonzero((grid[22].timestamp() <= starts) & (starts <= grid[29].timestamp()))
    kept_away = passes.pass_b.train + (passes.pass_b.test if excluded else [])
    assert len(calls) > 2 and not overlap(starts, ends, kept_away, cascade)


DATES = pd.date_range("2024-01-01", periods=12)
LONG = pd.DataFrame({"symbol": np.repeat(["MAR24", "JUN24"], 12), "date": [*DATES] * 2, "x": 0.0})
BARE = np.zeros((24, 1))
# The middle of three folds, with a horizon of 1 and an embargo of 1, worked by hand.
MIDDLE = [[0, 12, 1, 13, 2, 14, 10, 22, 11, 23], [4, 16, 5, 17, 6, 18, 7, 19]]


def indexed_by(times):
    return pd.DataFrame({"x": 0.0}, index=times)


def other_library(name):
    return pytest.importorskip(name)


def arrow_times(kind):
    return LONG["date"].astype(pd.ArrowDtype(other_library("pyarrow").type_for_alias(kind)))


WAYS = {
    "symbol and date": lambda: {"X": LONG.set_index(["symbol", "date"])},
    "date and symbol": lambda: {"X": LONG.set_index(["date", "symbol"])},
    "unnamed levels": lambda: {"X": LONG.set_index(["symbol", "date"]).rename_axis([None, None])},
    "repeating index": lambda: {"X": LONG.set_index("date")},
    "zoned index": lambda: {"X": LONG.set_index("date").tz_localize("Asia/Tokyo")},
    "period index": lambda: {"X": LONG.set_index("date").to_period("D")},
    "index of dates": lambda: {"X": indexed_by(LONG["date"].dt.date)},
    "index of text": lambda: {"X": indexed_by(list(LONG["date"].astype(str)))},
    "categorical index": lambda: {"X": indexed_by(LONG["date"].astype("category"))},
    "arrow index": lambda: {"X": indexed_by(arrow_times("timestamp[ns]"))},
    "arrow date index": lambda: {"X": indexed_by(arrow_times("date32"))},
    "column": lambda: {"X": LONG},
    "two date columns": lambda: {"X": LONG.assign(expiry=DATES[-1])},
    "polars": lambda: {"X": other_library("polars").from_pandas(LONG)},
    "arrow table": lambda: {"X": other_library("pyarrow").table(LONG)},
    "index of y": lambda: {"X": BARE, "y": LONG.set_index(["symbol", "date"])["x"]},
    "groups": lambda: {"X": BARE, "groups": LONG["date"]},
    "numpy groups": lambda: {"X": BARE, "groups": LONG["date"].to_numpy("datetime64[D]")},
    "polars groups": lambda: {"X": BARE, "groups": other_library("polars").Series(LONG["date"])},
    "groups of assets": lambda: {"X": LONG.set_index("date"), "groups": [0] * 12 + [1] * 12},
    "times": lambda: {"X": BARE, "times": LONG["date"], "groups": LONG["symbol"]},
    "levels as times": lambda: {"X": BARE, "times": LONG.set_index(["symbol", "date"]).index},
    "name": lambda: {"X": LONG.rename(columns={"date": "a"}).assign(b=DATES[0]), "times": "a"},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("length", [1, DAY, np.timedelta64(1, "D")], ids=str)
def test_the_times_are_found_wherever_they_are_kept(way, length):
    call = WAYS[way]()
    cv = PurgedKFold(3, horizon=length, embargo=length, times=call.pop("times", None))
    _, middle, _ = cv.split(**call)
    assert [part.tolist() for part in middle] == MIDDLE
    if list(call) == ["X"] and cv.times is None:
        windows = {"cascade": "2024-01-05..2024-01-08", "tail": "2024-01-12..2024-01-12"}
        pass_b = dual_pass(call["X"], horizon=length, **windows).pass_b
        assert (pass_b.train, pass_b.test) == ([0, 12, 1, 13, 2, 14, 9, 21], MIDDLE[1])


def test_numbers_may_count_the_time():
    eras = [*range(12)] * 2
    cv = PurgedKFold(3, horizon=1, embargo=1)
    for splits in (cv.split(BARE, groups=eras), cv.split(pd.DataFrame({"era": eras}))):
        assert [part.tolist() for part in list(splits)[1]] == MIDDLE


def test_coarse_groups_keep_days_whole_but_do_not_shorten_a_duration():
    bars = indexed_by(pd.date_range("2024-01-01", periods=10, freq="12h"))
    days = bars.index.normalize()
    assert next(PurgedKFold(2).split(bars, groups=days))[1].tolist() == [*range(6)]
    train, test = next(PurgedKFold(2, horizon=13 * HOUR).split(bars, groups=days))
    assert (train[0], test[-1]) == (6, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"X": LONG.set_index(["symbol", "x"]).drop(columns="date")}, "found no times"),
        ({"X": LONG.rename(columns={"date": "listed"})}, "Which holds the time"),
        ({"X": LONG.assign(a=LONG["date"], b=DATES[0]).set_index(["a", "b"])}, "Which holds"),
        ({"X": indexed_by(LONG["date"].mask(LONG.index == 3))}, "no time at row 4"),
        ({"X": BARE, "groups": LONG["symbol"]}, "must hold the time"),
        ({"X": BARE, "groups": DATES}, "12 times for 24 rows"),
        ({"X": BARE[:20], "times": LONG["date"]}, "groups="),
        ({"X": BARE, "times": "date"}, "has no named columns"),
        ({"X": 2, "times": [DATES[0], DATES[1].tz_localize(UTC)]}, "mixes"),
    ],
)
def test_what_cannot_be_made_safe_is_refused(call, message):
    call = dict(call)
    with pytest.raises(InputError, match=message):
        list(PurgedKFold(2, times=call.pop("times", None)).split(**call))


def test_a_table_without_times_is_split_by_row_only_on_request():
    for data in (BARE, BARE.tolist(), BARE[:, 0], pd.DataFrame(BARE), ["some text"] * 24):
        with pytest.raises(InputError, match=r"found no times.*times=False"):
            next(PurgedKFold(2).split(data))
    stated = [test.tolist() for _, test in PurgedKFold(2, times=False).split(LONG)]
    assert stated == [[*range(12)], [*range(12, 24)]]


@pytest.mark.parametrize("spelled", [list, pd.DatetimeIndex, lambda days: list(map(str, days))])
@pytest.mark.parametrize(
    ("first", "horizon"),
    [
        (date(2024, 10, 31), DAY),  # 3 November lasts 25 hours, so the wall clock is the later
        (date(2024, 3, 7), 23 * HOUR),  # 10 March lasts 23, so the elapsed time is
    ],
)
def test_a_label_is_purged_across_a_clock_change(spelled, first, horizon):
    days = [datetime.combine(first + at * DAY, datetime.min.time(), NEW_YORK) for at in range(8)]
    splits = list(PurgedKFold(2, horizon=horizon, times=spelled(days)).split(8))
    assert splits == [([5, 6, 7], [0, 1, 2, 3]), ([0, 1, 2], [4, 5, 6, 7])]


def test_the_hour_that_repeats_is_two_periods():
    hours = [datetime(2024, 11, 3, 1, fold=fold, tzinfo=NEW_YORK) for fold in (1, 0)]
    assert list(PurgedKFold(2, times=hours).split(2)) == [([0], [1]), ([1], [0])]


def test_label_ends_are_looked_up_by_time_for_a_part_of_the_rows():
    ends = LONG["date"] + pd.to_timedelta([0] * 17 + [2] + [0] * 6, "D")  # row 17 reaches day 7
    cv = PurgedKFold(2, times=LONG["date"], label_ends=ends)
    _, (train, _) = cv.split(BARE[2:12], groups=DATES[2:])
    assert train.tolist() == [0, 1, 2, 4]
    with pytest.raises(InputError, match="with the start time of every label"):
        list(PurgedKFold(2, label_ends=ends).split(BARE[2:12], groups=DATES[2:]))


@pytest.mark.parametrize("groups", [(3, 1), (4, 2), (4, 3)])
def test_paths_assemble_from_the_frames_of_a_ragged_panel(groups):
    frame = LONG.drop([0, 1, 2, 22]).sample(frac=1, random_state=0)
    cv, in_order = CombinatorialPurgedCV(*groups), frame.sort_values("date", kind="stable")
    pieces = [frame.iloc[test].assign(x=at) for at, (_, test) in enumerate(cv.split(frame))]
    for path, suppliers in zip(cv.assemble(pieces), cv.paths, strict=True):
        assert path.index.equals(in_order.index) and set(path["x"]) == set(suppliers)
    assert cv.assemble(piece["date"] for piece in pieces)[0] == list(in_order["date"])
    for convert in (other_library("polars").from_pandas, other_library("pyarrow").table):
        path = cv.assemble([convert(piece.reset_index(drop=True)) for piece in pieces])[0]
        assert list(path.to_pandas()["date"]) == list(in_order["date"])


def test_the_rows_of_one_time_add_up_to_one_return():
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([list("abc"), pd.date_range("2024-01-01", periods=60)])
    earned = pd.Series(random.normal(0, 0.01, 180), index).sample(frac=0.9, random_state=0)
    passes = dual_pass(earned, tail="2024-02-10..2024-02-29", cascade="2024-01-11..2024-01-30")
    daily = earned.groupby(level=1).sum()

    def by_row(train, validation, test, seed):
        return Outcome(earned.iloc[test], [0.4 * (-1) ** row for row in test])

    def by_day(train, validation, test, seed):
        return earned.iloc[test].groupby(level=1).sum()

    rows, days = run_passes({"rows": by_row, "days": by_day}, passes, annualise=365, seeds=1)
    expected = sharpe_ratio(list(daily["2024-01-11":"2024-01-30"]), annualise=365)
    assert [rows.pass_b_sharpe, days.pass_b_sharpe] == pytest.approx([expected] * 2)
    assert (rows.pass_b_periods, rows.gross_exposure) == (20, pytest.approx(1.2))
