"""Bots and judges, to choose from. Addresses and headers stay out, since either can hold a key."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter

from turnscore.core.api.common import Model, Page, Paging, TheStore
from turnscore.core.store.endpoints import list_versions

router = APIRouter(tags=["Bots and judges"])


class Endpoint(Model):
    kind: str
    model: str


class Version(Model):
    """A task names it as NAME@NUMBER, or the latest as NAME."""

    name: str
    number: int
    endpoint: Endpoint
    note: str
    author: str
    created_at: datetime


@router.get("/bots", response_model=Page[Version])
def list_bot_versions(store: TheStore, paging: Paging) -> Any:
    return paging.of(list_versions(store, "bot"))


@router.get("/judges", response_model=Page[Version])
def list_judge_versions(store: TheStore, paging: Paging) -> Any:
    """The judge models. `key-content` is always there too."""
    return paging.of(list_versions(store, "judge"))
