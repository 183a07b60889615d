"""Units, periods, several files, lists of trades and freqtrade's results, against worked values."""

import json
import math
import zipfile
from dataclasses import replace
from datetime import datetime
from io import StringIO

import pytest
from advice import offers

from luckiest import InputError, as_panel, read_csv, read_freqtrade

NAN = math.nan


def days(*numbers):
    return [datetime(2024, 1, number) for number in numbers]


def returns_of(panel):
    return [pytest.approx(list(series)) for series in panel.returns]


def codes(panel):
    return {note.code for note in panel.notes}


def test_a_profit_is_over_the_balance_before_it_whatever_the_first_date():
    data = {"date": days(1, 2, 2, 4), "pnl": [100.0, 50.0, -160.0, 99.0]}
    daily = {"capital": 1000, "every": "day", "calendar": "daily", "missing": "zero"}
    assert returns_of(as_panel(data, **daily)) == [[0.1, -0.1, 0, 0.1]]
    assert returns_of(as_panel(data, **daily, start="2024-01-02")) == [[-0.1, 0, 0.1]]
    with pytest.raises(InputError, match="larger capital="):
        as_panel(data, **daily | {"capital": 5})
    with pytest.raises(InputError, match="too small to be profits"):
        as_panel([0.01, -0.02, 0.005], capital=10_000)


def test_every_compounds_returns_and_takes_the_last_price():
    dates = days(5, 7, 8, 14, 22)  # a Friday, a Sunday, a Monday, ...
    weekly = as_panel({"date": dates, "a": [0.1, -0.1, 0.05, 0.0, 0.02]}, every="week")
    assert returns_of(weekly) == [[-0.01, 0.05, 0.02]] and list(weekly.times) == days(1, 8, 22)
    prices = {"date": dates, "a": [90.0, 100.0, 110.0, NAN, 99.0]}
    weekly = as_panel(prices, prices=True, every="week", calendar="weekdays", missing="zero")
    assert returns_of(weekly) == [[0.1, 0, -0.1]]


def test_every_neither_hides_a_gap_nor_loses_the_rest_of_its_period():
    data = {"date": days(1, 2, 8), "a": [0.1, NAN, -0.02]}
    with pytest.raises(InputError, match="missing"):
        as_panel(data, every="week")
    panel = as_panel(data, every="week", missing="zero")
    assert returns_of(panel) == [[0.1, -0.02]] and "1 missing cell" in panel.notes[0].message


def test_each_variant_of_a_long_table_is_joined_on_its_own():
    data = {"name": list("aabab"), "date": days(1, 1, 1, 2, 2), "pnl": [5.0, 5.0, -10.0, 11.0, 9.0]}
    panel = as_panel(data, long=["name", "date", "pnl"], capital=100, every="day")
    assert returns_of(panel) == [[0.1, 0.1], [-0.1, 0.1]]


def test_logs_and_flows():
    assert returns_of(as_panel([math.log(1.1), math.log(0.95)], log=True)) == [[0.1, -0.05]]
    account = {"equity": [100.0, 160.0, NAN, 126.0], "paid": [100.0, 50.0, -20.0, 2.0]}
    panel = as_panel(account, prices=True, flows="paid", missing="drop-rows")
    assert panel.names == ("equity",) and returns_of(panel) == [[0.1, -0.1]]


def test_dropped_prices_lose_neither_a_move_nor_interest():
    data = {
        "a": [50.0, 100.0, 80.0, 88.0],
        "b": [NAN, 10.0, NAN, 11.0],
        "rf": [NAN, 0.5, 0.01, 0.02],
    }
    panel = as_panel(data, prices=True, missing="drop-rows", risk_free_column="rf")
    assert returns_of(panel) == [[-0.12 - 0.0302], [0.1 - 0.0302]]


def test_a_first_date_keeps_the_move_from_the_last_price_before_it():
    data = {"date": days(1, 2, 3, 4), "a": [100.0, NAN, 110.0, 99.0]}
    assert returns_of(as_panel(data, prices=True, start="2024-01-03")) == [[0.1, -0.1]]


