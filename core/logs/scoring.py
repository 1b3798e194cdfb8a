"""Scoring part of a log, as a recorded task, and deleting conversations with their copies in such tasks."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from turnscore.core.background.lifecycle import stop_group
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.logs.identity import remember_erased
from turnscore.core.logs.intake import in_team_zone
from turnscore.core.logs.masking import masked, secrets_in
from turnscore.core.store import logs
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import get_profile
from turnscore.core.store.log_scores import day_range, listed, log_scorings, record_draw, to_score
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.rules import versions_of
from turnscore.core.store.sessions import BATCH
from turnscore.core.store.tasks import delete_task, hash_cases, update_task
from turnscore.core.tasks import control
from turnscore.core.tasks.planning import create_log_task, model_to_reuse
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.language import language_of_most
from turnscore.core.values.logs import Conversation, Log, Selection
from turnscore.core.values.plans import Plan, shortened
from turnscore.core.values.records import RuleVersion, Version
from turnscore.core.workspace import default_rule

MOST_A_TASK = 200_000
LOOKED_AT = 50  # conversations, to tell a log's language
NEEDS_A_MODEL = Message(
    "Real conversations have no expected answers, so the key-content judge cannot score them. "
    "Choose a judge model, or a rule with checks."
)


def unscored(store: Store, log: Log, days: Selection = Selection(), sample: int | None = None) -> list[int]:
    """The keys of the conversations that `create_scoring` would take now."""
    if sample is not None and sample < 1:
        raise UserError("A sample needs at least 1 conversation a day.")
    log = in_team_zone(store, log)
    busy = [each.task_id for each in log_scorings(store, log) if control.work_on(store, each.task_id)]
    return to_score(store, log, Selection(days.first, days.last), sample and min(sample, 10**9), busy)


def create_scoring(
    store: Store, log: Log, plan: Plan, days: Selection = Selection(), sample: int | None = None
) -> int | None:
    """A task, still to be started, for what those days have yet to score. None where there is nothing.

    With `sample`, it brings each day up to a random sample of that size. A plan with no name is named for its days.
    """
    with store.write():
        if not (keys := unscored(store, log, days, sample)):
            return None
        if len(keys) > MOST_A_TASK:
            raise UserError(
                "That is more than {most:,} conversations. Score a sample, or fewer days.", most=MOST_A_TASK
            )
        if not can_score(store, plan, keys):
            raise UserError("{cause}", cause=NEEDS_A_MODEL)
        cases: Iterator[Case] = (each.case for _, each in conversations_of(store, keys))
        task_id = create_log_task(
            store, replace(plan, name=plan.name or log.name), log.bot_id, log.name, cases, log.demo
        )
        record_draw(store, log, Selection(days.first, days.last), sample, task_id, keys)
        if not plan.name:
            drawn = day_range(store, log, task_id)
            span = " – ".join(dict.fromkeys(map(str, (drawn.first, drawn.last))))
            update_task(store, task_id, name=f"{shortened(log.name, LONGEST_NAME - 30)} · {span}")
        return task_id


def can_score(store: Store, plan: Plan, keys: Sequence[int]) -> bool:
    return plan.judge.is_model or bool(plan.rule.criteria.checks) or logs.any_expected(store, keys)


def conversations_of(store: Store, keys: Sequence[int]) -> Iterator[tuple[int, Conversation]]:
    """Each with its key, in the order given, a batch in memory at a time."""
    for start in range(0, len(keys), 5 * BATCH):
        batch = keys[start : start + 5 * BATCH]
        found = logs.get_conversations(store, batch)
        yield from ((key, found[key].with_topic) for key in batch if key in found)


def usual_judge(store: Store, log: Log) -> Version:
    """The model that scored the log last, so that its trend holds. Otherwise the team's default."""
    for scoring in log_scorings(store, log)[:1]:
        if get_profile(store, scoring.judge.endpoint_id):
            return model_to_reuse(store, scoring, scoring.judge)
    return default_judge(store)


def usual_rule(store: Store, log: Log) -> RuleVersion:
    """The version that scored the log last, so that its trend holds. At first, the starter in its language."""
    for scoring in log_scorings(store, log)[:1]:
        if same := [each for each in versions_of(store, scoring.rule.rule_id) if each.id == scoring.rule.id]:
            return same[0]
    latest = conversations_of(store, [each.key for each in listed(store, log, Selection(), limit=LOOKED_AT)])
    words = ((turn.said.question or "")[:200] for _, each in latest for turn in each.turns[:2])
    return default_rule(store, language_of_most(words))


def today(log: Log) -> date:
    return datetime.now(ZoneInfo(log.zone)).date()


def older_than(log: Log, days: int) -> date:
    """The last day that is more than that many days ago."""
    return today(log) - timedelta(min(days, 100_000) + 1)


def what_would_go(store: Store, log: Log, selection: Selection) -> tuple[int, set[int]]:
    """How many conversations a deletion takes, and the tasks that have copies of them."""
    parts = _with_masked(selection)
    task_ids = {task_id for part in parts for task_id in logs.tasks_with_copies(store, log, part)}
    return sum(logs.log_size(store, log, part) for part in parts), task_ids


def _with_masked(selection: Selection) -> list[Selection]:
    """Where a field holds a mask in place of a pseudonym, the conversation's secrets tell whose it is."""
    secrets = {secret for label in selection.labels for secret in secrets_in(label.partition("=")[2], asked="phone")}
    twin = replace(selection, labels=masked(selection.labels, secrets), secrets=tuple(secrets))
    return [selection, twin] if secrets else [selection]


def delete_conversations(store: Store, log: Log, selection: Selection) -> int:
    """Returns how many went. Their sessions go from the tasks that scored them, and so does a task left with none."""
    with store.write():
        count, task_ids = what_would_go(store, in_team_zone(store, log), selection)
        if any(control.work_on(store, task_id) for task_id in task_ids):
            raise UserError("A task is scoring some of these conversations. Stop it, or wait until it is done.")
        for part in _with_masked(selection):
            if part.labels:
                remember_erased(store, log, part)
            logs.delete_conversations(store, log, part)
        for task_id in task_ids:
            stop_group(store, control.score_readers(task_id))
            hash_cases(store, task_id)
        for task_id in logs.emptied(store, list(task_ids)):
            delete_task(store, task_id)
        return count
