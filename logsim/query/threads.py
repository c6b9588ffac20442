"""Helpers for requests that wait for other replicas."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


def in_background(work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """Unlike a pool's threads, this one does not hold up the process as it exits."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="query", daemon=True).start()
    return future


class lazy(Generic[Result]):
    """`cached_property` without the lock that Python 3.11 shares among all instances.

    With it, two replicas that ask each other at the same moment would wait for each other.
    """

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Result:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
