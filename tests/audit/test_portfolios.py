"""Portfolios of many assets, against an account kept in shares and money, and against vectorbt."""

import csv
import json
import math
from datetime import date, datetime, timedelta
from random import Random
from statistics import fmean, linear_regression, stdev

import pytest

from luckiest import InputError, as_panel, audit, from_positions
from luckiest._cli import main

DAYS = [day for n in range(420) if (day := date(2020, 1, 1) + timedelta(n)).weekday() < 5]
ASSETS = ["A", "gold", "BTC/USD", "7203"]


def returns_of(seed=0, **drifts):
    random = Random(seed)
    return {a: [random.gauss(drifts.get(a, 0), 0.02) for _ in DAYS] for a in ASSETS}


def schedule(seed, every):
    """By row, the weight on each asset: long and short, and not fully invested."""
    random = Random(seed)
    rows = range(0, len(DAYS), every)
    return {row: {asset: random.uniform(-0.3, 0.6) for asset in ASSETS} for row in rows}


def table(targets):
    columns = {asset: [row[asset] for row in targets.values()] for asset in reversed(ASSETS)}
    return {"date": [DAYS[row] for row in targets], **columns}


RETURNS = returns_of()
MARKETS = {"date": DAYS, **RETURNS}
SCHEDULES = {"daily": schedule(1, 1), "monthly": schedule(2, 21)}
WEIGHTS = {name: table(targets) for name, targets in SCHEDULES.items()}


def in_money(targets, returns=RETURNS, costs=None):
    """The oracle: shares, prices and cash. A record for each period after the first row."""
    prices, shares, cash = dict.fromkeys(ASSETS, 50.0), dict.fromkeys(ASSETS, 0.0), 1e6
    records = []
    for row in range(len(DAYS) - 1):
        opening = cash + sum(shares[a] * prices[a] for a in ASSETS)
        traded, profits = 0.0, dict.fromkeys(ASSETS, 0.0)
        for asset, weight in targets.get(row, {}).items():
            bought = weight * opening / prices[asset] - shares[asset]
            fee = abs(bought) * prices[asset] * (costs[asset] if costs else 0)
            shares[asset] += bought
            cash -= bought * prices[asset] + fee
            traded += abs(bought) * prices[asset]
            profits[asset] -= fee
        held = [shares[a] * prices[a] / opening for a in ASSETS]
        for asset in ASSETS:
            move = prices[asset] * (returns[asset][row + 1] or 0)
            prices[asset] += move
            profits[asset] += shares[asset] * move
        closing = cash + sum(shares[a] * prices[a] for a in ASSETS)
        gains = {asset: profit / opening for asset, profit in profits.items()}
        records.append((closing / opening - 1, traded / opening, held, gains))
    return list(zip(*records))


def close_to(values):
    return pytest.approx(list(values), abs=1e-12, rel=0)


@pytest.mark.parametrize("cost", [0, 0.002, dict(zip(ASSETS, (0.001, 0, 0.005, 0.002)))])
def test_returns_turnover_and_delay_equal_an_account_in_money(cost):
    panel = from_positions(WEIGHTS, MARKETS, cost=cost)
    costs = cost if isinstance(cost, dict) else dict.fromkeys(ASSETS, cost)
    assert [time.date() for time in panel.times] == DAYS[1:]
    for (name, targets), found in zip(SCHEDULES.items(), panel.returns, strict=True):
        returns, turnover, *_ = in_money(targets, costs=costs)
        late = in_money({row + 1: own for row, own in targets.items()}, costs=costs)[0]
        assert list(found) == close_to(returns)
        assert list(panel.turnover[name]) == close_to(turnover)
        assert list(panel.delay[name]) == close_to(b - a for a, b in zip(returns, late))
    assert panel.rows(range(5, 9)).delay["daily"] == panel.delay["daily"][5:9]


