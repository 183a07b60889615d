"""Runs tasks on any executor, returns their results in order, and reports progress."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from luckiest._core._errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], object]

# The most tasks that are submitted at a time. Each task carries its own data, so submitting them
# all at once would hold many copies in memory.
_MAX_IN_FLIGHT = 128
_BATCH_SIZE = 64  # the most items that `Workers.each` puts in one task


class WorkerError(RuntimeError):
    """The executor could not finish a task. No partial result is returned."""


class Workers(NamedTuple):
    """The executor that runs tasks, and the callback `progress(stage, done, total)`."""

    executor: Executor | None = None
    progress: Progress | None = None

    def map(
        self, stage: str, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """The result of `work` on each task, in order.

        `stage` names this work in progress reports and in error messages.
        """
        return self.start(stage, work, tasks)()

    def start(
        self, stage: str, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Callable[[], list[Result]]:
        """Hand the tasks to the executor, and return a function that waits for their results.

        The caller can do other work before it calls the returned function, which it must call only
        once. Without an executor, no task runs until that call.
        """
        if self.executor is None:
            pending: Iterator[Result] = map(work, tasks)
        else:
            pending = _run_on_executor(self.executor, stage, work, tasks)

        def finish() -> list[Result]:
            results = []
            for result in pending:
                results.append(result)
                self.report_progress(stage, len(results), len(tasks))
            return results

        return finish

    def report_progress(self, stage: str, done: int, total: int) -> None:
        """Report progress to the caller's function, if there is one."""
        if self.progress is not None:
            self.progress(stage, done, total)

    def each(
        self, stage: str, work: Callable[[Task], Result], items: Sequence[Task]
    ) -> list[Result]:
        """Like `map`, but in batches, for items that are too quick to be worth a task each.

        If all the items fit in one batch, they are run in this process.
        """
        batches = [items[part.start : part.stop] for part in chunks(len(items), _BATCH_SIZE)]
        if len(batches) < 2:
            return list(map(work, items))
        return list(chain.from_iterable(self.map(stage, partial(_run_batch, work), batches)))

    def __reduce__(self) -> tuple[type[Workers], tuple[()]]:
        return Workers, ()  # a pickled report omits its executor and its callback


def _run_batch(work: Callable[[Task], Result], items: Sequence[Task]) -> list[Result]:
    return list(map(work, items))


def _run_on_executor(
    executor: Executor, stage: str, work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """An iterator over the tasks' results, in order.

    Up to `_MAX_IN_FLIGHT` tasks are submitted now. One more is submitted as each result is read.
    """
    running: list[Future[Result]] = []
    with _cancelling_on_failure(running, stage):
        for task in tasks[:_MAX_IN_FLIGHT]:
            running.append(executor.submit(work, task))

    def results() -> Iterator[Result]:
        with _cancelling_on_failure(running, stage):
            for task in tasks[_MAX_IN_FLIGHT:]:
                yield running.pop(0).result()
                running.append(executor.submit(work, task))
            while running:
                yield running.pop(0).result()

    return results()


@contextmanager
def _cancelling_on_failure(running: list[Future[Result]], stage: str) -> Iterator[None]:
    """Cancel the submitted tasks on any exception. An unexpected error becomes a `WorkerError`."""
    try:
        yield
    except BaseException as error:
        for future in running:
            future.cancel()
        if isinstance(error, InputError | WorkerError) or not isinstance(error, Exception):
            raise
        raise WorkerError(
            f"A worker failed during {stage} ({type(error).__name__}: {error}), so there is no"
            " result. Run it again, with fewer workers if memory ran out."
        ) from error


def chunks(count: int, most: int) -> list[range]:
    """Split range(count) into near-equal pieces, each with at most `most` items.

    The pieces do not depend on the number of workers, so neither does a result computed from them.
    """
    pieces = math.ceil(count / max(1, most))
    return [range(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]
