"""From format 1 to format 2. It spells out both, so that it holds however today's tables and values change."""

import json
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import msgspec
from sqlalchemy import Connection, text

Stored = dict[str, Any]

# Format 1 left out a field that had its default.
ENDPOINT = {"kind": "openai", "url": "", "model": "", "prompt": "", "parameters": {}, "options": {}}
ENDPOINT_LIMITS = {"timeout": 120, "retries": 6, "context_chars": None}
THRESHOLDS = {"thresholds": {"usable": 0.8, "basic": 0.5}}
KEY_CONTENT = {"endpoint_id": 0, "name": "key-content", "number": 1, "endpoint": {"kind": "key-content"}}
NOBODY = {"note": "", "author": "", "created_at": "1970-01-01T00:00:00Z", "demo": False}

# Findings went by their scoring's ID, or by its negative while they were to replace earlier ones.
FINDINGS = """
ALTER TABLE findings RENAME TO findings_1;
ALTER TABLE assignments RENAME TO assignments_1;
CREATE SEQUENCE findings_id;
CREATE TABLE findings (
    id INTEGER DEFAULT nextval('findings_id') PRIMARY KEY, scoring_id INTEGER,
    standing BOOLEAN NOT NULL DEFAULT 'false', task_id INTEGER, model VARCHAR, language VARCHAR, status VARCHAR,
    failure VARCHAR, problems VARCHAR, calls INTEGER, author VARCHAR, created_at TIMESTAMP);
CREATE TABLE assignments (
    findings_id INTEGER, number INTEGER, task_id INTEGER, problem INTEGER, PRIMARY KEY (findings_id, number));
INSERT INTO findings BY NAME SELECT * REPLACE (abs(scoring_id) AS scoring_id), scoring_id > 0 AS standing
    FROM findings_1 WHERE scoring_id > 0;
INSERT INTO findings BY NAME SELECT * REPLACE (abs(scoring_id) AS scoring_id) FROM findings_1 WHERE scoring_id < 0;
INSERT INTO assignments SELECT f.id, a.number, a.task_id, a.problem FROM assignments_1 a
    JOIN findings f ON a.scoring_id = if(f.standing, f.scoring_id, -f.scoring_id);
DROP TABLE findings_1;
DROP TABLE assignments_1;
ALTER TABLE scorings RENAME COLUMN method TO fingerprint;
"""
# An unfinished optimisation starts over on its sessions, since its answers came from another search and prompt.
# A session could both propose and pick.
OPTIMISATIONS = """
DELETE FROM optimisation_trials WHERE key NOT LIKE '% %';
DELETE FROM optimisation_proposals;
DELETE FROM optimisation_examples WHERE rowid NOT IN (
    SELECT min(rowid) FROM optimisation_examples GROUP BY optimisation_id, content);
INSERT INTO optimisation_learned_cases
    SELECT optimisation_id, content ->> 'case_key' FROM optimisation_examples
    JOIN optimisations ON id = optimisation_id WHERE status <> 'done' AND part = 'held_out';
UPDATE optimisations SET proposal = NULL, proof = NULL WHERE status <> 'done';
"""
ADDED = """
ALTER TABLE findings ADD sampled BOOLEAN;
ALTER TABLE generation_materials ADD case_id INTEGER;
ALTER TABLE generation_materials ADD turn INTEGER;
ALTER TABLE optimisations ADD analysis VARCHAR;
ALTER TABLE scorings ADD max_cost DOUBLE;
ALTER TABLE scorings ADD status VARCHAR;
ALTER TABLE scorings ADD failure VARCHAR;
ALTER TABLE sessions ADD must_pass BOOLEAN DEFAULT 'false';
ALTER TABLE sessions ALTER must_pass SET NOT NULL;
ALTER TABLE sessions ADD attempt INTEGER DEFAULT '1';
ALTER TABLE tasks ADD repeats INTEGER DEFAULT '1';
ALTER TABLE tasks ADD log_bot_id INTEGER;
ALTER TABLE tasks ADD judge_concurrency INTEGER;
ALTER TABLE tasks ADD max_cost DOUBLE;
ALTER TABLE tasks ADD tag VARCHAR;
ALTER TABLE verdicts ADD passed_checks VARCHAR[];
ALTER TABLE verdicts ADD failed_checks VARCHAR[];
ALTER TABLE verdicts ADD causes VARCHAR[];
ALTER TABLE verifications ADD rule VARCHAR;
ALTER TABLE verifications ADD rule_version_id INTEGER;
CREATE SEQUENCE channels_id;
CREATE TABLE channels (
    id INTEGER DEFAULT nextval('channels_id') PRIMARY KEY, name VARCHAR, service VARCHAR, sealed VARCHAR,
    language VARCHAR, error VARCHAR, weekly BOOLEAN NOT NULL DEFAULT 'false', tried_at TIMESTAMP);
CREATE TABLE logs (bot_id INTEGER PRIMARY KEY, seed VARCHAR, zone VARCHAR, fields VARCHAR[], top_rating DOUBLE);
CREATE TABLE log_conversations (
    bot_id INTEGER, key BIGINT, content VARCHAR, secrets INTEGER[], revision BIGINT, time TIMESTAMP, day DATE,
    labels VARCHAR[], rating VARCHAR, answered BOOLEAN NOT NULL DEFAULT 'false', draw INTEGER);
CREATE TABLE log_sessions (task_id INTEGER, number INTEGER, key BIGINT, revision BIGINT);
CREATE TABLE log_traces (bot_id INTEGER, own_key BIGINT, key BIGINT, content VARCHAR, waiting_since TIMESTAMP);
CREATE SEQUENCE opinions_id;
CREATE TABLE opinions (
    id INTEGER DEFAULT nextval('opinions_id') PRIMARY KEY, task_id INTEGER, verification_id INTEGER, score INTEGER,
    reason VARCHAR, author VARCHAR, created_at TIMESTAMP);
CREATE SEQUENCE schedules_id;
CREATE TABLE schedules (
    id INTEGER DEFAULT nextval('schedules_id') PRIMARY KEY, name VARCHAR, cron VARCHAR, gates VARCHAR, sample INTEGER,
    next_run_at TIMESTAMP, ran_at TIMESTAMP, awaited_task_id INTEGER, trouble VARCHAR, outcome VARCHAR,
    author VARCHAR, created_at TIMESTAMP);
CREATE TABLE scheduled_tasks (schedule_id INTEGER, task_id INTEGER);
"""
PROVED = """
SELECT id, rule, proposal, task_id, CAST(content ->> 'number' AS INTEGER) FROM optimisations
JOIN optimisation_examples ON id = optimisation_id WHERE status = 'done' AND proof NOTNULL AND part = 'held_out'
"""


