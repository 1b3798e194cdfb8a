"""Finished tasks with chosen scores, recorded as a run records them."""

from threading import Event
from typing import NamedTuple

from tests.support import scoring_of, sessions_of
from turnscore.core.judging import judges
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.judging.key_content import KeyContentJudge
from turnscore.core.store import endpoints
from turnscore.core.store.cases import add_cases
from turnscore.core.store.queue import Recorder
from turnscore.core.store.sets import create_set
from turnscore.core.store.tasks import add_scoring, complete_scoring, get_scoring, pick_scoring, record_status
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence, Passage
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.values.scores import Grade, Verdict
from turnscore.core.values.sessions import Transcript, Turn, Usage
from turnscore.core.workspace import default_rule

FAILED, UNSCORED, UNPLAYED = "failed", "unscored", "unplayed"
REFUND = "not-contains: promise"
REPLY = "Returns are free for 30 days."


def bot_versions(store, name, count=1):
    bot_id = None
    for n in range(count):
        bot_id = endpoints.save_draft(store, "bot", bot_id, name, Endpoint("demo", model=f"v{n + 1}"))
        endpoints.publish(store, bot_id)
    return [version for version in endpoints.list_versions(store, "bot") if version.endpoint_id == bot_id][::-1]


def case_set(store, name, cases):
    set_id = create_set(store, name)
    add_cases(store, set_id, cases, "typed")
    return set_id


def finished(store, set_id, bot, scores, **plan):
    """`scores` has a score, FAILED, UNSCORED or UNPLAYED for each case. Returns the scoring.

    With repeats, it has a list of those under each case's key.
    """
    fields = {"name": f"Run of {bot.label}", "rule": default_rule(store)} | plan
    scoring = scoring_of(store, create_task(store, Plan(type="replay", set_id=set_id, bot=bot, **fields)))
    if isinstance(scores, dict):
        scores = [scores[each.case_key][each.attempt - 1] for each in sessions_of(store, scoring.task_id)]
    record_status(store, scoring.task_id, "running", None)
    with Recorder(store, scoring) as recorder:
        for number, score in enumerate(scores, 1):
            if score == FAILED:
                recorder.played(number, Transcript(failure=Failure("bot", Cause.INTERNAL)))
            elif score != UNPLAYED:
                recorder.played(number, _transcript(number))
        _score(recorder, scores)
    if UNPLAYED not in scores:
        complete_scoring(store, scoring)
    record_status(store, scoring.task_id, "stopped" if UNPLAYED in scores else "done", None)
    return get_scoring(store, scoring.id)


class Told(NamedTuple):
    """What a bot answered."""

    reply: str = REPLY
    passage: str | None = None
    seconds: float = 0.1
    tokens: int = 0


def shop_cases(count):
    """Each has a check. The first must pass, and the last is flaky."""
    turns = [ScriptTurn(f"question {n}", REPLY, checks=(REFUND,)) for n in range(count)]
    return [Case((turn,), session_id=f"s{n}", must_pass=not n, flaky=n == count - 1) for n, turn in enumerate(turns)]


def told(store, set_id, bot, replies, **plan):
    """A finished task on `shop_cases`, in which the key-content judge scores each `Told`. Returns the scoring."""
    fields = {"name": f"Run of {bot.label}", "rule": default_rule(store)} | plan
    scoring = scoring_of(store, create_task(store, Plan(type="replay", set_id=set_id, bot=bot, **fields)))
    with Recorder(store, scoring) as recorder:
        for number, each in enumerate(replies, 1):
            if each == FAILED:
                recorder.played(number, Transcript(failure=Failure("bot", Cause.INTERNAL)))
                continue
            evidence = Evidence(each.passage and (Passage(each.passage, "faq.md"),))
            turn = Turn(f"question {number - 1}", each.reply, REPLY, each.seconds, evidence=evidence, checks=(REFUND,))
            transcript = Transcript((turn,), usage=Usage(1, each.tokens, each.tokens))
            recorder.played(number, transcript)
            recorder.scored(
                number, transcript, judges.score(KeyContentJudge(), scoring.rule.criteria, transcript, Event())
            )
    complete_scoring(store, scoring)
    record_status(store, scoring.task_id, "done", None)
    return get_scoring(store, scoring.id)


def rescored(store, earlier, rule, scores, judge=KEY_CONTENT_JUDGE):
    scoring = get_scoring(store, add_scoring(store, earlier.task_id, rule, judge, fingerprint_of(judge)))
    with Recorder(store, scoring) as recorder:
        _score(recorder, scores)
    pick_scoring(store, scoring)
    return get_scoring(store, scoring.id)


def _transcript(number):
    return Transcript((Turn(f"question {number - 1}.0", REPLY, expected=REPLY),))


def _score(recorder, scores):
    for number, score in enumerate(scores, 1):
        if score == UNSCORED:
            recorder.scored(number, _transcript(number), Verdict(failure=Failure("judge", Cause.INTERNAL)))
        elif score not in (FAILED, UNPLAYED):
            grade = Grade(score, f"It earns a {score}.")
            recorder.scored(number, _transcript(number), Verdict(grade, (grade,)))
