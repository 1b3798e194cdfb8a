"""A conversation without an ID is found by its time as its file wrote it, which its content has kept."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE log_conversations ADD clock TIMESTAMP")
    clock = """CAST(regexp_extract(content, '^{"id":"","time":"([-0-9]+T[0-9:.]+)', 1) AS TIMESTAMP)"""
    connection.exec_driver_sql(f"""UPDATE log_conversations SET clock = {clock} WHERE content LIKE '{{"id":"",%'""")
