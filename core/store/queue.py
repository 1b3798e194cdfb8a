"""The store as a task's queue: what is left to do, and where its results go."""

import threading
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Select, Table, func, select

from turnscore.core.store.database import Store
from turnscore.core.store.results import among
from turnscore.core.store.tables.columns import now
from turnscore.core.store.tables.tasks import discarded_calls, sessions, simulator_calls, transcripts, verdicts
from turnscore.core.store.usage import total_usage
from turnscore.core.values.failures import Party
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript, Usage

FLUSH_SECONDS = 0.2
MOST_UNWRITTEN = 200  # rows. Past that the run waits for the disk, so that memory stays bounded


def requeue_failed(store: Store, scoring: Scoring) -> None:
    _discard_failures(store, scoring, "bot", transcripts, transcripts.c.task_id == scoring.task_id)


def requeue_unscored(store: Store, scoring: Scoring) -> None:
    _discard_failures(store, scoring, "judge", verdicts, verdicts.c.scoring_id == scoring.id)


def _discard_failures(store: Store, scoring: Scoring, party: Party, table: Table, own: ColumnElement[bool]) -> None:
    """What they cost stays on record."""
    failed = own & table.c.failure.is_not(None)
    with store.write():
        if (usage := total_usage(store, table, failed)).calls:
            store.insert_many(discarded_calls, [_discarded(scoring, party, usage)])
        store.execute(table.delete().where(failed))


def _discarded(scoring: Scoring, party: Party, usage: Usage) -> dict[str, object]:
    return {"task_id": scoring.task_id, "scoring_id": scoring.id, "party": party, **asdict(usage)}


def verdicts_on_same_cases(
    store: Store, of: Sequence[Scoring], task_id: int, numbers: Sequence[int]
) -> dict[str, Verdict]:
    """By conversation, the latest verdicts of those scorings on the cases that these sessions of the task have."""
    if not of:
        return {}
    own = sessions.alias()
    keys = select(own.c.case_key).where(own.c.task_id == task_id, among(own.c.number, numbers))
    query = _latest_verdicts(of, func.coalesce(verdicts.c.judged_hash, verdicts.c.conversation_hash))
    query = query.join(sessions, (sessions.c.task_id == verdicts.c.task_id) & (sessions.c.number == verdicts.c.number))
    return {row[0]: row[1] for row in store.rows(query.where(sessions.c.case_key.in_(keys)))}


def verdicts_by_number(store: Store, of: Sequence[Scoring], numbers: Sequence[int]) -> dict[int, Verdict]:
    """The latest verdicts on these sessions, among scorings of one task."""
    query = _latest_verdicts(of, verdicts.c.number).where(among(verdicts.c.number, numbers))
    return {row[0]: row[1] for row in store.rows(query)}


def _latest_verdicts(of: Sequence[Scoring], by: ColumnElement[Any]) -> Select[Any, Verdict]:
    latest = func.arg_max(verdicts.c.content, verdicts.c.scoring_id, type_=verdicts.c.content.type)
    valid = verdicts.c.scoring_id.in_([each.id for each in of]) & verdicts.c.failure.is_(None)
    return select(by, latest).select_from(verdicts).where(valid).group_by(by)


class Recorder:
    """Commits a run's results a few times a second on its own thread, so that no call waits for the disk."""

    def __init__(self, store: Store, scoring: Scoring) -> None:
        self._store, self._scoring = store, scoring
        self._transcripts: list[dict[str, object]] = []
        self._verdicts: list[dict[str, object]] = []
        self._simulator_calls: list[dict[str, object]] = []
        self._lock, self._flushing, self._closing = threading.Lock(), threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_flushing, name="recorder", daemon=True)
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._closing.set()
        self._thread.join()
        if self._error:
            raise self._error
        self.flush()

    def played(self, number: int, transcript: Transcript) -> None:
        turns = transcript.turns
        self._add(
            self._transcripts,
            number,
            transcript,
            played_at=now(),
            user_turns=sum(turn.question is not None for turn in turns),
            bot_turns=len(turns),
            seconds=[turn.seconds for turn in turns],
            first_token_seconds=[turn.first_token_seconds for turn in turns],
        )

    def scored(self, number: int, transcript: Transcript, verdict: Verdict, judged_hash: str | None = None) -> None:
        checks = [result for grade in (*verdict.replies, verdict.session) for result in grade.checks]
        self._add(
            self._verdicts,
            number,
            verdict,
            scoring_id=self._scoring.id,
            conversation_hash=transcript.key,
            judged_hash=judged_hash,
            score=verdict.session.score,
            replies=[grade.score for grade in verdict.replies],
            reused=verdict.reused,
            passed_checks=[result.check for result in checks if result.passed],
            failed_checks=[result.check for result in checks if not result.passed],
            causes=[grade.cause for grade in verdict.replies if grade.cause],
        )

    def simulator_spent(self, usage: Usage) -> None:
        with self._lock:
            self._simulator_calls.append({"task_id": self._scoring.task_id, **asdict(usage)})

    def discarded(self, spent: Mapping[Party, Usage]) -> None:
        """For calls whose result is not kept. They are rare, and are written at once."""
        for party, usage in spent.items():
            if usage.calls and party == "simulator":
                self.simulator_spent(usage)
            elif usage.calls:
                self._store.insert_many(discarded_calls, [_discarded(self._scoring, party, usage)])

    def _add(self, rows: list[dict[str, object]], number: int, value: Transcript | Verdict, **columns: object) -> None:
        if self._error:
            raise self._error
        shared = {"task_id": self._scoring.task_id, "number": number, "content": value, "failure": value.failure}
        with self._lock:
            rows.append({**shared, **asdict(value.usage), **columns})
        if len(rows) >= MOST_UNWRITTEN:
            self.flush()

    def _keep_flushing(self) -> None:
        try:
            while not self._closing.wait(FLUSH_SECONDS):
                self.flush()
        except Exception as error:  # raised again on the run's own thread
            self._error = error

    def flush(self) -> None:
        with self._flushing:
            self._flush()

    def _flush(self) -> None:
        """The lists go in one transaction, so a verdict is never stored without its transcript."""
        with self._lock:
            played, scored, spent = self._transcripts[:], self._verdicts[:], self._simulator_calls[:]
            self._simulator_calls.clear()
            self._transcripts.clear()
            self._verdicts.clear()
        if played or scored or spent:
            with self._store.write():
                self._store.insert_many(transcripts, played)
                self._store.insert_many(verdicts, scored)
                self._store.insert_many(simulator_calls, spent)
