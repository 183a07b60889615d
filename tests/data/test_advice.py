"""Advice that is followed gives the right number. The values in faults/ are invented."""

import json
import math
import re
import shlex
import tracemalloc
import zipfile
from datetime import date, timedelta
from io import StringIO
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import fmean, stdev

import pytest
from advice import offers
from worlds import world

from luckiest import (
    InputError,
    as_panel,
    audit,
    compare,
    max_drawdown,
    outlook,
    read_csv,
    read_freqtrade,
    sharpe_ratio,
    sharpe_report,
)
from luckiest.data import _freqtrade

FAULTS = Path(__file__).parent / "faults"
DAILY = {"every": "day", "calendar": "daily", "missing": "zero"}
A, B = world("normal", 5, variants=2, periods=60)
DAYS = [date(2023, 1, 2) + timedelta(at) for at in range(400)]


def refusal(source, **options):
    with pytest.raises(InputError) as raised:
        read_csv(source, **options)
    return raised.value


def text_of(columns):
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values())])


def notes(panel):
    return " ".join(note.message for note in panel.notes)


def sharpe(panel, name=None):
    returns = panel.returns[panel.names.index(name) if name else 0]
    return pytest.approx(fmean(returns) / stdev(returns), abs=5e-5)


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        (
            "one_run_many_columns.csv",
            "--columns returns",
            {"sharpe": 0.1047, "max_drawdown": 0.076},
        ),
        ("one_variant_ruined.csv", "--prices", {"trials": 4}),
    ],
)
def test_the_one_command_that_is_offered_is_right(name, flags, expected, cli):
    path = str(FAULTS / name)
    lines = cli("sharpe", [path]).err.splitlines()
    assert [line.strip() for line in lines if line.startswith("  --")] == [flags]
    report = cli("sharpe --json", [path, *shlex.split(flags)]).json
    assert {key: report[key] for key in expected} == pytest.approx(expected, abs=5e-4)


def test_holdings_beside_their_total_get_no_offer_and_can_be_named():
    path = FAULTS / "holdings_with_total.csv"
    assert not offers(refusal(path))
    panel = read_csv(path, long=["Ticker", "Date", "Equity"], columns=["ALL"], prices=True)
    assert sharpe(panel) == 0.1488


def test_trades_are_booked_after_costs_at_their_exit():
    (offer,) = offers(refusal(FAULTS / "trades_entry_dt.csv", capital=10_000))
    assert offer == {"time": "exit_dt", "columns": ["pnlcomm"], "capital": 10_000, **DAILY}
    assert sharpe(read_csv(FAULTS / "trades_entry_dt.csv", **offer)) == -0.0068


@pytest.mark.parametrize("options", [{}, {"returns": True}])
def test_a_summary_with_dates_is_a_summary(options):
    error = refusal(FAULTS / "summary_with_dates.csv", **options)
    assert "one row per variant" in str(error) and not offers(error)


def test_a_ruined_variant_stays_a_trial_whatever_the_unit():
    panel = read_csv(FAULTS / "one_variant_ruined.csv", prices=True)
    assert (panel.trials, min(panel.returns[3]), panel.returns[3][-1]) == (4, -1, 0)
    assert "lost everything" in notes(panel)
    panel = as_panel({"a": [-60.0, -40.0, 30.0], "b": [10.0, -11.0, 0.0]}, capital=100)
    assert list(panel.returns[0]) == [-0.6, -1, 0] and "'a'" in notes(panel)


def test_no_offer_leaves_out_one_of_a_family():
    columns = {"ma5": A, "ma10": B, "ma20": list(map(abs, A))}
    assert not offers(refusal(StringIO(text_of(columns))))


def test_a_name_like_part_of_a_bar_is_a_trial_where_there_is_no_close():
    curves = [
        list(accumulate(x, lambda level, gain: level * (1 + gain), initial=1.0)) for x in (A, B)
    ]
    assert offers(refusal(StringIO(text_of(dict(zip(["trend", "low_vol"], curves)))))) == [
        {"prices": True}
    ]


