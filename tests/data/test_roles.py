"""Each column's role: what is refused, what never is, and that the advice works."""

from datetime import date, datetime, timedelta
from io import StringIO
from itertools import accumulate
from random import Random

import pytest
from advice import offers
from hypothesis import given, settings, strategies as st
from worlds import EXTREME_KINDS, KINDS, world

from luckiest import (
    InputError,
    Ledger,
    as_panel,
    max_drawdown,
    read_csv,
    sharpe_ratio,
    sharpe_report,
)
from luckiest._core import Option

DAYS = [day for at in range(500) if (day := date(2022, 1, 3) + timedelta(at)).weekday() < 5][:300]
A, B = world("normal", 1, variants=2, periods=300)


def text_of(columns):
    rows = [columns, *zip(*columns.values())]
    return "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows)


def read(columns, /, **options):
    return read_csv(StringIO(text_of(columns)), **options)


def curve(returns, start=100.0):
    return list(accumulate(returns, lambda level, gain: level * (1 + gain), initial=start))[1:]


def noise(draw):
    random = Random(0)
    return [draw(random) for _ in DAYS]


NOT_RETURNS = {
    "equity": curve(A),
    "running sum": list(accumulate(A)),
    "running sum of another": list(accumulate(world("normal", 2, variants=1, periods=300)[0])),
    "gross return": [1 + x for x in A],
    "drawdown": [x / peak - 1 for x, peak in zip(curve(A), accumulate(curve(A), max))],
    "turnover": noise(lambda random: random.choice([0, 0.25, 1])),
    "cost": [abs(x) / 10 for x in B],
    "volatility": [abs(x) for x in B],
    "position": noise(lambda random: random.choice([-1, 0, 1])),
    "weight": noise(lambda random: random.uniform(-1, 1)),
    "money": [round(x * 1e5, 2) for x in B],
    "cash": [0.0001 + at / 1e7 for at in range(300)],
}


@pytest.mark.parametrize("kind", NOT_RETURNS)
def test_a_column_that_is_not_returns_is_refused_by_name_whatever_it_is_called(kind):
    columns = {"date": DAYS, "a": A, "x": NOT_RETURNS[kind], "b": B}
    for reader in (read, as_panel):
        with pytest.raises(
            InputError, match=r"'x' \(.*\): (?!returns).*\n  'b' .*: returns"
        ) as raised:
            reader(columns)
        assert not offers(raised.value)
    assert read(columns, exclude=["x"]).names == read(columns, columns=["a", "b"]).names
    assert read(columns, returns=True).names == ("a", "x", "b")


@pytest.mark.parametrize("kind", KINDS + EXTREME_KINDS)
def test_real_strategies_are_not_refused(kind):
    """tests/simulations/refusals.py does the same for 1,000 sweeps of each kind."""
    for seed, periods in enumerate((60, 250, 1000)):
        sweep = world(kind, seed, variants=8, periods=periods)
        assert as_panel(sweep).periods == periods
        assert read(dict(zip("abcdefgh", sweep))).periods == periods


def test_a_shared_crash_is_no_running_total():
    sweep = world("premium with about 5 crashes", 487)
    assert read({f"v{at}": series for at, series in enumerate(sweep)}).periods == 1000


def test_a_plain_list_may_hold_one_huge_outlier():
    assert sharpe_ratio([*A, 9.6]) > 0
    assert "one-period" in [note.code for note in sharpe_report([*A, 9.6]).notes]


def test_cumulative_returns_in_a_list_are_refused():
    with pytest.raises(InputError, match="cumulative"):
        sharpe_ratio(list(accumulate(A)))


def test_a_short_sweep_of_cumulative_returns_is_refused():
    sweep = world("normal", 0, variants=6, periods=60)
    with pytest.raises(InputError, match="cumulative"):
        read({name: list(accumulate(series)) for name, series in zip("abcdef", sweep)})


def test_a_volume_is_no_price_whatever_it_is_called():
    columns = {"date": DAYS, "a": curve(A), "x": noise(lambda r: round(r.lognormvariate(13, 0.4)))}
    with pytest.raises(InputError, match="may not be prices: 'x'"):
        read(columns, prices=True)
    assert read(columns, prices=True, columns=["a", "x"]).names == ("a", "x")


