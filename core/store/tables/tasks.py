"""Tasks and their results. The store is the queue: a session with no transcript or verdict row is still to do."""

from sqlalchemy import ARRAY, Column, Double, Integer, String, Table

from turnscore.core.store.tables.columns import Json, Moment, created, flag, identity, key_part, metadata
from turnscore.core.values.cases import Case
from turnscore.core.values.failures import Failure
from turnscore.core.values.records import Fingerprint, Revision, RuleVersion, Version
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript, Usage


def _usage() -> list[Column[int]]:
    return [Column(name, Integer) for name in Usage.__struct_fields__]


tasks = Table(
    "tasks",
    metadata,
    identity("tasks"),
    Column("name", String),
    Column("type", String),
    Column("set_id", Integer),
    Column("set_name", String),
    Column("scope", String),
    Column("cases_hash", String),
    Column("bot", Json(Version)),
    Column("simulator", Json(Version)),
    Column("max_turns", Integer),
    Column("business", String),
    Column("concurrency", Integer),
    Column("scoring_id", Integer),
    Column("last_run_scoring_id", Integer),
    flag("demo"),
    *created(),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("repeats", Integer, server_default="1"),
    Column("log_bot_id", Integer),
    Column("judge_concurrency", Integer),
    Column("tag", String),
    Column("revision", Json(Revision)),
    flag("off_trend"),
)

scorings = Table(
    "scorings",
    metadata,
    identity("scorings"),
    Column("task_id", Integer),
    Column("rule", Json(RuleVersion)),
    Column("judge", Json(Version)),
    Column("fingerprint", Json(Fingerprint)),
    *created(),
    Column("completed_at", Moment),
    Column("max_cost", Double),
    Column("status", String),
    Column("failure", Json(Failure)),
    flag("plays"),
    flag("for_comparison"),
    Column("priced_at", Moment),
)

# In these three, `content` is the whole value; the columns after it repeat what queries filter and count by.
sessions = Table(
    "sessions",
    metadata,
    key_part("task_id"),
    key_part("number"),
    Column("content", Json(Case)),
    Column("case_key", String),
    Column("session_id", String),
    Column("tags", ARRAY(String)),
    flag("flaky"),
    flag("must_pass"),
    Column("attempt", Integer, server_default="1"),  # which try of its case, from 1
)

transcripts = Table(
    "transcripts",
    metadata,
    key_part("task_id"),
    key_part("number"),
    Column("played_at", Moment),
    Column("content", Json(Transcript)),
    Column("failure", Json(Failure)),
    Column("user_turns", Integer),
    Column("bot_turns", Integer),
    Column("seconds", ARRAY(Double)),
    Column("first_token_seconds", ARRAY(Double)),
    *_usage(),
)

simulator_calls = Table("simulator_calls", metadata, Column("task_id", Integer), *_usage())

# Calls to a bot or judge whose result is not kept: it failed and was tried again, was stopped, or was only a test.
discarded_calls = Table(
    "discarded_calls",
    metadata,
    Column("task_id", Integer),
    Column("scoring_id", Integer),
    Column("party", String),
    *_usage(),
)

verdicts = Table(
    "verdicts",
    metadata,
    key_part("scoring_id"),
    key_part("number"),
    Column("task_id", Integer),
    Column("conversation_hash", String),
    Column("judged_hash", String),  # without the checks that need no judge
    Column("content", Json(Verdict)),
    Column("failure", Json(Failure)),
    Column("score", Integer),
    Column("replies", ARRAY(Integer)),
    flag("reused"),
    *(Column(name, ARRAY(String)) for name in ("passed_checks", "failed_checks", "causes")),  # an entry for each result
    *_usage(),
)
