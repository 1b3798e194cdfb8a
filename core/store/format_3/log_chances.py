"""A logged conversation keeps its chance of being drawn, where it kept the first task that could have drawn it."""

from sqlalchemy import Connection

DROPPED = ["log_conversations.draw"]

# Of each day's conversations that first stood in the same draw, the share that was taken.
CHANCES = """
UPDATE log_conversations AS own SET chance = drawn.share
FROM (
    SELECT bot_id, day, draw, avg(CAST(key IN (SELECT key FROM log_sessions) AS INTEGER)) AS share
    FROM log_conversations WHERE draw IS NOT NULL GROUP BY ALL
) AS drawn
WHERE (own.bot_id, own.day, own.draw) = (drawn.bot_id, drawn.day, drawn.draw) AND own.draw IS NOT NULL
"""


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE log_conversations ADD chance DOUBLE")
    connection.exec_driver_sql(CHANCES)
