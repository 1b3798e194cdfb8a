"""Alerts that have yet to reach their channels."""

from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import select

from turnscore.core.store.database import Store
from turnscore.core.store.tables.schedules import deliveries
from turnscore.core.values.base import Value


class Delivery(Value, frozen=True):
    key: str
    channel_id: int
    title: str
    body: str
    created_at: datetime
    due_at: datetime | None  # of the next try, once one has failed
    tries: int


def add_delivery(store: Store, delivery: Delivery) -> None:
    store.execute(deliveries.insert().values(asdict(delivery)))


def list_deliveries(store: Store) -> list[Delivery]:
    """The oldest first."""
    return store.all(Delivery, select(deliveries).order_by(deliveries.c.created_at))


def postpone_delivery(store: Store, delivery: Delivery, due_at: datetime) -> None:
    store.execute(
        deliveries.update().where(deliveries.c.key == delivery.key).values(due_at=due_at, tries=delivery.tries + 1)
    )


def drop_delivery(store: Store, delivery: Delivery) -> None:
    store.execute(deliveries.delete().where(deliveries.c.key == delivery.key))