def test_vectorbt_agrees_with_costs():
    vbt, pd = pytest.importorskip("vectorbt"), pytest.importorskip("pandas")
    returns = pd.DataFrame(RETURNS, pd.to_datetime(DAYS))
    for name, given in WEIGHTS.items():
        weights = pd.DataFrame(given).set_index("date").abs() / 3  # vectorbt borrows no cash
        weights.index = pd.to_datetime(weights.index)
        peer = vbt.Portfolio.from_orders(
            (1 + returns).cumprod(), weights.reindex_like(returns), size_type="targetpercent",
            fees=0.001, group_by=True, cash_sharing=True, call_seq="auto", init_cash=1e6,
        )  # fmt: skip
        # It books a fee in the row of the trade, and we in the period that the trade opens.
        fees = peer.orders.records.groupby("idx")["fees"].sum().reindex(range(len(DAYS))).fillna(0)
        before_fees = peer.value() + fees.to_numpy()
        ours = from_positions(weights, returns, cost=0.001).returns[0]
        assert list(ours) == pytest.approx(list(before_fees.pct_change()[1:]), abs=1e-9), name


def long_rows():
    return [
        (DAYS[row], name, asset, weight)
        for name, targets in SCHEDULES.items()
        for row, weights in targets.items()
        for asset, weight in weights.items()
    ]


def test_every_form_gives_the_same_sweep():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    expected = from_positions(WEIGHTS, MARKETS, cost=0.001)
    frames = {name: pd.DataFrame(own).set_index("date") for name, own in WEIGHTS.items()}
    long = pd.DataFrame(long_rows(), columns=["date", "variant", "ticker", "weight"])
    markets = pd.DataFrame(MARKETS).set_index("date")
    for weights, given in [
        (frames, markets),
        ({name: own[::-1] for name, own in frames.items()}, markets.iloc[1:]),
        ({name: pl.DataFrame(own) for name, own in WEIGHTS.items()}, pl.DataFrame(MARKETS)),
        (long.sample(frac=1, random_state=1).sort_values("variant"), markets),
        (long.set_index(["date", "variant", "ticker"])["weight"], markets),
        (pl.DataFrame(long.to_dict("list")), as_panel((1 + markets).cumprod(), prices=True)),
    ]:
        panel = from_positions(weights, given, cost=pd.Series(0.001, ASSETS))
        assert (panel.names, panel.times) == (expected.names, expected.times)
        for found, wanted in zip(panel.returns, expected.returns):
            assert list(found) == close_to(wanted)
    daily = frames["daily"]
    both = pd.concat({5: daily, 9: -daily}, axis=1, names=["lookback", "asset"])
    for weights in (both, both.reset_index()):
        panel = from_positions(weights, markets, cost=0.001)
        assert list(panel.returns[0]) == close_to(expected.returns[0])
        assert (panel.labels["9"], panel.parameters["9"]) == (9, {"lookback": 9})
    alone = from_positions(daily, markets, cost=0.001)
    assert alone.names == ("portfolio",) and alone.returns[0] == expected.returns[0]


def test_month_ends_on_a_weekend_are_set_at_the_close_before():
    pd = pytest.importorskip("pandas")
    markets = pd.DataFrame(RETURNS, pd.to_datetime(DAYS))
    signal = markets.rolling(5).mean() * 10
    at_closes = from_positions(signal.groupby(signal.index.to_period("M")).tail(1), markets, cost=0)
    stamped = from_positions(signal.resample("ME").last(), markets, cost=0)
    assert stamped.returns == at_closes.returns
    assert "weights-moved" in [note.code for note in stamped.notes]
    for unit in "WMQ":  # read as its first day, a period's weights would earn that same period
        by_period = signal.groupby(signal.index.to_period(unit)).last()
        with pytest.raises(InputError, match="whole periods"):
            from_positions(by_period, markets, cost=0)
    by_month = signal.groupby(signal.index.to_period("M")).last()
    assert (
        from_positions(by_month.to_timestamp(how="end"), markets, cost=0).returns == stamped.returns
    )
    monthly = markets.groupby(markets.index.to_period("M")).sum()
    assert from_positions(by_month, monthly, cost=0).periods == len(monthly) - 1


