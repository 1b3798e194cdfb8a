"""One pace per endpoint, shared by every running task: none until a 429, then what the endpoint has been accepting."""

import math
import threading
import time
from collections import deque

from core.llm.stopping import Signal, pause

HEADROOM = 1.05  # just above the accepted rate, so that stray refusals do not wear the pace down
LEAST_RATE = 0.5
GROWTH_A_SECOND = 1.2
FORGET_SECONDS = 60


class Pacer:
    def __init__(self) -> None:
        self._turnstile, self._books = threading.Lock(), threading.Lock()
        self._accepted: deque[float] = deque()  # when the last second's calls left, less those refused
        self._rate, self._refused_at, self._left_at = math.inf, -math.inf, -math.inf

    def admit(self, stop: Signal) -> float:
        """Wait for this call's turn, and return the time at which it leaves."""
        if self._gap():
            with self._turnstile:
                while (wait := self._left_at + self._gap() - time.monotonic()) > 0:
                    pause(stop, min(wait, 0.1))
                return self._leave()
        return self._leave()

    def refused(self, left_at: float) -> None:
        with self._books:
            if left_at in self._accepted:
                self._accepted.remove(left_at)
            self._rate, self._refused_at = len(self._accepted) * HEADROOM + LEAST_RATE, time.monotonic()

    def _gap(self) -> float:
        calm = time.monotonic() - self._refused_at
        return 0 if calm > FORGET_SECONDS else 1 / (self._rate * math.pow(GROWTH_A_SECOND, calm))

    def _leave(self) -> float:
        with self._books:
            self._left_at = now = time.monotonic()
            self._accepted.append(now)
            while self._accepted[0] < now - 1:
                self._accepted.popleft()
            return now


_pacers: dict[str, Pacer] = {}


def pacer_for(url: str) -> Pacer:
    return _pacers.get(url) or _pacers.setdefault(url, Pacer())
