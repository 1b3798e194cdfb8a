"""The demo: in each of two languages, a shop's FAQ bot in three versions, scored by the key-content judge."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle, product

from msgspec.structs import replace

from turnscore.core.actions import running
from turnscore.core.bots.demo import Conversation as DemoBot
from turnscore.core.demo_topics import demo_topics
from turnscore.core.learning import control as optimising
from turnscore.core.logs.intake import add_conversations, open_log
from turnscore.core.paths import DATA
from turnscore.core.store import endpoints, rules, sets, tasks
from turnscore.core.store.cases import add_cases, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.findings import get_findings
from turnscore.core.store.generations import generations_of
from turnscore.core.store.logs import delete_log, get_log, log_size
from turnscore.core.store.optimisations import optimisations_of
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.tasks import scorings_of
from turnscore.core.store.verifications import settled
from turnscore.core.store.verified import scorings_by
from turnscore.core.tasks import control
from turnscore.core.testsets.importing import read_cases
from turnscore.core.values.authors import require_admin
from turnscore.core.values.cases import Case
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.logs import Conversation, LogTurn
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, Task, Version
from turnscore.core.values.specs import Spec, pinned
from turnscore.core.values.topics import TOPIC
from turnscore.core.workspace import default_rule, team_zone

LANGUAGES: tuple[Language, ...] = ("zh-CN", "en")
BOT, SET, RULE = Message("Demo shop bot"), Message("Demo shop questions"), Message("Demo rule")
JUDGE = pinned(KEY_CONTENT_JUDGE)
RUN_DAYS_AGO = (33, 26, 19)  # of v1, v2 and v3, each of which then answered the made-up traffic
DIP_DAYS = 10  # since then, the app's users have had v1 by mistake
CHANNELS, CONVERSATIONS_A_DAY = ("web", "app"), 12
NEW_DAYS, NEW_A_DAY = 7, 3  # of questions on a new product, beside those
CONVERSATIONS = RUN_DAYS_AGO[0] * CONVERSATIONS_A_DAY + NEW_DAYS * NEW_A_DAY


def add_to_new_store(store: Store) -> None:
    if not get_setting(store, "demo_offered", False) and not tasks.list_tasks(store):
        run(store)
    set_setting(store, "demo_offered", True)


def run(store: Store) -> list[int]:
    """Adds what is missing of the demo and starts a task for each bot version. Returns their IDs.

    A new demo is given a past: its tasks are dated weeks ago, and its bots get made-up live traffic.
    """
    with store.write():
        is_new = not is_present(store)
        specs = {language: _specs(store, language) for language in LANGUAGES}
        task_ids = running.run(store, [spec for each in specs.values() for spec in each])
        if is_new:
            for task_id, days in zip(task_ids, cycle(RUN_DAYS_AGO)):
                tasks.update_task(store, task_id, created_at=datetime.now(UTC) - timedelta(days))
            for language, (*_, spec) in specs.items():
                _add_traffic(store, language, spec)
        return task_ids


def is_present(store: Store) -> bool:
    """Its bots cannot be edited, so they always go with it."""
    return any(profile.demo for profile in endpoints.list_profiles(store, "bot"))


def remove(store: Store) -> list[str]:
    """It is not confirmed, so it takes only what `run` can bring back. Returns the names of what stays."""
    require_admin()
    for task in tasks.list_tasks(store):
        if task.demo and _is_stock_task(store, task):
            control.delete(store, task.id)
    for rule in rules.list_rules(store):
        if rule.demo and _is_stock_rule(store, rule):
            optimising.delete_rule(store, rule.rule_id)
    with store.write():
        for case_set in sets.list_sets(store):
            if case_set.demo and _is_stock_set(store, case_set):
                sets.delete_set(store, case_set.id)
        for profile in endpoints.list_profiles(store, "bot"):
            log = get_log(store, profile.id)
            if profile.demo and (not log or log_size(store, log) <= CONVERSATIONS):
                delete_log(store, profile.id)
                endpoints.delete_profile(store, profile.id)
    left: list[Task | sets.CaseSet | RuleVersion]
    left = [*tasks.list_tasks(store), *sets.list_sets(store), *rules.list_rules(store)]
    return [each.name for each in left if each.demo]


def _is_stock_task(store: Store, task: Task) -> bool:
    """Started by `run`, and neither verified, re-scored nor grouped into findings since."""
    ours = task.name == _task_name(task.set_name, task.bot) if task.bot else task.name in map(_traffic_name, LANGUAGES)
    worked_on = settled(store, task.id) or scorings_of(store, task.id)[1:] or get_findings(store, task.scoring_id)
    return ours and not worked_on


def _is_stock_rule(store: Store, rule: RuleVersion) -> bool:
    """A task that stays keeps its rule, which learns from that task's verifications."""
    unedited = rule.number == 1 and rule.name in map(RULE.text, LANGUAGES)
    return unedited and not scorings_by(store, rule.rule_id) and not optimisations_of(store, rule.rule_id)


