"""What people ask a model to write. Each function starts the work and returns its generation, or stores nothing."""

from collections.abc import Sequence

from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.generation import runner
from turnscore.core.generation.plans import plan_cases, plan_drafts, plan_phrasings
from turnscore.core.knowledge.extracting import prepare
from turnscore.core.store.database import Store
from turnscore.core.store.generations import Generation, Kind, generations_of
from turnscore.core.store.knowledge import Base, add_document, ensure_base, get_documents, list_bases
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


def usual_bases(store: Store, case_set: CaseSet | None) -> list[Base]:
    """Of those with text: the ones that the set was last written from, else its namesake, else the newest."""
    bases = [base for base in list_bases(store) if base.processed]
    earlier = generations_of(store, case_set.id) if case_set else []
    files = next((generation.files for generation in earlier if generation.files), ())
    used = {document.base_id for document in get_documents(store, [file.document_id for file in files])}
    namesakes = [base for base in bases if case_set and base.name == case_set.name]
    return [base for base in bases if base.id in used] or namesakes or bases[:1]


def _start(store: Store, generation_id: int, key: str = "") -> Generation:
    runner.start(store, generation_id, key=key)
    return runner.stored(store, generation_id)
