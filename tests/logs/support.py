"""Made-up traffic whose true scores are known, and a judge that reads them."""

from datetime import UTC, date, datetime, timedelta

from sqlalchemy import text

from tests.support import serve_verdict
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.logs.intake import add_conversations, open_log
from turnscore.core.logs.scoring import conversations_of, create_scoring
from turnscore.core.store.log_scores import listed
from turnscore.core.tasks import control
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.logs import Conversation, LogTurn, Selection
from turnscore.core.values.plans import Plan
from turnscore.core.workspace import default_rule, set_team_zone

MONDAY = date(2026, 12, 7)
GOOD, BAD = "Returns take 7 days.", "Sorry, I cannot help."


def day(number):
    return MONDAY + timedelta(number)


def at(number, minute=0):
    return datetime(2026, 12, 7, 9, tzinfo=UTC) + timedelta(days=number, minutes=minute)


def conversation(name, *turns, time=None, **fields):
    """A turn is a question, a reply and perhaps its time."""
    said = tuple(LogTurn(ScriptTurn(question, None, reply), *rest) for question, reply, *rest in turns)
    return Conversation(name, time or said[0].time or at(0), said, fields)


def traffic(number, good, bad, name="c", **fields):
    """A day's conversations, with expected answers, so that the key-content judge scores them 2 or 0."""
    turns = [
        (LogTurn(ScriptTurn("How long do returns take?", "7 days", reply)),) for reply in [GOOD] * good + [BAD] * bad
    ]
    return [Conversation(f"{name}-{number}-{n}", at(number), each, fields) for n, each in enumerate(turns)]


def ignored(number, count):
    """A day's conversations in which the bot never replied."""
    return [conversation(f"i-{number}-{n}", ("Anyone?", None), time=at(number)) for n in range(count)]


def log_with(store, conversations, name="Shop"):
    set_team_zone(store, "UTC")
    add_conversations(store, open_log(store, name, "seed"), conversations)
    return open_log(store, name)


def stored(store, log):
    return list(dict(conversations_of(store, [each.key for each in listed(store, log, Selection())])).values())


def score(store, log, days=Selection(), sample=None, url=None, **plan):
    """Runs the task to its end, and gives its ID."""
    if url:
        plan["judge"] = version_for(store, "judge", Endpoint(url=url, model="judge", retries=0), "judge")
    plan = Plan(**{"name": "", "type": "recorded", "rule": default_rule(store)} | plan)
    if task_id := create_scoring(store, log, plan, days, sample):
        assert control.start(store, task_id).finished.wait(300)
    return task_id


def judge(request):
    return serve_verdict(request, 0 if "Sorry" in request.last else 2)


def on_disk(store):
    """Every text in the log's tables, as it is stored."""
    rows = (row for table in ("log_conversations", "log_traces") for row in store.rows(text(f"SELECT * FROM {table}")))
    return str([tuple(row) for row in rows])  # a row's own text leaves out the middle of long values