def test_running_totals_are_refused_as_such_and_can_be_read():
    path = FAULTS / "short_cumulative.csv"
    compounded, summed = offers(refusal(path, percent=True))
    assert sharpe(read_csv(path, **compounded), "red") == 0.1285
    assert sharpe(read_csv(path, **summed), "red") == 0.1082  # by pandas' diff
    (offer,) = offers(refusal(FAULTS / "running_profit.csv", capital=10_000))
    assert sharpe(read_csv(FAULTS / "running_profit.csv", **offer)) == 0.0717
    totals = list(accumulate(A))  # with no first row of 0, the first is a period too
    assert list(as_panel(totals, cumulative="summed").returns[0]) == pytest.approx(A)


def test_a_rate_a_year_is_asked_about(cli):
    command = "sharpe --json --annualise 12 --risk-free-column rf"
    path = [str(FAULTS / "annual_rate_monthly.csv")]
    for insisting in ("", "--returns"):
        assert "--risk-free-per year" in cli(command, insisting, path).err
    assert cli(command, "--risk-free-per year", path).json["sharpe"] == pytest.approx(
        0.976, abs=1e-3
    )
    assert cli(command, "--risk-free-per period", path).json["sharpe"] == pytest.approx(
        -0.19, abs=5e-3
    )


def test_the_accounts_own_returns_are_those_before_the_rate():
    plain = read_csv(FAULTS / "drawdown_with_rate.csv")
    panel = read_csv(
        FAULTS / "drawdown_with_rate.csv", risk_free_annual=0.03
    ).with_annual_rate_subtracted(252)
    assert max_drawdown(panel.returns_before_risk_free("quiet")) == pytest.approx(0.0021, abs=5e-5)
    assert panel.rows(range(5, 50)).returns_before_risk_free("quiet") == pytest.approx(
        plain.returns[0][5:50]
    )


def test_each_report_gives_the_drawdown_of_the_account():
    panel = read_csv(FAULTS / "drawdown_with_rate.csv", risk_free_annual=0.03)
    quiet = read_csv(FAULTS / "drawdown_with_rate.csv").returns[0]
    pair = as_panel({"quiet": quiet, "other": quiet[::-1]}, risk_free_annual=0.03)
    ahead = outlook(panel, annualise=252, annual_expected=0.5)
    found = [
        sharpe_report(panel, annualise=252).max_drawdown,
        audit(pair, annualise=252, pick="quiet").backtest.drawdown,
        ahead.backtest_drawdown,
    ]
    assert found == pytest.approx([0.0021] * 3, abs=5e-5)


def test_each_file_may_have_its_own_capital(cli):
    folder, options = FAULTS / "two_capitals", {"columns": ["Profit"], **DAILY}
    assert "Give each its own" in str(refusal(folder, capital=1e6, **options))
    assert "no amount for 'big'" in str(refusal(folder, capital={"small": 1000}, **options))
    assert sharpe(read_csv(folder, capital={"small": 1000, "*": 1e6}, **options), "small") == 0.2155
    report = cli("sharpe --json --capital small:1000,big:1e6", [str(folder)]).json
    assert (report["best"], round(report["sharpe"], 4)) == ("small", 0.2155)


def profit_of(panel, capital=10_000):
    return pytest.approx(capital * (math.prod(1 + x for x in panel.returns[0]) - 1), abs=5e-3)


@pytest.mark.parametrize(
    ("name", "column", "total"),
    [
        ("trades_in_german.csv", "Gewinn USD", 551.33),
        ("blank_swaps.csv", "Profit", 466.33),
        ("cancelled_order.csv", "Profit", 451.33),
        ("profit_before_costs.csv", "Profit", 391.33),
    ],
)
def test_the_profits_of_a_list_of_trades(name, column, total):
    panel = read_csv(FAULTS / name, columns=[column], capital=10_000, **DAILY)
    assert profit_of(panel) == total
    if "german" not in name:  # which is no known export, so that its profit must be named
        (offer,) = offers(refusal(FAULTS / name))
        assert read_csv(FAULTS / name, **offer | {"capital": 10_000}).returns == panel.returns


