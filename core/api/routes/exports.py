"""Files to download, the same as the dashboard's."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from turnscore.core.access.backups import backup_chunks, backup_name
from turnscore.core.analysis.export import Format, export_results
from turnscore.core.api.common import TheLanguage, TheStore
from turnscore.core.api.errors import TheScoring, TheSet, TheTask
from turnscore.core.api.routes.comparisons import TheComparison
from turnscore.core.cli.wire import pieces
from turnscore.core.reports.comparison import comparison_report
from turnscore.core.reports.task import task_report
from turnscore.core.testsets import managing

router = APIRouter(tags=["Exports"], default_response_class=StreamingResponse)

MEDIA_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
    "zip": "application/zip",
}


def _one_of(*formats: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {MEDIA_TYPES[format]: {} for format in formats}}}


@router.get("/sets/{set_id}/export", responses=_one_of("jsonl", "csv", "xlsx"))
def export_set(store: TheStore, found: TheSet, format: managing.Format = "jsonl") -> StreamingResponse:
    return _file(f"set-{found.id}", format, [managing.export_set(store, found.id, format)])


@router.get("/tasks/{task_id}/export", responses=_one_of("jsonl", "csv", "xlsx", "html"))
def export_task(
    store: TheStore,
    task: TheTask,
    scoring: TheScoring,
    language: TheLanguage,
    format: Literal[Format, "html"] = "jsonl",
) -> StreamingResponse:
    if format == "html":
        return _file(f"task-{task.id}", format, [task_report(store, task, scoring, language)])
    return _file(f"task-{task.id}", format, export_results(store, scoring, format, language))


@router.get("/comparisons/{task_a}/{task_b}/export", responses=_one_of("html"))
def export_comparison(store: TheStore, compared: TheComparison, language: TheLanguage) -> StreamingResponse:
    return _file("comparison", "html", [comparison_report(store, compared.sides, language)])


@router.get("/backup", responses=_one_of("zip"))
def download_backup(store: TheStore, with_keys: bool = False) -> StreamingResponse:
    """The whole store, for admins. With the keys, whoever has the file can use them."""
    return _file(backup_name().removesuffix(".zip"), "zip", backup_chunks(store, with_keys))


def _file(name: str, format: str, chunks: Iterable[bytes]) -> StreamingResponse:
    rest = pieces(chunks)
    first = next(rest, b"")  # a refusal has to come before the status is sent
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return StreamingResponse(chain([first], rest), media_type=MEDIA_TYPES[format], headers=headers)
