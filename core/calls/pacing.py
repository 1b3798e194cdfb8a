"""One pace per endpoint and model, shared by all running tasks: none until a 429, then the rate lately accepted.

Some endpoints refuse a share of calls at any pace, and following those refusals would slow a task to a crawl. So the
pace is raised for a second now and then, and lifted for a while if the endpoint took many more calls in that trial.

The pace grows by a fifth each second, and ends after a minute with no refusal.
"""

import math
import threading
import time
from collections import deque
from typing import Literal

from turnscore.core.calls.stopping import Signal, pause
from turnscore.core.values.endpoints import Endpoint

HEADROOM = 1.05
LEAST_RATE = 0.5
GROWTH_A_SECOND = 1.2
FORGET_SECONDS = 60
FIRST_PACED_SECONDS, LIFTED_SECONDS = 3.0, 12
TRIAL_FACTOR, TRIAL_LEAST_RATE = 4, 50


class Pacer:
    def __init__(self) -> None:
        self._queue_lock, self._state_lock = threading.Lock(), threading.Lock()
        self._accepted: deque[float] = deque()  # send times of the last second's calls that were not refused
        self._rate, self._refused_at, self._sent_at = math.inf, -math.inf, -math.inf
        self._phase: Literal["paced", "trial", "lifted"] = "paced"
        self._phase_ends, self._paced_seconds = math.inf, FIRST_PACED_SECONDS
        self._trial_goal, self._sent, self._refused = 0.0, 0, 0  # since the latest trial began

    def admit(self, stop: Signal) -> float:
        """Wait for this call's turn, and return the time at which it is sent."""
        if self._interval():
            with self._queue_lock:
                while (wait := self._sent_at + self._interval() - time.monotonic()) > 0:
                    pause(stop, min(wait, 0.1))
                return self._record_sent()
        return self._record_sent()

    def refused(self, sent_at: float) -> None:
        with self._state_lock:
            now = time.monotonic()
            if now - self._refused_at > FORGET_SECONDS:
                self._paced_seconds = FIRST_PACED_SECONDS
                self._phase, self._phase_ends = "paced", now + self._paced_seconds
            if sent_at in self._accepted:
                self._accepted.remove(sent_at)
            self._rate, self._refused_at = len(self._accepted) * HEADROOM + LEAST_RATE, now
            self._refused += 1
            if self._phase != "paced" and self._mostly_refused():
                self._next_phase(now)

    def _mostly_refused(self) -> bool:
        return self._refused >= 0.55 * self._sent + 4

    def _interval(self) -> float:
        now = time.monotonic()
        if (since_refusal := now - self._refused_at) > FORGET_SECONDS:
            return 0
        with self._state_lock:
            if now > self._phase_ends:
                self._next_phase(now)
            rate = self._rate * math.pow(GROWTH_A_SECOND, since_refusal)
            if self._phase == "trial":
                rate = max(rate * TRIAL_FACTOR, TRIAL_LEAST_RATE)
            return 0 if self._phase == "lifted" else 1 / rate

    def _next_phase(self, now: float) -> None:
        if self._phase == "paced":
            self._phase, self._phase_ends, self._trial_goal = "trial", now + 1, 1.5 * len(self._accepted) + 2
            self._sent = self._refused = 0
        elif self._phase == "lifted" or not self._refused:  # with no refusal, the pace was only too low
            self._phase, self._phase_ends = "paced", now + self._paced_seconds
            self._rate = max(self._rate, len(self._accepted))
        elif self._sent - self._refused > self._trial_goal:
            self._phase, self._phase_ends, self._paced_seconds = "lifted", now + LIFTED_SECONDS, FIRST_PACED_SECONDS
        else:  # the limit is real, and each trial costs refusals
            self._paced_seconds = min(2 * self._paced_seconds, FORGET_SECONDS)
            self._phase, self._phase_ends = "paced", now + self._paced_seconds

    def _record_sent(self) -> float:
        with self._state_lock:
            self._sent_at = now = time.monotonic()
            self._accepted.append(now)
            self._sent += 1
            while self._accepted[0] < now - 1:
                self._accepted.popleft()
            return now


_pacers: dict[tuple[str, str], Pacer] = {}


def pacer_for(endpoint: Endpoint) -> Pacer:
    """Providers limit each model by itself, so a judge's 429 must not slow a bot at the same address."""
    key = endpoint.url.rstrip("/"), endpoint.model
    return _pacers.get(key) or _pacers.setdefault(key, Pacer())
