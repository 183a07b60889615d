"""Work that can wait until its result is read, so that the command skips what it does not show.

The library does all of it at once, since a caller may go on to change the data or shut the pool.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

_Result = TypeVar("_Result")
_IS_DEFERRING = ContextVar("is_deferring", default=False)


class _Waiting(partial[Any]):
    """Stands in a field for the result of its function."""


@contextmanager
def deferring() -> Iterator[None]:
    token = _IS_DEFERRING.set(True)
    try:
        yield
    finally:
        _IS_DEFERRING.reset(token)


def later(work: Callable[[], _Result]) -> _Result:
    """For a field of a `Patient` record. Within `deferring`, the work waits until that is read."""
    return cast(_Result, _Waiting(work)) if _IS_DEFERRING.get() else work()


class Patient:
    """A record whose fields may be made `later`."""

    if not TYPE_CHECKING:  # or a type checker would let any attribute pass

        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            if type(value) is _Waiting:
                value = vars(self)[name] = value()
            return value
