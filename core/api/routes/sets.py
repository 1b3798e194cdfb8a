"""Test sets and their cases."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from msgspec import convert
from pydantic import Field

from turnscore.core.api.common import MOST_ITEMS, Body, Model, Page, Paging, PathId, TheLanguage, TheStore
from turnscore.core.api.errors import StatusError, TheSet, find_set
from turnscore.core.store import sets
from turnscore.core.store.cases import CaseFilter, Origin, StoredCase, case_ids, get_cases
from turnscore.core.store.database import Store
from turnscore.core.testsets import managing
from turnscore.core.testsets.appending import Addition, append, new_set
from turnscore.core.testsets.importing import Choices, read_cases
from turnscore.core.values.base import storable
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import UserError

router = APIRouter(prefix="/sets", tags=["Test sets"])


class NewSet(Body):
    name: str
    description: str = ""


class CaseSet(Model):
    id: int
    name: str
    description: str
    size: int
    single_turn: int
    multi_turn: int
    author: str
    created_at: datetime
    updated_at: datetime


class ScriptTurn(Model, Body):
    question: str | None = Field(description="null where the bot speaks first")
    expected: str | None = None
    historical_reply: str | None = None
    checks: list[str] = Field([], description="each as “type: value”")


class Scenario(Model, Body):
    situation: str
    outcome: str
    persona: str = ""


class CaseContent(Model, Body):
    """A script (`turns`) or a scenario."""

    turns: list[ScriptTurn] = Field([])
    scenario: Scenario | None = None
    session_id: str | None = None
    tags: list[str] = Field([])
    enabled: bool = True
    flaky: bool = False
    must_pass: bool = False
    checks: list[str] = Field([], description="on the session as a whole")
    outcome: str | None = Field(None, description="what a script should achieve by its end")
    fields: dict[str, str] = Field({}, description="its other columns, by name. An edit that gives none keeps them")


class SetCase(Model):
    id: int
    position: int
    origin: Origin
    author: str
    updated_at: datetime
    content: CaseContent


class NewCases(Body):
    cases: list[CaseContent] = Field(min_length=1, max_length=MOST_ITEMS)


class Upload(Body):
    file: UploadFile
    map: list[str] = Field([], description="FIELD=COLUMN")
    header_row: int | None = None
    no_header: bool = False
    bot_speaker: list[str] = Field([])


class Added(Model):
    added: int
    already_in_set: int
    updated: int = Field(description="of those already in the set")


class Imported(Added):
    rows: int
    scores_updated: int
    repeats: int
    skipped: list[str]
    skipped_rows: int
    notes: list[str]


@router.get("", response_model=Page[CaseSet])
def list_sets(store: TheStore, paging: Paging, search: str = "") -> Any:
    return paging.of(sets.list_sets(store, search))


@router.post("", response_model=CaseSet, status_code=201)
def create_set(store: TheStore, body: NewSet) -> Any:
    return find_set(store, new_set(store, body.name, body.description)[0])


@router.get("/{set_id}", response_model=CaseSet)
def get_set(found: TheSet) -> Any:
    return found


@router.put("/{set_id}", response_model=CaseSet)
def edit_set(store: TheStore, found: TheSet, body: NewSet) -> Any:
    managing.edit_set(store, found, body.name, body.description, found.bot_ids)
    return find_set(store, found.id)


@router.delete("/{set_id}", status_code=204)
def delete_set(store: TheStore, found: TheSet) -> None:
    """Tasks keep their own copy of the cases."""
    managing.remove_set(store, found.id)


@router.post("/{set_id}/import", response_model=Imported)
def import_file(
    store: TheStore,
    found: TheSet,
    language: TheLanguage,
    form: Annotated[Upload, Form(media_type="multipart/form-data")],
) -> Any:
    """Adds the cases in a CSV, TSV, XLS, XLSX or JSON Lines file, all or none, like `turnscore sets import`."""
    choices = Choices([*filter(None, form.map)], form.header_row, form.no_header, [*filter(None, form.bot_speaker)])
    imported = read_cases([(form.file.filename or "", form.file.file.read())], choices)
    addition, report = append(store, found.id, imported.incoming, "imported"), imported.report
    notes = {name: [note.text(language) for note in getattr(report, name)] for name in ("skipped", "notes")}
    counts = {"rows": report.rows, "repeats": report.repeats, "scores_updated": addition.scored}
    counts["skipped_rows"] = report.skipped_rows
    return _added(addition) | counts | notes


@router.get("/{set_id}/cases", response_model=Page[SetCase])
def list_cases(store: TheStore, found: TheSet, paging: Paging, search: str = "", tag: str | None = None) -> Any:
    ids = case_ids(store, found.id, CaseFilter(search, tag=tag and storable(tag)))
    return paging.of(ids, lambda part: get_cases(store, found.id, part))


@router.post("/{set_id}/cases", response_model=Added)
def add_cases(store: TheStore, found: TheSet, body: NewCases) -> Any:
    """A case that the set already has is updated and not added again, so a request can be repeated."""
    return _added(append(store, found.id, [managing.tidy_case(_case(each)) for each in body.cases], "typed"))


@router.put("/{set_id}/cases/{case_id}", response_model=SetCase)
def edit_case(store: TheStore, found: TheSet, case_id: PathId, body: CaseContent) -> Any:
    managing.rewrite_case(store, _stored(store, found.id, case_id), _case(body))
    return _stored(store, found.id, case_id)


@router.delete("/{set_id}/cases/{case_id}", status_code=204)
def delete_case(store: TheStore, found: TheSet, case_id: PathId) -> None:
    managing.remove_cases(store, found.id, [_stored(store, found.id, case_id).id])


def _case(content: CaseContent) -> Case:
    if content.turns and content.scenario:
        raise UserError("A case has either turns or a scenario, not both.")
    return convert(content.model_dump(), Case)


def _stored(store: Store, set_id: int, case_id: int) -> StoredCase:
    if found := get_cases(store, set_id, [case_id]):
        return found[0]
    raise StatusError(404, UserError("This test set has no such case."))


def _added(addition: Addition) -> dict[str, int]:
    return {"added": len(addition.new), "already_in_set": len(addition.known), "updated": len(addition.updated)}
