"""Scoring a task again, and going on with one that stopped."""

from collections.abc import Mapping, Sequence

from turnscore.core.actions.references import rule_of, version_of
from turnscore.core.actions.specs import added_checks
from turnscore.core.endpoints.keys import Keys
from turnscore.core.store.database import Store
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.tasks import control
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import Limits
from turnscore.core.values.records import RuleVersion, Version
from turnscore.core.values.specs import Reference


class Method(Value, frozen=True):
    """How to score a task again. What is left out stays as it is."""

    rule: Reference | None = None
    judge: Reference | None = None
    checks: Sequence[str] | None = None  # beside the rule's


def rule_and_judge(store: Store, task_id: int, method: Method) -> tuple[RuleVersion, Version]:
    current = get_scoring(store, get_task(store, task_id).scoring_id)
    rule = rule_of(store, method.rule) if method.rule else current.rule
    checks = current.rule.added_checks if method.checks is None else added_checks(method.checks)
    return rule.with_checks(checks), version_of(store, "judge", method.judge) if method.judge else current.judge


def rescore(
    store: Store,
    task_id: int,
    method: Method,
    keys: Keys = Keys(),
    limits: Limits | None = None,
    cluster: str | None = None,
) -> None:
    """Starts a new scoring of the sessions already played. The old figures stand until it has all their scores."""
    with store.write():
        control.rescore(store, task_id, *rule_and_judge(store, task_id, method), keys, limits, cluster)


def rescore_each(store: Store, methods: Mapping[int, Method], for_comparison: bool = False) -> None:
    """Starts all the re-scores, given by task ID, or none. Those for a comparison replace no figures."""
    with store.write():
        for task_id, method in methods.items():
            name = get_task(store, task_id).name
            try:
                control.rescore(store, task_id, *rule_and_judge(store, task_id, method), for_comparison=for_comparison)
            except UserError as error:
                raise UserError("{party}: {cause}", party=name, cause=error.message) from None


resume = control.resume
