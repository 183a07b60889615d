"""Each known export is read as its tool means it, and any other table gets a question."""

import csv
import math
import os
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from itertools import accumulate
from pathlib import Path
from statistics import fmean, stdev

import pytest
from advice import offers

from luckiest import InputError, Ledger, as_panel, compare, read_csv, sharpe_report
from luckiest.data import _parts
from luckiest.data._exports import EXPORTS

FAULTS = Path(__file__).parent / "faults"
DAILY = {"every": "day", "calendar": "daily", "missing": "zero"}
FACTORS = ["Mkt-RF", "SMB", "HML"]

# In each, an account of 1,000 gains 10 after costs on 2 January, and loses 20.2 on the 3rd.
SAMPLES = {
    "TradingView's list of trades": "Trade #,Type,Signal,Date/Time,Profit USD\n"
    "1,Entry long,a,2024-01-01,10\n1,Exit long,b,2024-01-02,10\n"
    "2,Entry long,a,2024-01-02,-20.2\n2,Exit long,b,2024-01-03,-20.2",
    "NinjaTrader's list of trades": "Trade number,Entry time,Exit time,Profit,Cum. net profit,"
    "Commission\n1,2024-01-01,2024-01-02,12,10,2\n2,2024-01-02,2024-01-03,-18.2,-10.2,2",
    "MetaTrader's statement": "Ticket,Open Time,Type,Close Time,Commission,Swap,Profit\n"
    "79,2024.01.02,sell,2024.01.03,-2,0.8,-19\n75,2024.01.01,buy,2024.01.02,-2,0,12\n"
    "71,2023.12.31,balance,2023.12.31,0,0,1000",
    "MetaTrader 4's tester report": "#,Time,Type,Order,S / L,T / P,Profit,Balance\n"
    "1,2024.01.01,buy,1,1.1,1.3,,\n2,2024.01.01,modify,1,1.2,1.3,,\n"
    "3,2024.01.02,t/p,1,1.2,1.3,10,1010\n4,2024.01.02,sell,2,1.4,1.1,,\n"
    "5,2024.01.03,close at stop,2,1.4,1.1,-20.2,989.8",
    "MetaTrader 5's equity graph": "<DATE>\t<BALANCE>\t<EQUITY>\t<DEPOSIT LOAD>\n"
    "2024.01.01 00:00\t1000\t1000\t0\n2024.01.02 09:00\t1000\t1004\t2.5\n"
    "2024.01.02 09:00\t1000\t1010\t2.5\n2024.01.03 09:00\t1000\t989.8\t2.6",
    "QuantConnect's list of trades": "entryTime,exitTime,profitLoss,totalFees,isWin\n"
    "2024-01-01,2024-01-02,12,2,True\n2024-01-02,2024-01-03,-18.2,2,False",
    "Interactive Brokers' activity statement": "Statement,Header,Field Name,Field Value\n"
    "Statement,Data,Title,Activity Statement\n"
    "Trades,Header,DataDiscriminator,Currency,Symbol,Date/Time,Comm/Fee,Realized P/L,Code\n"
    'Trades,Data,Order,USD,AAA,"2024-01-01, 10:00:00",-1,0,O\n'
    'Trades,Data,Order,USD,AAA,"2024-01-03, 10:00:00",-1,-20.2,C\n'
    "Trades,Data,ClosedLot,USD,AAA,2024-01-01,,-20.2,ST\nTrades,SubTotal,,USD,AAA,,-2,-20.2,\n"
    'Trades,Data,Order,USD,BBB,"2024-01-02, 10:00:00",-1,10,C;P\n'
    "Dividends,Header,Currency,Date,Amount\nDividends,Data,USD,2024-01-02,2.5",
    "backtesting.py's list of trades": "Size,EntryBar,PnL,Commission,ReturnPct,EntryTime,ExitTime\n"
    "5,3,10,2,0.1,2024-01-01,2024-01-02\n-4,8,-20.2,2,-0.2,2024-01-02,2024-01-03",
    "backtesting.py's equity curve": ",Equity,DrawdownPct,DrawdownDuration\n"
    "2024-01-01,1000,0,\n2024-01-02,1010,0,\n2024-01-03,989.8,0.02,1 days",
    "backtrader's list of trades": "dtopen,dtclose,pnl,pnlcomm,commission\n"
    "2024-01-01,2024-01-02,12,10,2\n2024-01-02,2024-01-03,-18.2,-20.2,2",
    "backtrader's writer": "Id,spy,len,datetime,close,Broker,len,cash,value\n"
    "1,spy,1,2024-01-01,50.5,Broker,1,1000,1000\n2,spy,2,2024-01-02,51,Broker,2,490,1010\n"
    "3,spy,3,2024-01-03,49,Broker,3,490,989.8",
    "vectorbt's list of trades": "Column,Entry Timestamp,Entry Fees,Exit Timestamp,PnL,Status\n"
    "0,2024-01-01,1,2024-01-02,10,Closed\n0,2024-01-02,1,2024-01-03,-20.2,Closed\n"
    "0,2024-01-03,1,2024-01-04,99,Open",
    "freqtrade's list of trades": "pair,open_date,close_date,fee_open,profit_ratio,profit_abs,"
    "is_open\nA/B,2024-01-01,2024-01-02,0.001,0.1,10,False\n"
    "C/B,2024-01-02,2024-01-03,0.001,-0.2,-20.2,False",
    "qlib's report": "datetime,account,return,turnover,cost,bench\n2024-01-01,1000,0,0,0,0.01\n"
    "2024-01-02,1010,0.012,1,0.002,0.02\n2024-01-03,989.8,-0.018,1,0.002,-0.01",
    "zipline's daily log": ",period_open,period_close,pnl,portfolio_value,returns,orders\n"
    "2024-01-02 21:00,2024-01-02 14:31,2024-01-02 21:00,10,1010,0.01,[]\n"
    "2024-01-03 21:00,2024-01-03 14:31,2024-01-03 21:00,-20.2,989.8,-0.02,[]",
    "a table of price bars, as yfinance writes": "Date,Open,Close,Adj Close,Volume\n"
    "2024-01-01,99,103,100,7000\n2024-01-02,104,102,101,9000\n2024-01-03,101,99,98.98,6000",
    "the factors of Kenneth French's data library": ",SMB,RF\n20240102,1%,0.02%\n"
    "20240103,-2%,0.02%",
}


