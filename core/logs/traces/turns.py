"""The turn that a trace holds: what the user sent, and what the user was sent back."""

from datetime import datetime

from msgspec.structs import replace

from turnscore.core.logs.traces.tree import Tree
from turnscore.core.values.base import Value
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, ToolCall
from turnscore.core.values.traces import Step, Trace


class TracedTurn(Value, frozen=True):
    start: datetime
    history: tuple[ScriptTurn, ...]  # the earlier turns, as far as the bot was shown them
    said: ScriptTurn
    answered_by: str  # the span's ID
    guessed: bool  # another call could be the answer as well
    steps: list[Step]  # those that count most for its conversation's ID and fields come first


def turn_of(trace: Trace, answer_span: str | None = None) -> TracedTurn | None:
    """None while it holds no question. `answer_span` is the name of the span that the user says holds the answer."""
    tree = Tree(trace)
    steps, telling = tree.steps, [span for span, step in tree.steps.items() if step.turns]
    spoken = [span for span in telling if not tree.is_aside(span)] or telling
    calls = sorted((span for span in spoken if not steps[span].outer), key=lambda span: steps[span].end)
    outers = sorted((span for span in spoken if steps[span].outer), key=lambda span: _outermost_first(tree, span))
    picked = tree.named(answer_span) if answer_span else None
    has_names = any(step.name for step in steps.values())  # format 2 kept none
    if answer_span and has_names and not picked and all(step.error is None for step in steps.values()):
        return None  # such as the trace of a title alone
    if not (answer := _picked_answer(tree, picked, telling) if picked else _answer(tree, calls, outers)):
        return None
    around = next((span for span in outers if _last(tree, span).question and tree.holds(span, answer)), answer)
    outside = [span for span in calls if not tree.holds(around, span)]
    if not (question := _question(tree, around, [span for span in outside if steps[span].end <= steps[answer].end])):
        return None
    tells = not picked and bool(_last(tree, around).historical_reply or steps[around].error is not None)
    reply = _last(tree, around if tells else answer).historical_reply
    rivals = [span for span in _answering(tree, outside if tells else calls) if _is_rival(tree, span, answer)]
    guessed = bool(rivals) and not picked and not _call_returned(tree, calls, outers)
    said = ScriptTurn(question, None, reply, _evidence(tree, answer))
    history = steps[around].turns[:-1] or steps[answer].turns[:-1]
    ranked = [steps[span] for span in dict.fromkeys([*tree.path(answer), *steps])]
    return TracedTurn(min(step.start for step in ranked), history, said, answer, guessed, ranked)


def _last(tree: Tree, span: str) -> ScriptTurn:
    return tree.steps[span].turns[-1]


def _outermost_first(tree: Tree, span: str) -> tuple[int, float]:
    step = tree.steps[span]
    return len(tree.path(span)), (step.start - step.end).total_seconds()


def _picked_answer(tree: Tree, picked: str, telling: list[str]) -> str | None:
    """That span if it has a reply, or else the last call inside it."""
    inside = [span for span in telling if picked in tree.path(span)]
    if picked in inside and _last(tree, picked).historical_reply:
        return picked
    return next((span for span in reversed(inside) if not tree.steps[span].outer), None) or next(iter(inside), None)


def _answer(tree: Tree, calls: list[str], outers: list[str]) -> str | None:
    """The call that wrote what the span around all calls gave back. Failing that, the last that is no comment."""
    if not calls:
        return next((span for span in outers if _last(tree, span).question), None)
    return _call_returned(tree, calls, outers) or _answering(tree, calls)[-1]


def _call_returned(tree: Tree, calls: list[str], outers: list[str]) -> str | None:
    whole = next((span for span in outers if all(tree.holds(span, call) for call in calls)), None)
    if not (returned := whole and _last(tree, whole).historical_reply):
        return None
    return next(
        (call for call in reversed(calls) if (_last(tree, call).historical_reply or "").endswith(returned)), None
    )


def _answering(tree: Tree, calls: list[str]) -> list[str]:
    """Without comments such as "SAFE": those are given an earlier call's reply, and write under half as much."""
    found, written = [], list[str]()
    for span in calls:
        step, turn = tree.steps[span], _last(tree, span)
        question, reply = turn.question or "", turn.historical_reply or ""
        comments = any(2 * len(reply) < len(earlier) and earlier in question for earlier in written[-5:])
        if step.error is not None or len(step.turns) > 1 or not comments:
            found.append(span)
        if reply not in question:  # what a call only repeats is not its own
            written.append(reply)
    return found


def _is_rival(tree: Tree, span: str, answer: str) -> bool:
    """It wrote something else, and not on the way to this reply."""
    reply = _last(tree, span).historical_reply
    return bool(reply and reply not in (_last(tree, answer).historical_reply or ""))


def _question(tree: Tree, around: str, earlier_calls: list[str]) -> str | None:
    """Where the span was given an earlier call's question within a prompt, or its rewording, the user sent that one."""
    turns = tree.steps[around].turns
    question, history = turns[-1].question, {turn.question for turn in turns[:-1]}
    for earlier in (_last(tree, span) for span in earlier_calls):
        if not earlier.question or earlier.question in history or (question and question in earlier.question):
            continue
        if not question or any(text and text in question for text in (earlier.question, earlier.historical_reply)):
            return earlier.question
    return question


def _evidence(tree: Tree, answer: str) -> Evidence:
    retrievals = [step.evidence.passages for step in tree.steps.values() if step.evidence.passages is not None]
    passages = tuple(dict.fromkeys(each for found in retrievals for each in found)) if retrievals else None
    asked_for = _last(tree, answer).evidence.tools
    tools = (span for span, step in tree.steps.items() if step.evidence.tools and not tree.is_aside(span))
    run = [call for span in tools for call in tree.steps[span].evidence.tools or ()]
    return Evidence(passages, _matched(run, list(asked_for or ())) if run else asked_for)


def _matched(run: list[ToolCall], asked_for: list[ToolCall]) -> tuple[ToolCall, ...]:
    """The model's request names the arguments that a span has only by place, and shows a tool that has no span."""
    calls = []
    for call in run:
        if request := next((each for each in asked_for if each.name == call.name), None):
            asked_for.remove(request)
        by_place = not isinstance(call.arguments, dict)
        calls.append(replace(call, arguments=request.arguments) if request and by_place else call)
    return (*calls, *asked_for)
