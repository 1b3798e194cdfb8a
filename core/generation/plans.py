"""Checking a request for cases and storing it, with its own copy of the material, ready to be run."""

from collections.abc import Sequence
from itertools import islice, zip_longest

from turnscore.core.generation.asking import STYLES
from turnscore.core.generation.checks import resting_on
from turnscore.core.knowledge.passages import spread_passages
from turnscore.core.store.cases import CaseFilter, case_ids, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.generations import Kind, Material, Passage, SourceFile, add_generation, fruitless_passages
from turnscore.core.store.knowledge import Document, get_documents, text_of
from turnscore.core.store.sets import get_set
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Version

MOST_CASES, MOST_FILES, MOST_DRAFTS = 200, 50, 500
RETRY_CALLS = 20
SPARE_CALLS = 5  # for each file: after this many more misses than cases, it is left alone


def most_calls(requested: int, files: int, kind: Kind = "questions") -> int:
    """Every request counts, so there is room for retries. An unanswerable question takes a second call to check."""
    return (4 if kind == "unanswerable" else 2) * requested + SPARE_CALLS * files + RETRY_CALLS


def check_size(count: int, files: int) -> None:
    if not 1 <= count <= MOST_CASES:
        raise UserError("Ask for 1 to {most} cases.", most=MOST_CASES)
    if not 1 <= files <= MOST_FILES:
        raise UserError("Choose 1 to {most} files.", most=MOST_FILES)


def cases_of_kind(store: Store, set_id: int, scenarios: bool) -> list[Case]:
    """A question and a scenario on the same fact are different tests."""
    return [stored.content for stored in get_cases(store, set_id) if bool(stored.content.scenario) == scenarios]


def plan_cases(
    store: Store, set_id: int, model: Version, document_ids: Sequence[int], count: int, kind: Kind = "questions"
) -> int:
    """The files take turns in the material, so whatever part of it is used is spread over them."""
    documents = get_documents(store, document_ids)
    check_size(count, len(documents))
    known, fruitless = cases_of_kind(store, set_id, kind == "scenarios"), fruitless_passages(store, set_id, kind)
    by_file = [_passages(store, each, known, fruitless, most_calls(count, 1)) for each in documents]
    in_turn = [(file, passage) for row in zip_longest(*by_file) for file, passage in enumerate(row) if passage]
    pool = [Material(n, *each) for n, each in enumerate(in_turn[: most_calls(count, len(documents))])]
    return _add(store, set_id, pool, kind=kind, model=model, files=_files(documents), styles=(), requested=count)


def undrafted(store: Store, set_id: int) -> list[Material]:
    """The first questions that have neither an expected answer nor a draft of one."""
    lacking = get_cases(store, set_id, case_ids(store, set_id, CaseFilter(lacks_answer=True)))
    places = (
        (stored, index)
        for stored in lacking
        for index, turn in enumerate(stored.content.turns)
        if turn.lacks_answer and not turn.draft
    )
    return [
        Material(n, original=stored.content, case_id=stored.id, turn=index)
        for n, (stored, index) in enumerate(islice(places, MOST_DRAFTS))
    ]


def plan_drafts(store: Store, set_id: int, model: Version, document_ids: Sequence[int]) -> int:
    documents = get_documents(store, document_ids)
    check_size(1, len(documents))
    if not (pool := undrafted(store, set_id)):
        raise UserError("Every question has an expected answer, a check or a draft.")
    return _add(
        store, set_id, pool, kind="drafts", model=model, files=_files(documents), styles=(), requested=len(pool)
    )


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


def _files(documents: Sequence[Document]) -> tuple[SourceFile, ...]:
    return tuple(SourceFile(each.name, each.fault, each.id) for each in documents)


def _passages(store: Store, document: Document, known: Sequence[Case], fruitless: set[str], most: int) -> list[Passage]:
    """Untried ones first, then those that the set has the fewest cases from, and last those that gave nothing."""
    text = text_of(store, document.id)
    own = [case for case in known if case.source and case.source.file == document.name]
    passages = spread_passages(text, most + len(own) + len(fruitless)) if text else []
    return sorted(passages, key=lambda passage: (passage.text in fruitless, len(resting_on(passage.text, own))))


def _add(store: Store, set_id: int, pool: Sequence[Material], **fields: object) -> int:
    with store.write():
        if get_set(store, set_id) is None:
            raise UserError("This test set has been deleted.")
        return add_generation(store, pool, set_id=set_id, **fields)
