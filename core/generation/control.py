"""What people ask a model to write. Each function starts the work and returns its generation, or stores nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.generation import runner
from turnscore.core.generation.plans import plan_cases, plan_drafts, plan_phrasings
from turnscore.core.knowledge.extracting import prepare
from turnscore.core.store.database import Store
from turnscore.core.store.generations import Generation, Kind, generations_of
from turnscore.core.store.knowledge import Document, add_document, ensure_base, get_documents
from turnscore.core.store.sets import CaseSet
from turnscore.core.tasks.choosing import JudgeChoice, chosen_judge
from turnscore.core.testsets.appending import ensure_set
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Version


def generate_cases(
    store: Store, set_name: str, model: Version, document_ids: Sequence[int], count: int, kind: Kind, key: str = ""
) -> Generation:
    """For the set with this name, which is created if there is none."""
    with store.write():
        return _start(store, plan_cases(store, ensure_set(store, set_name), model, document_ids, count, kind), key)


def generate_from_files(
    store: Store, name: str, judge: JudgeChoice, files: Sequence[tuple[str, bytes]], count: int, kind: Kind, key: str
) -> Generation:
    """The files, each a name and its content, are kept in a knowledge base with the set's name."""
    uploads = [prepare(*file) for file in files]
    with store.write():
        if not (model := chosen_judge(store, judge, default_judge(store))).is_model:
            raise UserError(
                "Generating needs a model. Give --judge-url and --judge-model, or name a stored one with --judge."
            )
        base_id = ensure_base(store, name)
        ids = [add_document(store, base_id, *each) for each in uploads]
        return generate_cases(store, name, model, ids, count, kind, key)


def draft_answers(store: Store, set_id: int, model: Version, document_ids: Sequence[int]) -> Generation:
    with store.write():
        return _start(store, plan_drafts(store, set_id, model, document_ids))


def rephrase_cases(
    store: Store, set_id: int, model: Version, case_ids: Sequence[int], styles: Sequence[str]
) -> Generation:
    with store.write():
        return _start(store, plan_phrasings(store, set_id, model, case_ids, styles))


class LastChoice(NamedTuple):
    """What a set was last written from, and by. A form starts there, so that a file that was left out stays out."""

    model: Version | None
    documents: list[Document]


def last_choice(store: Store, case_set: CaseSet | None) -> LastChoice:
    earlier = generations_of(store, case_set.id) if case_set else []
    files = next((generation.files for generation in earlier if generation.files), ())
    return LastChoice(earlier[0].model if earlier else None, get_documents(store, [each.document_id for each in files]))


def _start(store: Store, generation_id: int, key: str = "") -> Generation:
    runner.start(store, generation_id, key=key)
    return runner.stored(store, generation_id)
