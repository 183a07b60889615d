"""An audit's analyses of the choice among variants.

There are three:

- the probability of backtest overfitting (PBO), for which the history is cut into blocks;
- PBO again with other numbers of blocks, to show how much that number matters;
- the *replay*, a walk-forward test of several rules for choosing among the variants.

A *sweep* holds the returns of the variants that a search tried. All three analyses use
`sweep.balanced`, the largest balanced panel of variants and periods (one with no missing return).
`sweep.balanced` is None if no two variants share a history. A sweep's `lead_panel` holds the
variants' returns net of any benchmark.

Much of an audit runs in the caller's process, which would leave the executor's workers idle. So
these analyses are started on the workers early, and their results are collected at the end. Each
`start_` function returns a second function, which waits for the result.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from luckiest._audit._result import BlockCount
from luckiest._core import Note
from luckiest._sweep import Sweep
from luckiest.selection import (
    ReplayReport,
    SelectionReport,
    even_block_counts,
    fit_to_blocks,
    replay_of,
    selection_of,
    start_selection,
)

_Result = TypeVar("_Result")

_FALLBACK_BLOCK_COUNTS = (8, 12, 16)
# To save time, PBO at another block count uses at most this many splits of the blocks.
_MAX_SPLITS = 1_000
_MAX_SPLITS_FOR_USER_METRIC = 100  # a user's own function is much slower than a built-in metric
# A worker holds about three copies of the returns while it receives them. To save memory, a sweep
# with more returns than this is analysed in the caller's process.
_MAX_RETURNS_SENT = 4_000_000


def start_pbo(sweep: Sweep) -> Callable[[], SelectionReport | None]:
    """Start the PBO report. The result will be None if there is no choice to judge."""
    if sweep.balanced is None:
        return lambda: None
    return start_selection(sweep.balanced)


def choice_notes(sweep: Sweep, selection: SelectionReport | None) -> list[Note]:
    """The notes on the data that PBO used, or on why there is no PBO."""
    if sweep.balanced is None or selection is None:
        text = "No two variants share a history, so PBO and the replay have no choice to judge."
        no_choice_notes = [Note("no-choice", text)] if len(sweep.panel.names) > 1 else []
        return [*sweep.lead_panel.notes, *no_choice_notes]
    notes, shared_panel = list(selection.notes), sweep.balanced.lead_panel
    if selection.periods < shared_panel.periods:
        # PBO dropped the periods that did not fill a block. `notes` begins with the panel's own
        # notes, and the next note reports the dropped periods. Insert this note just after it.
        scope_note = Note("trim-scope", "Only PBO drops those periods. Other figures use them.")
        notes.insert(len(shared_panel.notes) + 1, scope_note)
    return notes


def start_replay(sweep: Sweep) -> Callable[[], ReplayReport | None]:
    """Start the replay.

    The result will be None if there is no choice to judge, or if an optimiser chose the variants.
    """
    if sweep.balanced is None or sweep.search.is_adaptive:
        return lambda: None
    return _start_on_worker("replay", replay_of, sweep.balanced)


def start_block_counts(sweep: Sweep) -> Callable[[], list[BlockCount]]:
    """Start computing PBO for numbers of blocks other than the one in the audit's settings."""
    if sweep.balanced is None:
        return lambda: []
    return _start_on_worker("block counts", _other_block_counts, sweep.balanced)


def with_main_pbo(others: list[BlockCount], main: SelectionReport) -> tuple[BlockCount, ...]:
    """The audit's main PBO and the PBOs at other numbers of blocks, from fewest blocks to most."""
    return tuple(sorted([*others, _block_count(main)], key=lambda count: count.blocks))


def _other_block_counts(sweep: Sweep) -> list[BlockCount]:
    """PBO at block counts other than the one in the audit's settings.

    The counts are the even numbers from 4 to 24 that divide the main PBO's periods exactly. If
    there are fewer than three such numbers, the `_FALLBACK_BLOCK_COUNTS` are added. For a fallback
    count, the oldest periods are dropped if they do not fill a block.
    """
    settings = sweep.settings
    trimmed = fit_to_blocks(sweep.lead_panel, settings.blocks, settings.trim)
    even_divisors = even_block_counts(trimmed.periods)
    counts = {blocks for blocks in even_divisors if blocks > 2}
    if len(counts) < 3:
        counts.update(blocks for blocks in _FALLBACK_BLOCK_COUNTS if blocks <= trimmed.periods / 2)
    splits = _MAX_SPLITS_FOR_USER_METRIC if callable(settings.metric) else _MAX_SPLITS
    quick_settings = settings._replace(trim="oldest", null_draws=None, sampled_splits=splits)
    results = []
    for blocks in counts - {settings.blocks}:
        reblocked = Sweep(trimmed, quick_settings._replace(blocks=blocks), sweep.workers)
        results.append(_block_count(selection_of(reblocked)))
    return results


def _block_count(report: SelectionReport) -> BlockCount:
    return BlockCount(report.blocks, report.pbo, report.pbo_standard_error)


def _start_on_worker(
    stage: str, analysis: Callable[[Sweep], _Result], sweep: Sweep
) -> Callable[[], _Result]:
    """Start an analysis on one worker, and return a function that waits for its result.

    The worker is sent only the variants' *leads*, which are their returns net of any benchmark.
    `stage` is the name under which progress is reported.

    In three cases nothing is sent, and the returned function runs the analysis itself:

    - There are no workers.
    - The sweep is too large to send.
    - The metric is the user's own function. The analysis is then so slow that it is better to
      divide it among all the workers.
    """
    leads, settings = sweep.lead_panel, sweep.settings
    is_too_large = len(leads.names) * leads.periods > _MAX_RETURNS_SENT
    if sweep.workers.executor is None or is_too_large or callable(settings.metric):
        return partial(analysis, sweep)
    returns_only = Sweep(replace(leads, turnover=None, holdings=None), settings)
    results = sweep.workers.start(stage, analysis, [returns_only])
    return lambda: results()[0]
