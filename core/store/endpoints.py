"""Bots and judge models: a named draft, its published versions, and its keys, which are encrypted."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, func, or_, select

from turnscore.core.store.database import Store
from turnscore.core.store.keys import seal, unseal
from turnscore.core.store.names import by_reference, free_name, named, unique_name
from turnscore.core.store.tables.endpoints import endpoint_versions, endpoints, keys
from turnscore.core.store.tables.tasks import scorings, tasks
from turnscore.core.values.base import Value, storable
from turnscore.core.values.endpoints import Endpoint, same_address
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Version

Role = Literal["bot", "judge"]


class Profile(Value, frozen=True):
    id: int
    role: Role
    name: str
    draft: Endpoint
    demo: bool
    author: str
    created_at: datetime
    updated_at: datetime


def list_profiles(store: Store, role: Role) -> list[Profile]:
    return store.all(Profile, select(endpoints).where(endpoints.c.role == role).order_by(endpoints.c.id.desc()))


def get_profile(store: Store, endpoint_id: int) -> Profile | None:
    return store.first(Profile, select(endpoints).where(endpoints.c.id == endpoint_id))


def find_profile(store: Store, role: Role, name: str) -> Profile | None:
    return store.first(Profile, select(endpoints).where(endpoints.c.role == role, named(endpoints, name)))


def save_draft(store: Store, role: Role, own_id: int | None, name: str, draft: Endpoint, demo: bool = False) -> int:
    with store.write():
        name = unique_name(store, endpoints, name, own_id, endpoints.c.role == role)
        if own_id is None:
            return store.insert(endpoints, role=role, name=name, draft=draft, demo=demo)
        store.execute(endpoints.update().where(endpoints.c.id == own_id).values(name=name, draft=draft))
        return own_id


def publish(store: Store, endpoint_id: int, note: str = "", endpoint: Endpoint | None = None) -> Version:
    """Freezes the draft, or else `endpoint`.

    Unchanged settings make a version only with a note: a hosted bot can change behind them. A new price or
    concurrency changes no answer, so it goes into the latest version.
    """
    with store.write():
        if (profile := get_profile(store, endpoint_id)) is None:
            raise UserError("It has been deleted meanwhile.")
        endpoint, columns = endpoint or profile.draft, endpoint_versions.c
        latest = next(iter(versions_of(store, endpoint_id)), None)
        if latest is None or latest.endpoint.behaviour != endpoint.behaviour or note.strip():
            number = latest.number + 1 if latest else 1
            row = {"endpoint_id": endpoint_id, "number": number, "endpoint": endpoint, "note": storable(note.strip())}
            store.execute(endpoint_versions.insert().values(row))
        else:
            that = endpoint_versions.update().where(columns.endpoint_id == endpoint_id, columns.number == latest.number)
            store.execute(that.values(endpoint=endpoint))
        return versions_of(store, endpoint_id)[0]


def list_versions(store: Store, role: Role) -> list[Version]:
    return _versions(store, endpoints.c.role == role)


def versions_of(store: Store, endpoint_id: int) -> list[Version]:
    return _versions(store, endpoints.c.id == endpoint_id)


def find_version(store: Store, role: Role, reference: str) -> Version:
    return by_reference(reference, lambda name: _versions(store, endpoints.c.role == role, named(endpoints, name)))


def free_profile_name(store: Store, wanted: str) -> str:
    return free_name(store, endpoints, wanted)


def unfinished_tasks(store: Store, endpoint_id: int) -> list[str]:
    """The names of those that would call it if they went on."""

    def is_it(version: ColumnElement[Any]) -> ColumnElement[bool]:
        return func.json_extract_string(version, "$.endpoint_id") == str(endpoint_id)

    judged = tasks.c.id.in_(select(scorings.c.task_id).where(is_it(scorings.c.judge)))
    unfinished = tasks.c.id.in_(
        select(scorings.c.task_id).where(
            scorings.c.status != "done", or_(scorings.c.id == tasks.c.scoring_id, scorings.c.status == "running")
        )
    )
    query = select(tasks.c.name).where(unfinished, or_(is_it(tasks.c.bot), is_it(tasks.c.simulator), judged))
    return [name for (name,) in store.rows(query.order_by(tasks.c.id.desc()))]


def delete_profile(store: Store, endpoint_id: int) -> None:
    """Its keys go too. Tasks keep their own copy of the version they ran on."""
    store.erase(
        keys.delete().where(keys.c.endpoint_id == endpoint_id),
        endpoint_versions.delete().where(endpoint_versions.c.endpoint_id == endpoint_id),
        endpoints.delete().where(endpoints.c.id == endpoint_id),
    )


def _versions(store: Store, *where: ColumnElement[bool]) -> list[Version]:
    query = select(endpoint_versions, endpoints.c.name, endpoints.c.demo)
    query = query.join(endpoints, endpoints.c.id == endpoint_versions.c.endpoint_id).where(*where)
    return store.all(Version, query.order_by(endpoints.c.id.desc(), endpoint_versions.c.number.desc()))


def set_key(store: Store, endpoint_id: int, url: str, key: str) -> None:
    """An empty key removes the stored one."""
    with store.write():
        if spellings := list(_sealed_keys(store, endpoint_id, url)):
            store.erase(keys.delete().where(keys.c.endpoint_id == endpoint_id, keys.c.url.in_(spellings)))
        if key:
            store.execute(keys.insert().values(endpoint_id=endpoint_id, url=url, sealed=seal(store, key)))


def get_key(store: Store, endpoint_id: int, url: str) -> str:
    """Empty where there is none, or where it is lost."""
    found = _sealed_keys(store, endpoint_id, url)
    sealed = found.get(url) or next(iter(found.values()), None)
    return (sealed and unseal(store, sealed)) or ""


def key_is_lost(store: Store, endpoint_id: int, url: str) -> bool:
    """One is stored, but cannot be decrypted."""
    return bool(_sealed_keys(store, endpoint_id, url)) and not get_key(store, endpoint_id, url)


def _sealed_keys(store: Store, endpoint_id: int, url: str) -> dict[str, str]:
    stored = store.rows(select(keys.c.url, keys.c.sealed).where(keys.c.endpoint_id == endpoint_id))
    return {address: sealed for address, sealed in stored if same_address(address, url)}