@pytest.mark.parametrize(
    ("name", "column"),
    [("trades_in_german.csv", "Gewinn USD"), ("trade_still_open.csv", "Profit USD")],
)
def test_the_order_of_a_lists_columns_does_not_matter(name, column):
    rows = [line.split(",") for line in (FAULTS / name).read_text().splitlines()]
    turned = StringIO("\n".join(",".join(reversed(row)) for row in rows))
    options = {"columns": [column], "capital": 10_000, **DAILY}
    assert read_csv(turned, **options).returns == read_csv(FAULTS / name, **options).returns


def test_a_cost_that_was_subtracted_is_not_said_to_be_left_out():
    profits = [113, -125, 15, 40, -22, 61]
    rows = [
        f"2024-01-0{day},{profit},2,{10_000 + sum(profits[:day]) - 2 * day}"
        for day, profit in enumerate(profits, 1)
    ]
    text = "\n".join(["Exit time,Profit,Commission,Balance", *rows])
    panel = read_csv(StringIO(text), columns=["Profit"], capital=10_000, **DAILY)
    assert panel.returns[0][0] == pytest.approx(111 / 10_000)
    assert [note.code for note in panel.notes if "'Commission'" in note.message] == ["costs"]


def test_a_cost_that_is_text_is_not_taken_for_none():
    text = (FAULTS / "blank_swaps.csv").read_text().replace("-2.00", "two", 1)
    assert "'two' in 'Commission'" in str(refusal(StringIO(text), columns=["Profit"], capital=1e4))


def test_money_that_is_no_trade_is_never_booked():
    options = {"capital": 10_000, **DAILY}
    assert "'credit' on line 23" in str(
        refusal(FAULTS / "credit_row.csv", columns=["Profit"], **options)
    )
    panel = read_csv(FAULTS / "trade_still_open.csv", columns=["Profit USD"], **options)
    assert sharpe(panel) == 0.0660 and "an open trade on line 2" in notes(panel)


def test_profits_that_do_not_add_up_are_refused_at_the_first_row_that_differs():
    lines = (FAULTS / "profit_before_costs.csv").read_text().splitlines()
    del lines[10]
    error = refusal(StringIO("\n".join(lines)), columns=["Profit"], capital=10_000, returns=True)
    assert "do not add up" in str(error) and "line 11," in str(error)


TRADES = {
    "an open signal": "Trade #,Type,Signal,Date/Time,Profit USD\n"
    "1,Entry long,go,2024-01-01,30\n1,Exit long,x,2024-01-02,30\n2,Entry long,go,2024-01-03,-10\n"
    "2,Exit long,x,2024-01-04,-10\n3,Entry long,go,2024-01-05,99\n3,Exit long,Open,2024-01-06,99",
    "an open status": "Size,Entry Timestamp,Exit Timestamp,PnL,Status\n"
    "1.5,2024-01-01,2024-01-02,30,Closed\n2.5,2024-01-03,2024-01-04,-10,Closed\n"
    "1.5,2024-01-05,2024-01-06,99,Open",
    "a renamed time": "Time,Type,Time.1,Commission,Swap,Profit\n"
    "2024-01-01,buy,2024-01-02,-2,0,32\n2024-01-03,buy,2024-01-04,-2,,-8",
    "a long currency": "Exit time,Qty,Profit FDUSD,Profit %\n"
    "2024-01-02,1,30,3\n2024-01-04,2,-10,-1",
    "a row of totals": "Ticket,Type,Close Time,Commission,Swap,Profit\n"
    "71,buy,2024-01-02,-2,0,32\n75,sell,2024-01-04,-2,0,-8\n,,,-4,0,24",
}


