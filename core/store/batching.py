"""Small writes that come at the same time are stored together, since a transaction costs far more than a row."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
R = TypeVar("R")

LINGER_SECONDS = 0.05  # the longest that a batch waits for those who sent the last one


class Batches(Generic[K, T, R]):
    def __init__(self, write: Callable[[K, Sequence[T]], Sequence[R]]) -> None:
        """`write` stores all the items of one key or none, and gives a result for each."""
        self._write, self._turn, self._arrival = write, threading.Lock(), threading.Condition()
        self._waiting: list[tuple[K, T, Future[R]]] = []
        self._senders = 1  # how many were seen at once, lately

    def write(self, key: K, item: T) -> R:
        """Returns once it is committed. The first to come writes for all, so none may be inside a write."""
        result = Future[R]()
        with self._arrival:
            self._waiting.append((key, item, result))
            is_first = len(self._waiting) == 1
            if len(self._waiting) >= self._senders:
                self._arrival.notify()
        if is_first:
            self._lead()
        try:
            return result.result()
        except _BatchError:  # each tries alone, so that an error reaches only the one who caused it
            return self._write(key, [item])[0]

    def _lead(self) -> None:
        with self._turn:
            with self._arrival:
                self._arrival.wait_for(lambda: len(self._waiting) >= self._senders, LINGER_SECONDS)
                batch, self._waiting = self._waiting, []
            by_key = defaultdict[K, list[tuple[T, Future[R]]]](list)
            for key, item, result in batch:
                by_key[key].append((item, result))
            for key, group in by_key.items():
                self._settle(key, group)
            self._senders = len(batch) + len(self._waiting)

    def _settle(self, key: K, group: list[tuple[T, Future[R]]]) -> None:
        try:
            values = self._write(key, [item for item, _ in group])
        except BaseException as error:
            for _, result in group:
                result.set_exception(_BatchError() if group[1:] else error)
        else:
            for (_, result), value in zip(group, values, strict=True):
                result.set_result(value)


class _BatchError(Exception):
    pass