def to_format_2(connection: Connection) -> None:
    def rewrite(table: str, column: str, change: Callable[[Stored], Stored], source: str = "") -> None:
        source = source or column
        update = text(f"UPDATE {table} SET {column} = :new WHERE {source} = :old")
        for (old,) in connection.execute(text(f"SELECT DISTINCT {source} FROM {table} WHERE {source} NOTNULL")).all():
            connection.execute(update, {"old": old, "new": json.dumps(change(json.loads(old)))})

    connection.exec_driver_sql(FINDINGS)
    connection.commit()
    connection.exec_driver_sql(ADDED)
    _name_trials(connection)
    connection.exec_driver_sql(OPTIMISATIONS)
    for table in ("scorings", "optimisations"):
        fill = text(f"UPDATE {table} SET judge = :judge WHERE judge IS NULL")
        connection.execute(fill, {"judge": json.dumps(KEY_CONTENT | NOBODY)})
        rewrite(table, "judge", _version)
        rewrite(table, "rule", lambda rule: rule | {"criteria": _criteria(rule["criteria"])})
    rewrite("scorings", "fingerprint", _fingerprint, source="judge")
    for table, column in (("tasks", "bot"), ("tasks", "simulator"), ("findings", "model"), ("generations", "model")):
        rewrite(table, column, _version)
    rewrite("endpoints", "draft", _endpoint)
    rewrite("endpoint_versions", "endpoint", _endpoint)
    rewrite("rule_versions", "criteria", _criteria)
    rewrite("optimisations", "proposal", _criteria)


def _name_trials(connection: Connection) -> None:
    """The verdicts behind a proof went by a hash of the criteria, and now go by their side."""
    rename = text("UPDATE optimisation_trials SET key = :new WHERE optimisation_id = :id AND key = :old")
    for own_id, rule, proposal, task_id, number in connection.execute(text(PROVED)).all():
        for side, criteria in (("old", json.loads(rule)["criteria"]), ("new", json.loads(proposal))):
            old = blake2b(msgspec.json.encode([criteria, task_id, number]), digest_size=12).hexdigest()
            connection.execute(rename, {"id": own_id, "old": old, "new": f"{side} {task_id} {number}"})


def _endpoint(stored: Stored) -> Stored:
    whole: Stored = ENDPOINT | ENDPOINT_LIMITS | stored
    return whole | {"context_chars": None} if whole["context_chars"] == 60_000 else whole  # which meant "not set"


def _version(stored: Stored) -> Stored:
    return stored | {"endpoint": _endpoint(stored["endpoint"])}


def _criteria(stored: Stored) -> Stored:
    return THRESHOLDS | stored


def _fingerprint(judge: Stored) -> Stored:
    endpoint = judge["endpoint"]
    model = endpoint["kind"] if endpoint["kind"] == "key-content" else endpoint["model"]
    return {"model": model, "revision": 1} | {name: endpoint[name] for name in ("url", "parameters", "context_chars")}
