"""Accounts with their logins and tokens. Change them through `core.access`, which keeps a copy in memory."""

from datetime import datetime
from typing import Literal

from sqlalchemy import select

from turnscore.core.store.database import Store
from turnscore.core.store.tables.accounts import accounts, credentials
from turnscore.core.values.authors import Person
from turnscore.core.values.base import Value

Kind = Literal["login", "token"]


class Account(Value, frozen=True):
    id: int
    name: str
    admin: bool
    password_hash: str
    created_at: datetime

    @property
    def person(self) -> Person:
        return Person(self.name, self.admin)


class Credential(Value, frozen=True):
    id: int
    account_id: int
    kind: Kind
    label: str
    digest: str
    created_at: datetime


def all_accounts(store: Store) -> list[Account]:
    return store.all(Account, select(accounts).order_by(accounts.c.id))


def insert_account(store: Store, name: str, admin: bool, password_hash: str) -> None:
    store.insert(accounts, name=name, admin=admin, password_hash=password_hash)


def update_account(store: Store, account_id: int, **values: object) -> None:
    store.execute(accounts.update().where(accounts.c.id == account_id).values(values))


def delete_account(store: Store, account_id: int) -> None:
    store.erase(
        credentials.delete().where(credentials.c.account_id == account_id),
        accounts.delete().where(accounts.c.id == account_id),
    )


def all_credentials(store: Store) -> list[Credential]:
    return store.all(Credential, select(credentials).order_by(credentials.c.id))


def insert_credential(store: Store, account_id: int, kind: Kind, label: str, digest: str) -> None:
    store.insert(credentials, account_id=account_id, kind=kind, label=label, digest=digest)


def delete_credentials(store: Store, ended: list[Credential]) -> None:
    store.execute(credentials.delete().where(credentials.c.id.in_([each.id for each in ended])))
