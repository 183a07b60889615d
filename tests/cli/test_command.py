"""The command's contract: streams, exit status, files, and users' text."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

import pytest
from worlds import world

from luckiest import audit, cscv, read_csv
from luckiest._cli import _job
from luckiest._core import deferring
from luckiest.selection import _chance

needs_a_terminal = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

COMMAND = [sys.executable, "-m", "luckiest"]
SELECTION = "--blocks 10 --metric sharpe"
HOSTILE = [
    "<script>alert(1)</script>",
    "\x1b[2J\x9b\u202e",
    "</title><img src=x onerror=y>",
    "{0} $a$",
]


def test_the_text_report_fits_a_screen_and_is_what_python_prints(cli, article):
    path = article("equal")
    result = cli("selection", [path], SELECTION, "--annualize 252")
    assert (result.status, result.err) == (0, "")
    assert result.out == f"{cscv(read_csv(path), blocks=10, metric='sharpe', annualise=252)}\n"
    lines = result.out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) <= 80


def test_an_audit_in_text_skips_the_work_that_only_the_page_shows(cli, article, monkeypatch):
    path = article("equal")
    expected = f"{audit(read_csv(path), annualise=252)}\n"
    monkeypatch.setattr(_chance, "start_null_draws", pytest.fail)
    monkeypatch.setattr("luckiest.sharpe._report._mean_correlation", pytest.fail)
    for skipped in ("start_block_counts", "chart_series_of"):
        monkeypatch.setattr(f"luckiest._audit._audit.{skipped}", pytest.fail)
    assert cli("audit", [path], "--annualise 252").out == expected


def test_a_page_of_many_variants_leaves_the_slow_checks_on_pbo_to_the_json(
    cli, save, tmp_path, monkeypatch
):
    columns = world("normal", 5, variants=251)
    path = save("\n".join(",".join(map(repr, row)) for row in list(zip(*columns))[:80]))
    page = tmp_path / "page.html"

    def page_with(flags):
        assert cli("audit", [path, "--html", str(page)], f"--resamples 19 {flags}").status == 0
        return page.read_text(encoding="utf-8")

    for flags in ("--json", "--null-draws 19"):
        whole = page_with(flags)
        assert "Chance gives a PBO this low" in whole and " at 8, " in whole
        assert "only in the JSON" not in whole

    pbo = audit(read_csv(path), resamples=19, null_draws=1).selection.pbo
    monkeypatch.setattr(_chance, "start_null_draws", pytest.fail)
    monkeypatch.setattr("luckiest._audit._audit.start_block_counts", pytest.fail)
    brief = page_with("")
    assert f"{pbo:.2f}" in brief and "Deflated Sharpe ratio" in brief
    assert "the test against chance is only in the JSON" in brief


@pytest.mark.parametrize("flags", ["", "--benchmark v0 --unseen 0.3", "--missing own-history"])
def test_work_that_an_audit_starts_early_gives_the_same_report(flags, cli, save):
    rows = [list(map(repr, row)) for row in zip(*world("normal", 6, variants=8))]
    if "own-history" in flags:
        rows[0][1] = rows[1][1] = ""
    path = save("\n".join(map(",".join, [[f"v{at}" for at in range(8)], *rows])))
    options = f"--json --blocks 12 --trim oldest --resamples 99 {flags}"
    alone, shared = (cli("audit", [path], options, "--workers", n).json for n in "12")
    assert alone == shared
    assert alone["replay"] and alone["selection"]["chance"] and len(alone["block_counts"]) > 1


def test_work_that_waited_gives_the_same_report():
    sweep = world("normal", 3)
    with deferring():
        waited = audit(sweep, blocks=12, trim="oldest")
    assert waited.to_dict() == audit(sweep, blocks=12, trim="oldest").to_dict()


def test_workers_that_measure_the_variants_change_nothing(cli, save):
    columns = world("normal", 4, variants=70)
    path = save("\n".join(",".join(map(repr, row)) for row in zip(*columns)))
    alone, shared = (cli("compare --json --resamples 99 --workers", n, [path]) for n in "12")
    assert alone.json == shared.json and len(alone.json["table"]) == 70


def test_json_has_the_promised_keys_and_no_per_split_detail(cli, article):
    path = [article("edge")]
    selection = cli("selection --json --null-draws 19", path, SELECTION).json
    assert {"pvalue", "low", "high", "draws"} <= set(
        selection["chance"]
    ) and "logits" not in selection
    found = cli("compare --json", path).json
    assert {"spa_pvalue", "reality_check_pvalue", "adjusted_pvalues", "confidence_set"} <= set(
        found
    )
    assert set(found["winner"]) == {
        *("name", "sharpe", "corrected", "low", "high"),
        *("expected", "uncertainty", "pvalue", "own_sharpe", "beta", "betas"),
    }


@pytest.mark.parametrize(("case", "status"), [("equal", 1), ("edge", 0)])
def test_check_sets_the_exit_status(case, status, cli, article):
    assert cli("audit", [article(case)], SELECTION).status == 0
    assert cli("audit --check", [article(case)], SELECTION).status == status


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--metric sharpe", "required: --blocks"),
        ("--blocks 12 --metric sharpe", "--trim oldest or --trim newest"),
        ("--blocks 26 --metric sharpe", "--sampled-splits 5000"),
        ("--blocks ten --metric sharpe", "--blocks"),
        (f"{SELECTION} --annual 252", "unrecognized"),
        (f"{SELECTION} --annualise nan", "--annualise must be"),
        (f"{SELECTION} --from 2024-01-01", "--from needs a column of dates"),
        (f"{SELECTION} --columns nobody", "--columns names 'nobody'"),
        (f"{SELECTION} --encoding rot13", "--encoding rot13"),
        (f"{SELECTION} --workers 0", "--workers must be"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(flags, message, cli, article):
    result = cli("selection", [article("equal")], flags)
    assert (result.status, result.out, result.err.count("error:")) == (2, "", 1)
    assert message in result.err


def test_a_missing_file(cli, tmp_path):
    assert "cannot be read" in cli("sharpe", [str(tmp_path / "nothing.csv")]).err
    assert "name their folder" in cli("sharpe", [str(tmp_path / "*.csv")]).err


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "command",
    [
        "selection --blocks 4 --metric sharpe --null-draws 19",
        "sharpe",
        "compare",
        "audit --blocks 4 --metric mean --annualise 1 --tail 2030..2039 --cascade 2010..2019",
        "dualpass --annualise 1 --tail 2030..2039 --cascade 2010..2019",
    ],
)
def test_names_stay_text_in_the_terminal_and_the_page(command, cli, save, tmp_path):
    rows = zip(range(2000, 2040), *world("normal", 0, variants=4, periods=40))
    path = save("\n".join(",".join(map(str, row)) for row in [["year", *HOSTILE], *rows]))
    page = tmp_path / "report.html"
    result = cli(command, [path, "--html", str(page)])
    assert result.status == 0 and result.out.replace("\n", "").isprintable()
    tags = Tags(page.read_text(encoding="utf-8"))
    assert "svg" in tags.names and tags.names.isdisjoint({"script", "img", "link", "iframe"})
    assert tags.attributes.isdisjoint({"src", "href", "onerror"})
    assert any(name in tags.text for name in HOSTILE)
    assert cli(command, [path, "--columns", "\x1b[2J"]).err.strip().isprintable()


def test_a_failed_run_leaves_the_page_whole_and_the_input_is_never_overwritten(
    cli, article, save, tmp_path, monkeypatch
):
    path, page = article("equal"), save("earlier", "report.html")
    before = Path(path).read_bytes()
    os.link(path, tmp_path / "link.html")
    for target in (path, str(tmp_path / "link.html")):
        assert "overwrite the input" in cli("sharpe", [path, "--html", target]).err
    assert cli("selection --blocks 12 --metric mean", [path, "--html", page]).status == 2

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    assert "No space left" in cli("sharpe", [path, "--html", page]).err
    assert (Path(path).read_bytes(), Path(page).read_text()) == (before, "earlier")
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("flag", ["--benchmark", "--turnover", "--markets"])
def test_no_input_is_overwritten_whichever_flag_names_it(cli, article, save, flag):
    other = save("date,a", "data.html")
    result = cli("audit", [article("equal"), flag, other, "--html", other])
    assert "overwrite the input" in result.err and Path(other).read_text() == "date,a"


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [*COMMAND, "example", "equal"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.stderr.read() == b""
    assert run.returncode == 141


@needs_a_terminal
@pytest.mark.parametrize("workers", ["1", "2"])
def test_progress_shows_on_a_terminal_and_ctrl_c_ends_quietly(workers, article):
    screen, terminal = os.openpty()
    flags = ["--blocks", "24", "--trim", "oldest", "--metric", "sharpe", "--workers", workers]
    with subprocess.Popen(
        [*COMMAND, "selection", article("equal"), *flags],
        stderr=terminal,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as run:
        os.close(terminal)
        shown = b""
        while b"%" not in shown:  # on a busy machine, the elapsed seconds come first
            shown += os.read(screen, 1000)
        os.killpg(run.pid, signal.SIGINT)
        try:
            assert run.wait(30) == 130
        finally:
            run.kill()
    with suppress(OSError):  # how a terminal says that nothing more was written
        shown += os.read(screen, 10_000)
    os.close(screen)
    assert b"Traceback" not in shown


@needs_a_terminal
def test_a_terminal_counts_the_seconds_while_no_stage_reports():
    screen, terminal = os.openpty()
    with subprocess.Popen([*COMMAND, "sharpe", "-"], stdin=subprocess.PIPE, stderr=terminal) as run:
        os.close(terminal)
        shown = b""
        while b"working: " not in shown:  # it waits for its input until then
            shown += os.read(screen, 1000)
        run.stdin.close()
        while b"error: " not in shown:
            shown += os.read(screen, 1000)
    os.close(screen)
    assert b" \rerror: " in shown and run.returncode == 2


@needs_a_terminal
def test_a_paused_terminal_does_not_end_the_command(article):
    import termios  # which Windows lacks

    screen, terminal = os.openpty()
    termios.tcflow(terminal, termios.TCOOFF)  # as Ctrl-S does
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([*COMMAND, "sharpe", "-"], env=buffered, **streams) as run:
        time.sleep(3.5)  # two ticks
        termios.tcflow(terminal, termios.TCOON)
        run.communicate(Path(article("equal")).read_bytes())
    os.close(terminal)
    os.close(screen)
    assert run.returncode == 0


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_reading_many_files_shows_progress_only_on_a_terminal(suffix, cli, save, monkeypatch):
    profits = [[f"2025-01-{day:02}", (day % 5 - 1) / 100] for day in range(1, 29)]
    span = {"backtest_start": profits[0][0], "backtest_end": profits[-1][0]}
    result = {"starting_balance": 1, "daily_profit": profits, **span}
    texts = {
        "csv": "date,ret\n" + "".join(f"{day},{profit}\n" for day, profit in profits),
        "json": json.dumps({"strategy": {"Breakout": result}}),
    }
    paths = [save(texts[suffix], f"run{at}.{suffix}") for at in range(4)]
    monkeypatch.setattr(_job, "_QUIET_SECONDS", -1)
    piped = cli("sharpe", paths)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli("sharpe", paths)
    assert (piped.status, piped.err, piped.out) == (0, "", shown.out)
    lines = shown.err.split("\r")[2::2]
    assert lines == ["reading: 25%", "reading: 50%", "reading: 75%", "reading: 100%", ""]


def test_a_command_loads_no_compressor_that_it_does_not_use(article):
    script = "import sys; from luckiest._cli import main; main(); print(*sys.modules)"
    run = [sys.executable, "-c", script, "sharpe", article("equal")]
    loaded = subprocess.run(run, capture_output=True, text=True, check=True).stdout.split()
    assert "luckiest._render._sharpe" in loaded and {"bz2", "lzma", "shutil"}.isdisjoint(loaded)


@pytest.mark.parametrize("columns", [60, 120])
def test_help_fits_the_terminal(columns, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    assert columns - 15 < max(map(len, cli("audit --help").out.splitlines())) <= columns


def test_a_note_on_the_live_file_advises_the_live_flags(cli, article, save):
    live = save("date,pnl\n01/02/2024,0.01\n02/02/2024,-0.02\n03/02/2024,0.01\n", "live.csv")
    report = cli("monitor", [article("edge"), live], "--json").json
    (message,) = [note["message"] for note in report["notes"] if note["code"] == "live-input"]
    assert message.startswith("Live returns: ") and "--live-dayfirst" in message
