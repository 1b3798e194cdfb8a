"""Rules, their versions and files, and optimising them."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response, UploadFile
from msgspec import convert, to_builtins
from msgspec.structs import replace
from pydantic import AliasChoices, Field

from turnscore.core.api.common import Body, Id, Model, Page, Paging, PathId, Score, TheStore
from turnscore.core.api.errors import StatusError, TheRule, refusing
from turnscore.core.judging.checks import canonical
from turnscore.core.learning import control, editing, proof, rule_files
from turnscore.core.store import optimisations, rules
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.values import scores
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Optimisation
from turnscore.core.values.records import RuleOrigin, Status

router = APIRouter(prefix="/rules", tags=["Rules"])


class Thresholds(Model, Body):
    """For the key-content judge."""

    usable: float = scores.Thresholds().usable
    basic: float = scores.Thresholds().basic


class ExampleTurn(Model, Body):
    question: str | None = None
    reply: str
    expected: str | None = None


class Example(Model, Body):
    turns: list[ExampleTurn]
    score: Score
    reason: str = ""


class Criteria(Model, Body):
    usable: str
    basic: str
    unusable: str
    thresholds: Thresholds = Thresholds()
    checks: list[str] = Field([], description="On every reply, such as `not-contains: sorry`")
    session: str = Field("", description="How to score a whole session")
    background: str = ""
    examples: list[Example] = []

    def value(self, present: scores.Criteria | None = None) -> scores.Criteria:
        """A field that was left out keeps its `present` value."""
        given = self.model_dump(include=self.model_fields_set)
        criteria = convert((to_builtins(present) if present else {}) | given, scores.Criteria)
        return replace(criteria, checks=canonical(criteria.checks))


class NewRule(Body):
    name: str
    criteria: Criteria


class RuleEdit(NewRule):
    based_on: Id = Field(description="The `number` of the version that was edited. If it is not the latest: 409")


class Rule(Model):
    id: int = Field(validation_alias=AliasChoices("rule_id", "id"))
    name: str
    number: int
    criteria: Criteria
    origin: RuleOrigin
    author: str
    created_at: datetime


@router.get("", response_model=Page[Rule])
def list_rules(store: TheStore, paging: Paging, search: str = "") -> Any:
    """The latest version of each."""
    return paging.of(rules.list_rules(store, search))


@router.post("", response_model=Rule, status_code=201)
def create_rule(store: TheStore, body: NewRule) -> Any:
    return editing.save_rule(store, None, body.name, body.criteria.value())


@router.post("/import", response_model=Rule)
def import_rule(store: TheStore, file: UploadFile) -> Any:
    """As `--rule FILE.toml` does: the stored version with these criteria, which is saved if there is none."""
    return rule_files.import_rule(store, file.filename or "", file.file.read(rule_files.MOST_BYTES + 1))


@router.get("/{rule_id}", response_model=Rule)
def get_rule(rule: TheRule) -> Any:
    return rule


@router.put("/{rule_id}", response_model=Rule)
def edit_rule(store: TheStore, rule: TheRule, body: RuleEdit) -> Any:
    """Changed criteria make a new version. An optional field that is left out stays as it is."""
    seen = replace(rule, number=body.based_on)
    return editing.save_rule(store, seen, body.name, body.criteria.value(rule.criteria))


@router.delete("/{rule_id}", status_code=204)
def delete_rule(store: TheStore, rule: TheRule) -> None:
    """Tasks keep their own copy of the version that they used."""
    control.delete_rule(store, rule.rule_id)


@router.get("/{rule_id}/versions", response_model=Page[Rule])
def list_rule_versions(store: TheStore, rule: TheRule, paging: Paging) -> Any:
    return paging.of(rules.versions_of(store, rule.rule_id))


@router.get("/{rule_id}/export", response_class=Response)
def export_rule(rule: TheRule) -> Response:
    """Its latest version, as TOML."""
    return Response(rule_files.export_rule(rule), media_type="application/toml")


class NewOptimisation(Body):
    judge: str | None = Field(default=None, description="A stored judge or `key-content`; else the last one used")
    budget: int = control.DEFAULT_BUDGET


class OptimisationResult(Model):
    """As `turnscore rules optimise --json` prints it."""

    id: int
    status: Status
    error: str | None
    conclusion: proof.Conclusion | None
    tested: int
    fixed: int
    broken: int
    unscored: int
    old_agreed: int
    new_agreed: int
    calls: int
    lean: proof.Lean | None
    analysis: str | None
    proposal: Criteria | None
    saved_as: int | None


def _find_optimisation(store: TheStore, rule: TheRule, optimisation_id: PathId) -> Optimisation:
    for own in optimisations.optimisations_of(store, rule.rule_id):
        if own.id == optimisation_id:
            return own
    raise StatusError(404, UserError("This rule has no optimisation {id}.", id=optimisation_id))


TheOptimisation = Annotated[Optimisation, Depends(_find_optimisation)]


@router.post("/{rule_id}/optimisations", response_model=OptimisationResult, status_code=202)
def optimise_rule(store: TheStore, rule: TheRule, body: NewOptimisation = NewOptimisation()) -> Any:
    return proof.outcome_of(control.optimise(store, rule, JudgeChoice(body.judge), body.budget))


@router.get("/{rule_id}/optimisations", response_model=Page[OptimisationResult])
def list_optimisations(store: TheStore, rule: TheRule, paging: Paging) -> Any:
    """Latest first."""
    return paging.of(optimisations.optimisations_of(store, rule.rule_id), lambda page: [*map(proof.outcome_of, page)])


@router.get("/{rule_id}/optimisations/{optimisation_id}", response_model=OptimisationResult)
def get_optimisation(own: TheOptimisation) -> Any:
    return proof.outcome_of(own)


@router.post("/{rule_id}/optimisations/{optimisation_id}/stop", status_code=204)
def stop_optimisation(store: TheStore, own: TheOptimisation) -> None:
    control.stop(store, own)


@router.post("/{rule_id}/optimisations/{optimisation_id}/adopt", response_model=Rule)
def adopt_proposal(store: TheStore, rule: TheRule, own: TheOptimisation) -> Any:
    """Saves it as the next version, whatever the conclusion. 409 if there is none, or the rule has changed since."""
    with refusing(409):
        return editing.adopt_proposal(store, replace(own.rule, name=rule.name), own)
