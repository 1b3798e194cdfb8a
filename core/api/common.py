"""What every resource shares: the store, IDs, pages and the base of its types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from turnscore.core.access.origins import language_of
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import Language

T = TypeVar("T")

LARGEST_ID = 10**9 - 1
MOST_ITEMS = 500


class Model(BaseModel):
    """An answer. Only the fields that it names leave the server."""

    model_config = ConfigDict(from_attributes=True)


class Body(BaseModel):
    """A request. A misspelt field is refused, rather than ignored."""

    model_config = ConfigDict(extra="forbid")


class Page(Model, Generic[T]):
    items: list[T]
    total: int
    offset: int
    limit: int


@dataclass
class Window:
    offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
    limit: Annotated[int, Query(ge=1, le=MOST_ITEMS)] = 50

    def of(self, every: Sequence[T], load: Callable[[Sequence[T]], Sequence[object]] = list) -> dict[str, Any]:
        """`load` is given only this page's part."""
        items = load(every[self.offset : self.offset + self.limit])
        return {"items": items, "total": len(every), "offset": self.offset, "limit": self.limit}


# A dependency that is not async costs each request a trip to another thread.
async def _store(request: Request) -> Store:
    store: Store = request.app.state.open_store()
    return store


async def _language(request: Request) -> Language:
    return language_of(request)


TheStore = Annotated[Store, Depends(_store)]
TheLanguage = Annotated[Language, Depends(_language)]
Paging = Annotated[Window, Depends()]
PathId = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Id = Annotated[int, Field(ge=1, le=LARGEST_ID, strict=True)]
Score = Annotated[int, Field(ge=0, le=2, strict=True)]
