"""Rules as an object, the seventh gate, unchecked capital, and the cascade-excluded pass."""

import pytest
from test_evidence_pins import GOOD, naive_sharpe
from test_promotion import DAYS, PASSES, SERIES, WINDOW_FLAGS, WINDOWS

from luckiest import InputError, Outcome, Rules, dual_pass, promote, run_passes
from luckiest.validation import window_evidence


def test_a_report_takes_its_own_rules_back():
    report = promote([GOOD], pass_b_sharpe=2, waive=[3])
    assert promote([GOOD], rules=report.rules) == report
    assert promote([GOOD], rules=report.rules, capital=2).rules == Rules(
        pass_b_sharpe=2, waive=(3,), capital=2
    )
    with pytest.raises(InputError, match="3 and 5"):
        promote([GOOD], rules=Rules(waive=(4,)))


def test_the_seventh_gate_is_there_only_when_asked_for():
    def seventh(change, **options):
        (one,) = promote([GOOD | change], pass_b_deflated=0.5, **options).candidates
        return one.gates[6].status, one.promoted

    assert len(promote([GOOD], trials=450).candidates[0].gates) == 6
    # Pass B is 3 standard errors. The best of 400 trials is expected at 2.98, and of 450 at 3.02.
    assert seventh({}, trials=400) == ("passed", True)
    assert seventh({}, trials=450) == ("failed", False)
    assert seventh({"pass_b_error": None}) == ("no evidence", False)
    assert "cleared all seven" in str(promote([GOOD], pass_b_deflated=0.5))
    for bad in (0, 1, 95):
        with pytest.raises(InputError, match="between 0 and 1"):
            promote([GOOD], pass_b_deflated=bad)


@pytest.mark.parametrize(("passes", "checked"), [("AB", True), ("A", False), ("", False)])
def test_gate_6_is_clean_only_if_every_exposure_was_given(cli, save, passes, checked):
    tests = {"A": PASSES.pass_a.test, "B": PASSES.pass_b.test}

    def model(train, validation, test, seed):
        is_given = any(test == tests[letter] for letter in passes)
        return Outcome([SERIES[0][row] for row in test], [0.5] * len(test) if is_given else None)

    lines = [
        f"m,{letter},0,{DAYS[row]},{SERIES[0][row]},{0.5 if letter in passes else ''}"
        for letter in tests
        for row in tests[letter]
    ]
    path = save("\n".join(["candidate,pass,seed,time,return,exposure", *lines]))
    report = promote(run_passes(model, PASSES, annualise=365))
    assert report.candidates[0].gates[5].status == ("passed" if checked else "unchecked")
    assert ("capital-unchecked" in [note.code for note in report.notes]) != checked
    for text in (str(report), cli("dualpass", [path], WINDOW_FLAGS).out):
        assert ("clean" in text, "capital not checked" in text) == (checked, not checked)


def test_a_blank_exposure_is_no_position_only_beside_no_return(cli, save):
    def checked(first_return):
        lines = [
            f"m,{letter},0,{DAYS[row]}," + (f"{SERIES[0][row]},0.5" if at else f"{first_return},")
            for letter, split in (("A", PASSES.pass_a), ("B", PASSES.pass_b))
            for at, row in enumerate(split.test)
        ]
        path = save("\n".join(["candidate,pass,seed,time,return,exposure", *lines]))
        return cli("dualpass --json", [path], WINDOW_FLAGS).json["candidates"][0]["capital_checked"]

    assert checked(0) and not checked(0.01)


EXCLUDED = {"form": "cascade-excluded", "test": "2024-02-01..2024-06-30", **WINDOWS}
EXCLUDED_FLAGS = f"{WINDOW_FLAGS} --form cascade-excluded --test {EXCLUDED['test']}"


def test_the_cascade_excluded_pass_is_the_same_by_every_road(cli, save):
    rows = {"A": PASSES.pass_a.test, "B": [*range(31, 60), *range(121, 182)]}
    wide = [f"{day},{value}" for day, value in zip(DAYS, SERIES[0])]
    runs = [f"m,{letter},0,{wide[row]}" for letter in rows for row in rows[letter]]

    def model(train, validation, test, seed):
        return [SERIES[0][row] for row in test]

    reports = [
        promote(run_passes(model, dual_pass(DAYS, **EXCLUDED), annualise=365)).to_dict(),
        promote(
            window_evidence({"date": DAYS, "m": SERIES[0]}, annualise=365, **EXCLUDED)
        ).to_dict(),
    ]
    for lines in (["date,m", *wide], ["candidate,pass,seed,time,return", *runs]):
        reports.append(cli("dualpass --json", [save("\n".join(lines))], EXCLUDED_FLAGS).json)
    for report in reports:
        expected = naive_sharpe([SERIES[0][row] for row in rows["B"]])
        assert report["candidates"][0]["pass_b_sharpe"] == pytest.approx(expected)
        assert report["setting"] == reports[0]["setting"]
        assert "rate-mismatch" not in [note["code"] for note in report["notes"]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--form cascade-excluded", "go together"),
        ("--test 2024-02-01..2024-06-30", "go together"),
        ("--form excluded", "must be one of"),
        ("--form cascade-excluded --test 2024-03-05..2024-04-05", "wholly within"),
        ("--form cascade-excluded --test 2024-10-01..2024-12-01", "overlap"),
    ],
)
def test_a_bad_test_window_is_refused(cli, save, flags, message):
    path = save("\n".join(["date,m", *(f"{day},{value}" for day, value in zip(DAYS, SERIES[0]))]))
    assert message in cli("dualpass", [path], WINDOW_FLAGS, flags).err
