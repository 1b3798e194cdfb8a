"""Noticing that an endpoint may be refusing every session, as it does for a wrong address or an expired key."""

import re
from collections import Counter

from turnscore.core.values.failures import DOUBTFUL, Cause, Failure

SUSPICIOUS = 10
REFUSALS = {*DOUBTFUL, Cause.REJECTED, Cause.SERVER, Cause.UNAVAILABLE, Cause.MALFORMED}
WORD = re.compile(r"[A-Za-z0-9_-]+")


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
        elif failure.cause in REFUSALS:
            words = failure.party, failure.cause, _without_ids(failure.detail)
            self._counts[words] += 1
            if self._counts[words] > self._most:
                self.commonest, self._most = failure, self._counts[words]

    @property
    def suspicious(self) -> bool:
        return self._most >= self._enough

    def excuse(self) -> None:
        """They were about those questions alone, so it takes as many again to raise suspicion."""
        self._enough = 2 * self._most


def _without_ids(detail: str) -> str:
    """Request IDs, times and counts differ from call to call."""
    return WORD.sub(lambda word: "" if any(map(str.isdigit, word[0])) else word[0], detail)