@pytest.mark.parametrize("case", TRADES)
def test_only_closed_trades_count_and_each_at_its_exit(case):
    profit = re.search(r"PnL|Profit( \w+)?", TRADES[case])[0]
    panel = read_csv(StringIO(TRADES[case]), columns=[profit], capital=10_000, **DAILY)
    assert profit_of(panel) == 20 and [time.day for time in panel.times] == [2, 3, 4]
    assert ("an open trade" in notes(panel)) == ("open" in case)


def test_a_saved_tuple_is_a_name():
    rows = [
        f'"{name}",2024-01-0{day},{day * 9 - 20},Closed'
        for name in ("(5, 150)", "(5, 20)")
        for day in (1, 3)
    ]
    text = "\n".join(["Column,Exit Timestamp,PnL,Status", *rows])
    (offer,) = offers(refusal(StringIO(text)))
    assert read_csv(StringIO(text), **offer).names == ("(5, 150)", "(5, 20)")


def test_a_missing_code_is_missing_in_any_container_whatever_is_insisted():
    values = [*A[:9], -99.99, *A[10:]]
    for call in (sharpe_ratio, lambda x: as_panel({"a": x}), lambda x: as_panel(x, returns=True)):
        with pytest.raises(InputError, match="1 cell is missing"):
            call(values)


def test_own_history_keeps_a_gap_inside():
    data = {"late": [None, *A[1:]], "holed": [*B[:30], None, *B[31:]]}
    panel = as_panel(data, missing="own-history")
    assert list(panel.only("holed").complete().returns[0]) == [*B[:30], *B[31:]]


def test_a_benchmark_may_start_with_nan_and_end_its_months_on_other_days():
    pd = pytest.importorskip("pandas")
    variants = pd.DataFrame({"a": A}, pd.date_range("2019-01-01", periods=60, freq="BME"))
    market = pd.Series([math.nan, *B[1:]], pd.date_range("2019-01-01", periods=60, freq="ME"))
    for own, benchmark in ((variants, market), (variants[1:], market), (A[1:], list(market))):
        panel = as_panel(own, benchmark=benchmark)
        assert (list(panel.returns[0]), list(panel.benchmark)) == (A[1:], B[1:])
    assert "first period" in notes(compare(variants, benchmark=market, resamples=19))
    for wrong in (market.shift(1, freq="ME"), market.mask(market == B[9])):
        with pytest.raises(InputError, match="benchmark"):
            as_panel(variants, benchmark=wrong)


def test_an_xarray_may_stand_wherever_a_series_may():
    xarray = pytest.importorskip("xarray")
    a, b, both = map(xarray.DataArray, (A, B, [A, B]))
    for data, rows in (
        ([a, b], None),
        ({"a": a, "b": b}, None),
        (both, "variants"),
        (both.T, "periods"),
    ):
        assert list(map(list, as_panel(data, rows=rows).returns)) == [A, B]


def epoch(*profits, end="2024-01-03"):
    daily = [[f"2024-01-0{day}", profit] for day, profit in enumerate(profits, 1)]
    figures = {"starting_balance": 100, "backtest_start": "2024-01-01", "backtest_end": end}
    return json.dumps({"results_metrics": figures | {"daily_profit": daily}})


def test_a_ruined_epoch_is_a_trial_and_metadata_is_passed_over(save):
    paths = [save(f"{epoch(-100, 5)}\n{epoch(5, -2)}", "a.fthypt"), save("{}", "a.meta.json")]
    panel = read_freqtrade(paths)
    assert (panel.trials, list(panel.returns[0])) == (2, [-1, 0, 0])
    assert "lost everything" in notes(panel) and "a.meta.json" in notes(panel)
    assert "Lost" not in notes(read_freqtrade(paths, exclude=["epoch 1"]))


