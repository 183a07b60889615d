"""The known *exports*: tables that backtesters and brokers write, recognised by their headers.

To add a tool, add an entry to `EXPORTS` and a sample to `tests/data/test_exports.py`.

Headers are given as regular expressions. Each must match the whole of a column's `header_key`,
which is its header in lower case, without spaces or any punctuation except %, # and /. For example,
the `header_key` of "Net P&L %" is "netpl%".
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from luckiest.data._names import FRENCH_FACTORS, header_key
from luckiest.data._options import PanelOptions
from luckiest.data._table import Column


class Export(NamedTuple):
    """How to recognise one tool's table, and how to read it.

    The *result* is the column that holds the strategy's performance.

    `trade_rows`, `entry_rows` and `open_rows` each select rows by a pair of patterns, one for a
    header and one for a cell. For example, ("type", "entry.*") selects the rows whose cell in the
    column "Type" starts with "entry". The cell is put in lower case, and must match in full.

    An empty pattern for a header matches no column.

    Attributes:
        tool: the export's name in a report.
        source: the documentation, code or sample files against which this entry can be checked.
        signature: the headers that identify the export. A table must have all of them, and a result
            column too.
        time: the header of the time column. In a list of trades this is the exit time, and if
            several columns match, the last one is used.
        results: the header of the result column, followed by fallbacks in order of preference.
        unit: what the result holds. "trades" is the profit of each trade, in money.
        costs: whether each trade's profit is "net" or "gross" of the table's cost columns, or
            "unknown". If the table has a running total or a balance, that column shows whether the
            profits are net or gross, and it overrides this attribute.
        others: the headers of the numeric columns that the tool writes besides the result. A table
            with any further numeric column is taken to have been edited, and is not read as this
            export. This check is not made for a list of trades.
        options: the default input options for this export. They are not applied if the user names
            the columns to read, with the option `columns` or `long`.
        variants: the header of the column that says which variant made each trade.
        trade_rows: the rows that book a trade's profit.
        entry_rows: the rows that open a trade. They may show the same profit as the exit rows.
        open_rows: the rows of trades that have not closed.
    """

    tool: str
    source: str
    signature: tuple[str, ...]
    time: str
    results: tuple[str, ...]
    unit: Literal["returns", "percent", "prices", "trades"]
    costs: Literal["net", "gross", "unknown"] = "net"
    others: str = ".*"
    options: PanelOptions = {}  # noqa: RUF012
    variants: str = "column|strategy"
    trade_rows: tuple[str, str] = ("", "")
    entry_rows: tuple[str, str] = ("", "")
    open_rows: tuple[str, str] = ("", "")


# Append this to a pattern to make it also match the headers that pandas gives to a saved index:
# "index", "Unnamed: 0", or a blank header (the empty alternative at the end).
_OR_SAVED_INDEX = r"|index|unnamed\d+|"

EXPORTS = (
    Export(
        tool="TradingView's list of trades",
        source="exports of the Strategy Tester, in its layouts with 'Profit' and with 'Net P&L'",
        signature=("trade(#|number)", "type"),
        time="date(/|and)?time",
        results=("(net)?(profit|pn?l)[a-z]{0,5}",),  # the header may end in a currency, such as USD
        unit="trades",
        entry_rows=("type", "entry.*"),
        open_rows=("signal", "open"),
    ),
    Export(
        tool="NinjaTrader's list of trades",
        source="exports of the Trades grid of NinjaTrader 8's Trade Performance window",
        signature=("trade(#|number)", "entrytime", "marketpos|cum(net)?profit"),
        time="exittime",
        results=("profit",),
        unit="trades",
        costs="unknown",  # it may be net or gross; the column 'Cum. net profit' shows which
    ),
    Export(
        tool="MetaTrader's statement",
        source="MetaTrader 5 Help, Trading Report, and saved statements of versions 4 and 5",
        signature=("swap",),
        time="(close)?time1?",
        results=("profit",),
        unit="trades",
        costs="gross",
        trade_rows=("type|action|side", "(buy|sell).*|closed"),
    ),
    Export(
        tool="MetaTrader 4's tester report",
        source="MetaTrader 4 Help, User Interface, Tester, Results",
        signature=("type", "order", "s/?l", "t/?p", "balance"),
        time="time",
        results=("profit",),
        unit="trades",
        trade_rows=("type", "s/l|t/p|.*close.*"),
    ),
    Export(
        tool="MetaTrader 5's equity graph",
        source="exports of the Strategy Tester's Graph tab",
        signature=("balance", "depositload"),
        time="date",
        results=("equity",),
        unit="prices",
        options={"every": "day"},  # the export has a row for every change in the account
    ),
    Export(
        tool="QuantConnect's list of trades",
        source="Lean, Common/Statistics/Trade.cs",
        signature=("entrytime", "iswin|totalfees", "(total)?fees"),
        time="exittime",
        results=("profitloss", "pl"),
        unit="trades",
        costs="gross",
    ),
    Export(
        tool="Interactive Brokers' activity statement",
        source="IBKR Reporting Reference, Default Statement, Trades",
        signature=("datadiscriminator",),
        time="date/?time",
        results=("realizedp/?l",),
        unit="trades",
        # An entry has the code O, which opens a position, but not the code C, which closes one.
        entry_rows=("code", r"(?!.*\bc\b).*\bo\b.*"),
    ),
    Export(
        tool="backtesting.py's list of trades",
        source="backtesting.py 0.6.6, _stats.py and Trade.pl",
        signature=("size", "returnpct", "entrytime", "entrybar"),
        time="exittime",
        results=("pnl",),
        unit="trades",
    ),
    Export(
        tool="backtesting.py's equity curve",
        source="backtesting.py 0.6.6, _stats.py",
        signature=("drawdownpct", "drawdownduration"),
        time="",
        results=("equity",),
        unit="prices",
        others="drawdown(pct|duration)" + _OR_SAVED_INDEX,
    ),
    Export(
        tool="backtrader's list of trades",
        source="backtrader, trade.py",
        signature=("pnl",),
        time="(dt|date)(close|out)|(exit|close)(dt|date|time|datetime)",
        results=("pnlcomm",),
        unit="trades",
    ),
    Export(
        tool="backtrader's writer",
        source="backtrader's documentation, Logging - Writer",
        signature=("broker", "len", "cash"),
        time="datetime",
        results=("value",),
        unit="prices",
    ),
    Export(
        tool="vectorbt's list of trades",
        source="vectorbt 1.2.3, portfolio/trades.py and get_trade_stats_nb",
        signature=("exit(timestamp|index)", "column|avgentryprice"),
        time="exit(timestamp|index)",
        results=("pnl",),
        unit="trades",
        open_rows=("status", "open"),
    ),
    Export(
        tool="freqtrade's list of trades",
        source="freqtrade, BT_DATA_COLUMNS in data/btanalysis",
        signature=("pair", "opendate"),
        time="closedate",
        results=("profitabs", "closeprofitabs"),
        unit="trades",
        open_rows=("isopen", "true|1"),
    ),
    Export(
        tool="qlib's report",
        source="qlib, backtest/account.py, which adds the costs back into 'return'",
        signature=("return", "turnover", "cost", "bench"),
        time="datetime",
        results=("account",),
        unit="prices",
    ),
    Export(
        tool="zipline's daily log",
        source="zipline, finance/metrics/metric.py",
        signature=("portfoliovalue", "algorithmperiodreturn|periodclose|endingcash|capitalused"),
        time="",
        results=("returns",),
        unit="returns",
    ),
    Export(
        tool="the factors of Kenneth French's data library",
        source="the library's CSV files of three and five factors",
        signature=("mktrf|smb|hml",),
        time="",
        results=(FRENCH_FACTORS,),
        unit="percent",
        others="rf|date" + _OR_SAVED_INDEX,
    ),
    Export(
        tool="a table of price bars, as yfinance writes",
        source="the frames of yfinance's download() and Ticker.history()",
        signature=(),
        time="date(time)?",
        results=("(.+/)?adjclose(/.+)?", "(.+/)?close(/.+)?"),
        unit="prices",
        others="(.+/)?(open|high|low|close|volume|dividends|stocksplits|capitalgains)(/.+)?"
        + _OR_SAVED_INDEX,
    ),
)

# The rules for a list of trades from any other tool. `results` is empty, because such a list has no
# standard header for its profits.
OTHER_TRADES = Export(
    tool="",
    source="",
    signature=(),
    time=".*(exit|clos|sell).*",
    results=(),
    unit="trades",
    costs="unknown",
    trade_rows=(
        "(trade|order)?type|action|side",
        r".*(buy|sell|long|short|exit|clos|cover|stop|take|\b(t/?p|s/?l)\b|liquidat).*",
    ),
    entry_rows=("(trade|order)?type|action|side", "(entry|open).*"),
    open_rows=("status|signal|state", "open"),
)


def columns_matching(columns: Sequence[Column], pattern: str) -> list[Column]:
    """The columns whose header matches the pattern. An empty pattern matches none."""
    return [c for c in columns if pattern and re.fullmatch(pattern, header_key(c.name))]


def results_of(export: Export, columns: Sequence[Column]) -> list[Column]:
    """The columns that hold this export's result. The list is empty if no column matches."""
    return next(
        filter(None, (columns_matching(columns, pattern) for pattern in export.results)), []
    )


def export_of(columns: Sequence[Column]) -> Export | None:
    """The first entry of `EXPORTS` whose signature and result are among these columns, or None."""
    headers = "\n".join(header_key(column.name) for column in columns)
    for export in EXPORTS:
        has_signature = all(re.search(f"(?m)^({header})$", headers) for header in export.signature)
        if has_signature and results_of(export, columns):
            return export
    return None
