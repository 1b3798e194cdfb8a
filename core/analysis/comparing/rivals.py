"""What the store offers for comparing rule versions, or judges: complete scorings, and methods to choose from."""

from turnscore.core.analysis.comparing.rule_comparison import Method, judges_on_offer, methods_on_offer
from turnscore.core.store import endpoints, rules
from turnscore.core.store.database import Store
from turnscore.core.store.history import complete_scorings
from turnscore.core.store.tasks import get_scoring, list_tasks
from turnscore.core.values.records import Scoring, Task

OnOffer = tuple[list[Scoring], list[Method]]


def scored_tasks(store: Store) -> list[Task]:
    scored = {each.task_id for each in complete_scorings(store)}
    return [task for task in list_tasks(store) if task.id in scored]


def versions_for_task(store: Store, task_id: int) -> OnOffer:
    """Every version of each rule that has scored it."""
    scorings = [each for each in complete_scorings(store) if each.task_id == task_id]
    return _versions(store, scorings, {each.rule.rule_id for each in scorings})


def versions_of_rule(store: Store, rule_id: int) -> OnOffer:
    return _versions(store, [each for each in complete_scorings(store) if each.rule.rule_id == rule_id], {rule_id})


def judges_for_task(store: Store, task: Task) -> OnOffer:
    """Under the rule of its current scoring."""
    rule = get_scoring(store, task.scoring_id).rule
    own = (each for each in complete_scorings(store) if each.task_id == task.id)
    scorings = [each for each in own if each.rule.criteria == rule.criteria]
    return scorings, judges_on_offer(rule, scorings, endpoints.list_versions(store, "judge"))


def _versions(store: Store, scorings: list[Scoring], rule_ids: set[int]) -> OnOffer:
    added = max(scorings, key=lambda each: each.id).rule.added_checks if scorings else ()  # a re-score keeps them
    offered = [version.with_checks(added) for version in rules.list_versions(store) if version.rule_id in rule_ids]
    return scorings, methods_on_offer(scorings, offered)
