"""Schedules, and the channels of their alerts."""

from sqlalchemy import select

from turnscore.core.store.database import Store
from turnscore.core.store.keys import seal, unseal
from turnscore.core.store.names import named, unique_name
from turnscore.core.store.tables.schedules import channels, deliveries, scheduled_tasks, schedules
from turnscore.core.values.schedules import Channel, Schedule


def list_schedules(store: Store) -> list[Schedule]:
    return store.all(Schedule, select(schedules).order_by(schedules.c.id.desc()))


def get_schedule(store: Store, schedule_id: int) -> Schedule | None:
    return store.first(Schedule, select(schedules).where(schedules.c.id == schedule_id))


def schedules_named(store: Store, name: str) -> list[Schedule]:
    return store.all(Schedule, select(schedules).where(named(schedules, name)))


def insert_schedule(store: Store, **fields: object) -> int:
    return store.insert(schedules, **fields)


def update_schedule(store: Store, schedule_id: int, **changes: object) -> None:
    store.execute(schedules.update().where(schedules.c.id == schedule_id).values(changes))


def delete_schedule(store: Store, schedule_id: int) -> None:
    """Deletes the schedule, and keeps the tasks that it started."""
    store.erase(
        scheduled_tasks.delete().where(scheduled_tasks.c.schedule_id == schedule_id),
        schedules.delete().where(schedules.c.id == schedule_id),
    )


def link_task(store: Store, schedule_id: int, task_id: int) -> None:
    store.execute(scheduled_tasks.insert().values(schedule_id=schedule_id, task_id=task_id))


def task_ids_of(store: Store, schedule_id: int) -> list[int]:
    """Latest first."""
    query = select(scheduled_tasks.c.task_id).where(scheduled_tasks.c.schedule_id == schedule_id)
    return sorted((task_id for (task_id,) in store.rows(query)), reverse=True)


def list_channels(store: Store) -> list[Channel]:
    return store.all(Channel, select(*channels.c[Channel.__struct_fields__]).order_by(channels.c.id))


def insert_channel(store: Store, name: str, address: str, **fields: object) -> int:
    with store.write():
        name = unique_name(store, channels, name, None)
        return store.insert(channels, name=name, sealed=seal(store, address), **fields)


def address_of(store: Store, channel_id: int) -> str | None:
    """None if the secret that it was encrypted with is lost."""
    sealed = store.scalar(select(channels.c.sealed).where(channels.c.id == channel_id))
    return unseal(store, sealed) if sealed else None


def update_channel(store: Store, channel_id: int, **changes: object) -> None:
    store.execute(channels.update().where(channels.c.id == channel_id).values(changes))


def delete_channel(store: Store, channel_id: int) -> None:
    store.erase(
        deliveries.delete().where(deliveries.c.channel_id == channel_id),
        channels.delete().where(channels.c.id == channel_id),
    )
