"""PBO at the audit's block count, and at the others that fit."""

from luckiest._audit._result import BlockCount
from luckiest._audit._settings import AuditSettings, PboSettings
from luckiest._core import Workers
from luckiest.data import Panel
from luckiest.selection import SelectionReport, cscv, fit_to_blocks, fitting_blocks

_USUAL_COUNTS = (8, 12, 16)


def selection_of(panel: Panel, settings: AuditSettings, workers: Workers) -> SelectionReport:
    pbo, tests = settings.pbo, settings.tests
    return cscv(
        panel,
        blocks=pbo.blocks,
        metric=pbo.metric,
        trim=pbo.trim,
        null_draws=pbo.null_draws,
        sampled_splits=pbo.sampled_splits,
        annualise=None if callable(pbo.metric) else tests.annualise,
        ddof=tests.ddof,
        seed=tests.seed,
        executor=workers.executor,
        progress=workers.progress,
    )


def block_counts(
    panel: Panel, selection: SelectionReport, settings: AuditSettings, workers: Workers
) -> tuple[BlockCount, ...]:
    """The counts that divide the same periods or, if there are few, some that need trimming."""
    metric = settings.pbo.metric
    trimmed = fit_to_blocks(panel, selection.blocks, selection.trim)
    counts = {blocks for blocks in fitting_blocks(trimmed.periods) if blocks > 2}
    if len(counts) < 3:
        counts.update(blocks for blocks in _USUAL_COUNTS if blocks <= trimmed.periods / 2)
    sample = 100 if callable(metric) else 1_000
    reports = {selection.blocks: selection}
    for blocks in counts - {selection.blocks}:
        pbo = PboSettings(blocks, metric, "oldest", null_draws=None, sampled_splits=sample)
        reports[blocks] = selection_of(trimmed, settings._replace(pbo=pbo), workers)
    return tuple(
        BlockCount(blocks, report.pbo, report.pbo_standard_error)
        for blocks, report in sorted(reports.items())
    )
