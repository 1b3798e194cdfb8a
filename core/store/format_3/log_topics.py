"""A field called topic becomes the conversation's topic, which has columns of its own."""

from sqlalchemy import Connection

IS_TOPIC = "lambda label: starts_with(lower(label), 'topic=')"
STEPS = (
    "ALTER TABLE log_conversations ADD topic VARCHAR",
    "ALTER TABLE log_conversations ADD topic_source VARCHAR",
    f"""UPDATE log_conversations
    SET topic = list_filter(labels, {IS_TOPIC})[1][7:], topic_source = 'column',
        labels = list_filter(labels, lambda label: NOT starts_with(lower(label), 'topic='))
    WHERE len(list_filter(labels, {IS_TOPIC})) > 0""",
    "UPDATE logs SET fields = list_transform(fields, lambda name: if(lower(name) = 'topic', 'topic', name))",
)


def upgrade(connection: Connection) -> None:
    for step in STEPS:
        connection.commit()  # DuckDB cannot alter a table that its transaction has updated
        connection.exec_driver_sql(step)