def refusal(source, **options):
    with pytest.raises(InputError) as raised:
        sharpe_report(read_csv(source, **options))
    return raised.value


def notes(panel):
    return {note.code: note.message for note in panel.notes}


def sharpe(panel):
    (returns,) = panel.returns
    return pytest.approx(fmean(returns) / stdev(returns), abs=1e-6)


@pytest.mark.parametrize("respell", [str, str.upper, lambda header: header.replace(" ", "_")])
@pytest.mark.parametrize("export", EXPORTS, ids=lambda export: export.tool)
def test_a_known_export_is_named_and_read_after_costs(export, respell):
    header, _, body = SAMPLES[export.tool].partition("\n")
    text, options = f"{respell(header)}\n{body}", {}
    if export.unit == "trades":
        (options,) = offers(refusal(StringIO(text)))
        options["capital"] = 1000
    panel = read_csv(StringIO(text), **options)
    assert [list(series) for series in panel.returns] == [pytest.approx([0.01, -0.02])]
    assert [time.day for time in panel.times] == [2, 3]
    assert export.tool in notes(panel)["export"] and "costs-not-applied" not in notes(panel)


def with_column(text, name, cell):
    """The text with `cell` in every row of the named column, or without it if `cell` is None."""
    rows = list(csv.reader(StringIO(text)))
    top = next(number for number, row in enumerate(rows) if name in row)
    at = rows[top].index(name)
    for row in rows[top if cell is None else top + 1 :]:
        row[at : at + 1] = [] if cell is None or at >= len(row) else [cell]
    edited = StringIO()
    csv.writer(edited).writerows(rows)
    return StringIO(edited.getvalue())


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize(
    ("tool", "profit", "name", "cells"),
    [
        ("MetaTrader's statement", "Profit", "Type", [None, "", "0", "Kauf"]),
        ("MetaTrader 4's tester report", "Profit", "Type", [None, "", "0"]),
        ("TradingView's list of trades", "Profit USD", "Type", [None, ""]),
        ("TradingView's list of trades", "Profit USD", "Signal", [None, ""]),
        ("Interactive Brokers' activity statement", "Realized P/L", "Code", [None, ""]),
        ("Interactive Brokers' activity statement", "Realized P/L", "DataDiscriminator", [None]),
        ("vectorbt's list of trades", "PnL", "Status", [None, ""]),
        ("freqtrade's list of trades", "profit_abs", "is_open", [None, ""]),
    ],
)
def test_an_export_must_say_which_rows_are_closed_trades(tool, profit, name, cells, chosen):
    for cell in cells:
        source = with_column(SAMPLES[tool], name, cell)
        error = refusal(source, capital=1000, columns=[profit] if chosen else None, **DAILY)
        assert tool in str(error) and "read as a closed trade" in str(error) and not offers(error)


