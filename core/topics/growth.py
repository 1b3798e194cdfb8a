"""Whether a topic is new or growing, beyond chance and allowing for the number of topics."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from turnscore.core.analysis.statistics.intervals import TAIL
from turnscore.core.store.topics import TopicCount

Mark = Literal["new", "growing"]

NEW_TIMES, GROWING_TIMES = 10, 1.5  # its share before. Real traffic drifts, so a smaller rise is no news


def effective_size(counts: Sequence[TopicCount]) -> float:
    """Kish's: of a simple random sample that would tell as much."""
    squares = sum(each.weight**2 * each.conversations for each in counts)
    return sum(each.stands_for for each in counts) ** 2 / squares if squares else 0


def shares_of(counts: Sequence[TopicCount]) -> dict[str | None, float]:
    shares, total = defaultdict[str | None, float](float), sum(each.stands_for for each in counts)
    for each in counts:
        shares[each.topic] += each.stands_for / total
    return dict(shares)


def marks_of(earlier: Sequence[TopicCount], now: Sequence[TopicCount]) -> dict[str, Mark]:
    """Of the conversations that were drawn for sorting, or came with a topic.

    An earlier one that is waiting to be sorted again could be of any topic, and counts against each.
    """
    from scipy.special import betainc

    earlier, now = ([each for each in side if each.source] for side in (earlier, now))
    old_size, new_size = effective_size(earlier), effective_size(now)
    if not (old_size and new_size):
        return {}
    settled = [each for each in earlier if each.source != "waiting"]
    known = sum(each.stands_for for each in settled) / sum(each.stands_for for each in earlier)
    before, shares = shares_of(settled), shares_of(now)
    tried, marks = len((before.keys() | shares.keys()) - {None}), dict[str, Mark]()
    for topic, share in shares.items():
        was = known * before.get(topic, 0) + 1 - known
        # The chance that so many of the topic's conversations fall in the later sample, were its share unchanged.
        p = betainc(share * new_size, was * old_size + 1, new_size / (old_size + new_size))
        if topic and p < TAIL / tried and share >= GROWING_TIMES * was:
            marks[topic] = "new" if share >= NEW_TIMES * was else "growing"
    return marks
