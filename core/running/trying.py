"""Testing a connection with one real call, before anything is saved."""

import threading

from msgspec.structs import replace

from core.failures import Failure
from core.running import jobs
from core.values import Case, Criteria, ScriptTurn, Target, Transcript, Turn, Verdict

PATIENCE_SECONDS = 60
SAMPLE = Transcript((Turn("What is the capital of France?", "The capital of France is Paris.", "Paris"),))
SAMPLE_RULE = Criteria("The reply is right and complete.", "The reply is partly right.", "The reply is wrong.")


def try_bot(bot: Target, question: str) -> Turn | Failure:
    transcript = jobs.play(jobs.Cast(_impatient(bot)), Case((ScriptTurn(question),)), threading.Event())
    return transcript.failure or transcript.turns[0]


def try_judge(judge: Target) -> Verdict:
    """A real verdict, since a model that answers may still be unable to give one."""
    return jobs.score(_impatient(judge), SAMPLE_RULE, SAMPLE, threading.Event())


def _impatient(target: Target) -> Target:
    endpoint = replace(target.endpoint, retries=0, timeout=min(target.endpoint.timeout, PATIENCE_SECONDS))
    return Target(endpoint, target.key)
