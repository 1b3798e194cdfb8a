from sqlalchemy import Column, String, Table

from core.store.tables.columns import metadata

settings = Table("settings", metadata, Column("name", String, primary_key=True), Column("value", String))