def test_assets_list_late_and_delist():
    returns = {**RETURNS, "A": [None] * 43 + RETURNS["A"][43:211] + [None] * (len(DAYS) - 211)}
    targets = {
        row: {**own, "A": own["A"] if 42 <= row < 210 else 0}
        for row, own in SCHEDULES["monthly"].items()
    }
    weights = table(targets)
    weights["A"] = [weight or None for weight in weights["A"]]
    panel = from_positions(weights, {"date": DAYS, **returns}, cost=0)
    assert list(panel.returns[0]) == close_to(in_money(targets, returns)[0])
    mix = [fmean(x for x in row if x is not None) for row in zip(*returns.values())]
    assert list(panel.benchmark) == close_to(mix[1:]) and not panel.is_ragged
    returns["A"][200:] = [None] * (len(DAYS) - 200)
    with pytest.raises(InputError, match=f"'A' is held at {DAYS[200]}, but has no return"):
        from_positions(weights, {"date": DAYS, **returns}, cost=0)
    returns["A"][199] = -1.0  # a bankrupt holding is worth nothing, and needs no more returns
    panel = from_positions(weights, {"date": DAYS, **returns}, cost=0)
    assert min(panel.returns[0]) > -1


def test_a_ruined_portfolio_stays_a_trial_and_earns_nothing():
    markets = {"A": [0.01, -0.02, 0.6, 0.01, -0.02], "B": [0.01, 0.0, -0.01, 0.02, 0.01]}
    weights = {"short": {"A": [-2] * 5}, "flat": {"B": [0] * 5}}
    panel = from_positions(weights, as_panel(markets, returns=True), cost=0)
    assert list(panel.returns[0]) == close_to([0.04, -1.2, 0, 0]) and not any(panel.returns[1])
    assert "ruined" in [note.code for note in panel.notes]


def on(days, **weights):
    return {"date": days, **weights}


MONTHS = [date(2020, month, 28) for month in range(1, 13)]
MONTHLY = on(MONTHS, A=RETURNS["A"][:12], B=RETURNS["gold"][:12])
NOON = [datetime(2020, 1, 6, 10), datetime(2020, 1, 6, 12)]


@pytest.mark.parametrize(
    ("weights", "markets", "message"),
    [
        (on(DAYS[:2], Z=[0, 0.5]), MARKETS, f"'Z' is held at {DAYS[2]}.*matched by name"),
        (on(DAYS[:3], A=[0.5, None, 0.5]), MARKETS, "blank at 2020-01-02.*Write 0"),
        (on([date(2020, 3, 10)], A=[1]), MONTHLY, "no row for 2020-03-10"),
        (on([date(2019, 6, 3), DAYS[5]], A=[1, 1]), MARKETS, "no row for 2019-06-03"),
        (on([date(2020, 1, 3), date(2020, 1, 4)], A=[1, 1]), MARKETS, "no row for 2020-01-04"),
        (on(NOON, A=[1, 1]), MARKETS, "no row for 2020-01-06 12:00"),
        (on(["2020-04", "2020-05"], A=[1, 0]), MARKETS, "whole periods"),
        (on(DAYS[:2], asset=["A", "B"], weight=[1, 1]), RETURNS["A"][:2], "matched by name"),
        (on(DAYS[-1:], A=[1]), MARKETS, "earn nothing"),
        (on([DAYS[0]] * 2, A=[1, 1]), MARKETS, "repeated"),
        ({"A": [1, 0, 1]}, MARKETS, "row for row"),
        (on(DAYS[:2], A=[60, 60], gold=[40, 40]), MARKETS, "100 times.*capital=100"),
        (on(DAYS[:2], A=[1, math.inf]), MARKETS, "inf"),
        (on([1.0, math.nan], asset=["A", "A"], weight=[1, 1]), MARKETS, "no time in column"),
        (on(DAYS[:1] * 2, asset=["A", "A"], weight=[1, 1]), MARKETS, "second weight on 'A'"),
        (on(DAYS[:2], asset=["A", "A"], size=[1, 1]), MARKETS, "'weight'"),
        ({1: on(DAYS[:2], A=[1, 1]), "1": on(DAYS[:2], A=[1, 1])}, MARKETS, "Two variants"),
        (
            {"A": [0, 0.5, 0], "B": [0, 0.5, 0.2], "C": [0, 0, 0.8]},
            RETURNS["A"][:3],
            "one portfolio",
        ),
        (WEIGHTS, {a: [100 + x for x in own] for a, own in RETURNS.items()}, "as_panel"),
    ],
)
def test_what_could_give_a_wrong_number_is_refused(weights, markets, message):
    with pytest.raises(InputError, match=message):
        from_positions(weights, markets, cost=0)