def _is_stock_set(store: Store, case_set: sets.CaseSet) -> bool:
    found = case_set.name, case_set.description, [stored.content for stored in get_cases(store, case_set.id)]
    forms = [(language, list(_cases(language))) for language in LANGUAGES]
    forms += [(language, list(map(_as_in_format_1, cases))) for language, cases in forms]
    shipped = [(SET.text(language), "", cases) for language, cases in forms]
    linked = any(not bot.demo and bot.id in case_set.bot_ids for bot in endpoints.list_profiles(store, "bot"))
    return found in shipped and not linked and not generations_of(store, case_set.id)


def _as_in_format_1(case: Case) -> Case:
    return replace(case, turns=tuple(replace(turn, checks=(), evidence=Evidence()) for turn in case.turns))


def _specs(store: Store, language: Language) -> list[Spec]:
    name = SET.text(language)
    kept = next((each for each in sets.list_sets(store) if each.demo and each.name == name), None)
    bots = _bot_versions(store, BOT.text(language), kept.bot_ids if kept else ())
    if kept:
        set_id = kept.id
    else:
        set_id = sets.create_set(store, name, bot_ids=[bots[0].endpoint_id], demo=True)
        add_cases(store, set_id, _cases(language), "imported")
    rule = next((each for each in rules.list_rules(store) if each.demo and each.language == language), None)
    if rule is None:
        criteria = default_rule(store, language).criteria
        rule = rules.save_rule(store, None, RULE.text(language), criteria, "starter", language=language, demo=True)
    return [
        Spec(name=_task_name(name, bot), set_id=set_id, bot=pinned(bot), rule=pinned(rule), judge=JUDGE) for bot in bots
    ]


def _add_traffic(store: Store, language: Language, spec: Spec) -> None:
    assert spec.bot
    pick, cases, conversations = random.Random(0), _cases(language), []
    noon = datetime.now(team_zone(store)).replace(hour=12, minute=0, second=0, microsecond=0)
    topics = demo_topics(language)
    usual = product(range(RUN_DAYS_AGO[0], 0, -1), range(CONVERSATIONS_A_DAY), [cases])
    new = product(
        range(NEW_DAYS, 0, -1), range(CONVERSATIONS_A_DAY, CONVERSATIONS_A_DAY + NEW_A_DAY), [topics.new_cases]
    )
    for days, n, asked in (*usual, *new):
        case, channel = pick.choice(asked), pick.choice(CHANNELS)
        version = 1 if channel == "app" and days <= DIP_DAYS else sum(days <= since for since in RUN_DAYS_AGO)
        bot, turns = DemoBot(Endpoint(model=f"v{version}"), "", None), []
        for turn in case.turns:
            reply = bot.send(turn.question or "")
            turns.append(LogTurn(replace(turn, historical_reply=reply.text, evidence=reply.evidence)))
        time = noon - timedelta(days, minutes=pick.randint(-240, 240))
        fields = {"channel": channel, TOPIC: topics.name_of(case)}
        conversations.append(Conversation(f"made-up-{days}-{n}", time, tuple(turns), fields, case.tags))
    log = open_log(store, spec.bot.name, seed="demo")
    add_conversations(store, log, conversations, mask=False)
    topics.add(store, log, cases, conversations)
    traffic = Spec(name=_traffic_name(language), type="recorded", log_id=log.bot_id, rule=spec.rule, judge=JUDGE)
    running.score_log(store, traffic)


def _traffic_name(language: Language) -> str:
    return Message("Made-up live traffic").text(language)


def _bot_versions(store: Store, name: str, linked: Sequence[int]) -> list[Version]:
    """Of the demo bot with this name, or else the one that the set is linked to, so that its trend line goes on."""
    ids = {each.name: each.id for each in endpoints.list_profiles(store, "bot") if each.demo}
    bot_id = ids.get(name) or next((each for each in linked if each in ids.values()), None)
    if bot_id is None:
        require_admin()
        for model in ("v1", "v2", "v3"):
            bot_id = endpoints.save_draft(store, "bot", bot_id, name, Endpoint("demo", model=model), demo=True)
            endpoints.publish(store, bot_id)
    return [version for version in reversed(endpoints.list_versions(store, "bot")) if version.endpoint_id == bot_id]


def _cases(language: Language) -> Sequence[Case]:
    file = DATA / "demo" / f"cases.{language}.csv"
    return read_cases([(file.name, file.read_bytes())]).cases


def _task_name(set_name: str, bot: Version) -> str:
    return f"{set_name} · v{bot.number}"