@pytest.mark.parametrize(
    ("tool", "name"), [("MetaTrader's statement", "Type"), ("vectorbt's list of trades", "Status")]
)
def test_a_list_of_closed_trades_alone_may_be_marked_as_such(tool, name):
    closed_trades = SAMPLES[tool].rpartition("\n")[0]
    panel = read_csv(with_column(closed_trades, name, "closed"), capital=1000, **DAILY)
    assert list(panel.returns[0]) == pytest.approx([0.01, -0.02])


def test_a_statement_may_call_its_type_the_action():
    text = SAMPLES["MetaTrader's statement"].replace("Type", "Action")
    panel = read_csv(StringIO(text), capital=1000, **DAILY)
    assert list(panel.returns[0]) == pytest.approx([0.01, -0.02])


def test_backtraders_net_profit_is_read_among_headers_that_other_tools_use_too():
    text = (
        "entry_time,exit_time,size,pnl,pnlcomm,duration,return_pct\n"
        "2024-01-01,2024-01-02,5,12,10,1,1\n2024-01-02,2024-01-03,4,-18.2,-20.2,1,-2"
    )
    (options,) = offers(refusal(StringIO(text)))
    panel = read_csv(StringIO(text), **options | {"capital": 1000})
    assert list(panel.returns[0]) == pytest.approx([0.01, -0.02])


@pytest.mark.parametrize("net", ["net_pnl", "Net Profit", "pnl_after_fees", "pnlcomm"])
@pytest.mark.parametrize("signature", ["Size,EntryBar,ReturnPct", "Trade #,Type,Signal"])
def test_a_net_profit_beside_a_tools_own_gets_a_question(signature, net):
    text = (
        f"{signature},EntryTime,ExitTime,PnL,{net}\n"
        "1,3,0.1,2024-01-01,2024-01-02,12,10\n2,8,-0.2,2024-01-02,2024-01-03,-18.2,-20.2"
    )
    error = refusal(StringIO(text), capital=1000)
    assert "Say which column" in str(error) and not offers(error)
    panel = read_csv(StringIO(text), columns=[net], capital=1000)
    assert list(panel.returns[0]) == pytest.approx([0.01, -0.02])


def test_price_bars_with_a_users_own_column_are_no_export():
    header, *rows = SAMPLES["a table of price bars, as yfinance writes"].splitlines()
    text = "\n".join([f"{header},mine", *(f"{row},-0.01" for row in rows)])
    assert not offers(refusal(StringIO(text)))


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("qlib_gross.csv", {}, -0.126826),
        ("mt5_deposit_load.csv", {}, 0.391158),
        ("exit_reason.csv", {"every": "day"}, -0.144634),
        ("ibkr_subtotals.csv", {"capital": 10_000}, 0.483965),
        (
            "two_totals.csv",
            {"columns": ["累计盈亏"], "cumulative": "summed", "capital": 10_000},
            0.491667,
        ),
        (
            "durations_pt.csv",
            {"encoding": "cp1252", "columns": ["Res. Operação"], "capital": 100_000},
            0.190796,
        ),
    ],
)
def test_the_sharpe_ratio_of_a_file_that_is_easy_to_misread(name, options, expected):
    assert sharpe(read_csv(FAULTS / name, **options)) == expected


@pytest.mark.parametrize(
    ("name", "profit"),
    [("lean_trades.csv", -180), ("mt4_tester.csv", 157.69), ("tradingview_cents.csv", 0.23)],
)
def test_the_report_gives_the_total_profit_after_costs(name, profit):
    panel = read_csv(FAULTS / name, capital=10_000, **DAILY)
    growth = math.prod(1 + value for value in panel.returns[0])
    assert 10_000 * (growth - 1) == pytest.approx(profit, abs=0.005)
    assert f"adds up to {profit} over" in notes(panel)["read"]