def test_a_grid_with_part_years_is_one_series():
    header = "Year,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC,EOY\n"
    panel = read_csv(StringIO(header + "2024,3%,,,,,,,,,,,,3%\n2023,,,,,,,,,,,1%,-2%,-1%"))
    assert returns_of(panel) == [[0.01, -0.02, 0.03]] and panel.times[0] == datetime(2023, 11, 1)


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("fast,5,5\nside,L,S\ndate,,\n2024-01-01,0.01,-0.02", {"5/S": {"fast": 5, "side": "S"}}),
        ('date,x,"fast=5,k=0.5"\n2024-01-01,0.01,0.02', {"fast=5,k=0.5": {"fast": 5, "k": 0.5}}),
        (
            "n,k,date,r\n"
            + "".join(
                f"{n},{k},2024-01-0{d},.0{d}{n}{k}\n"
                for n in (5, 9)
                for k in (1, 2)
                for d in (1, 2)
            ),
            {"9/2": {"n": 9, "k": 2}},
        ),
    ],
)
def test_parameters_are_kept(text, parameters):
    panel = read_csv(StringIO(text))
    assert {panel.names[-1]: panel.parameters[panel.names[-1]]} == parameters


def test_what_is_known_of_the_search_follows_the_rows_and_the_variants():
    panel = as_panel({(5, "a"): [0.01, -0.01, 0.0], (9, "b"): [0.0, 0.02, -0.01]})
    panel = replace(panel, unseen=range(1, 3))
    assert (panel.rows(range(2, 3)).unseen, panel.rows(range(1)).unseen) == (range(1), None)
    rest = panel.against((5, "a"))
    assert (rest.labels, list(rest.parameters)) == ({"9/b": (9, "b")}, ["9/b"])


@pytest.fixture
def folder(tmp_path):
    for name, last in (("run10", 3), ("run2", 2), ("spy", 3)):
        rows = [
            f"2024-01-0{day},{100 + day * len(name)},{day % 2},0.0001" for day in range(1, last + 1)
        ]
        (tmp_path / f"{name}.csv").write_text("\n".join(["date,Equity,Trades,rf", *rows]))
    (tmp_path / "plot.png").write_bytes(b"")
    return tmp_path


def test_a_folder_is_one_run_a_file_in_counting_order(folder):
    options = {"prices": True, "columns": ["Equity"], "missing": "zero"}
    panel = read_csv(folder, **options, benchmark="spy", risk_free_column="rf")
    assert (panel.names, panel.benchmark_name) == (("run2", "run10"), "spy")
    assert returns_of(panel)[0] == [108 / 104 - 1.0001, -0.0001] and "ignored-files" in codes(panel)
    assert read_csv(folder, **options, exclude=["run*"]).names == ("spy",)
    assert read_csv([folder / "spy.csv", folder / "run2.csv"], **options).names == ("spy", "run2")
    with pytest.raises(InputError, match="may not be prices: 'Trades', 'rf'"):
        read_csv(folder, prices=True)