@pytest.mark.parametrize("options", [{"exclude": ["volume"]}, {"columns": ["a"]}])
def test_large_numbers_that_go_both_ways_do_not_order_the_rows(options):
    columns = {"volume": noise(lambda random: random.randrange(4 * 10**8, 9 * 10**8)), "a": A}
    panel = read(columns, **options)
    assert (list(panel.returns[0]), panel.times) == (A, None)
    with pytest.raises(InputError, match="'volume'"):
        read(columns)


@pytest.mark.parametrize(
    "times",
    [
        {"date": DAYS},
        {"x": [f"{day:%Y%m%d}" for day in DAYS]},
        {"period": range(300)},
        {"": range(300)},
        {"n": range(1, 301)},
        {"year": [2000 + at // 12 for at in range(300)], "month": [*range(1, 13)] * 25},
        {"year": [1950 + at // 4 for at in range(300)], "quarter": ["Q1", "Q2", "Q3", "Q4"] * 75},
        {
            "year": [d.year for d in DAYS],
            "month": [f"{d:%b}" for d in DAYS],
            "day": [d.day for d in DAYS],
        },
        {"date": [DAYS[at // 24] for at in range(300)], "hour": [at % 24 for at in range(300)]},
    ],
    ids=lambda times: " ".join(times),
)
def test_rows_are_ordered_by_one_rule_whatever_holds_the_time(times):
    columns = {name: list(cells)[::-1] for name, cells in {**times, "a": curve(A)}.items()}
    panel = read(columns, prices=True)
    assert panel.names == ("a",) and list(panel.returns[0]) == pytest.approx(A[1:])


@pytest.mark.parametrize(("part", "value"), [("hour", 930), ("hour", 1500), ("minute", 1500)])
def test_a_part_of_a_time_that_is_outside_the_day_is_refused_by_its_value(part, value):
    with pytest.raises(InputError, match=f"^{value}.* of column '{part}' must be a number from 0"):
        read({"date": DAYS[:3], part: [9, value, 10], "a": A[:3]})


def test_parts_of_a_time_give_the_time():
    hours = {"date": [DAYS[0]] * 3, "hour": [9, 9, 10], "minute": [0, 30, 0], "a": A[:3]}
    assert read(hours).times[1] == datetime(2022, 1, 3, 9, 30)
    quarters = {"year": [2023, 2023, 2024], "quarter": [3, 4, 1], "a": A[:3]}
    assert read(quarters).times[1] == datetime(2023, 10, 1)


def test_an_excluded_column_has_no_role():
    columns = {"signal date": DAYS[::-1], "date": DAYS, "a": A, "remark": ["?", 1] * 150}
    assert list(read(columns, exclude=["signal date", "remark"]).returns[0]) == A
    with pytest.raises(InputError, match="time='date'"):
        read({"date": DAYS[::-1], "a": A}, exclude=["date"])


def test_a_row_with_data_in_it_is_never_a_footer():
    text = text_of({"date": DAYS[:5], "a": A[:5], "b": B[:5]})
    assert read_csv(StringIO(text + "\nSharpe,0.1,0.2\nRun by us")).periods == 5
    with pytest.raises(InputError, match=r"Line 7 .*'today' is not a time"):
        read_csv(StringIO(text + "\ntoday,0.01,0.02"))


def test_patterns_choose_columns_and_an_exact_name_comes_first():
    columns = {"date": DAYS, "d[1]": A, "d1": B, "d2": A, "e": B}
    assert read(columns, columns=["d[1]"]).names == ("d[1]",)
    assert read(columns, columns=["e", "D?"]).names == ("e", "d1", "d2")
    panel = read(columns, exclude=["d*"])
    assert panel.names == ("e",) and panel.times
    long = {"name": ["ra"] * 300 + ["b"] * 300, "date": DAYS * 2, "ret": A + B}
    assert read(long, columns=["r*"]).names == ("ra",)
    assert read(long, columns=["ret"], every="month").names == ("ra", "b")
    with pytest.raises(InputError, match=r"names 'z\*'"):
        read(columns, columns=["z*"])


def test_a_benchmark_may_be_called_none():
    assert as_panel({"a": A, "none": B}).against("none").names == ("a",)


def test_a_rate_that_the_times_contradict_is_refused():
    panel = read({"date": DAYS, "a": A})
    for wrong in (12, 365, 8760):
        with pytest.raises(InputError, match="Use annualise=252"):
            sharpe_report(panel, annualise=wrong)
    assert "rate-mismatch" in [note.code for note in sharpe_report(panel, annualise=200).notes]
    assert sharpe_report(panel.rows(range(30)), annualise=365).periods == 30
    holed = read({"date": DAYS, "a": A, "b": [None, 0.01, -0.01] * 100}, missing="drop-rows")
    assert sharpe_report(holed, annualise=252).periods == 200


MISHAPS = {
    **{kind: lambda c, cells=cells: c | {"x": cells} for kind, cells in NOT_RETURNS.items()},
    "prices": lambda c: c | {"a": curve(A), "b": curve(B)},
    "percent": lambda c: c | {"a": [100 * x for x in A], "b": [100 * x for x in B]},
    "percent signs": lambda c: c | {"a": [f"{x:.3%}" for x in A]},
    "logs": lambda c: {("log_ret" if name == "a" else name): cells for name, cells in c.items()},
    "gap": lambda c: c | {"b": [*c["b"][:50], None, *c["b"][51:]]},
    "late start": lambda c: c | {"b": [None] * 40 + c["b"][40:]},
    "stray value": lambda c: c | {"b": [*B[:-1], 9.6]},
    "sparse days": lambda c: c | {"date": [DAYS[0] + timedelta(3 * at) for at in range(300)]},
    "two rows per day": lambda c: c | {"date": [DAYS[at // 2] for at in range(300)]},
    "ambiguous dates": lambda c: (
        c | {"date": [f"{at % 12 + 1}/{at // 12 % 12 + 1}/{2000 + at // 144}" for at in range(300)]}
    ),
    "names": lambda c: c | {"side": ["long", "short", "long"] * 100},
    "trades": lambda c: {
        "Exit time": c["date"],
        "Qty": [1, 2] * 150,
        "Profit": [round(1e4 * x) for x in A],
        "b": c["b"],
    },
}


def choices_in(error):
    """Each piece of advice: options that only a space or "with" parts belong together."""
    choices, joins = [], False
    for part in error.args:
        if isinstance(part, Option) and part.value is not None:
            if not joins:
                choices.append({})
            choices[-1][part.name] = part.value
        joins = bool(choices) and (isinstance(part, Option) or part.split()[:1] in ([], ["with"]))
    return choices


def refusal(text, options):
    reading = {name: value for name, value in options.items() if name != "annualise"}
    try:
        sharpe_report(read_csv(StringIO(text), **reading), annualise=options["annualise"])
    except InputError as error:
        return error
    return None


@settings(max_examples=60)
@given(st.lists(st.sampled_from(list(MISHAPS)), min_size=1, max_size=3, unique=True), st.randoms())
def test_following_any_advice_gives_a_result_or_another_cause(mishaps, random):
    columns = {"date": DAYS, "a": A, "b": B}
    for mishap in sorted(mishaps, key="trades".__eq__):
        columns = MISHAPS[mishap](columns)
    text, options, causes = text_of(columns), {"annualise": 252}, []
    while error := refusal(text, options):
        assert str(error) not in causes and "not both" not in str(error), (options, causes)
        causes.append(str(error))
        if whole := offers(error):
            options = {"annualise": options["annualise"], **random.choice(whole)}
            continue
        if not (choices := choices_in(error)):
            break  # the advice is to correct the file
        if options == (options := options | random.choice(choices)):
            break  # the question is one that only the user can answer


@pytest.mark.parametrize("prefix", ["", "Adj "])
def test_the_parts_of_a_bar_are_not_variants(prefix):
    bar = {"Open": curve(B), "High": curve(A, 101), "Low": curve(A, 99), "Close": curve(B, 50)}
    columns = {"date": DAYS, **bar, f"{prefix}Close": curve(A)}
    panel = read(columns)
    assert panel.names == (f"{prefix}Close",) and list(panel.returns[0]) == pytest.approx(A[1:])
    assert read({"high": curve(A), "low": curve(B)}, prices=True).names == ("high", "low")


def test_an_equity_curve_beside_its_drawdown_and_a_remark():
    """As backtesting.py's `_equity_curve`, which has a duration only where a drawdown ends."""
    columns = {"date": DAYS, "Equity": curve(A), "DrawdownPct": [0, *map(abs, B[1:])]}
    columns["DrawdownDuration"] = [None, None, "4 days"] * 100
    for options in ({}, {"prices": True, "exclude": ["DrawdownPct"]}):
        assert list(read(columns, **options).returns[0]) == pytest.approx(A[1:])
    pd = pytest.importorskip("pandas")
    columns["DrawdownDuration"] = pd.to_timedelta(columns["DrawdownDuration"])
    assert as_panel(pd.DataFrame(columns), **options).names == ("Equity",)


@pytest.mark.parametrize(("name", "periods"), [("x", 60), ("total_return", 15)])
def test_one_short_cumulative_series_is_refused(name, periods):
    total = list(accumulate(gain + 0.005 for gain in A[:periods]))
    with pytest.raises(InputError, match="cumulative='summed'") as raised:
        read({"date": DAYS[:periods], name: total})
    assert "prices=True" not in str(raised.value)
    assert read({"date": DAYS[:periods], name: A[:periods]}).periods == periods


@pytest.mark.parametrize("kind", sorted(NOT_RETURNS.keys() - {"drawdown"}))
def test_a_stray_series_among_lists_is_refused_and_can_be_left_out(kind):
    sweep = world("normal", 3, variants=9, periods=300)
    lists = [sweep[0], NOT_RETURNS[kind], *sweep[1:]]
    for data, rows in ((lists, None), (list(zip(*lists)), "periods")):
        with pytest.raises(InputError, match=r"'v01' \(.*\): (?!returns)"):
            sharpe_report(data, rows=rows)
    assert list(map(list, as_panel(lists, exclude=["v01"]).returns)) == sweep
    assert len(as_panel(lists, returns=True).names) == 10


def test_lists_take_the_options_that_name_a_column():
    panel = as_panel([A, curve(A), B], columns=["v02", "v00"])
    assert (list(map(list, panel.returns)), panel.labels) == ([B, A], {"v02": 2, "v00": 0})
    panel = as_panel([[100.0, 160.0, 176.0], [0.0, 50.0, 0.0]], prices=True, flows="v01")
    assert list(panel.returns[0]) == pytest.approx([0.1, 0.1])


def test_running_totals_are_refused_alike_in_any_container():
    def is_refused(reader, data):
        try:
            reader(data)
        except InputError:
            return True
        return False

    refused = 0
    for seed in range(100):
        total = list(accumulate(world("normal", seed, variants=1, periods=60)[0]))
        ways = (as_panel, total), (as_panel, {"x": total}), (read, {"x": total})
        (verdict,) = {is_refused(*way) for way in ways}
        refused += verdict
    assert refused > 80


def test_a_metric_takes_a_lone_series_that_never_loses_but_no_total():
    gains = [abs(value) for value in A]
    assert max_drawdown(gains) == max_drawdown({"mine": gains}) == 0
    assert sharpe_ratio([0.01, 0.03] * 10, ddof=0) == pytest.approx(2)
    with pytest.raises(InputError, match="never show a loss"):
        sharpe_report(gains)
    for periods in (30, 300):
        with pytest.raises(InputError, match="not plainly returns"):
            sharpe_ratio(list(accumulate(gains[:periods], initial=0.0)))


@pytest.mark.parametrize(("of_variants", "of_benchmark"), [(100, 1), (1, 100)])
def test_a_benchmark_in_another_unit_is_named_as_the_cause(of_variants, of_benchmark):
    columns = {"a": [of_variants * x for x in A], "market": [of_benchmark * x for x in B]}
    with pytest.raises(InputError, match="Give both in one unit"):
        as_panel(columns, benchmark="market")


def test_a_ledger_is_sent_to_the_audit(tmp_path):
    with pytest.raises(InputError, match=r"audit\(ledger\)"):
        sharpe_report(Ledger(tmp_path / "research.db", unseen=0.3))
