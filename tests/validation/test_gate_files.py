"""Files of figures and of runs, as people and their programs save them."""

import pytest
from test_promotion import DAYS, PASSES, SERIES, WINDOW_FLAGS

from luckiest import promote, sharpe_ratio

HEADER = "candidate,pass_a_sharpe,pass_b_sharpe,pass_b_p10,max_drawdown,fold_correlation,flags\n"
THREE = HEADER + "a,1,2,1,0.1,0.8,none\nb,2,2,1,0.1,0.8,none\nc,2,3.5,1,0.1,0.8,none\n"


def names_and_notes(cli, path):
    found = cli("gates --json", [path]).json
    assert found["trials"] == len(found["candidates"])
    return [one["name"] for one in found["candidates"]], [note["code"] for note in found["notes"]]


def test_an_average_is_no_candidate_and_an_empty_list_is_no_flag(cli, save):
    path = save(HEADER + "A,2,2,1,0.1,0.8,[]\nAverage,2,2,1,0.1,0.8,none\n")
    found = cli("gates --json", [path]).json
    assert (found["promoted"], found["trials"]) == (["A"], 1)


@pytest.mark.parametrize(
    "footer",
    [
        "Average,1.67,2.50",
        "AVG:,1.7,2.5",
        "mean,1.6666666666666667,2.5",
        "Mean,,2.5",
        "Total,5,7.5",
        "Grand Total,1.67,2.5",
        "Median,2,2",
        "count,3,3\nmean,1.67,2.5\nstd,0.58,0.87\nmin,1,2\n25%,1.5,2\n50%,2,2\n75%,2,2.75\nmax,2,3.5",
    ],
)
def test_summaries_are_skipped_and_noted(cli, save, footer):
    names, notes = names_and_notes(cli, save(THREE + footer))
    assert names == ["a", "b", "c"] and "skipped-lines" in notes


def test_a_summary_sorted_to_the_top_is_skipped(cli, save):
    text = THREE.replace(HEADER, HEADER + "Average,1.67,2.5\n")
    assert names_and_notes(cli, save(text))[0] == ["a", "b", "c"]


@pytest.mark.parametrize("row", ["mean,1.67,2.62", "mean,1.8,2.5", "max,2.1,3.5"])
def test_a_candidate_may_have_a_summarys_name(cli, save, row):
    names, notes = names_and_notes(cli, save(THREE + row))
    assert len(names) == 4 and "named-like-summary" in notes and "skipped-lines" not in notes


def test_a_candidate_named_mean_alone_or_above_an_average(cli, save):
    assert names_and_notes(cli, save(HEADER + "mean,1,2"))[0] == ["mean"]
    assert names_and_notes(cli, save(THREE + "mean,3,4.5\nAverage,2,3"))[0] == [*"abc", "mean"]


@pytest.mark.parametrize(
    ("cells", "flags"),
    [
        (["[]", "[ ]", "()", "{}", "set()", "['']", "character(0)", "clean", "OK", "False"], []),
        (["", "-", "?", "NaN"], None),
        (["['A', 'B']", '["a","b"]', "('A', 'B')", "{'A', 'B'}", "['A' 'B']", "A|B"], ["A", "B"]),
    ],
)
def test_flags_as_programs_write_them(cli, save, cells, flags):
    quoted = [cell.replace('"', '""') for cell in cells]
    rows = "".join(f'c{at},1,2,1,0.1,0.8,"{cell}"\n' for at, cell in enumerate(quoted))
    from_file = cli("gates --json", [save(HEADER + rows)]).json
    from_python = promote({"name": at, "flags": cell} for at, cell in enumerate(cells)).to_dict()
    for found in (from_file, from_python):
        assert [one["flags"] for one in found["candidates"]] == [flags] * len(cells)


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("candidate,pass,seed,time,closed,gross,return", "--time closed"),
        ("candidate,pass,seed,time,closed,return,net", "--long candidate closed net"),
        ("model,pass,seed,opened,closed,gross,net", "--long model closed net"),
    ],
)
def test_a_file_of_runs_obeys_the_options_that_name_its_columns(cli, save, header, flags):
    tests = {"A": PASSES.pass_a.test, "B": PASSES.pass_b.test}
    lines = [
        f"m,{letter},0,{DAYS[row - 9]},{DAYS[row]},{SERIES[1][row]},{SERIES[0][row]}"
        for letter in tests
        for row in tests[letter]
    ]
    path = save("\n".join([header, *lines]))
    found = cli("dualpass --json", [path], WINDOW_FLAGS, flags).json
    expected = sharpe_ratio([SERIES[0][row] for row in tests["B"]], annualise=365)
    assert found["candidates"][0]["pass_b_sharpe"] == pytest.approx(expected)
    assert found["notes"][0]["code"] == "ignored-columns"
    assert (
        "names 'shut'" in cli("dualpass", [path], WINDOW_FLAGS, flags.replace("closed", "shut")).err
    )
