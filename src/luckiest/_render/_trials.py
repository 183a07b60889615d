"""Presents what a ledger holds."""

from luckiest._core import counted, format_time
from luckiest._render._document import Document, Facts, Item, Section, Table, Text
from luckiest._render._words import figure, named
from luckiest.search import SweepSummary, TrialsReport


def present(report: TrialsReport) -> Document:
    count = f"{counted(report.trials, 'trial')} in {counted(len(report.sweeps), 'sweep')}"
    return Document(
        "Ledger of trials",
        [f"{count}. The ledger holds back {report.unseen}."],
        [*map(_sweep, report.sweeps), Section("Looks at the unseen periods", _looks(report))],
        report.notes,
    )


def _sweep(sweep: SweepSummary) -> Section:
    states = {
        "complete": sweep.complete,
        "pruned": sweep.pruned,
        "failed": sweep.failed,
        "crashed or still running": sweep.unfinished,
    }
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    facts = {"Trials": counts + ("; adaptive" if sweep.adaptive else "")}
    if sweep.best is not None:
        periods = f"{sweep.periods - sweep.unseen_periods:,} seen, {sweep.unseen_periods:,} unseen"
        if sweep.first_time and sweep.last_time:
            periods += f"; {format_time(sweep.first_time)} to {format_time(sweep.last_time)}"
        score = figure(sweep.best_score)
        facts["Periods"] = periods
        facts["Best"] = f"{named(sweep.best)}, with a Sharpe ratio of {score} per seen period"
    return Section(f"Sweep {named(sweep.name)}", [Facts(facts)])


def _looks(report: TrialsReport) -> list[Item]:
    looks = report.looks
    if not looks:
        return [Text("None so far.")]
    tests = counted(report.distinct_looks, "different test")
    columns = {
        "When (UTC)": [f"{look.time:%Y-%m-%d %H:%M}" for look in looks],
        "sweep": [named(look.sweep) for look in looks],
        "winner": [named(look.winner) for look in looks],
        "question": [look.question for look in looks],
        "spent": ["yes" if look.spent else "no" for look in looks],
    }
    if not any(columns["question"]):
        del columns["question"]
    table = Table.by_column("Each look, oldest first", columns, in_text=len(looks))
    return [Text(f"Opened {counted(len(looks), 'time')}, for {tests}."), table]
