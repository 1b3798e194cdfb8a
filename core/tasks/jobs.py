"""The jobs of a task. They take and return plain values and never touch the store, so any executor runs them."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnscore.core.background.window import catching_faults
from turnscore.core.bots.kit.talking import talk
from turnscore.core.calls.stopping import Signal
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case, Scenario, ScriptTurn
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.recorded import RecordedTools
from turnscore.core.values.sessions import Transcript, Turn, Usage


class Participants(Value, frozen=True):
    """Who takes part in a session. With no bot, the case's historical replies are the session."""

    bot: Target | None
    simulator: Target | None = None
    as_logged: bool = False  # the bot gets the recorded tool results, and what it said unasked stays as it was


def play_session(participants: Participants, case: Case, max_turns: int, stop: Signal) -> tuple[Transcript, Usage]:
    """A session of any kind, and what playing its user cost."""
    bot, simulator, scenario = participants.bot, participants.simulator, case.scenario
    if bot and simulator and scenario:
        transcript, spent = simulate(bot, simulator, scenario, max_turns, stop)
    else:
        transcript, spent = replace(play(participants, case, stop), outcome=case.outcome), Usage()
    return replace(transcript, checks=tuple(dict.fromkeys(case.checks + transcript.checks))), spent


def play(participants: Participants, case: Case, stop: Signal) -> Transcript:
    bot, replay = participants.bot, _replay_as_logged if participants.as_logged else _replay
    return catching_faults(Transcript, lambda: replay(bot, case, stop) if bot else recorded(case))


def simulate(
    bot: Target, simulator: Target, scenario: Scenario, max_turns: int, stop: Signal
) -> tuple[Transcript, Usage]:
    from turnscore.core.calls.model import Model
    from turnscore.core.tasks.simulating.user import SimulatedUser

    model = Model(simulator, stop)
    user = SimulatedUser(model, scenario, max_turns)
    with model.meter.reported_if_stopped("simulator"):
        return catching_faults(Transcript, lambda: user.conclude(talk(bot, user, stop))), model.usage


def _replay(bot: Target, case: Case, stop: Signal, stand_in: bool = False) -> Transcript:
    opening = next((turn.historical_reply for turn in case.turns if turn.question is None), None)
    script = [turn for turn in case.turns if turn.question is not None]
    tools = RecordedTools([turn.evidence.tools or () for turn in script]) if stand_in else None
    talked = talk(bot, lambda turns: script[len(turns)] if len(turns) < len(script) else None, stop, opening, tools)
    return replace(talked, checks=_still_required(script[len(talked.turns) :]))


def _replay_as_logged(bot: Target, case: Case, stop: Signal) -> Transcript:
    """Shaped like `recorded`, so that the judge sees both alike and an unchanged conversation is the same."""
    logged = recorded(case)
    talked = _replay(bot, replace(case, turns=case.turns[: len(logged.turns)]), stop, stand_in=True)
    replies, turns = list(talked.turns), []
    for turn in logged.turns:
        if turn.question is not None and not replies:
            break
        turns.append(turn if turn.question is None else replies.pop(0))
    return replace(talked, turns=tuple(turns), opening=None, checks=_still_required(case.turns[len(turns) :]))


def _still_required(unanswered: Sequence[ScriptTurn]) -> tuple[str, ...]:
    """A hand-over or a log can end a script early. What its later turns require then falls on the whole session."""
    checks = (check for turn in unanswered for check in turn.checks)
    return tuple(check for check in checks if not check.startswith("not-") or check == "not-hand-over")


def recorded(case: Case) -> Transcript:
    """A log often ends on the customer's last word. Silence before that is an empty reply."""
    end = max((n for n, turn in enumerate(case.turns, 1) if turn.replied), default=0)
    turns = tuple(
        Turn(turn.question, turn.historical_reply or "", turn.expected, evidence=turn.evidence, checks=turn.checks)
        for turn in case.turns[:end]
    )
    failure = None if case.answered else Failure("bot", Cause.NO_HISTORY)
    return Transcript(turns, checks=_still_required(case.turns[end:]), failure=failure)