def test_the_report_gives_the_first_and_last_price():
    panel = read_csv(StringIO(SAMPLES["qlib's report"]))
    expected = "Read 'account', which goes from 1,000 to 989.8 between 2024-01-01 and 2024-01-03."
    assert notes(panel)["read"] == expected


def test_a_cost_that_was_not_applied_gets_a_caveat():
    panel = read_csv(FAULTS / "qlib_gross.csv", columns=["return"])
    assert [note.code for note in panel.notes if note.is_caveat] == ["costs-not-applied"]


def test_trades_in_several_currencies_are_not_added_up():
    text = SAMPLES["Interactive Brokers' activity statement"].replace("USD,BBB", "JPY,BBB")
    assert "'JPY', 'USD'" in str(refusal(StringIO(text), capital=1000))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stop_as_equity.csv", {}),
        ("orders.csv", {}),
        ("exit_reason.csv", {}),
        ("two_totals.csv", {}),
        ("two_totals.csv", {"capital": 10_000}),
        ("totals_beside_returns.csv", {"benchmark": "spy"}),
        ("totals_beside_returns.csv", {"benchmark": "spy", "cumulative": "compounded"}),
        ("durations_pt.csv", {"encoding": "cp1252"}),
    ],
)
def test_any_other_table_gets_one_short_question_and_no_offer(name, options):
    error = refusal(FAULTS / name, **options)
    lines = str(error).splitlines()
    header = (FAULTS / name).read_text(options.get("encoding", "utf-8")).partition("\n")[0]
    for column in header.replace(";", ",").split(","):
        assert sum(line.startswith(f"  {column!r} (") for line in lines) == 1
    assert not offers(error) and len(lines) <= 20


def test_a_wide_table_gets_a_short_question_too():
    columns = {f"v{at}": [0.01, -0.01, at / 1e4] for at in range(500)} | {"x": [101, 102, 103]}
    with pytest.raises(InputError, match=r"490 more .*: returns\n  'x' ") as raised:
        as_panel(columns)
    assert len(str(raised.value).splitlines()) <= 20


def test_a_return_before_costs_is_not_offered_for_following_the_equity():
    rows = [line.split(",")[:3] for line in (FAULTS / "qlib_gross.csv").read_text().splitlines()]
    assert not offers(refusal(StringIO("\n".join(map(",".join, rows)))))


def test_a_percent_of_the_first_balance_is_not_offered_as_a_fraction():
    profits = [13.5, -7.25, -65.5, 40.75, 22.5, -31.25, 8.5, 19.75]
    table = {"x": [x / 100 for x in profits], "y": list(accumulate(profits, initial=1e4))[1:]}
    with pytest.raises(InputError) as raised:
        as_panel(table)
    (offer,) = offers(raised.value)
    assert as_panel(table, **offer).returns[0][1] == pytest.approx(-7.25 / 10_013.5)


@pytest.mark.parametrize("other", ["balance", "Close", "buy_and_hold"])
def test_a_curve_that_is_logged_beside_the_equity_is_no_variant(other):
    panel = as_panel({"equity": [100, 101, 99, 103], other: [100, 102, 101, 105]}, prices=True)
    with pytest.raises(InputError, match=f"not variants: '{other}' is"):
        compare(panel, resamples=19)


def test_a_close_is_a_price_unless_it_was_turned_into_returns():
    pd = pytest.importorskip("pandas")
    close = pd.Series([50, 51, 45.9], pd.date_range("2024-01-01", periods=3), name="Close")
    panel = as_panel(pd.Series([0.03, -0.01], close.index[1:]), benchmark=close)
    assert list(panel.benchmark) == pytest.approx([0.02, -0.1])
    assert notes(panel)["read"].startswith("Benchmark: Read 'Close', which goes from 50 to 45.9")
    assert list(as_panel(close.pct_change()[1:]).returns[0]) == pytest.approx([0.02, -0.1])


