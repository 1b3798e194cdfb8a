"""The two jobs of a task. They take and return plain values and never touch the store, so any executor runs them."""

import time

from core.bots import Conversation, conversation_type
from core.failures import CallError, Cause, Failure
from core.llm.retrying import retrying
from core.llm.stopping import Signal
from core.values import Case, Criteria, Reply, Target, Transcript, Turn, Usage, Value, Verdict


class Cast(Value, frozen=True):
    """Who takes part in a session. With no bot, the case's historical replies are the session."""

    bot: Target | None


def play(cast: Cast, case: Case, stop: Signal) -> Transcript:
    return _replay(cast.bot, case, stop) if cast.bot else _recorded(case)


def score(judge: Target | None, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
    """With no judge model, the key-content judge scores. Each is imported on use, to keep start-up short."""
    if judge:
        from core.judging import model_judge

        return model_judge.judge(judge, criteria, transcript, stop)
    from core.judging import key_content

    return key_content.judge(transcript, criteria.thresholds)


def _replay(bot: Target, case: Case, stop: Signal) -> Transcript:
    opening = next((turn.historical_reply for turn in case.turns if turn.question is None), None)
    conversation = conversation_type(bot.endpoint.kind)(bot.endpoint, bot.key, opening)
    turns: list[Turn] = []
    usage, failure = Usage(), None
    try:
        for turn in case.turns:
            if turn.question is not None:
                reply, seconds = _ask(bot, conversation, turn.question, stop)
                turns.append(Turn(turn.question, reply.text, turn.expected, seconds, reply.first_token_seconds))
                usage += reply.usage
    except CallError as error:
        failure = error.blame("bot")
    return Transcript(tuple(turns), opening, usage=usage, failure=failure)


def _ask(bot: Target, conversation: Conversation, question: str, stop: Signal) -> tuple[Reply, float]:
    def attempt() -> tuple[Reply, float]:
        start = time.perf_counter()
        return conversation.send(question), round(time.perf_counter() - start, 4)

    return retrying(bot, stop, attempt)


def _recorded(case: Case) -> Transcript:
    """A log often ends on the customer's last word. Silence before that is an empty reply."""
    answered = [n for n, turn in enumerate(case.turns, 1) if turn.historical_reply is not None]
    if not answered:
        return Transcript(failure=Failure("bot", Cause.NO_HISTORY))
    return Transcript(tuple(Turn(t.question, t.historical_reply or "", t.expected) for t in case.turns[: answered[-1]]))
