"""`find_lookahead` on the usual bugs, and on honest rules that resemble them."""

import json
import random
from datetime import date, datetime, timedelta

import pytest

from luckiest import InputError
from luckiest.validation import find_lookahead

pd, np = pytest.importorskip("pandas"), pytest.importorskip("numpy")


def market(seed=0, days=600):
    moves = np.random.default_rng(seed).standard_t(4, (days, 3)) * 0.01
    index = pd.bdate_range("2020-01-01", periods=days, name="date")
    return pd.DataFrame(100 * np.exp(moves.cumsum(0)), index, ["A", "B", "C"])


def with_one_gap(seed=0):
    prices = market(seed)
    prices.iloc[411, 1] = np.nan
    return prices


def weekly(prices, **stamp):
    return prices.resample("W", **stamp).last()


def by_fourier(prices):
    """An honest moving average, whose rounding depends on the length of the data."""
    size = 2 * len(prices) + 20
    spectrum = np.fft.rfft(prices["A"], size) * np.fft.rfft(np.ones(20) / 20, size)
    return np.fft.irfft(spectrum, size)[: len(prices)]


def writes_to_its_data(prices):
    prices["A"] = prices["A"].cumsum()
    return prices


PEEKS = {
    "negative shift": lambda p: p.shift(-1) > p,
    "negative shift, with its last row dropped": lambda p: p.pct_change().shift(-1).dropna(),
    "rare signal": lambda p: p["A"].pct_change().shift(-1) > 0.035,
    "rare exit": lambda p: ~(p["A"].pct_change().shift(-1) < -0.035),
    "slight": lambda p: p + 1e-4 * p.diff().shift(-1).fillna(0),
    "centred window": lambda p: p > p.rolling(5, center=True, min_periods=1).mean(),
    "backward fill of a gap": lambda p: p.bfill(),
    "backward fill of a warm-up": lambda p: p.ffill().rolling(20).mean().bfill(),
    "interpolation": lambda p: p.interpolate(),
    "mean of the history": lambda p: p > p.mean(),
    "rank in the history": lambda p: p.rank(pct=True),
    "week stamped at its start": lambda p: weekly(p, label="left"),
    "the same, by day": lambda p: weekly(p, label="left").reindex(p.index, method="ffill"),
    "survivors": lambda p: p.dropna(axis=1),
    "one variant of several": lambda p: {"fair": p.diff(), "unfair": p.diff(-1)},
}
HONEST = {
    "rolling": lambda p: (p - p.rolling(20).mean()) / p.rolling(20).std(),
    "exponential": lambda p: p.ewm(span=30).mean() - p.ewm(span=90, adjust=False).mean(),
    "expanding rank": lambda p: p.expanding().rank(pct=True),
    "cross-sectional rank": lambda p: p.pct_change(20).rank(axis=1),
    "forward fill": lambda p: p.ffill(),
    "dropped warm-up": lambda p: p.rolling(50).mean().dropna(),
    "week stamped at its end": weekly,
    "the same, by day": lambda p: weekly(p).reindex(p.index, method="ffill"),
    "month stamped at its end": lambda p: p.resample("ME").last().pct_change(),
    "Fourier transform": by_fourier,
    "single precision": lambda p: (by_fourier(p.astype("float32")) + 50).astype("float32"),
    "seeded": lambda p: p * np.random.default_rng(0).random(p.shape),
    "nullable": lambda p: p.astype("Float64").diff() > 0,
    "text": lambda p: (p["A"].diff() > 0).map({True: "long", False: "flat"}),
    "entries and exits": lambda p: (p > p.shift(), p < p.shift()),
    "writes to its data": writes_to_its_data,
}


@pytest.mark.parametrize("name", PEEKS)
def test_a_peek_is_found(name):
    assert find_lookahead(PEEKS[name], with_one_gap()).found is True


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_rule_passes(name):
    prices = with_one_gap()
    report = find_lookahead(HONEST[name], prices)
    assert report.found is False and not report.notes and "cannot see" in str(report)
    assert prices.equals(with_one_gap())


