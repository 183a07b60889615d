"""A pool of processes that can be stopped at any moment, and whose workers never outlive it.

The standard `ProcessPoolExecutor` guarantees neither property. Its workers share one pipe for
results, so it waits for ever if a worker is killed while writing. It also hangs if one of its
threads cannot start.

In this pool, each worker has its own pipe, which closes when the worker dies. The pool also has no
background thread. Instead, it hands out queued tasks when `submit` is called, and while a future's
`result` waits.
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

from luckiest._cli._console import redirect_to_null
from luckiest._core import WorkerError

Pipe = Any  # one end of a `multiprocessing.Pipe`, whose class depends on the system


class ProcessPool(Executor):
    """A process pool. It implements only the parts of `Executor` that `Workers.map` uses."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._processes: dict[Pipe, BaseProcess] = {}
        self._busy: dict[Pipe, _Task] = {}
        self._queue: deque[_Task] = deque()
        self._is_shut_down = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Queue a task, which starts at once if a worker is idle."""
        if self._is_shut_down:
            raise WorkerError("The workers have been stopped.")
        task = _Task(partial(fn, *args, **kwargs), self._collect_and_dispatch)
        self._queue.append(task)
        with self._shutdown_on_worker_death():
            self._start_workers()
            self._dispatch()
        return task

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill the workers, busy or not. They hold nothing that needs saving."""
        self._is_shut_down = True
        for process in self._processes.values():
            process.kill()
        while self._processes:
            pipe, process = self._processes.popitem()
            process.join()
            pipe.close()

    def _collect_and_dispatch(self) -> None:
        """Wait until at least one task is done, record the results, and hand out more tasks."""
        with self._shutdown_on_worker_death():
            ready: list[Pipe] = wait(list(self._busy))
            for pipe in ready:
                task = self._busy.pop(pipe)
                result, error = pipe.recv()
                task.finish(result, error)
            self._dispatch()

    @contextmanager
    def _shutdown_on_worker_death(self) -> Iterator[None]:
        """A context that shuts the pool down and raises WorkerError if a worker's pipe breaks."""
        try:
            yield
        except (EOFError, OSError):
            self.shutdown()
            raise WorkerError(
                "A worker was stopped, so there is no result. Run it again, with fewer --workers"
                " if memory ran out."
            ) from None

    def _start_workers(self) -> None:
        """Start a worker for each unfinished task, up to the size of the pool."""
        # The "forkserver" method is replaced by "fork". A fork server is needed only when the
        # parent has threads, and this process has none. A server would also start more slowly, and
        # would leave a temporary folder behind when the command is killed.
        method = "spawn" if multiprocessing.get_start_method() == "spawn" else "fork"
        context: Any = multiprocessing.get_context(method)
        try:
            while len(self._processes) < min(self._size, len(self._busy) + len(self._queue)):
                parent_end, worker_end = context.Pipe()
                process = context.Process(target=_serve, args=(worker_end,), daemon=True)
                with worker_end, _stderr_suppressed():
                    process.start()
                self._processes[parent_end] = process
        except OSError as error:
            self.shutdown()
            raise WorkerError(
                f"The workers cannot start: {error.strerror or error}. Use --workers 1."
            ) from None

    def _dispatch(self) -> None:
        """Send queued tasks to the idle workers."""
        idle = [pipe for pipe in self._processes if pipe not in self._busy]
        while idle and self._queue:
            task = self._queue.popleft()
            if task.set_running_or_notify_cancel():
                pipe = idle.pop()
                pipe.send(task.work)
                self._busy[pipe] = task


class _Task(Future[Any]):
    """A future whose `result` method runs the pool, since the pool has no thread of its own."""

    def __init__(self, work: Callable[[], Any], collect_and_dispatch: Callable[[], None]) -> None:
        super().__init__()
        self.work = work
        self._collect_and_dispatch = collect_and_dispatch

    def result(self, timeout: float | None = None) -> Any:
        """Run the pool until this task is done. The timeout is ignored."""
        while not self.done():
            self._collect_and_dispatch()
        return super().result()

    def finish(self, result: Any, error: Exception | None) -> None:
        """Record what the worker sent back: a result, or the exception that the task raised."""
        if error is None:
            self.set_result(result)
        else:
            self.set_exception(error)


@contextmanager
def _stderr_suppressed() -> Iterator[None]:
    """A context in which any new process starts with its standard error discarded.

    A spawned worker would print a traceback if it were interrupted before our code could run in it.
    """
    original = os.dup(2)
    try:
        redirect_to_null(2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _serve(pipe: Pipe) -> None:
    """A worker's main loop: receive a task, run it, and send back the result or the exception."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # so that Ctrl-C is not taken for a failed worker
    threading.Thread(target=_exit_when_parent_dies, daemon=True).start()
    while True:
        work = pipe.recv()
        try:
            pipe.send((work(), None))
        except Exception as error:
            pipe.send((None, error))
        del work  # frees this task's data before the next task arrives


def _exit_when_parent_dies() -> None:
    """Exit this worker when its parent dies, since a killed parent cannot stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    # `parent.is_alive()` can stay true after the parent dies. It waits for a pipe inside
    # `multiprocessing` to close, and workers that were forked later hold that pipe open. So the
    # loop also tests `os.getppid()`, which changes as soon as the parent dies.
    parent_id = os.getppid()
    while parent.is_alive() and os.getppid() == parent_id:
        parent.join(timeout=0.1)
    os._exit(1)
