"""The bot, judge and rule that a command or a request names, and the rule where it names none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from turnscore.core.endpoints.profiles import default_judge, version_for
from turnscore.core.store.cases import case_ids, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import find_version, get_profile, list_versions
from turnscore.core.store.rules import find_rule, list_rules, versions_of
from turnscore.core.store.tasks import get_scoring, list_tasks
from turnscore.core.tasks.planning import model_to_reuse
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.endpoints import Endpoint, Price
from turnscore.core.values.i18n import Language, Message, UserError
from turnscore.core.values.language import language_of_most
from turnscore.core.values.plans import Business
from turnscore.core.values.records import KEY_CONTENT, KEY_CONTENT_JUDGE, RuleVersion, Task, Version
from turnscore.core.workspace import default_rule

NAMES_OFFERED = 10
CASES_SAMPLED, CHARS_SAMPLED = 50, 200


class JudgeChoice(Value, frozen=True):
    """A saved judge by its name, one by its address, or with neither the usual one."""

    name: str | None = None
    endpoint: Endpoint | None = None
    price: Price | None = None  # in place of the saved one


def chosen_judge(store: Store, choice: JudgeChoice, usual: Version) -> Version:
    """One by its address gets saved, so this belongs in the transaction of the action that uses it."""
    if choice.endpoint:
        judge = version_for(store, "judge", choice.endpoint, choice.endpoint.model)
    else:
        judge = usual if choice.name is None else judge_named(store, choice.name)
    return replace(judge, endpoint=replace(judge.endpoint, price=choice.price)) if choice.price else judge


def bot_named(store: Store, reference: str) -> Version:
    with _offering(lambda: [version.name for version in list_versions(store, "bot")]):
        return find_version(store, "bot", reference)


def judge_named(store: Store, reference: str) -> Version:
    with _offering(lambda: [KEY_CONTENT, *(version.name for version in list_versions(store, "judge"))]):
        keyless = reference.strip().lower() == KEY_CONTENT
        return KEY_CONTENT_JUDGE if keyless else find_version(store, "judge", reference)


def rule_named(store: Store, reference: str) -> RuleVersion:
    with _offering(lambda: [rule.name for rule in list_rules(store)]):
        return find_rule(store, reference)


def starter_rule(store: Store, set_id: int | None, business: Business | None) -> RuleVersion:
    """In the cases' language. It is the default, since a colleague's try of another rule must not move a gate."""
    sample = get_cases(store, set_id, case_ids(store, set_id)[:CASES_SAMPLED]) if set_id else []
    texts = [business.description] if business else [_words(each.content)[:CHARS_SAMPLED] for each in sample]
    return default_rule(store, language_of_most(texts))


def _words(case: Case) -> str:
    return case.scenario.situation if case.scenario else " ".join(turn.question or "" for turn in case.turns)


@contextmanager
def _offering(names: Callable[[], list[str]]) -> Iterator[None]:
    """Adds the names that there are to a refusal, since a terminal has no list to pick from."""
    try:
        yield
    except UserError as error:
        known = [f"“{name}”" for name in dict.fromkeys(names())]
        shown = ", ".join(known[:NAMES_OFFERED] + ["…"] * (len(known) > NAMES_OFFERED))
        advice = Message("Choose from: {names}", names=shown) if known else Message("Add it in the dashboard first.")
        raise UserError("{cause} {advice}", cause=error.message, advice=advice) from None


def usual_rule(store: Store, set_id: int | None, language: Language) -> RuleVersion:
    """The newest version of the rule that scored the set's last task, so that its tasks can be compared."""
    last = _last_task(store, set_id)
    versions = versions_of(store, get_scoring(store, last.scoring_id).rule.rule_id) if last else []
    return versions[0] if versions else default_rule(store, language)


def usual_judge(store: Store, set_id: int | None) -> Version:
    """The team's default, or else the model of the set's last task, unless that has been deleted."""
    default = default_judge(store)
    if default.is_model or not (last := _last_task(store, set_id)):
        return default
    scoring = get_scoring(store, last.scoring_id)
    judge = model_to_reuse(store, scoring, scoring.judge)
    return judge if get_profile(store, judge.endpoint_id) else default


def _last_task(store: Store, set_id: int | None) -> Task | None:
    return next((task for task in list_tasks(store) if set_id and task.set_id == set_id), None)