def test_weights_that_end_early_are_noted_and_every_asset_needs_a_cost():
    panel = from_positions(on(DAYS[:9], A=[0.5] * 9), MARKETS, cost=0)
    assert "weights-end-early" in [note.code for note in panel.notes]
    with pytest.raises(InputError, match="has no value for 'gold'"):
        from_positions(WEIGHTS, MARKETS, cost={"A": 0.001})


def test_integer_indexes_are_lined_up_and_never_matched_by_position():
    pd = pytest.importorskip("pandas")
    markets = pd.DataFrame(RETURNS)
    signs = (markets > 0) / 4  # known at each row's end, and a perfect forecast if moved up a row
    with pytest.raises(InputError, match="same dates or index"):
        from_positions(signs[["A"]].iloc[1:], markets["A"].iloc[:-1], cost=0)
    whole = from_positions(signs, markets, cost=0).returns[0]
    assert from_positions(signs.iloc[1:], markets.iloc[:-1], cost=0).returns[0] == whole[1:-1]
    assert from_positions(signs, markets.iloc[1:], cost=0).returns[0] == whole


@pytest.mark.parametrize("unseen", [None, 0.4])
def test_the_audit_attributes_the_gain_as_the_account_in_money_does(unseen):
    returns, targets = returns_of(A=0.02), SCHEDULES["monthly"]
    panel = from_positions({"v": table(targets)}, {"date": DAYS, **returns}, cost=0.001)
    report = audit(panel, annualise=252, unseen=unseen, extreme_sharpe=50)
    first = -(report.holdout or report.backtest).periods
    costs = dict.fromkeys(ASSETS, 0.001)
    net, turnover, held, gains = (own[first:] for own in in_money(targets, returns, costs))
    found = report.trading.portfolio
    assert found.gains == pytest.approx({a: 252 * fmean(row[a] for row in gains) for a in ASSETS})
    assert sum(found.gains.values()) == pytest.approx(252 * fmean(net))
    assert found.gross_exposure == pytest.approx(fmean(sum(map(abs, row)) for row in held))
    assert found.net_exposure == pytest.approx(fmean(map(sum, held)))
    assert found.turnover == pytest.approx(252 * fmean(turnover))
    assert "'A', gives" in next(n.message for n in report.caveats if n.code == "one-asset")


def test_the_benchmark_the_late_trade_and_a_gain_that_is_spread():
    returns = returns_of(**dict.fromkeys(ASSETS, 0.005))
    targets = {row: {a: abs(w) for a, w in own.items()} for row, own in schedule(3, 5).items()}
    panel = from_positions(table(targets), {"date": DAYS, **returns}, cost=0)
    report = audit(panel)
    assert report.verdict.against == "equal-weighted mix"
    assert "one-asset" not in [note.code for note in report.notes]
    late = in_money({row + 1: own for row, own in targets.items()}, returns)[0]
    beta = linear_regression(panel.benchmark, late).slope
    alpha = [mine - beta * mix for mine, mix in zip(late, panel.benchmark)]
    assert report.trading.late_sharpe == pytest.approx(fmean(alpha) / stdev(alpha))
    assert audit(panel, benchmark=on(DAYS, index=RETURNS["A"])).verdict.against == "index"


@pytest.mark.parametrize(("survivor_gain", "skill"), [(0.002, 0), (0, 0.004)])
def test_a_pass_is_conditional_if_the_list_of_assets_beat_the_benchmark(survivor_gain, skill):
    """The rule holds the first five of ten assets, which gain `skill` more than the others."""
    random = Random(0)
    index = [random.gauss(0.0005, 0.01) for _ in range(400)]
    extra = [survivor_gain + skill / 2 * (1 if at < 5 else -1) for at in range(10)]
    assets = {f"a{at}": [x + random.gauss(extra[at], 0.01) for x in index] for at in range(10)}
    weights = {name: [0.2 * (at < 5)] * 400 for at, name in enumerate(assets)}
    panel = from_positions({"rule": weights}, assets, cost=0)
    report = audit(panel, benchmark=index[1:], resamples=199)
    assert report.edge
    assert ("asset-list" in [step.code for step in report.steps]) == (skill == 0)
    assert "asset-list" not in [note.code for note in audit(panel, resamples=199).notes]


