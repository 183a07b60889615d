"""Lazy fields of a report, which are computed only when they are first accessed.

They let the command line skip the figures that it does not show. Fields are lazy only within a
`deferring` block. Elsewhere the library computes every field immediately, since a caller may go on
to change the data or shut the executor down.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

_Result = TypeVar("_Result")
_IS_DEFERRING = ContextVar("is_deferring", default=False)


class _Deferred(partial[Any]):
    """A placeholder that a lazy field holds until its function has been called."""


@contextmanager
def deferring() -> Iterator[None]:
    """Within this block, `lazy` defers its work until the field is accessed."""
    token = _IS_DEFERRING.set(True)
    try:
        yield
    finally:
        _IS_DEFERRING.reset(token)


def lazy(work: Callable[[], _Result]) -> _Result:
    """The value for a field of a `LazyFields` record: `work()`, or a placeholder if deferring."""
    return cast(_Result, _Deferred(work)) if _IS_DEFERRING.get() else work()


def start_lazily(start: Callable[[], Callable[[], _Result]]) -> Callable[[], _Result]:
    """Start a lazy field's work in the background, and return a function that waits for its result.

    `start` must submit the work to an executor, and return such a waiting function. Within
    `deferring`, the work does not start until the caller waits for it.
    """

    def start_and_wait() -> _Result:
        wait = start()
        return wait()

    return start_and_wait if _IS_DEFERRING.get() else start()


class LazyFields:
    """A base for records with `lazy` fields, which are computed and cached on first access."""

    def _is_deferred(self, name: str) -> bool:
        """Whether this field has yet to be computed."""
        return type(vars(self)[name]) is _Deferred

    if not TYPE_CHECKING:  # a type checker that saw this method would accept any attribute name

        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            if type(value) is _Deferred:
                value = vars(self)[name] = value()
            return value
