"""A run's status, failure and spending cap move from the task to its scorings."""

from sqlalchemy import Connection

DROPPED = ["tasks.status", "tasks.failure", "tasks.max_cost", "tasks.rescoring"]

COLUMNS = """
ALTER TABLE tasks ADD last_run_scoring_id INTEGER;
ALTER TABLE scorings ADD plays BOOLEAN DEFAULT 'false';
"""
# A task that was re-scoring worked on its latest scoring, if that had yet to complete.
LAST_RUN = """
UPDATE tasks SET last_run_scoring_id = coalesce((
    SELECT id FROM scorings WHERE tasks.rescoring AND completed_at ISNULL
    AND id = (SELECT max(id) FROM scorings WHERE task_id = tasks.id)), scoring_id)
"""
# The first scoring was made with the task. A re-score that stood took over the playing when the task was resumed.
PLAYING = """
UPDATE scorings SET plays = true, max_cost = tasks.max_cost FROM tasks
WHERE scorings.id = if(tasks.rescoring, (SELECT min(id) FROM scorings own WHERE own.task_id = tasks.id), scoring_id)
"""
# Only a re-score that ended without standing had a status of its own.
STATUS = """
UPDATE scorings SET
    status = CASE
        WHEN scorings.id = last_run_scoring_id AND tasks.status = 'running' THEN 'running'
        WHEN scorings.id = scoring_id AND tasks.status <> 'running' THEN tasks.status
        WHEN completed_at ISNULL THEN coalesce(scorings.status, 'stopped')
        WHEN (SELECT count(*) FROM sessions WHERE task_id = tasks.id)
            > (SELECT count(*) FROM transcripts WHERE task_id = tasks.id) THEN 'stopped'
        ELSE 'done' END,
    failure = if(scorings.id = scoring_id, tasks.failure, scorings.failure)
FROM tasks WHERE tasks.id = scorings.task_id
"""


def upgrade(connection: Connection) -> None:
    for statement in (COLUMNS, LAST_RUN, PLAYING, STATUS):
        connection.exec_driver_sql(statement)
