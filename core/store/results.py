"""The one definition of a session's state and scores, on which every list and figure is built."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    FromClause,
    Subquery,
    case,
    cast,
    false,
    func,
    literal,
    literal_column,
    select,
)
from sqlalchemy.dialects.postgresql import distinct_on

from turnscore.core.store.tables.reviews import verifications
from turnscore.core.store.tables.tasks import scorings, sessions, transcripts, verdicts
from turnscore.core.values.records import Scoring

# to_play: no transcript yet. failed: not played to the end. to_score: no verdict yet. unscored: no valid verdict.
State = Literal["to_play", "failed", "to_score", "unscored", "scored"]


def results(of: Sequence[Scoring], numbers: Sequence[int] | None = None) -> Subquery:
    """A row per scoring and session. `score` and `replies` are the verified ones where there are any, else the judge's.

    DuckDB reads only the columns that a query uses, so counting over this never touches the conversations.
    """
    task_ids, scoring_ids = {scoring.task_id for scoring in of}, [scoring.id for scoring in of]
    verified = (
        select(verifications)
        .where(verifications.c.task_id.in_(task_ids), ~verifications.c.undone)
        .ext(distinct_on(verifications.c.task_id, verifications.c.number))
        .order_by(verifications.c.task_id, verifications.c.number, verifications.c.id.desc())
        .subquery("verified")
    )
    state = case(
        (transcripts.c.number.is_(None), "to_play"),
        (transcripts.c.failure.is_not(None), "failed"),
        (verdicts.c.number.is_(None), "to_score"),
        (verdicts.c.failure.is_not(None), "unscored"),
        else_="scored",
    )
    played = transcripts.c.number.is_not(None) & transcripts.c.failure.is_(None)
    replies: ColumnElement[Any] = literal_column(
        "[coalesce(verified.replies[n], verdicts.replies[n]) FOR n IN range(1, transcripts.bot_turns + 1)]"
    )

    def near(table: FromClause) -> ColumnElement[bool]:
        """Said of each table, so that each skips the rest of its rows before the join."""
        own = table.c.task_id.in_(task_ids)
        return own if numbers is None else own & table.c.number.between(min(numbers), max(numbers))

    def same_session(other: FromClause) -> ColumnElement[bool]:
        return (other.c.task_id == sessions.c.task_id) & (other.c.number == sessions.c.number) & near(other)

    joined = (
        sessions.join(scorings, scorings.c.task_id == sessions.c.task_id)
        .outerjoin(transcripts, same_session(transcripts))
        .outerjoin(
            verdicts,
            same_session(verdicts) & (verdicts.c.scoring_id == scorings.c.id) & verdicts.c.scoring_id.in_(scoring_ids),
        )
        .outerjoin(verified, same_session(verified))
    )
    columns = select(
        scorings.c.id.label("scoring_id"),
        *sessions.c["task_id", "number", "case_key", "session_id", "tags", "flaky", "must_pass", "attempt"],
        *verdicts.c["passed_checks", "failed_checks"],
        case((func.list_min(replies) < 2, verdicts.c.causes)).label("causes"),  # none once people have raised them all
        *transcripts.c["played_at", "user_turns", "bot_turns"],
        state.label("state"),
        func.coalesce(transcripts.c.failure, verdicts.c.failure).label("failure"),
        case((played, func.coalesce(verified.c.score, verdicts.c.score))).label("score"),
        case((played, replies)).label("replies"),
        verdicts.c.score.label("judge_score"),
        verdicts.c.replies.label("judge_replies"),
        verdicts.c.causes.label("judge_causes"),
        verified.c.id.label("verification_id"),
        case((played, verified.c.score)).label("verified_score"),
        verified.c.replies.label("verified_replies"),
        verified.c.reason.label("verified_reason"),
        verified.c.author.label("verified_by"),
        verified.c.created_at.label("verified_at"),
        func.coalesce(verified.c.excluded, False).label("excluded"),
        sessions.c.content.label("case"),
        transcripts.c.content.label("transcript"),
        verdicts.c.content.label("verdict"),
    )
    chosen = columns.select_from(joined).where(scorings.c.id.in_(scoring_ids), near(sessions))
    return (chosen if numbers is None else chosen.where(among(sessions.c.number, numbers))).subquery()


def by_checks_alone(rows: Subquery, of: Sequence[Scoring]) -> ColumnElement[bool]:
    """Of `results`: neither a model nor an expected answer stands behind the judge's score."""
    if not (keyed := [each.id for each in of if each.rule.criteria.checks and not each.judge.is_model]):
        return false()  # so that no verdict is read
    no_coverage = func.json_extract_string(rows.c.verdict, "$.coverage").is_(None)
    return rows.c.scoring_id.in_(keyed) & no_coverage


def among(column: ColumnElement[int], numbers: Iterable[int]) -> ColumnElement[bool]:
    """Like `in_`, with one parameter however long the list."""
    return column.in_(select(func.unnest(cast(literal(str(list(numbers))), ARRAY(column.type)))))
