"""Who takes part in a new task: the bot, the rule, and the model that plays the user."""

from typing import Any

from turnscore.core.endpoints.profiles import reachable_bots
from turnscore.core.store import rules
from turnscore.core.store.endpoints import list_versions
from turnscore.core.store.sets import CaseSet
from turnscore.core.tasks.choosing import usual_judge, usual_rule
from turnscore.core.values.plans import Business, Plan
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, TaskType, Version
from turnscore.core.workspace import shared_store
from turnscore.pages import routes
from turnscore.pages.widgets import url
from turnscore.pages.widgets.pickers import identity, judge_label, pick_exactly, pick_many
from turnscore.pages.widgets.text import language, t, t_plain


def pick_bots(material: CaseSet | Business, like: Plan | None) -> list[Version]:
    """The set's linked bots come first."""
    linked = material.bot_ids if isinstance(material, CaseSet) else ()
    versions = sorted(reachable_bots(shared_store()), key=lambda version: version.endpoint_id not in linked)
    wanted = [version for version in versions if version.endpoint_id == url.number("bot")]
    # The demo's bot knows only the demo's questions, so it is never the default for others.
    fitting = [version for version in versions if version.endpoint_id in linked or not version.demo]
    start = [like.bot] if like and like.bot else (wanted or fitting)[:1]
    if not (wanted or fitting):
        routes.link("bots", t("There is no published bot yet. Add one first."), "arrow_forward")
    if not versions:
        return []
    return pick_many(
        t("Bot version"),
        versions,
        lambda version: version.label,
        start,
        placeholder=t_plain("Choose the bot to test."),
        help=t("Choose several to start a task for each."),
        **_until_chosen("bots", material),
    )


def pick_usual_rule(material: CaseSet | Business, like: Plan | None) -> RuleVersion:
    """An earlier task's rule is still on offer if it has been deleted, since the task has a copy."""
    store = shared_store()
    start = like.rule if like else usual_rule(store, getattr(material, "id", None), language())
    versions = rules.list_versions(store)
    copy = [start] if like and start.id not in {version.id for version in versions} else []
    rule = pick_exactly(t("Rule"), [*copy, *versions], lambda it: it.label, start, **_until_chosen("rule", material))
    return rule.with_checks(like.rule.added_checks) if like else rule


def pick_task_judge(kind: TaskType, material: CaseSet | Business, like: Plan | None) -> Version:
    """A simulation is offered models alone. A price that a command gave an earlier task's judge is kept."""
    start = like.judge if like else usual_judge(shared_store(), getattr(material, "id", None))
    models = list_versions(shared_store(), "judge")
    field, offered = ("model", models) if kind == "simulation" else ("judge", [KEY_CONTENT_JUDGE, *models])
    start = start if start.is_model else offered[0]
    judge = pick_exactly(t("Judge"), offered, judge_label, start, **_until_chosen(field, material))
    return start if identity(judge) == identity(start) and not judge.endpoint.price else judge


def pick_simulator(like: Plan | None) -> Version | None:
    """Asks which model plays the user. None stands for the judge's model."""
    start = like.simulator if like and like.simulator != like.judge else None
    models: list[Version | None] = [None, *list_versions(shared_store(), "judge")]
    if start and like and identity(start) == identity(like.judge):  # a command named another model at its address
        models = [start if identity(model) == identity(start) else model for model in models]
    return pick_exactly(
        t("Simulated user"), models, lambda it: it.label if it else t_plain("The judge's model"), start, "simulator"
    )


def _until_chosen(field: str, material: CaseSet | Business) -> dict[str, Any]:
    """A picker's options by which it starts as suits the test set, until someone chooses. Their choice then stays."""
    key = url.visit().get(f"chosen-{field}", f"{field}-{getattr(material, 'id', 0)}")
    return {"key": key, "on_change": lambda: url.visit().update({f"chosen-{field}": key})}