def test_files_of_one_name_go_by_their_folders_and_a_fault_names_its_file(tmp_path):
    paths = [tmp_path / run / "returns.csv" for run in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("r\n0.01\n-0.02\n")
    assert read_csv(paths).names == ("a/returns", "b/returns")
    paths[1].write_text("r\n0.01\n-0.02\n0.03\n")
    with pytest.raises(InputError, match="cannot be lined up"):
        read_csv(paths)
    paths[1].write_text("")
    with pytest.raises(InputError, match="In 'b/returns'"):
        read_csv(paths)


def test_no_input_of_several_is_overwritten(folder, cli, save):
    second = save((folder / "spy.csv").read_bytes(), "second.txt")
    for inputs in ([str(folder / "spy.csv"), second], [str(folder)]):
        assert "overwrite the input" in cli("sharpe", [*inputs, "--html", second]).err


TRADES = {
    "TradingView": "Trade #,Type,Date and time,Signal,Price USD,Net P&L USD,Net P&L %\n"
    "2,Exit short,2024-01-04 10:00,x,51,-1010,-2\n2,Entry short,2024-01-03 10:00,s,50,-1010,-2\n"
    "1,Exit long,2024-01-02 10:00,x,52,1000,4\n1,Entry long,2024-01-01 10:00,l,50,1000,4",
    "NinjaTrader": "Trade number,Qty,Entry time,Exit time,Profit,Cum. net profit,\n"
    '1,1,12/29/2023 9:54:00 AM,1/2/2024 9:54:00 AM,"$1,000.00","$1,000.00",\n'
    '2,2,1/3/2024 9:54:00 AM,1/4/2024 1:00:00 PM,"($1,010.00)",($10.00),',
    "vectorbt": "Exit Trade Id,Column,Entry Timestamp,Exit Timestamp,PnL,Status\n"
    "0,slow,2024-01-01,2024-01-02,1000,Closed\n1,slow,2024-01-03,2024-01-04,-1010,Closed",
    # These three write the profit before costs.
    "MetaTrader deals": "Time,Deal,Type,Commission,Swap,Profit,Balance\n"
    "2024.01.01 00:00,1,balance,0,0,100 000.00,100 000.00\n"
    "2024.01.02 10:00,2,sell,-7,2,1 005.00,101 000.00\n2024.01.04 10:00,3,buy,-7,-3,-1000,99990",
    "MetaTrader positions": "Time,Position,Type,Price,Time,Price,Commission,Swap,Profit\n"
    "2024.01.01 09:00,71,buy,1.1,2024.01.02 10:00,1.2,-7,2,1005\n"
    "2024.01.03 09:00,75,buy,1.2,2024.01.04 10:00,1.1,-7,-3,-1000",
    "QuantConnect": "Entry Time,Symbols,Exit Time,P&L,Fees,IsWin\n"
    "2024-01-01T15:00:00Z,SPY,2024-01-02T15:00:00Z,1002,2,1\n"
    "2024-01-03T15:00:00Z,SPY,2024-01-04T15:00:00Z,-1008,2,0",
    "backtesting.py": ",Size,EntryBar,PnL,ReturnPct,EntryTime,ExitTime,Duration\n"
    "0,10,50,1000.0,0.04,2024-01-01,2024-01-02,1 days\n"
    "1,-9,52,-1010.0,-0.02,2024-01-03,2024-01-04,1 days",
}


@pytest.mark.parametrize("tool", TRADES)
def test_a_list_of_trades_gets_the_whole_command(tool):
    with pytest.raises(InputError, match=f"This is {tool.split()[0]}") as raised:
        read_csv(StringIO(TRADES[tool]))
    assert "annualise=365" in str(raised.value)
    panel = read_csv(StringIO(TRADES[tool]), **offers(raised.value)[-1], monthfirst=True)
    assert returns_of(panel) == [[0.01, 0, -0.01]] and list(panel.times) == days(2, 3, 4)
    assert "closed-trades" in codes(panel)


def result(*daily_profit, **more):
    figures = {
        "starting_balance": 1000,
        "backtest_start": "2024-01-01 08:00:00",
        "backtest_end": "2024-01-04 00:00:00",
        "total_trades": len(daily_profit),
        "profit_mean": NAN,
    }
    return figures | ({"daily_profit": daily_profit} if daily_profit else {}) | more


WINNER = result(["2024-01-02", 100.0], ["2024-01-03", -55.0])


def test_a_hyperopt_keeps_parameters_and_counts_an_epoch_without_trades(save, cli):
    epochs = [
        {
            "current_epoch": at,
            "params_dict": {"roi": at / 10, "on": True},
            "results_metrics": figures,
        }
        for at, figures in enumerate([WINNER, result(), result(["2024-01-04", -10.0])], 9)
    ]
    text = "\n".join(map(json.dumps, epochs))
    path = save(text, "search.fthypt")
    panel = read_freqtrade(path)
    assert (panel.names, panel.trials, panel.adaptive) == (("epoch 9", "epoch 11"), 3, True)
    assert returns_of(panel) == [[0, 0.1, -0.05, 0], [0, 0, 0, -0.01]]
    assert panel.parameters["epoch 9"] == {"roi": 0.9, "on": "True"}
    assert cli("sharpe --json", [path]).json["trials"] == 3
    assert "does not apply" in cli("sharpe --prices", [path]).err
    with pytest.raises(InputError, match="capital= does not apply"):
        read_freqtrade(path, capital=1000)
    with pytest.raises(InputError, match="Line 3 "):
        read_freqtrade(save(text[:-20], "cut.fthypt"))


def test_a_backtest_is_read_from_its_zip_or_its_json(save, tmp_path):
    text = json.dumps({"strategy": {"Breakout": WINNER}})
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b_config.json", json.dumps({"strategy": "Breakout"}))
        archive.writestr("b_signals.pkl", "never opened")
        archive.writestr("b.json", text)
    both = read_freqtrade([tmp_path / "b.zip", save(text, "c.json")])
    assert both.names == ("b/Breakout", "c/Breakout") and not both.adaptive
    assert returns_of(both) == [[0, 0.1, -0.05, 0]] * 2
    in_ratios = json.dumps({"strategy": {"Old": WINNER | {"profit_total_abs": 4500.0}}})
    with pytest.raises(InputError, match="do not add up"):
        read_freqtrade(save(in_ratios, "old.json"))
    with pytest.raises(InputError, match="cannot be unzipped"):
        read_freqtrade(save("text", "d.zip"))


def as_advised(text, **options):
    with pytest.raises(InputError, match="list of trades") as raised:
        read_csv(StringIO(text), **options)
    (offer,) = offers(raised.value)
    return read_csv(StringIO(text), **offer)


def test_a_list_of_trades_may_be_read_by_its_percent():
    daily = {"percent": True, "every": "day", "calendar": "daily", "missing": "zero"}
    panel = read_csv(StringIO(TRADES["TradingView"]), columns=["Net P&L %"], **daily)
    assert returns_of(panel) == [[0.04, 0, -0.02]]


def test_two_columns_with_repeated_days_are_closed_trades():
    text = "date,profit\n2024-01-02,1500\n2024-01-02,-500\n2024-01-04,-1010"
    panel = read_csv(StringIO(text), capital=100_000, every="day")
    assert returns_of(panel) == [[0.01, -0.01]] and "closed-trades" in codes(panel)


def test_leaving_some_columns_out_does_not_make_variants_of_a_trades_size_and_price():
    text = StringIO(TRADES["backtesting.py"])
    assert read_csv(text, exclude=["ReturnPct"], capital=100_000).names == ("PnL",)


def test_the_trades_of_several_variants_are_not_run_together():
    text = TRADES["vectorbt"] + "\n2,fast,2024-01-01,2024-01-03,500,Closed"
    panel = as_advised(text, capital=100_000)
    assert panel.names == ("slow", "fast") and returns_of(panel) == [
        [0.01, 0, -0.01],
        [0, 0.005, 0],
    ]
    with pytest.raises(InputError, match="long="):
        read_csv(StringIO(text), columns=["PnL"], capital=100_000, every="day")


def test_a_later_deposit_is_no_profit():
    with pytest.raises(InputError, match=r"'balance' on line 5.*deposit or withdrawal"):
        read_csv(StringIO(TRADES["MetaTrader deals"] + "\n2024.01.05 10:00,4,balance,0,0,5000,0"))


ACCOUNTS = """name,date,equity,paid
a,2024-01-01,100,0
a,2024-01-02,160,50
a,2024-01-03,144,0
b,2024-01-01,200,0
b,2024-01-02,310,100
b,2024-01-03,341,0
"""


def test_each_account_of_a_long_table_keeps_its_own_flows():
    options = {"long": ["name", "date", "equity"], "prices": True, "flows": "paid"}
    panel = read_csv(StringIO(ACCOUNTS), benchmark="b", **options)
    assert returns_of(panel) == [[0.1, -0.1]]
    assert list(panel.benchmark) == pytest.approx([0.05, 0.1])
    assert returns_of(read_csv(StringIO(ACCOUNTS), exclude=["a"], **options)) == [[0.05, 0.1]]


@pytest.mark.parametrize("start", [1, -1])
def test_a_running_total_that_starts_far_from_zero_is_refused_on_either_side(start):
    totals = [start + 0.01 * day + 0.02 * (day % 3) for day in range(60)]
    with pytest.raises(InputError, match=f"starts at {start}.*not a total from 0"):
        as_panel({"a": totals}, cumulative="summed")