def test_weights_are_not_taken_for_returns_even_with_decimal_commas():
    rows = [f"0{day}.01.2024;n={n};AAA;{day - 2},05" for day in (1, 2, 3) for n in (1, 2)]
    text = "\n".join(["time;variant;asset;weight", *rows])
    assert "'weight' (-1.05, -1.05, 0.05): money, percent, weights" in str(refusal(StringIO(text)))


def test_a_daily_log_with_orders_in_it_is_no_list_of_trades():
    text = "date,action,pnl\n2024-01-01,buy,10\n2024-01-02,hold,-20.2\n2024-01-03,sell,0"
    panel = read_csv(StringIO(text), columns=["pnl"], capital=1000)
    assert panel.periods == 3 and "closed-trades" not in notes(panel)


def test_growth_from_one_is_prices_and_no_running_total():
    error = refusal(FAULTS / "growth_from_one.csv", cumulative="compounded")
    assert offers(error) == [{"prices": True}]


def test_a_column_named_as_the_benchmark_never_wins():
    panel = read_csv(FAULTS / "benchmark_wins.csv")
    for analysis in (compare, sharpe_report):
        with pytest.raises(InputError, match="'benchmark return' is a benchmark"):
            analysis(panel)
    assert compare(panel, benchmark="benchmark return", resamples=19).variants == 1
    assert sharpe_report(read_csv(FAULTS / "benchmark_wins.csv", columns=["*"])).variants == 2


def factor_table():
    rows = [line.split(",") for line in (FAULTS / "factors_with_rate.csv").read_text().split()]
    return {name: [x if name == "date" else float(x) for x in cells] for name, *cells in zip(*rows)}


def assert_only_the_fund_is_in_excess(panel, factors):
    table = factor_table()
    excess = [fund - rate for fund, rate in zip(table["fund"], table["RF"])]
    assert list(panel.returns[0]) == pytest.approx(excess)
    for name, original in zip(factors, FACTORS):
        assert list(panel.benchmarks[name]) == pytest.approx(table[original])


def test_no_rate_comes_off_the_french_librarys_factors():
    (offer,) = offers(refusal(FAULTS / "factors_with_rate.csv"))
    assert offer == {"columns": ["fund"], "risk_free_column": "RF"}
    panel = read_csv(FAULTS / "factors_with_rate.csv", benchmark=FACTORS, risk_free_column="RF")
    assert_only_the_fund_is_in_excess(panel, FACTORS)
    assert "rate-off-benchmarks" not in notes(compare(panel, resamples=19))
    total = read_csv(FAULTS / "factors_with_rate.csv", benchmark=FACTORS, exclude=["RF"])
    assert "rate-in-alpha" in notes(compare(total, resamples=19))


def test_other_factors_are_named_as_long_short():
    table = dict(zip(["date", "f1", "f2", "f3", "cash", "fund"], factor_table().values()))
    options = {"benchmark": ["f1", "f2", "f3"], "risk_free_column": "cash"}
    panel = as_panel(table, long_short=["f?"], **options)
    assert_only_the_fund_is_in_excess(panel, options["benchmark"])
    assert "rate-off-benchmarks" not in notes(compare(panel, resamples=19))
    assert "rate-off-benchmarks" in notes(compare(as_panel(table, **options), resamples=19))
    with pytest.raises(InputError, match="long_short= needs"):
        as_panel(table, long_short=["f1"])


def test_the_french_librarys_own_file_may_be_the_benchmark(cli, save):
    table = factor_table()
    months = [day[:7].replace("-", "") for day in table["date"]]
    rows = zip(months, *([f"{100 * x:.2f}" for x in table[name]] for name in [*FACTORS, "RF"]))
    months, years = [["", *FACTORS, "RF"], *rows], "\n\n Annual\n,Mkt-RF,SMB,HML,RF\n1980,9,5,-3,6"
    library = save("\n".join(map(",".join, months)) + years, "factors.csv")
    fund = save("date,fund\n" + "\n".join(map("{},{}".format, table["date"], table["fund"])))
    apart = cli("compare --json --risk-free-column RF --benchmark", [library, fund]).json
    flags = "compare --json --risk-free-column RF", *(f"--benchmark {name}" for name in FACTORS)
    together = cli(*flags, [str(FAULTS / "factors_with_rate.csv")]).json
    assert apart["table"][0]["t"] == pytest.approx(together["table"][0]["t"])
    assert abs(together["table"][0]["t"]) < 1


