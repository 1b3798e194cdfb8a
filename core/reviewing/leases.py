"""Who is looking at which session. Kept in memory, since only one process at a time has the store open."""

import threading
import time
from collections.abc import Iterable

LEASE_SECONDS = 600


class Leases:
    def __init__(self) -> None:
        self._held: dict[object, tuple[int, int, float]] = {}  # a holder's task, session, and when the lease ends
        self._lock = threading.Lock()

    def take(self, holder: object, task_id: int, numbers: Iterable[int]) -> int | None:
        """The first of these sessions that nobody else holds. The holder gives up what it held before."""
        with self._lock:
            now = time.monotonic()
            self._held = {who: lease for who, lease in self._held.items() if who is not holder and lease[2] > now}
            taken = {number for task, number, _ in self._held.values() if task == task_id}
            free = next((number for number in numbers if number not in taken), None)
            if free is not None:
                self._held[holder] = task_id, free, now + LEASE_SECONDS
            return free

    def release(self, holder: object) -> None:
        self.take(holder, 0, ())
