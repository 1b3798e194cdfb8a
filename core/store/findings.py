"""A scoring's findings: the named problems, and which sessions have each.

Of a scoring's findings one stands. A later grouping is kept beside it until it is as whole.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Subquery, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import among, results
from turnscore.core.store.tables.reviews import assignments, findings
from turnscore.core.values.base import Value
from turnscore.core.values.failures import Failure
from turnscore.core.values.i18n import Language
from turnscore.core.values.records import Problem, Scoring, Status, Version


class Findings(Value, frozen=True):
    id: int
    scoring_id: int
    standing: bool
    task_id: int
    model: Version
    language: Language
    status: Status
    failure: Failure | None
    problems: tuple[Problem, ...]
    calls: int
    sampled: bool | None  # None where an earlier release did not note it
    author: str
    created_at: datetime


def findings_by_id(store: Store, findings_id: int) -> Findings | None:
    return _latest(store, findings.c.id == findings_id)


def get_findings(store: Store, scoring_id: int) -> Findings | None:
    return _latest(store, findings.c.scoring_id == scoring_id, findings.c.standing)


def latest_findings(store: Store, scoring_id: int) -> Findings | None:
    """Those begun last, whether they stand or not."""
    return _latest(store, findings.c.scoring_id == scoring_id)


def add_findings(
    store: Store, scoring: Scoring, model: Version, language: Language, drawn: Sequence[int], sampled: bool
) -> int:
    with store.write():
        earlier = get_findings(store, scoring.id)
        kept = earlier.id if earlier and _share_assigned(store, earlier.id) else 0
        _keep_only(store, scoring.id, kept)
        asked = {"scoring_id": scoring.id, "task_id": scoring.task_id, "model": model, "language": language}
        blank = {"status": "ready", "problems": (), "calls": 0}
        new_id = store.insert(findings, **asked, **blank, sampled=sampled, standing=not kept)
        store.insert_many(
            assignments, ({"findings_id": new_id, "task_id": scoring.task_id, "number": n} for n in drawn)
        )
        return new_id


def record_status(store: Store, findings_id: int, status: Status, failure: Failure | None) -> None:
    """At their end they replace the standing ones, if they are at least as whole."""
    with store.write():
        update_findings(store, findings_id, status=status, failure=failure)
        own = findings_by_id(store, findings_id)
        standing = own and status in ("done", "failed") and get_findings(store, own.scoring_id)
        if standing and _share_assigned(store, findings_id) >= _share_assigned(store, standing.id):
            _keep_only(store, standing.scoring_id, findings_id)
            update_findings(store, findings_id, standing=True)


def drop_unfinished_findings(store: Store, task_id: int) -> None:
    _drop(store, findings.c.task_id == task_id, findings.c.status == "running")


def update_findings(store: Store, findings_id: int, **changes: object) -> None:
    store.execute(findings.update().where(findings.c.id == findings_id).values(changes))


def unassigned(store: Store, findings_id: int) -> list[int]:
    query = select(assignments.c.number).where(
        assignments.c.findings_id == findings_id, assignments.c.problem.is_(None)
    )
    return [number for (number,) in store.rows(query.order_by(assignments.c.number))]


def assign(store: Store, findings_id: int, problems: Mapping[int, int]) -> None:
    """Stores which problem each session has, by the session's number."""
    update = assignments.update().where(assignments.c.findings_id == findings_id)
    groups = {wanted: [n for n, problem in problems.items() if problem == wanted] for wanted in set(problems.values())}
    store.execute(*(update.where(among(assignments.c.number, n)).values(problem=p) for p, n in groups.items()))


def problem_counts(store: Store, scoring: Scoring, findings_id: int) -> dict[int | None, int]:
    """Over the drawn sessions that still score below 2, since people may have verified them meanwhile."""
    rows = results([scoring]).c
    low = select(rows.number).where(rows.score < 2, ~rows.excluded)
    query = select(assignments.c.problem, func.count()).group_by(assignments.c.problem)
    found = store.rows(query.where(assignments.c.findings_id == findings_id, assignments.c.number.in_(low)))
    return {row[0]: row[1] for row in found}


def unretrieved_turns(of: Sequence[Scoring]) -> Subquery:
    """The low replies whose passages held no answer."""
    rows = results(of).c
    said = {name: (rows.transcript, f"$.turns[*].{name}") for name in ("question", "expected", "reply")}
    judged = {name: (rows.verdict, f"$.replies[*].{name}") for name in ("cause", "reason")}
    turns = select(
        *(func.unnest(func.json_extract_string(*place)).label(name) for name, place in (said | judged).items()),
        func.unnest(rows.replies).label("score"),
        *rows["task_id", "number"],
    )
    each = turns.where(func.list_contains(rows.causes, "not_retrieved"), ~rows.excluded).subquery()
    return select(each).where(each.c.cause == "not_retrieved", each.c.score < 2).subquery()


def unretrieved_questions(store: Store, scoring: Scoring) -> list[tuple[str, str, int]]:
    """What the bot retrieved no answer for, the commonest first: the question, its answer, and a session of it."""
    each = unretrieved_turns([scoring]).c
    query = select(func.coalesce(each.question, ""), func.coalesce(each.expected, ""), func.min(each.number))
    query = query.group_by(each.question, each.expected).order_by(func.count().desc(), func.min(each.number))
    return [(row[0], row[1], row[2]) for row in store.rows(query)]


def _latest(store: Store, *where: ColumnElement[bool]) -> Findings | None:
    return store.first(Findings, select(findings).where(*where).order_by(findings.c.id.desc()))


def _share_assigned(store: Store, findings_id: int) -> float:
    share = func.count(assignments.c.problem) / func.greatest(func.count(), 1)
    return float(store.scalar(select(share).where(assignments.c.findings_id == findings_id)))


def _keep_only(store: Store, scoring_id: int, findings_id: int) -> None:
    _drop(store, findings.c.scoring_id == scoring_id, findings.c.id != findings_id)


def _drop(store: Store, *where: ColumnElement[bool]) -> None:
    own = assignments.c.findings_id.in_(select(findings.c.id).where(*where))
    store.execute(assignments.delete().where(own), findings.delete().where(*where))
