"""Naming the problems in one topic's low conversations, whichever tasks scored them."""

import random
from collections import defaultdict
from functools import partial

from msgspec.structs import replace

from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.work import Budget, Work
from turnscore.core.endpoints.keys import target_of
from turnscore.core.findings.asking import PROBLEMS, Sketch, sketch
from turnscore.core.grouping import Grouper
from turnscore.core.store import topics
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import ListedConversation, ListFilter, listed, log_scorings
from turnscore.core.store.sessions import get_sessions
from turnscore.core.values.i18n import Language, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.records import Version
from turnscore.core.values.topics import TOPIC, TopicProblem

MOST_READ, MOST_CALLS = 120, 12


def start(store: Store, log: Log, topic: str, days: Selection, model: Version, language: Language) -> Work:
    with store.write():
        if work := work_on(store, log, topic):
            return work
        if not (low := listed(store, log, replace(days, labels=(f"{TOPIC}={topic}",)), ListFilter((0, 1)))):
            raise UserError("No session scored below 2.")
        drawn = random.Random(0).sample(low, min(len(low), MOST_READ))
        own_id = topics.add_problems(store, log, topic, days, model=model)
        return _KIND.start(store, own_id, log=log, drawn=drawn, model=model, language=language)


def work_on(store: Store, log: Log, topic: str) -> Work | None:
    latest = topics.problems_of(store, log, topic)
    return _KIND.work_on(store, latest.id) if latest else None


def _name(
    store: Store, own_id: int, work: Work, log: Log, drawn: list[ListedConversation], model: Version, language: Language
) -> bool:
    sketches, members = dict[int, Sketch](), defaultdict(list)
    for scoring in log_scorings(store, log):
        keys = {each.number: each.key for each in drawn if each.task_id == scoring.task_id and each.number}
        sketches |= {keys[each.number]: sketch(each) for each in get_sessions(store, scoring, list(keys))}
    grouper = Grouper(Budget(work, 0, MOST_CALLS, lambda _: None).paying_for(target_of(store, model)), work)
    work.begin(0, len(sketches))
    groups, choices = grouper.name(PROBLEMS, list(sketches.values()), language), dict[int, int]()
    grouper.sort(PROBLEMS, groups, sketches, choices.update)
    for key, number in choices.items():
        members[number].append(key)
    named = (TopicProblem(each.name, each.description, tuple(members[n])) for n, each in enumerate(groups, 1))
    topics.update_problems(store, own_id, problems=tuple(each for each in named if each.keys))
    return grouper.finish()


# It takes a few calls, so after a restart it is asked for again rather than resumed.
_KIND = Kind("Topic problems", "topic_problems", lambda store, own_id, **given: partial(_name, store, own_id, **given))
