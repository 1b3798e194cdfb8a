"""What the knowledge base lacks: the low replies whose passages held no answer, by topic."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from turnscore.core.files.writing import TableFormat, stream_table
from turnscore.core.store.database import Store
from turnscore.core.store.log_gaps import Unanswered, unanswered_questions
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection


class Gap(Value, frozen=True):
    topic: str | None
    replies: int  # among those that were scored
    questions: list[Unanswered]  # the commonest first


def gaps_in(store: Store, log: Log, selection: Selection) -> list[Gap]:
    """The largest first."""
    topics = defaultdict(list)
    for each in unanswered_questions(store, log, selection):
        topics[each.topic].append(each)
    gaps = (Gap(topic, sum(each.times for each in questions), questions) for topic, questions in topics.items())
    return sorted(gaps, key=lambda gap: -gap.replies)


def export_gaps(gaps: Sequence[Gap], format: TableFormat) -> Iterator[bytes]:
    """For whoever writes the documents, with a column for the answer."""
    rows = (
        [gap.topic, each.question, each.times, each.reply, each.reason, None] for gap in gaps for each in gap.questions
    )
    return stream_table(["topic", "question", "times", "reply", "reason", "expected"], rows, format)
