"""Accounts, their logins and tokens, and the server's settings."""

from sqlalchemy import Column, Integer, String, Table

from turnscore.core.store.tables.columns import Moment, flag, identity, metadata, now

accounts = Table(
    "accounts",
    metadata,
    identity("accounts"),
    Column("name", String, nullable=False),
    flag("admin"),
    Column("password_hash", String, nullable=False),
    Column("created_at", Moment, default=now),
)

# Browser logins and API tokens. Only a digest of the secret is kept.
credentials = Table(
    "credentials",
    metadata,
    identity("credentials"),
    Column("account_id", Integer, nullable=False),
    Column("kind", String, nullable=False),
    Column("label", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("created_at", Moment, default=now),
)


settings = Table("settings", metadata, Column("name", String, primary_key=True), Column("value", String))
