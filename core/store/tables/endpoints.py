"""Bots and judge models: a draft each, its published versions, and its keys."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Json, created, flag, identity, metadata, updated
from turnscore.core.values.endpoints import Endpoint

endpoints = Table(
    "endpoints",
    metadata,
    identity("endpoints"),
    Column("role", String),
    Column("name", String),
    Column("draft", Json(Endpoint)),
    flag("demo"),
    *created(),
    updated(),
)

endpoint_versions = Table(
    "endpoint_versions",
    metadata,
    Column("endpoint_id", Integer),
    Column("number", Integer),
    Column("endpoint", Json(Endpoint)),
    Column("note", String),
    *created(),
)

# A key belongs to the address it was entered for, so editing the address cannot send it elsewhere.
keys = Table("keys", metadata, Column("endpoint_id", Integer), Column("url", String), Column("sealed", String))