def peak_of(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_json_past_a_limit_is_refused_before_it_takes_memory(save, tmp_path, monkeypatch):
    monkeypatch.setattr(_freqtrade, "_MAX_JSON_VALUES", 100_000)
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("b.json", "[" + "[]," * 500_000 + "[]]")
    long = save("\n".join([epoch(1, end="2123-01-01")] * 3000), "long.fthypt")

    def refuse():
        for path in (tmp_path / "b.zip", long):
            with pytest.raises(InputError, match="limits"):
                read_freqtrade(path)

    assert peak_of(refuse) < 10e6


def test_a_folder_takes_at_most_twice_the_memory_of_one_file(tmp_path, save):
    runs = {f"run{at}": one for at, one in enumerate(world("normal", 0, variants=100, periods=400))}
    (folder := tmp_path / "runs").mkdir()
    for name, returns in runs.items():
        (folder / f"{name}.csv").write_text(text_of({"date": DAYS, "r": returns}))
    file = save(text_of({"date": DAYS, **runs}))
    assert peak_of(lambda: read_csv(folder)) < 2 * peak_of(lambda: read_csv(file))


def backtest_log(random):
    """A returns or equity column among others, and the returns that it stands for."""
    periods, start = random.choice([60, 150, 400]), random.choice([1_000, 50_000])
    returns = [0.0] + [random.gauss(0.0005, 0.01) for _ in range(periods - 1)]
    equity = list(accumulate(returns, lambda level, gain: level * (1 + gain), initial=start))[1:]
    costs = [random.uniform(0, 9) for _ in returns]
    moves = [random.gauss(0, 0.01) for _ in returns]
    results = {"returns": returns, "equity": equity}
    others = {
        "cash": [level * random.choice([0.2, 0.5, 0.8]) for level in equity],
        "shares": list(accumulate((random.choice([-1, 0, 1]) for _ in returns[1:]), initial=200)),
        "n_trades": [random.randrange(5) for _ in returns],
        "commission": costs,
        "total_fees": list(accumulate(costs)),
        "position": [random.choice([-1, 0, 1]) for _ in returns],
        "drawdown": [level / peak - 1 for level, peak in zip(equity, accumulate(equity, max))],
        "running_volatility": [
            0.1 + sum(map(abs, returns[: at + 1])) / (at + 1) for at in range(periods)
        ],
        "cum_return": [level / start - 1 for level in equity],
        "pnl": [level - last for level, last in zip(equity, [start, *equity])],
        "close": [80 * math.exp(total) for total in accumulate(moves)],
    }
    columns = random.sample(list(results.items()), random.choice([1, 2]))
    columns += random.sample(list(others.items()), random.randint(1, 5))
    random.shuffle(columns)
    is_named = random.random() < 0.7
    table = {name if is_named else "uvwxyzq"[at]: cells for at, (name, cells) in enumerate(columns)}
    return text_of({"date": DAYS[:periods], **table}), returns


def outcome(seed):
    text, returns = backtest_log(Random(seed))
    right = [pytest.approx(sharpe_ratio(x), abs=1e-6) for x in (returns, returns[1:])]

    def is_right(options):
        panel = read_csv(StringIO(text), **options)  # every offer must read the file
        return len(panel.names) == 1 and sharpe_ratio(panel) in right

    try:
        return "right" if is_right({}) else "wrong"
    except InputError as error:
        verdicts = [is_right(offer) for offer in offers(error)]
    return "question" if not verdicts else "right" if all(verdicts) else "wrong"


def test_every_offer_for_a_backtests_log_gives_the_right_ratio():
    outcomes = list(map(outcome, range(150)))
    assert set(outcomes) == {"right", "question"} and outcomes.count("right") > 30


def test_one_rare_trader_is_not_taken_for_the_change_in_another():
    rare, busier = [0.0] * 1000, [0.0] * 1000
    rare[50], rare[110], rare[170], rare[230] = -0.05, 0.0001, 0.04, 0.06
    for at, row in enumerate(range(7, 1000, 20)):
        busier[row] = 0.01 * (-1) ** at
    assert as_panel({"rare": rare, "busier": busier}).names == ("rare", "busier")
