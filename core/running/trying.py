"""Trying a bot or a judge model with real calls, before anything is saved."""

import threading

from msgspec.structs import replace

from core.authors import require_admin
from core.failures import CallError, Failure
from core.running import jobs
from core.running.talking import Dialogue
from core.values import Criteria, ScriptTurn, Target, Transcript, Turn, Verdict, storable

PATIENCE_SECONDS = 60
MOST_TRIAL_TURNS = 20
SAMPLE = Transcript((Turn("What is the capital of France?", "The capital of France is Paris.", "Paris"),))
SAMPLE_RULE = Criteria("The reply is right and complete.", "The reply is partly right.", "The reply is wrong.")


class TrialChat:
    """A person's chat with a bot. A failure ends it, since the bot may have taken the turn."""

    def __init__(self, bot: Target) -> None:
        require_admin()
        self.bot, self._dialogue = bot, Dialogue(_impatient(bot), threading.Event())
        self.failure: Failure | None = None

    @property
    def turns(self) -> list[Turn]:
        return self._dialogue.turns

    @property
    def over(self) -> bool:
        return self.failure is not None or len(self.turns) >= MOST_TRIAL_TURNS

    def say(self, question: str) -> None:
        try:
            self._dialogue.ask(ScriptTurn(storable(question)))
        except CallError as error:
            self.failure = error.blame("bot")


def try_judge(judge: Target) -> Verdict:
    """A real verdict, since a model that answers may still be unable to give one."""
    require_admin()
    return jobs.score(_impatient(judge), SAMPLE_RULE, SAMPLE, threading.Event())


def _impatient(target: Target) -> Target:
    endpoint = replace(target.endpoint, retries=0, timeout=min(target.endpoint.timeout, PATIENCE_SECONDS))
    return Target(endpoint, target.key)
