"""A scoring's findings: the named problems, and which sessions have each."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import func, select

from core.failures import Failure
from core.i18n import Language
from core.store.database import Store
from core.store.running.records import Scoring, Status, Version
from core.store.scores.results import among, results
from core.store.tables.findings import assignments, findings
from core.values import Problem, Value


class Findings(Value, frozen=True):
    scoring_id: int
    task_id: int
    model: Version
    language: Language
    status: Status
    failure: Failure | None
    problems: tuple[Problem, ...]
    calls: int
    author: str
    created_at: datetime


def get_findings(store: Store, scoring_id: int) -> Findings | None:
    return store.first(Findings, select(findings).where(findings.c.scoring_id == scoring_id))


def running_findings(store: Store) -> list[Findings]:
    return store.all(Findings, select(findings).where(findings.c.status == "running"))


def begin_findings(store: Store, scoring: Scoring, model: Version, language: Language, drawn: Sequence[int]) -> None:
    """Replaces the scoring's earlier findings."""
    owner = {"scoring_id": scoring.id, "task_id": scoring.task_id}
    with store.write():
        clear_findings(store, scoring.id)
        store.execute(
            findings.insert().values(**owner, model=model, language=language, status="running", problems=(), calls=0)
        )
        store.insert_many(assignments, ({**owner, "number": number} for number in drawn))


def clear_findings(store: Store, scoring_id: int) -> None:
    store.execute(*(table.delete().where(table.c.scoring_id == scoring_id) for table in (findings, assignments)))


def update_findings(store: Store, scoring_id: int, **changes: object) -> None:
    store.execute(findings.update().where(findings.c.scoring_id == scoring_id).values(changes))


def unassigned(store: Store, scoring_id: int) -> list[int]:
    query = select(assignments.c.number).where(assignments.c.scoring_id == scoring_id, assignments.c.problem.is_(None))
    return [number for (number,) in store.rows(query.order_by(assignments.c.number))]


def assign(store: Store, scoring_id: int, problems: Mapping[int, int]) -> None:
    """From session numbers to problems."""
    update = assignments.update().where(assignments.c.scoring_id == scoring_id)
    groups = {wanted: [n for n, problem in problems.items() if problem == wanted] for wanted in set(problems.values())}
    store.execute(*(update.where(among(assignments.c.number, n)).values(problem=p) for p, n in groups.items()))


def problem_counts(store: Store, scoring: Scoring) -> dict[int | None, int]:
    """Over the drawn sessions that still score below 2, since people may have verified them meanwhile."""
    rows = results([scoring]).c
    low = select(rows.number).where(rows.score < 2, ~rows.excluded)
    query = select(assignments.c.problem, func.count()).group_by(assignments.c.problem)
    found = store.rows(query.where(assignments.c.scoring_id == scoring.id, assignments.c.number.in_(low)))
    return {row[0]: row[1] for row in found}
