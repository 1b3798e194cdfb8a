"""What a comparison needs of each session, without its conversation."""

from sqlalchemy import select

from core.store.database import Store
from core.store.running.records import Scoring
from core.store.scores.results import results
from core.values import Value


class Outcome(Value, frozen=True, gc=False):
    case_key: str
    number: int
    session_id: str
    judge_score: int | None
    tags: list[str]
    left_out: bool  # excluded or flaky


def outcomes_of(store: Store, scoring: Scoring) -> list[Outcome]:
    """In the task's order."""
    rows = results([scoring]).c
    query = select(*rows["case_key", "number", "session_id", "judge_score", "tags"], rows.excluded | rows.flaky)
    return [Outcome(*row) for row in store.rows(query.order_by(rows.number))]
