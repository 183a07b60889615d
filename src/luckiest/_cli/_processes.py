"""A pool of processes that can be stopped at any moment, and whose workers never outlive it.

`ProcessPoolExecutor` cannot promise either. Its workers share one pipe for results, so it waits for
ever on one that is killed while writing, and it hangs if one of its threads cannot start. Here each
worker has a pipe of its own, which closes when the worker dies, and the pool has no thread: tasks
are handed out while the caller waits for a result.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from luckiest._cli._ending import discard
from luckiest._core import WorkerError

Pipe = Any  # one end of a `multiprocessing.Pipe`, whose class depends on the system


class ProcessPool(Executor):
    """As much of an executor as `Workers.map` uses."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._processes: dict[Pipe, BaseProcess] = {}
        self._busy: dict[Pipe, _Task] = {}
        self._queue: deque[_Task] = deque()
        self._is_shut = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._is_shut:
            raise WorkerError("The workers have been stopped.")
        self._queue.append(task := _Task(partial(fn, *args, **kwargs), self._advance))
        return task

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill the workers, busy or not. They hold nothing that needs saving."""
        self._is_shut = True
        for process in self._processes.values():
            process.kill()
        while self._processes:
            pipe, process = self._processes.popitem()
            process.join()
            pipe.close()

    def _advance(self) -> None:
        """Keep the workers busy until at least one more task is done."""
        try:
            self._start_workers()
            self._hand_out()
            answered: list[Pipe] = wait(list(self._busy))
            for pipe in answered:
                self._busy.pop(pipe).finish(*pipe.recv())
            self._hand_out()
        except (EOFError, OSError):
            self.shutdown()
            raise WorkerError(
                "A worker was stopped, so there is no result. Run it again, with fewer --workers"
                " if memory ran out."
            ) from None

    def _start_workers(self) -> None:
        # A fork server guards against threads, of which there are none here. It would start more
        # slowly, and leave a folder behind when the command is killed.
        method = "spawn" if multiprocessing.get_start_method() == "spawn" else "fork"
        context: Any = multiprocessing.get_context(method)
        try:
            while len(self._processes) < min(self._size, len(self._busy) + len(self._queue)):
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                with theirs, _errors_hidden():
                    process.start()
                self._processes[ours] = process
        except OSError as error:
            self.shutdown()
            raise WorkerError(
                f"The workers cannot start: {error.strerror or error}. Use --workers 1."
            ) from None

    def _hand_out(self) -> None:
        idle = [pipe for pipe in self._processes if pipe not in self._busy]
        while idle and self._queue:
            task = self._queue.popleft()
            if task.set_running_or_notify_cancel():
                pipe = idle.pop()
                pipe.send(task.work)
                self._busy[pipe] = task


class _Task(Future[Any]):
    def __init__(self, work: Callable[[], Any], advance: Callable[[], None]) -> None:
        super().__init__()
        self.work = work
        self._advance = advance

    def result(self, timeout: float | None = None) -> Any:
        while not self.done():
            self._advance()
        return super().result()

    def finish(self, result: Any, error: Exception | None) -> None:
        if error is None:
            self.set_result(result)
        else:
            self.set_exception(error)


@contextmanager
def _errors_hidden() -> Iterator[None]:
    """A process started meanwhile has no standard error.

    A spawned worker would print a traceback if it were interrupted before our code could run in it.
    """
    original = os.dup(2)
    try:
        discard(2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _serve(pipe: Pipe) -> None:
    """The life of a worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # so that Ctrl-C is not taken for a failed worker
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        work = pipe.recv()
        try:
            pipe.send((work(), None))
        except Exception as error:
            pipe.send((None, error))
        del work  # or its data would be held beside the next task's


def _end_with_parent() -> None:
    """A parent that is killed has no chance to stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    # A forked worker holds open the pipe by which the earlier ones watch the parent, so by that
    # alone they would end one by one. The parent's id changes for all of them at once.
    parent_id = os.getppid()
    while parent.is_alive() and os.getppid() == parent_id:
        parent.join(timeout=0.1)
    os._exit(1)
