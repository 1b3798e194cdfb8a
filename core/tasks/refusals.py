"""Noticing that an endpoint may be refusing every session, as it does for a wrong address or an expired key."""

from collections import Counter

from turnscore.core.values.failures import Cause, Failure

SUSPICIOUS = 10
REFUSALS = {Cause.REJECTED, Cause.SERVER, Cause.UNAVAILABLE, Cause.MALFORMED}


class Refusals:
    """Those since the last success, by their words."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.commonest: Failure | None = None
        self._counts, self._most, self._enough = Counter[object](), 0, SUSPICIOUS

    def note(self, failure: Failure | None) -> None:
        if failure is None:
            self.clear()
        elif failure.doubtful or failure.cause in REFUSALS:
            words = failure.kind
            self._counts[words] += 1
            if self._counts[words] > self._most:
                self.commonest, self._most = failure, self._counts[words]

    @property
    def suspicious(self) -> bool:
        return self._most >= self._enough

    def excuse(self) -> None:
        """They were about those questions alone, so it takes as many again to raise suspicion."""
        self._enough = 2 * self._most
