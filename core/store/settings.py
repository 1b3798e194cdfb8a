from typing import TypeVar

from msgspec import json
from sqlalchemy import select

from turnscore.core.store.database import Store, remembered
from turnscore.core.store.tables.accounts import settings

T = TypeVar("T")


def get_setting(store: Store, name: str, default: T) -> T:
    value = _stored(store, name)
    return default if value is None else json.decode(value, type=type(default))


def set_setting(store: Store, name: str, value: object) -> None:
    row = settings.insert().values(name=name, value=json.encode(value).decode())
    store.execute(settings.delete().where(settings.c.name == name), row)


@remembered
def _stored(store: Store, name: str) -> str | None:
    value: str | None = store.scalar(select(settings.c.value).where(settings.c.name == name))
    return value
