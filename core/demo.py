"""The demo: a shop's FAQ bot in three versions, run on two test sets and scored by the key-content judge."""

from core.authors import require_admin
from core.i18n import Language, Message
from core.paths import DATA
from core.running import control, optimising
from core.store import endpoints
from core.store.database import Store
from core.store.judging import rules
from core.store.running import tasks
from core.store.running.planning import Plan
from core.store.running.records import Version
from core.store.settings import get_setting, set_setting
from core.store.testsets import sets
from core.store.testsets.cases import add_cases
from core.testsets.importing import read_cases
from core.testsets.managing import remove_set
from core.values import Endpoint
from core.workspace import default_rule

SET_LANGUAGES: tuple[Language, ...] = ("zh-CN", "en")


def add_to_new_store(store: Store) -> None:
    if not get_setting(store, "demo_offered", False) and not tasks.list_tasks(store):
        run(store)
    set_setting(store, "demo_offered", True)


def run(store: Store) -> list[int]:
    """Adds what is missing of the demo and starts a task for each set and bot version. Returns their IDs."""
    with store.write():
        bots = _bot_versions(store)
        plans = [plan for language in SET_LANGUAGES for plan in _plans(store, language, bots)]
    return control.submit(store, plans)


def is_present(store: Store) -> bool:
    profiles, versions, case_sets = (
        endpoints.list_profiles(store, "bot"),
        rules.list_rules(store),
        sets.list_sets(store),
    )
    return any(p.demo for p in profiles) or any(v.demo for v in versions) or any(s.demo for s in case_sets)


def remove(store: Store) -> None:
    """Tasks that used a bot or a judge model of the user's own stay."""
    require_admin()
    for task in tasks.list_tasks(store):
        if task.demo:
            control.delete(store, task.id)
    with store.write():
        for case_set in sets.list_sets(store):
            if case_set.demo:
                remove_set(store, case_set.id)
        for rule in rules.list_rules(store):
            if rule.demo:
                optimising.delete_rule(store, rule.rule_id)
        for profile in endpoints.list_profiles(store, "bot"):
            if profile.demo:
                endpoints.delete_profile(store, profile.id)


def _bot_versions(store: Store) -> list[Version]:
    if not any(profile.demo for profile in endpoints.list_profiles(store, "bot")):
        bot_id = None
        for model in ("v1", "v2", "v3"):
            bot_id = endpoints.save_draft(store, "bot", bot_id, "Demo shop bot", Endpoint("demo", model=model), True)
            endpoints.publish(store, bot_id)
    return [version for version in reversed(endpoints.list_versions(store, "bot")) if version.demo]


def _plans(store: Store, language: Language, bots: list[Version]) -> list[Plan]:
    name = Message("Demo shop questions").text(language)
    set_id = next((each.id for each in sets.list_sets(store) if each.demo and each.name == name), None)
    if set_id is None:
        file = DATA / "demo" / f"cases.{language}.csv"
        set_id = sets.create_set(store, name, bot_ids=[bots[0].endpoint_id], demo=True)
        add_cases(store, set_id, read_cases([(file.name, file.read_bytes())]).cases, "imported")
    rule = next((each for each in rules.list_rules(store) if each.demo and each.language == language), None)
    if rule is None:
        criteria, title = default_rule(store, language).criteria, Message("Demo rule").text(language)
        rule = rules.save_rule(store, None, title, criteria, "starter", language=language, demo=True)
    return [Plan(name=f"{name} · v{bot.number}", type="replay", set_id=set_id, rule=rule, bot=bot) for bot in bots]
