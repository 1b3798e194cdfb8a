"""Each case gets the UID by which an export knows it."""

from sqlalchemy import Connection


def upgrade(connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE cases ADD uid VARCHAR")
    connection.exec_driver_sql("UPDATE cases SET uid = 'case-' || left(md5(id || content), 16)")
