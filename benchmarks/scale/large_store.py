"""A store as a busy team would have it after a year: 200 tasks of 500 five-turn sessions, some of them verified."""

import random
from pathlib import Path

from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store import endpoints
from turnscore.core.store.cases import add_cases
from turnscore.core.store.database import Store
from turnscore.core.store.queue import Recorder
from turnscore.core.store.sets import create_set
from turnscore.core.store.tasks import complete_scoring, record_status, scorings_of, update_task
from turnscore.core.store.verifications import verify
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import Scoring
from turnscore.core.values.scores import Grade, Verdict
from turnscore.core.values.sessions import Transcript, Turn, Usage
from turnscore.core.workspace import default_rule, open_store

SETS, TASKS_A_SET, SESSIONS, TURNS = 4, 50, 500, 5
WORDS = ("order", "refund", "parcel", "days", "return", "please", "the", "your", "we", "is", "退货", "运费", "可以")
TAGS = ("refunds", "delivery", "payment", "account", "warranty")
ADDRESS = "http://127.0.0.1:9/v1"  # never called

pick = random.Random(0)


def text(words: int) -> str:
    return " ".join(pick.choices(WORDS, k=words))


def build(home: Path) -> None:
    store = open_store(home)
    judge = version_for(store, "judge", Endpoint(url=ADDRESS, model="judge"), "Judge")
    for area in range(SETS):
        cases = [
            Case(tuple(ScriptTurn(text(14), text(20)) for _ in range(TURNS)), tags=(pick.choice(TAGS),))
            for _ in range(SESSIONS)
        ]
        set_id = create_set(store, f"Set {area}")
        add_cases(store, set_id, cases, "imported")
        bot_id = endpoints.save_draft(store, "bot", None, f"Bot {area}", Endpoint(url=ADDRESS, model="bot"))
        for number in range(TASKS_A_SET):
            bot = endpoints.publish(store, bot_id, note=f"Release {number}")
            plan = Plan(name=bot.label, type="replay", set_id=set_id, rule=default_rule(store), bot=bot, judge=judge)
            fill(store, scorings_of(store, create_task(store, plan))[0], cases, skill=2 + number / 10)
        for number in range(1, 41):
            verify(store, (area + 1) * TASKS_A_SET, number, Marks(pick.randrange(3), text(10)))
    store.close()


def fill(store: Store, scoring: Scoring, cases: list[Case], skill: float) -> None:
    update_task(store, scoring.task_id, concurrency=16)
    record_status(store, scoring.task_id, "running", None)
    with Recorder(store, scoring) as recorder:
        for number, case in enumerate(cases, 1):
            turns = tuple(Turn(turn.question, text(60), turn.expected, pick.uniform(0.4, 3)) for turn in case.turns)
            session, *replies = (Grade(s, text(20)) for s in pick.choices(range(3), (1, 1, skill), k=TURNS + 1))
            transcript = Transcript(turns, usage=Usage(TURNS, 1500, 400))
            recorder.played(number, transcript)
            recorder.scored(number, transcript, Verdict(session, tuple(replies), Usage(1, 1200, 200)))
    complete_scoring(store, scoring)
    record_status(store, scoring.task_id, "done", None)