def test_a_pass_on_one_asset_is_conditional_if_that_asset_beat_the_benchmark():
    random = Random(0)
    index = [random.gauss(0.0005, 0.01) for _ in range(600)]
    stock = [move + random.gauss(0.003, 0.01) for move in index]
    coin_flips = [float(random.random() < 0.7) for _ in stock]
    report = audit(from_positions({"rule": coin_flips}, stock, cost=0), benchmark=index[1:])
    assert report.edge and "asset-list" in [step.code for step in report.steps]


def test_a_neutral_book_has_no_net_exposure():
    weights = {row: dict(zip(ASSETS, [0.1, 0.2, -0.3, 0, 0])) for row in range(len(DAYS))}
    panel = from_positions(table(weights), {"date": DAYS, **RETURNS}, cost=0)
    assert audit(panel).trading.portfolio.net_exposure == 0


@pytest.fixture
def saved(tmp_path):
    def save(name, header, rows):
        with open(tmp_path / name, "w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return str(tmp_path / name)

    return save


def prices_of(returns):
    return [100 * math.prod(1 + x for x in returns[: row + 1]) for row in range(len(returns))]


def test_the_command_takes_long_weights(saved, capsys):
    def run(*arguments):
        assert main(["audit", weights, "--positions", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    weights = saved("w.csv", ["time", "variant", "asset", "weight"], long_rows())
    markets = saved("m.csv", MARKETS, zip(*MARKETS.values()))
    prices = saved("p.csv", MARKETS, zip(DAYS, *map(prices_of, RETURNS.values())))
    expected = audit(from_positions(WEIGHTS, MARKETS, cost=0.001)).to_dict()["trading"]
    found = run("--markets", markets, "--cost", ",".join(f"{a}:0.001" for a in ASSETS))["trading"]
    assert found["late_sharpe"] == pytest.approx(expected["late_sharpe"])
    found = run("--markets", prices, "--prices", "--cost", "0.001", "--benchmark", "A")
    assert found["verdict"]["against"] == "A" and len(found["trading"]["portfolio"]["gains"]) == 4
    assert main(["audit", weights, "--positions", "--cost", "0"]) == 2
    assert main(["audit", weights, "--markets", markets, "--cost", "0"]) == 2


def test_the_command_takes_a_saved_frame_of_variants_and_assets(saved, tmp_path, capsys):
    pd = pytest.importorskip("pandas")
    daily = pd.DataFrame(WEIGHTS["daily"]).set_index("date")
    both = pd.concat({5: daily, 9: -daily}, axis=1)
    both.to_csv(tmp_path / "w.csv")
    markets = saved("m.csv", MARKETS, zip(*MARKETS.values()))
    flags = ["--positions", "--markets", markets, "--cost", "0", "--json"]
    assert main(["audit", str(tmp_path / "w.csv"), *flags]) == 0
    found, expected = (
        json.loads(capsys.readouterr().out),
        audit(from_positions(both, MARKETS, cost=0)),
    )
    assert found["winner"] == expected.winner
    assert found["backtest"]["mean"] == pytest.approx(expected.backtest.mean)


def test_the_command_offers_what_works_for_percent_positions_and_a_market_of_prices(saved, capsys):
    signs = [math.copysign(1, x) for x in RETURNS["gold"]]
    rows = zip(DAYS, prices_of(RETURNS["A"]), [100 * sign for sign in signs])
    command = ["audit", saved("p.csv", ["date", "close", "rule"], rows), "--json"]
    command += ["--positions", "close", "--cost", "0.001"]
    for offer in ("--prices", "--capital 100"):
        assert main(command) == 2 and offer in capsys.readouterr().err
        command += offer.split()
    assert main(command) == 0
    expected = audit(from_positions({"rule": signs}, RETURNS["A"], cost=0.001)).backtest.mean
    assert json.loads(capsys.readouterr().out)["backtest"]["mean"] == pytest.approx(expected)
