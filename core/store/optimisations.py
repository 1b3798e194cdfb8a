"""Optimisations: their sessions, the answers that they have paid for, and what each has learned from."""

from collections.abc import Sequence
from typing import Literal

from sqlalchemy import ColumnElement, select

from turnscore.core.store.database import Store
from turnscore.core.store.rules import save_rule, tidy_criteria
from turnscore.core.store.tables.rules import examples, learned_cases, lineage, optimisations, proposals, trials
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Example, Optimisation, Proof, Proposal
from turnscore.core.values.records import RuleVersion, Version
from turnscore.core.values.scores import Criteria, Verdict

Side = Literal["old", "new"]


def add_optimisation(store: Store, rule: RuleVersion, judge: Version, sessions: Sequence[Example], spare: int) -> int:
    cases = {each.case_key for each in sessions}
    sizes = {"learned": len(sessions), "held_out": len(cases), "spare": spare, "budget": 0, "calls": 0}
    with store.write():
        new_id = store.insert(optimisations, rule_id=rule.rule_id, rule=rule, judge=judge, status="ready", **sizes)
        own = {"optimisation_id": new_id}
        rows = ({**own, "task_id": each.task_id, "position": n, "content": each} for n, each in enumerate(sessions))
        store.insert_many(examples, rows)
        store.insert_many(learned_cases, ({**own, "case_key": key} for key in cases))
        return new_id


def get_optimisation(store: Store, optimisation_id: int) -> Optimisation:
    if found := _optimisations(store, optimisations.c.id == optimisation_id):
        return found[0]
    raise UserError("It has been deleted meanwhile.")


def optimisations_of(store: Store, rule_id: int) -> list[Optimisation]:
    """Latest first."""
    return _optimisations(store, optimisations.c.rule_id == rule_id)


def update_optimisation(store: Store, optimisation_id: int, **changes: object) -> None:
    store.execute(optimisations.update().where(optimisations.c.id == optimisation_id).values(changes))


def conclude(store: Store, optimisation_id: int, proposal: Proposal, proof: Proof) -> None:
    with store.write():
        update_optimisation(store, optimisation_id, proposal=proposal.criteria, analysis=proposal.analysis, proof=proof)
        store.execute(proposals.delete().where(proposals.c.optimisation_id == optimisation_id))


def examples_of(store: Store, optimisation_id: int) -> list[Example]:
    query = select(examples.c.content).where(examples.c.optimisation_id == optimisation_id)
    return [example for (example,) in store.rows(query.order_by(examples.c.position, examples.c.part))]


def trial_key(side: Side, example: Example) -> str:
    return f"{side} {example.task_id} {example.number}"


def trials_of(store: Store, optimisation_id: int) -> dict[str, Verdict]:
    """The verdicts that the optimisation has paid for, by `trial_key`."""
    query = select(trials.c.key, trials.c.content).where(trials.c.optimisation_id == optimisation_id)
    return {row.key: row.content for row in store.rows(query)}


def add_trials(store: Store, optimisation_id: int, found: Sequence[tuple[int, str, Verdict]]) -> None:
    """Each with its task's ID and its `trial_key`."""
    own = {"optimisation_id": optimisation_id}
    store.insert_many(trials, ({**own, "task_id": task, "key": key, "content": each} for task, key, each in found))


def stored_proposal(store: Store, optimisation_id: int, key: str) -> Proposal | None:
    query = select(proposals.c.content).where(proposals.c.optimisation_id == optimisation_id, proposals.c.key == key)
    found: Proposal | None = store.scalar(query)
    return found


def add_proposal(store: Store, optimisation_id: int, key: str, proposal: Proposal) -> None:
    store.execute(proposals.insert().values(optimisation_id=optimisation_id, key=key, content=proposal))


def use_proposal(store: Store, optimisation_id: int, criteria: Criteria, seen: RuleVersion) -> RuleVersion:
    """Saves it as the version after `seen`. Edited criteria count as typed, but have learned from the same cases."""
    with store.write():
        as_proposed = tidy_criteria(criteria) == get_optimisation(store, optimisation_id).proposal
        saved = save_rule(store, seen.rule_id, seen.name, criteria, "optimised" if as_proposed else "typed", seen=seen)
        if saved == seen:
            raise UserError("These are the rule's present criteria, so there is nothing to save.")
        store.execute(lineage.insert().values(rule_version_id=saved.id, optimisation_id=optimisation_id))
        update_optimisation(store, optimisation_id, saved_as=saved.number)
        return saved


def learned_from(store: Store, rule_version_id: int) -> set[str]:
    """The keys of the cases that this version or an ancestor of it was learned from, through copies too."""
    behind = select(lineage.c.optimisation_id).where(lineage.c.rule_version_id == rule_version_id)
    query = select(learned_cases.c.case_key).where(learned_cases.c.optimisation_id.in_(behind))
    return {key for (key,) in store.rows(query.distinct())}


def _optimisations(store: Store, where: ColumnElement[bool]) -> list[Optimisation]:
    return store.all(Optimisation, select(optimisations).where(where).order_by(optimisations.c.id.desc()))
