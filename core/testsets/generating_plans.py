"""Checking a request for cases and storing it, with its own copy of the material, ready to be run."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec.structs import replace

from core.i18n import UserError
from core.knowledge.passages import spread_passages
from core.store.case_lists import get_cases
from core.store.database import Store
from core.store.generations import Kind, Material, Passage, SourceFile, add_generation
from core.store.knowledge import Document, get_documents, text_of
from core.store.records import Version
from core.store.sets import get_set
from core.testsets.generating import STYLES
from core.testsets.generating_checks import questions_of
from core.values import Case

MOST_CASES, MOST_FILES = 200, 50
SPARE_CALLS = 5  # for each file: after this many more misses than cases, it is left alone


def most_calls(requested: int, files: int) -> int:
    """Retries of a call are not counted."""
    return 2 * requested + SPARE_CALLS * files


def check_size(count: int, files: int) -> None:
    if not 1 <= count <= MOST_CASES:
        raise UserError("Ask for 1 to {most} cases.", most=MOST_CASES)
    if not 1 <= files <= MOST_FILES:
        raise UserError("Choose 1 to {most} files.", most=MOST_FILES)


def plan_cases(
    store: Store, set_id: int, model: Version, document_ids: Sequence[int], count: int, scenarios: bool = False
) -> int:
    """The files take turns in the material, so whatever part of it is used is spread over them.

    What the set already covers comes last.
    """
    documents = get_documents(store, document_ids)
    check_size(count, len(documents))
    known = [stored.content for stored in get_cases(store, set_id) if stored.content.source]
    known = [case for case in known if bool(case.scenario) == scenarios]
    by_file = [_passages(store, each, known, most_calls(count, 1)) for each in documents]
    in_turn = [(file, passage) for row in zip_longest(*by_file) for file, passage in enumerate(row) if passage]
    in_turn.sort(key=lambda pair: len(pair[1].covered))
    pool = [Material(n, *each) for n, each in enumerate(in_turn[: most_calls(count, len(documents))])]
    files = tuple(SourceFile(each.name, each.fault) for each in documents)
    kind: Kind = "scenarios" if scenarios else "questions"
    return _add(store, set_id, pool, kind=kind, model=model, files=files, styles=(), requested=count)


def plan_phrasings(store: Store, set_id: int, model: Version, case_ids: Sequence[int], styles: Sequence[str]) -> int:
    originals = [stored.content for stored in get_cases(store, set_id, case_ids) if stored.content.turns]
    chosen = tuple(style for style in STYLES if style in styles)
    if not 1 <= len(originals) <= MOST_CASES:
        raise UserError("Choose 1 to {most} scripts to rephrase.", most=MOST_CASES)
    if not chosen:
        raise UserError("Choose at least one style.")
    pool = [Material(n, original=case) for n, case in enumerate(originals)]
    requested = len(pool) * len(chosen)
    return _add(store, set_id, pool, kind="phrasings", model=model, files=(), styles=chosen, requested=requested)


def _passages(store: Store, document: Document, known: Sequence[Case], most: int) -> list[Passage]:
    text = text_of(store, document.id)
    quoted = [(c.source.quote, questions_of(c)[0]) for c in known if c.source and c.source.file == document.name]
    return [
        replace(passage, covered=tuple(question for quote, question in quoted if quote in passage.text))
        for passage in (spread_passages(text, most + len(quoted)) if text else ())
    ]


def _add(store: Store, set_id: int, pool: Sequence[Material], **fields: object) -> int:
    with store.write():
        if get_set(store, set_id) is None:
            raise UserError("This test set has been deleted.")
        return add_generation(store, pool, set_id=set_id, **fields)
