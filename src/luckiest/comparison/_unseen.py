"""One variant, chosen on the periods that the search saw, and tested alone on the others.

However it was found, its returns there are fresh evidence. So the number of trials does not
matter, and only the number of times that those periods were opened does.
"""

from dataclasses import replace
from zlib import crc32

from luckiest._core import InputError, Note, Workers, counted, quoted, total_trials
from luckiest.comparison._report import comparison_of
from luckiest.comparison._result import ComparisonReport, UnseenTest
from luckiest.comparison._settings import ComparisonSettings
from luckiest.data import Panel, compact
from luckiest.search import SweepSource, rows_to_test
from luckiest.sharpe import VariantEstimate, estimate_variants, pvalue_of_best


def comparison_on_unseen(
    panel: Panel,
    winner: str,
    seen: VariantEstimate,
    source: SweepSource | None,
    settings: ComparisonSettings,
    workers: Workers,
) -> ComparisonReport:
    """`seen` is the estimate of the winner's lead on the periods that it was chosen on."""
    unseen = panel.unseen or range(0)
    rows = rows_to_test(unseen, panel.periods, seen)
    alone = panel.only(winner).rows(rows)
    # The look is on record before anything that it shows, even an error, can be seen.
    looks = None if source is None else source.look(winner, _question(panel, settings))
    estimates = estimate_variants(alone)
    if not estimates[winner].varies:
        raise InputError(
            f"The winner, {quoted(winner)}, does not move in the unseen periods, so there is"
            " nothing to test. Add newer periods, in which it trades."
        )
    report = comparison_of(alone, estimates, settings._replace(trials=None), workers)

    def paid(pvalue: float) -> float:
        """Raised for every different choice that these periods have judged."""
        if looks is None or looks.distinct == 1:
            return pvalue
        return pvalue_of_best(pvalue, looks.distinct)

    test = UnseenTest(
        first_time=report.first_time,
        last_time=report.last_time,
        periods=len(rows),
        gap=len(unseen) - len(rows),
        sharpe=report.winner.sharpe,
        pvalue=report.spa_pvalue,
        looks=None if looks is None else looks.total,
        distinct_looks=None if looks is None else looks.distinct,
    )
    (row,) = report.table
    if row.adjusted_pvalue is not None:
        row = replace(row, adjusted_pvalue=paid(row.adjusted_pvalue))
    held = replace(report.winner, pvalue=paid(report.winner.pvalue))
    if held.name == winner:  # and not the benchmark, for want of a lead in the unseen periods
        held = replace(held, sharpe=seen.sharpe(settings.ddof) * settings.scale)
    return replace(
        report,
        **panel.facts(),
        notes=(*report.notes, *_notes(test)),
        trials=total_trials(settings.trials, panel.trials),
        spa_pvalue=paid(report.spa_pvalue),
        reality_check_pvalue=paid(report.reality_check_pvalue),
        confidence_set=(),
        winner=held,
        table=(row,),
        unseen=test,
    )


def _question(panel: Panel, settings: ComparisonSettings) -> str:
    """Two benchmarks may share a name, such as Close, so a checksum tells them apart."""
    if panel.benchmark is None:
        return ""
    checksum = crc32(compact(panel.benchmark))
    return f"{settings.lead} against {panel.benchmark_name} ({checksum:08x})"


def _notes(test: UnseenTest) -> list[Note]:
    notes = []
    if test.gap:
        text = (
            f"Left out {counted(test.gap, 'unseen period')} beside the seen ones, on which they may"
            " still depend."
        )
        notes.append(Note("unseen-gap", text))
    if test.distinct_looks is not None and test.distinct_looks > 1:
        text = (
            f"The unseen periods have now judged {test.distinct_looks:,} different choices. The"
            " p-value pays for that, but the forecast cannot, so it errs high."
        )
        notes.append(Note("repeated-looks", text))
    return notes
