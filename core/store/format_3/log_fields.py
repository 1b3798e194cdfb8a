"""A log's fields and rating scale are those of the conversations that it holds, and not of those that it once held."""

from sqlalchemy import Connection

DROPPED = ["logs.top_rating"]


def upgrade(connection: Connection) -> None:
    held = "SELECT DISTINCT bot_id, split_part(unnest(labels), '=', 1) FROM log_conversations"
    names = {tuple(row) for row in connection.exec_driver_sql(held)}
    for bot_id, fields in connection.exec_driver_sql("SELECT bot_id, fields FROM logs").all():
        kept = [name for name in fields if (bot_id, name) in names]
        connection.exec_driver_sql("UPDATE logs SET fields = $1 WHERE bot_id = $2", (kept, bot_id))
