"""What people do with optimisations: start, stop and resume them, and re-score with the result."""

from turnscore.core.background.work import Work
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.learning.rule_files import RuleChoice, chosen_rule
from turnscore.core.learning.runner import KIND
from turnscore.core.learning.split import allowance, readiness, take_sessions
from turnscore.core.store import optimisations, rules
from turnscore.core.store.database import Store
from turnscore.core.store.tasks import current_scorings, list_tasks
from turnscore.core.store.verified import list_verified, scorings_by
from turnscore.core.tasks.choosing import JudgeChoice, chosen_judge
from turnscore.core.tasks.planning import with_saved_limit
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Optimisation
from turnscore.core.values.records import RuleVersion, Task, Version

DEFAULT_BUDGET, LEAST_BUDGET, MOST_BUDGET = 3_000, 100, 20_000


def work_on(store: Store, rule_id: int) -> Work | None:
    """A rule has one optimisation at a time."""
    works = (KIND.work_on(store, own.id) for own in optimisations.optimisations_of(store, rule_id))
    return next(filter(None, works), None)


def usual_judge(store: Store, rule_id: int) -> Version:
    """The last that scored the rule's verified sessions, since it is the one that people have corrected."""
    verified = {each.task_id for each in list_verified(store, rule_id)}
    scorings = sorted(scorings_by(store, rule_id), key=lambda each: each.task_id not in verified)
    return scorings[0].judge if scorings else default_judge(store)


def optimise(
    store: Store, chosen: RuleVersion | RuleChoice, judge: JudgeChoice, budget: int = DEFAULT_BUDGET, key: str = ""
) -> Optimisation:
    """As `start`, for a rule and judge that may yet have to be saved. A refusal saves neither."""
    with store.write():
        rule = chosen if isinstance(chosen, RuleVersion) else chosen_rule(store, chosen)
        if rule != (latest := rules.get_rule(store, rule.rule_id)):
            raise UserError("Only the latest version, {version}, can be optimised.", version=latest.label)
        model = chosen_judge(store, judge, usual_judge(store, rule.rule_id))
        return optimisations.get_optimisation(store, start(store, rule.rule_id, model, budget, key))


def start(store: Store, rule_id: int, judge: Version, budget: int = DEFAULT_BUDGET, key: str = "") -> int:
    """From the rule's latest version. The budget limits how many sessions a model is given."""
    if not LEAST_BUDGET <= budget <= MOST_BUDGET:
        raise UserError("The budget must be from {least} to {most:,} calls.", least=LEAST_BUDGET, most=MOST_BUDGET)
    rule = rules.get_rule(store, rule_id)
    if not (ready := readiness(store, rule_id)).unlocked:
        raise UserError(
            "This rule needs more verified sessions before it can be optimised. It has {verified:,} of {need:,}, and "
            "{corrected:,} of {need_corrected:,} corrected.",
            verified=ready.have.verified,
            need=ready.need.verified,
            corrected=ready.have.corrected,
            need_corrected=ready.need.corrected,
        )
    examples, spare = take_sessions(store, rule_id, judge, budget)
    with store.write():
        new_id = optimisations.add_optimisation(store, rule, judge, examples, spare)
        resume(store, new_id, key)
    return new_id


def resume(store: Store, optimisation_id: int, key: str = "") -> None:
    """Goes on with the same sessions. Calls that brought no answer are allowed again."""
    with store.write():
        own = optimisations.get_optimisation(store, optimisation_id)
        _check_idle(store, own.rule_id)
        if own.status != "done":
            allowed = allowance(optimisations.examples_of(store, own.id), own.judge.endpoint)
            budget = own.calls + allowed - len(optimisations.trials_of(store, own.id))
            optimisations.update_optimisation(store, own.id, budget=budget, judge=with_saved_limit(store, own.judge))
            KIND.start(store, own.id, key=key)


def stop(store: Store, own: Optimisation) -> None:
    KIND.stop(store, own.id)


def delete_rule(store: Store, rule_id: int) -> None:
    """Ends its optimisation first, which would otherwise go on calling."""
    for own in optimisations.optimisations_of(store, rule_id):
        KIND.stop(store, own.id, wait=True)
    rules.delete_rule(store, rule_id)


def tasks_behind(store: Store, rule: RuleVersion) -> list[Task]:
    """The finished tasks whose figures come from other criteria of the rule."""
    tasks = list_tasks(store)
    scorings = current_scorings(store, tasks)
    return [
        task
        for task in tasks
        if (scoring := scorings[task.id]).completed_at
        and scoring.rule.rule_id == rule.rule_id
        and not scoring.is_by(rule)
    ]


def _check_idle(store: Store, rule_id: int) -> None:
    if work_on(store, rule_id):
        raise UserError("This rule is already being optimised.")