def test_record_tells_nothing_of_the_holdout_and_counts_a_refused_trial(cli, save, tmp_path):
    ledger, equity = str(tmp_path / "a.db"), [100 + day % 7 for day in range(40)]
    for last, status in ((0, 0), (-77.5, 2)):
        text = "\n".join(map(str, ["equity", *equity, last, 0 if status == 0 else 90]))
        result = cli("record --prices --unseen 0.5", [ledger, save(text)])
        assert result.status == status
        assert not any(sign in result.err for sign in ("77.5", "Lost", "goes from", "positive"))
    assert Ledger(ledger).trials().trials == 2


def test_a_ledger_keeps_the_dates_of_an_xarray(tmp_path):
    xarray, pd = pytest.importorskip("xarray"), pytest.importorskip("pandas")
    series = pd.Series([0.01, -0.02, 0.015] * 20, pd.date_range("2024-01-01", periods=60))
    ledger = Ledger(tmp_path / "a.db", unseen="2024-02-10..")
    assert ledger.record(xarray.DataArray(series)) == ledger.record(series)


@pytest.mark.skipif(os.name != "posix", reason="it needs symbolic links")
def test_workers_read_the_bytes_that_one_process_would(tmp_path, monkeypatch):
    def write(path, size):
        rows = [[f"{size * (-1) ** row}"] * 14 for row in range(200)]
        path.write_text("\n".join(map(",".join, [[f"v{at}" for at in range(14)], *rows])))
        return path

    monkeypatch.setattr(_parts, "_PART_BYTES", 2_000)
    monkeypatch.setattr(_parts, "_MIN_ROWS", 1)
    (tmp_path / "far/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far/inner")
    near, _ = write(tmp_path / "a.csv", 0.01), write(tmp_path / "far/a.csv", 0.02)
    with ThreadPoolExecutor(1) as executor:
        panel = read_csv(tmp_path / "link/../a.csv", executor=executor)
    assert set(map(abs, panel.returns[0])) == {0.02}

    class Replacing(ThreadPoolExecutor):
        def submit(self, work, span):
            if span[0] > 5_000:
                write(tmp_path / "new.csv", 0.03).replace(near)
            (future := super().submit(work, span)).exception()
            return future

    with Replacing(1) as executor:
        assert set(map(abs, read_csv(near, executor=executor).returns[0])) == {0.03}


def trades_with_two_totals(gross_start, net_start):
    """Trades that make 80 before a tax of 14, with a running total of each."""
    profits, taxes = [30, -12.5, 45, -20.25, 65, -27.25], [3, 0, 4.5, 0, 6.5, 0]
    lines, gross, net = ["entry_date,exit_date,profit,tax,before,after"], gross_start, net_start
    for day, (profit, tax) in enumerate(zip(profits, taxes), 1):
        gross, net = gross + profit, net + profit - tax
        lines.append(f"2024-01-0{day},2024-01-0{day + 1},{profit},{tax},{gross},{net}")
    return "\n".join(lines)


def money_made(text, **options):
    panel = read_csv(StringIO(text), columns=["profit"], capital=5000, **DAILY, **options)
    return 5000 * (math.prod(1 + value for value in panel.returns[0]) - 1)


@pytest.mark.parametrize("starts", [(5000, 5000), (0, 0), (5000, 0)])
def test_totals_that_differ_in_their_costs_get_a_question(starts):
    text = trades_with_two_totals(*starts)
    with pytest.raises(
        InputError, match=r"subtract those costs, add exclude=\['before'\].*\['after'\]"
    ):
        money_made(text)
    assert money_made(text, exclude=["after"]) == pytest.approx(80)
    assert money_made(text, exclude=["before"]) == pytest.approx(66)


def test_a_balance_overrules_a_sum_of_gross_profits():
    assert money_made(trades_with_two_totals(0, 5000)) == pytest.approx(66)


def test_a_long_table_of_weights_is_sent_to_from_positions():
    rows = [f"0{day}.01.2024;a;{asset};0,{day}5" for day in range(1, 8) for asset in "XY"]
    message = str(refusal(StringIO("\n".join(["time;variant;asset;weight", *rows]))))
    assert "'weight' (0.15, 0.15, 0.25)" in message
    assert "from_positions" in message and "returns=True" not in message


