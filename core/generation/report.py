"""What came of a generation, in all and for each file."""

from collections.abc import Sequence
from typing import Literal

from turnscore.core.store.database import Store
from turnscore.core.store.generations import Generation, Material, SourceFile, Status, materials_of
from turnscore.core.store.work import UNFINISHED
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Language, Message

FileState = Literal["waiting", "running", "done", "partial", "failed", "empty", "unused"]

DROPS = {
    "quote": Message("The quote is not in the document, or too short"),
    "leaning": Message("The question needs the document at hand"),
    "language": Message("Written in another language"),
    "repeat": Message("Repeats another case"),
    "answered": Message("The documents answer it after all"),
    "unanswered": Message("No answer was found in the documents"),
}
NOTHING_USABLE = Message("the passages that were tried gave no usable case")


class FileResult(Value, frozen=True):
    name: str
    state: FileState
    generated: int
    error: str | None = None


def file_results(store: Store, generation: Generation, language: Language = "en") -> list[FileResult]:
    if generation.kind == "drafts":  # they search the files together
        return []
    pool = materials_of(store, generation.id)
    return [
        _result(generation, file, [each for each in pool if each.file == n], language)
        for n, file in enumerate(generation.files)
    ]


def final_status(generation: Generation, files: Sequence[FileResult]) -> Status:
    if generation.generated == generation.requested and all(file.state != "failed" for file in files):
        return "done"
    return "partial" if generation.generated else "failed"


def summary(generation: Generation, files: Sequence[FileResult]) -> list[Message]:
    """Why it is not done. Empty where it is, or may yet be."""
    if generation.status not in ("partial", "failed"):
        return []
    failed = sum(file.state == "failed" for file in files)
    notes = [Message("Files that failed: {n} of {total}.", n=failed, total=len(files))] if failed else []
    if generation.generated == generation.requested or (files and all(file.fault for file in generation.files)):
        return notes
    if generation.stopped:
        return [*notes, Message("It was stopped before the end.")]
    if generation.failure:
        return [*notes, generation.failure.message]
    if generation.kind == "drafts":
        return [Message("The documents gave no answer to the other questions.")]
    if dropped := sum(generation.dropped.values()):
        notes.append(Message("Cases dropped by the checks: {n:,}.", n=dropped))
    if not files:
        return notes
    return [*notes, Message("The content gave too few distinct, supported cases. Add files, or ask for fewer.")]


def _result(generation: Generation, file: SourceFile, pool: Sequence[Material], language: Language) -> FileResult:
    if file.fault:
        return FileResult(file.name, "failed", 0, file.fault[language])
    count = sum(len(each.written) for each in pool)
    error = next((each.failure.message.text(language) for each in pool if each.failure), None)
    if error:
        return FileResult(file.name, "partial" if count else "failed", count, error)
    if not count and any(each.spent for each in pool):
        return FileResult(file.name, "empty", 0, NOTHING_USABLE.text(language))
    if generation.status in UNFINISHED:
        return FileResult(file.name, "running" if count else "waiting", count)
    return FileResult(file.name, "done" if count else "unused", count)
