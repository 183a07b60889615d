"""PBO at the audit's block count, and at the others that fit."""

from luckiest._audit._result import BlockCount
from luckiest._audit._settings import AuditSettings, PboSettings
from luckiest._core import Workers
from luckiest.data import Panel
from luckiest.selection import SelectionReport, cscv, fit_to_blocks, fitting_blocks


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
    """On the same periods as `selection`. The other counts use a sample of their splits."""
    metric = settings.pbo.metric
    trimmed = fit_to_blocks(panel, selection.blocks, selection.trim)
    sample = 100 if callable(metric) else 1_000
    reports = {selection.blocks: selection}
    for blocks in fitting_blocks(trimmed.periods):
        if blocks > 2 and blocks not in reports:
            pbo = PboSettings(blocks, metric, trim=None, null_draws=None, sampled_splits=sample)
            reports[blocks] = selection_of(trimmed, settings._replace(pbo=pbo), workers)
    return tuple(
        BlockCount(blocks, report.pbo, report.pbo_standard_error)
        for blocks, report in sorted(reports.items())
    )
