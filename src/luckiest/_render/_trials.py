"""Presents the contents of a ledger, which is the file that records a user's trials.

A *sweep* is the trials of one search, and a *look* is a test on the ledger's holdout.
"""

from luckiest._core import counted, format_time
from luckiest._render._document import Document, Facts, Item, Section, Table, Text
from luckiest._render._words import figure, named
from luckiest.search import SweepSummary, TrialsReport


def present(report: TrialsReport) -> Document:
    """The ledger's document: a section for each sweep, and then a table of the looks."""
    count = f"{counted(report.trials, 'trial')} in {counted(len(report.sweeps), 'sweep')}"
    holdout_in_words = report.unseen  # such as "the periods from 2025-01-01 on"
    return Document(
        "Ledger",
        count,
        [f"The ledger holds back {holdout_in_words}."],
        [*map(_sweep_section, report.sweeps), Section("Looks at the holdout", _look_items(report))],
        report.notes,
    )


def _sweep_section(sweep: SweepSummary) -> Section:
    """One sweep's trials, periods and best score."""
    states = {
        "complete": sweep.complete,
        "pruned": sweep.pruned,
        "failed": sweep.failed,
        "crashed or still running": sweep.unfinished,
    }
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    facts = {"Trials": counts + ("; adaptive" if sweep.adaptive else "")}
    if sweep.best is not None:
        in_sample = sweep.periods - sweep.unseen_periods
        periods = f"{in_sample:,} in sample, {sweep.unseen_periods:,} in the holdout"
        if sweep.first_time and sweep.last_time:
            periods += f"; {format_time(sweep.first_time)} to {format_time(sweep.last_time)}"
        score = figure(sweep.best_score)
        facts["Periods"] = periods
        facts["Best"] = f"{named(sweep.best)}, with an in-sample Sharpe ratio of {score} per period"
    return Section(f"Sweep {named(sweep.name)}", [Facts(facts)])


def _look_items(report: TrialsReport) -> list[Item]:
    """A table with a row for each test on the holdout."""
    looks = report.looks
    if not looks:
        return [Text("None so far.")]
    tests = counted(report.distinct_looks, "different test")
    columns = {
        "When (UTC)": [f"{look.time:%Y-%m-%d %H:%M}" for look in looks],
        "Sweep": [named(look.sweep) for look in looks],
        "Winner": [named(look.winner) for look in looks],
        # A look's `question` describes its benchmark, and is empty if there was none.
        "Benchmark": [look.question for look in looks],
        # Once a look has spent the holdout, later trials can be tested only on newer periods.
        "Spent": ["yes" if look.spent else "no" for look in looks],
    }
    if not any(columns["Benchmark"]):
        del columns["Benchmark"]
    table = Table.by_column("Each look, oldest first", columns, rows_in_text=len(looks))
    return [Text(f"Opened {counted(len(looks), 'time')}, for {tests}."), table]
