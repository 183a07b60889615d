"""The real command, with a job that says when it has reached the moment that a test waits for.

Usage: staged_command.py START_METHOD JOB FILE [FLAGS]
"""

import errno
import multiprocessing
import os
import signal
import sys
import threading
import time
from itertools import count


def announce_and_wait(_=None):
    os.write(1, b"ready\n")
    time.sleep(120)


def die_while_answering(_):
    def write_half(pipe, message, *_):
        os.write(pipe.fileno(), message[: len(message) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    multiprocessing.connection.Connection._send = write_half


def exhaust_memory(_):
    return bytes(2**60)


def refuse_the_second_process():
    start, calls = multiprocessing.process.BaseProcess.start, count()

    def limited(process):
        if next(calls):
            raise OSError(errno.EAGAIN, "No more processes")
        start(process)

    multiprocessing.process.BaseProcess.start = limited


def refuse_threads():
    def refuse(_):
        raise RuntimeError("can't start new thread")

    threading.Thread.start = refuse


WORK = {"dies": die_while_answering, "exhausts": exhaust_memory, "slips": lambda task: 1 / task}
LIMITS = {"no-process": refuse_the_second_process, "no-thread": refuse_threads}


def run(method, job, *arguments):
    from luckiest import comparison
    from luckiest._cli import main
    from luckiest._core import Workers

    def compare(_, executor=None, **__):
        Workers(executor).map("resamples", WORK.get(job, announce_and_wait), range(4))

    multiprocessing.set_start_method(method)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # even if the tests ignore it
    if job in LIMITS:
        LIMITS[job]()
    comparison.compare = compare
    sys.argv[1:] = ["compare", *arguments]
    return main()


if __name__ == "__main__":
    sys.exit(run(*sys.argv[1:]))
if __name__ == "__mp_main__" and os.environ.get("START_SLOWLY"):
    announce_and_wait()
