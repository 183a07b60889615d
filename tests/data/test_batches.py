"""Reading many cells at once gives just what reading them one by one would."""

import csv
import io
from datetime import datetime, timedelta
from itertools import takewhile
from random import Random

import pytest

from luckiest import InputError, as_panel, read_csv
from luckiest._core import parse_time
from luckiest.data import _rows, read_rows
from luckiest.data._times import times_from_text

START = datetime(2023, 12, 25)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_and_their_lines_are_those_of_the_csv_module(end, monkeypatch):
    odd = ["", ",,", " , ,", "1,2", "1,2,3,4", " 1,2,3", "1, 2,3", ",2,3", f'1,"a,{end}b",3']
    random = Random(1)
    for size in range(1, 120):
        monkeypatch.setattr(_rows, "_PIECE", size)
        lines = [random.choice(odd) if random.random() < 0.2 else f"{i},2,3" for i in range(60)]
        text = end.join(["a,b,c", *lines]) + random.choice(["", end])
        reader = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
        expected = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
        assert list(read_rows(io.StringIO(text, newline=""))) == expected


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y-%m-%dT%H:%M+01:00", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S", "%d-%b-%Y"],
)
@pytest.mark.parametrize("dayfirst", [True, False])
def test_a_column_of_times_stops_at_the_first_that_is_none(form, dayfirst):
    random = Random(2)
    for _ in range(200):
        start = START + timedelta(random.randrange(365))
        texts = [(start + timedelta(hours=13 * at)).strftime(form) for at in range(6)]
        row, at = random.randrange(6), random.randrange(len(texts[0]))
        texts[row] = texts[row][:at] + random.choice("0123459") + texts[row][at + 1 :]
        expected = takewhile(bool, (parse_time(text, dayfirst=dayfirst) for text in texts))
        assert times_from_text(texts, dayfirst=dayfirst) == list(expected)


def wide_file(cell):
    """20 variants over 1,200 days, with the dates in the middle, and `cell` on line 1,002."""
    random = Random(3)
    values = [[round(random.gauss(0, 0.01), 5) for _ in range(20)] for _ in range(1200)]
    rows = [[f"v{at}" for at in range(20)], *([*map(str, row)] for row in values)]
    rows[1001][12] = cell
    for day, row in enumerate(rows):
        row.insert(3, f"{START + timedelta(day):%Y-%m-%d}" if day else "date")
    return io.StringIO("\n".join(map(",".join, rows))), values


@pytest.mark.parametrize(("cell", "value"), [("0.02", 0.02), ("", 0), ("NA", 0), ("(0.02)", -0.02)])
def test_a_wide_file_keeps_its_order_around_an_odd_cell(cell, value):
    file, values = wide_file(cell)
    values[1000][12] = value
    assert list(map(list, zip(*read_csv(file, missing="zero").returns))) == values


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1_0", "'v12' at line 1,002"),
        ("5%3", "'v12' at line 1,002"),
        ("1%|2%", "'v12' at line 1,002"),
        ("1%", "'v12' mixes"),
    ],
)
def test_a_wide_file_is_refused_for_one_late_cell(cell, message):
    with pytest.raises(InputError, match=message):
        read_csv(wide_file(cell)[0])


@pytest.mark.parametrize("order", ["aaabbbccc", "abcabcabc", "abcbcacab", "aabbbccca", "aaabbc"])
def test_a_long_table_may_come_in_any_order(order):
    rows, expected = ["name,period,return"], {name: [] for name in order}
    for at, name in enumerate(order):
        expected[name].append((at - 4) / 100)
        rows.append(f"{name},{len(expected[name])},{expected[name][-1]}")
    panel = read_csv(io.StringIO("\n".join(rows)), missing="zero")
    padded = {name: [*values, 0, 0][:3] for name, values in expected.items()}
    assert dict(zip(panel.names, map(list, panel.returns))) == padded


def test_zoned_times_keep_their_offsets_through_the_repeated_hour():
    pandas = pytest.importorskip("pandas")
    times = pandas.date_range("2023-11-05", periods=4, freq="h", tz="America/New_York", name="date")
    frame = pandas.DataFrame({"a": [0.01, -0.02, 0.03, -0.01]}, times)
    for data in (frame, frame.reset_index()):
        clocks = [f"{time:%H%z}" for time in as_panel(data).times]
        assert clocks == ["00-0400", "01-0400", "01-0500", "02-0500"]


@pytest.mark.parametrize("names", [["ma", "007", "7"], ["007", "ma", "NA"], ["ma", "mb", "1.10"]])
def test_names_keep_their_spelling_wherever_text_gives_way_to_numbers(names):
    rows = [f"{name},{at},{(at % 5 - 2) / 100}" for name in names for at in range(1, 400)]
    text = "\n".join(["name,period,return", *rows])
    assert list(read_csv(io.StringIO(text), long=["name", "period", "return"]).names) == names


@pytest.mark.parametrize("row", [1, 300, 600])
def test_a_date_of_the_right_shape_that_does_not_exist_is_refused_by_line(row):
    rows = [f"{START + timedelta(at):%Y-%m-%d},{(at % 5 - 2) / 100}" for at in range(600)]
    rows[row - 1] = "2024-02-30,0.01"
    with pytest.raises(InputError, match=f"ine {row + 1} "):
        read_csv(io.StringIO("\n".join(["date,a", *rows])))
