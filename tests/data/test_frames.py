"""Real pandas, polars and NumPy objects (the `frames` extra)."""

from datetime import datetime

import pytest
from worlds import world

from luckiest import InputError, as_panel, audit, cscv, promote, read_csv, sharpe_ratio

np, pd, pl = (pytest.importorskip(name) for name in ("numpy", "pandas", "polars"))

SWEEP = dict(zip("abc", world("normal", 0, variants=3, periods=40)))
DATES = pd.date_range("2024-01-01", periods=40, name="date")
FRAME = pd.DataFrame(SWEEP, index=DATES)
POLARS = pl.DataFrame({"when": list(DATES.date), **SWEEP})

SAME = {
    "date index": FRAME,
    "date column": FRAME.reset_index(),
    "text dates": FRAME.reset_index().astype({"date": str}),
    "epoch column": FRAME.reset_index(drop=True).assign(x=DATES.as_unit("ms").asi8),
    "period index": FRAME.to_period("D"),
    "zoned": FRAME.tz_localize("America/New_York"),
    "saved row number": FRAME.reset_index().reset_index(),
    "newest first": FRAME[::-1],
    "nullable": FRAME.astype("Float64"),
    "long": FRAME.reset_index().melt("date"),
    "stacked": FRAME.stack(),
    "mapping of series": dict(FRAME.items()),
    "polars": POLARS,
    "polars with row index": POLARS.with_row_index(),
    "polars long": POLARS.unpivot(index="when"),
}


@pytest.mark.parametrize("form", SAME)
def test_same_as_a_mapping(form):
    panel = as_panel(SAME[form])
    assert dict(zip(panel.names, map(list, panel.returns))) == SWEEP
    assert panel.times[0].replace(tzinfo=None) == datetime(2024, 1, 1)


def test_float32():
    for frame in (FRAME.astype("float32"), POLARS.cast({"a": pl.Float32})):
        assert list(as_panel(frame).returns[0]) == list(map(float, np.float32(SWEEP["a"])))


def test_multiindex_columns_directly_and_through_a_file(save):
    frame = FRAME.set_axis(
        pd.MultiIndex.from_tuples([(5, 0.5), (5, 1.5), (9, 0.5)], names=["n", "k"]), axis=1
    )
    assert as_panel(frame).names == ("5/0.5", "5/1.5", "9/0.5")
    from_file = read_csv(save(frame.to_csv()))
    assert (from_file.names, from_file.returns) == (as_panel(frame).names, as_panel(frame).returns)


def test_nulls_are_refused_or_handled_on_request():
    gap = {**SWEEP, "b": [None, *SWEEP["b"][1:]]}
    for frame in (pd.DataFrame(gap), pd.DataFrame(gap, dtype="Float64"), pl.DataFrame(gap)):
        with pytest.raises(InputError, match=r"(?s)'b' at row 1.*missing='zero'.*as_panel"):
            cscv(frame, blocks=4, metric="sharpe")
        assert as_panel(frame, missing="drop-rows").periods == 39


def test_prices_and_misaligned_series_are_refused():
    with pytest.raises(InputError, match="prices=True"):
        cscv((1 + FRAME).cumprod(), blocks=4, metric="sharpe")
    with pytest.raises(InputError, match="different indexes"):
        as_panel({"a": FRAME.a[1:], "b": FRAME.b[:-1]})


def test_an_array_needs_its_orientation():
    values, expected = FRAME.to_numpy(), cscv(SWEEP, blocks=4, metric="sharpe").logits
    with pytest.raises(InputError, match="rows='periods'"):
        cscv(values, blocks=4, metric="sharpe")
    for data, rows in ((values, "periods"), (values.T, "variants"), (values.tolist(), "periods")):
        assert cscv(data, blocks=4, metric="sharpe", rows=rows).logits == expected


def test_one_series_in_any_container():
    forms = (FRAME.a, FRAME.a.to_numpy(), POLARS["a"], list(FRAME.a.to_numpy()), iter(SWEEP["a"]))
    assert {sharpe_ratio(form) for form in forms} == {sharpe_ratio(SWEEP["a"])}


def test_the_hour_that_repeats_in_autumn_is_two_periods():
    hours = pd.date_range("2024-11-02 12:00", periods=40, freq="h", tz="America/New_York")
    assert list(as_panel(FRAME.set_axis(hours)).returns[0]) == SWEEP["a"]


def test_tables_go_straight_into_pandas():
    report = audit(FRAME, blocks=4, metric="sharpe")
    for part in (report, report.selection, report.comparison, report.sharpe):
        assert sorted(pd.DataFrame(part.table)["name"]) == ["a", "b", "c"]
    assert pd.DataFrame(report.selection.split_table).shape == (6, 6)
    assert list(pd.DataFrame(report.block_counts)["blocks"]) == [4, 8, 10, 20]
    assert pd.DataFrame(promote([{"name": "x"}]).table)["gate_1"][0] == "no evidence"
