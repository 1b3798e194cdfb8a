"""A log's low replies whose passages held no answer."""

from sqlalchemy import func, select

from turnscore.core.store.database import Store
from turnscore.core.store.findings import unretrieved_turns
from turnscore.core.store.log_scores import log_scorings, standing
from turnscore.core.store.logs import selected, stored
from turnscore.core.values.base import Value
from turnscore.core.values.logs import Log, Selection


class Unanswered(Value, frozen=True):
    """A question, with one of the replies to it."""

    topic: str | None
    question: str
    times: int
    reply: str
    reason: str


def unanswered_questions(store: Store, log: Log, selection: Selection) -> list[Unanswered]:
    """The commonest first."""
    scorings = log_scorings(store, log)
    session = standing(scorings, verified=True)
    chosen = select(stored.topic, *session.c["task_id", "number"]).join(session, session.c.key == stored.key)
    each = chosen.where(*selected(log, selection), func.list_contains(session.c.causes, "not_retrieved")).subquery()
    task_ids = {task_id for (task_id,) in store.rows(select(each.c.task_id).distinct())}
    if not task_ids:
        return []
    turn = unretrieved_turns([scoring for scoring in scorings if scoring.task_id in task_ids])
    question, one = func.coalesce(turn.c.question, ""), (turn.c.task_id, turn.c.number)
    example = (func.arg_max(func.coalesce(text, ""), func.row(*one)) for text in turn.c["reply", "reason"])
    query = select(each.c.topic, question, func.count(), *example)
    query = query.join(turn, (turn.c.task_id == each.c.task_id) & (turn.c.number == each.c.number))
    query = query.group_by(each.c.topic, turn.c.question).order_by(func.count().desc(), turn.c.question)
    return [Unanswered(*row) for row in store.rows(query)]
