"""The cases of a test set."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import func, select

from core.authors import current_author
from core.store.database import Store
from core.store.tables.columns import now
from core.store.tables.sets import cases, sets
from core.values import Case

Origin = Literal["typed", "imported", "generated", "session"]


def add_cases(store: Store, set_id: int, added: Iterable[Case], origin: Origin) -> None:
    shared = {"set_id": set_id, "origin": origin, "author": current_author(), "updated_at": now()}
    with store.write():
        last = store.scalar(select(func.max(cases.c.position)).where(cases.c.set_id == set_id)) or 0
        store.insert_many(
            cases, ({**shared, "position": n, **_columns(case)} for n, case in enumerate(added, last + 1))
        )
        store.execute(sets.update().where(sets.c.id == set_id).values(content_hash=None))


def _columns(case: Case) -> dict[str, object]:
    return {
        "content": case,
        "key": case.key,
        "session_id": case.session_id,
        "questions": sum(turn.question is not None for turn in case.turns),
        "tags": case.tags,
        "scenario": case.scenario is not None,
        "enabled": case.enabled,
        "flaky": case.flaky,
    }