@pytest.mark.parametrize("unit", [{}, {"percent": True}])
def test_the_returns_of_overlapping_trades_are_not_compounded(unit):
    def read(second_entry, **options):
        text = (
            "entry_time,exit_time,ret\n2024-01-01 09:00,2024-01-02 10:00,0.1\n"
            f"{second_entry},2024-01-02 15:00,-0.05\n2024-01-03 09:00,2024-01-03 15:00,0.02"
        )
        return read_csv(StringIO(text), columns=["ret"], **DAILY, **unit, **options).returns[0]

    with pytest.raises(InputError, match=r"open at the same time.*exclude=\['entry_time'\]"):
        read("2024-01-01 12:00")
    expected = pytest.approx([1.001 * 0.9995 - 1, 0.0002] if unit else [1.1 * 0.95 - 1, 0.02])
    assert list(read("2024-01-02 10:00")) == expected
    assert list(read("2024-01-01 12:00", exclude=["entry_time"])) == expected


@pytest.mark.parametrize("index", ["", "index", "Unnamed: 0"])
def test_an_equity_curve_is_read_whatever_pandas_called_its_row_numbers(index):
    text = f"{index},Equity,DrawdownPct,DrawdownDuration\n0,1000,0,\n1,1010,0,\n2,989.8,0.02,1"
    assert list(read_csv(StringIO(text)).returns[0]) == pytest.approx([0.01, -0.02])


def tradingview_list(profits, totals):
    rows = ["Trade #,Type,Signal,Date/Time,Profit USD,Cum. Profit USD"]
    for day, (profit, total) in enumerate(zip(profits, totals), 1):
        for kind, hour in (("Entry", 10), ("Exit", 15)):
            rows.append(f"{day},{kind} long,a,2024-01-{day:02} {hour}:00,{profit},{total:.2f}")
    return "\n".join(rows)


LARGE_PROFITS = [1200.17, 1500300.26, -8000.33, 9100.48, 7050.14, -3020.77, 640.06]
LARGE_TOTALS = list(accumulate(LARGE_PROFITS))


@pytest.mark.parametrize(
    "totals",
    [
        [total if total < 1e6 else round(total, 1) for total in LARGE_TOTALS],
        [total - owed for total, owed in zip(LARGE_TOTALS, [0, 0, 60, 25, 0, 0, 0])],
    ],
    ids=["rounded", "closed in parts"],
)
def test_a_total_from_zero_need_only_agree_at_its_ends(totals):
    panel = read_csv(StringIO(tradingview_list(LARGE_PROFITS, totals)), capital=1e7, **DAILY)
    balances = accumulate(LARGE_PROFITS, initial=1e7)
    expected = [profit / balance for profit, balance in zip(LARGE_PROFITS, balances)]
    assert list(panel.returns[0]) == pytest.approx(expected)


def test_a_total_from_zero_that_stays_apart_is_refused_and_not_offered_as_prices():
    totals = [total + (5 if row >= 3 else 0) for row, total in enumerate(LARGE_TOTALS)]
    text = tradingview_list(LARGE_PROFITS, totals)
    message = str(refusal(StringIO(text)))
    assert "do not add up" in message and "line 9," in message and "prices" not in message
    panel = read_csv(StringIO(text), exclude=["Cum. Profit USD"], capital=1e7, **DAILY)
    assert panel.returns[0][0] == pytest.approx(1200.17 / 1e7)


@pytest.mark.parametrize("payments", [[0, 0, 50, 0, 0, 50], [50] * 6])
def test_flows_are_payments_and_their_running_total_is_refused(payments):
    returns = [0.01, -0.02, 0.015, 0.005, -0.01, 0.02]
    rows, level, total = ["date,equity,paid,total", "2024-01-01,1000,0,400"], 1000, 400
    for day, (change, paid) in enumerate(zip(returns, payments), 2):
        level, total = level * (1 + change) + paid, total + paid
        rows.append(f"2024-01-{day:02},{level},{paid},{total}")
    text, options = "\n".join(rows), {"columns": ["equity"], "prices": True}
    with pytest.raises(InputError, match="total paid in so far"):
        read_csv(StringIO(text), flows="total", **options)
    panel = read_csv(StringIO(text), flows="paid", **options)
    assert list(panel.returns[0]) == pytest.approx(returns)