def test_the_report_names_the_cell_and_the_kind_of_bug():
    prices = with_one_gap()
    report = find_lookahead(lambda p: p.bfill(), prices)
    assert (report.time, report.column, report.reach) == (prices.index[411], "B", 1)
    assert (report.value, report.value_when_cut) == (prices.iloc[412, 1], None)
    assert json.loads(json.dumps(report.to_dict()))["time"] == "2021-07-29"
    assert "2021-07-29, in 'B'" in str(report) and "Look-ahead found" in report.to_html()
    assert find_lookahead(lambda p: p.shift(-5), prices).reach == 5
    assert "expanding" in str(find_lookahead(PEEKS["rank in the history"], prices))
    several = find_lookahead(PEEKS["one variant of several"], prices)
    assert set(several.columns) == {"unfair/A", "unfair/B", "unfair/C"}


@pytest.mark.parametrize("peeks", [False, True])
def test_every_column_is_checked_when_rows_are_wider_than_the_history_is_long(peeks):
    def strategy(prices):
        return [[price] * 59 + [prices[-1] if peeks else price] for price in prices]

    assert find_lookahead(strategy, [float(day) for day in range(40)]).found == peeks


def test_a_random_strategy_is_not_said_to_peek():
    draws = np.random.default_rng(0)
    report = find_lookahead(lambda p: p * draws.random(p.shape), market())
    assert report.found is None and [note.code for note in report.notes] == ["random-strategy"]
    assert "CANNOT TELL" in str(report)
    calls = iter(range(100))
    assert find_lookahead(lambda p: p + max(1, next(calls)), market()).found is None


@pytest.mark.parametrize("shift", [1, -1])
def test_every_form_of_data_gets_the_same_answer(shift):
    pl = pytest.importorskip("polars")
    prices = market(days=80)
    long = prices.stack().rename_axis(["date", "asset"]).rename("price")
    by_asset = long.reset_index().sort_values(["asset", "date"])
    days = [date(2020, 1, 1) + timedelta(day) for day in range(80)]

    def shifted(values):
        return [None, *values[:-1]] if shift > 0 else [*values[1:], None]

    cases = [
        (long, lambda p: p.groupby("asset").shift(shift).groupby("date").rank()),
        (by_asset, lambda p: p.groupby("asset")["price"].shift(shift)),
        (by_asset, lambda p: p.pivot(index="date", columns="asset", values="price").shift(shift)),
        (prices[::-1], lambda p: p.sort_index().shift(shift)),
        (prices.tz_localize("Europe/Paris"), lambda p: p.shift(shift)),
        (prices.reset_index(drop=True), lambda p: p.shift(shift).dropna()),
        ({"p": prices, "w": weekly(prices)}, lambda d: d["p"].shift(shift)),
        (pl.from_pandas(prices.reset_index()), lambda p: p.select(pl.col("A").shift(shift))),
        (
            pl.DataFrame(by_asset.to_dict("list")),
            lambda p: p.with_columns(pl.col("price").shift(shift).over("asset")),
        ),
        (prices.to_numpy(), lambda p: pd.DataFrame(p).shift(shift).to_numpy()),
        ({"day": days, "A": list(prices["A"])}, lambda d: {"signal": shifted(d["A"])}),
        (prices.reset_index().to_dict("records"), lambda d: shifted([row["A"] for row in d])),
    ]
    assert [find_lookahead(rule, data).found for data, rule in cases] == [shift < 0] * len(cases)


def test_cuts_that_are_too_short_for_a_model_are_reported():
    def model(prices):
        if len(prices) < 100:
            raise ValueError("too few rows")
        return prices.diff()

    report = find_lookahead(model, market())
    assert report.found is False and "too few rows" in report.notes[0].message


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda p: market().shift(-1), "only its argument"),
        (lambda p: market().to_numpy(), "every shortened copy"),
        (lambda p: np.diff(p["A"]), "one row for each"),
        (lambda p: p["A"].mean(), "Expected a series"),
        (lambda p: p * 0, "nothing to check"),
        (lambda p: p.tz_localize("UTC"), "time zone"),
        (market(), "must be a function"),
    ],
)
def test_a_check_that_could_not_fail_is_refused(strategy, message):
    with pytest.raises(InputError, match=message):
        find_lookahead(strategy, market())


def test_the_users_own_random_state_is_left_alone():
    state = random.getstate()
    data = {"time": [datetime(2020, 1, 1, hour) for hour in range(9)], "x": list(range(9))}
    assert find_lookahead(lambda d: d["x"], data).found is False and random.getstate() == state
