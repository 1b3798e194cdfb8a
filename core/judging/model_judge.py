"""The model judge: one call scores every reply and the session, and rules on their checks."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, chain
from typing import Any, TypeVar

from msgspec.structs import replace

from turnscore.core.calls.model import Model, as_data, prompt_chars
from turnscore.core.calls.stopping import Signal
from turnscore.core.judging.checks import Check
from turnscore.core.judging.checks.enforcing import for_judge
from turnscore.core.judging.prompt import Instructions, asked, examples_text, present, read_session, read_verdict
from turnscore.core.judging.shortening import excerpt, shortened
from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import Target
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.failures import CallError, Cause
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Fingerprint
from turnscore.core.values.scores import Criteria, Grade, Ruling, Verdict
from turnscore.core.values.sessions import Transcript

T = TypeVar("T")
Prompt = tuple[str, dict[str, object]]  # the instructions and the data

REVISION = 3  # raise it with any change that can alter a verdict, the prompt's included
SHORTENING_HELPS = (Cause.TOO_LONG, Cause.CUT_OFF)
FRAME_CHARS = 50  # the JSON around a turn's texts


class ModelJudge(Value, frozen=True):
    target: Target

    @property
    def fingerprint(self) -> Fingerprint:
        endpoint = self.target.endpoint
        return Fingerprint(endpoint.model, REVISION, endpoint.url, endpoint.parameters, endpoint.context_chars)

    def score(self, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
        judging = _Judging(Model(self.target, stop), criteria, transcript)
        try:
            with judging.model.meter.reported_if_stopped("judge"):
                session = judging.session()
        except CallError as error:
            return Verdict(usage=judging.model.usage, failure=error.blame("judge"))
        return Verdict(session, tuple(judging.replies), judging.model.usage, rulings=tuple(judging.rulings))


class _Judging:
    """A session that does not fit one prompt is judged in windows of turns, and then as a whole from an abridgement."""

    def __init__(self, model: Model, criteria: Criteria, transcript: Transcript) -> None:
        self.model, self._criteria, self._transcript = model, criteria, transcript
        self._turns, self._checks = transcript.turns, for_judge(criteria, transcript)
        self._context = present(
            situation=transcript.situation, bot_opening=transcript.opening, expected=transcript.outcome
        )
        self.replies: list[Grade] = []
        self.rulings: list[Ruling] = []

    def session(self) -> Grade:
        """The room is halved whenever a prompt proves too long, until that no longer shortens it."""
        bare = Instructions(self._criteria, self._transcript).for_replies(2, list(chain(*self._checks)))
        fixed = prompt_chars(bare, {**self._context, "conversation": []})
        room = whole_room = self.model.target.endpoint.room - fixed
        while True:
            is_first, (window, prompt) = not self.replies, self._next(room)
            try:
                session = self._grade(window, prompt) if window else self._ask(prompt, read_session)
            except CallError as error:
                room = min(room, prompt_chars(*prompt) - fixed) // 2
                if error.cause not in SHORTENING_HELPS or prompt_chars(*self._next(room)[1]) >= prompt_chars(*prompt):
                    raise
                continue
            if len(self.replies) == len(self._turns):
                if is_first or not window:
                    return session
                room = whole_room

    def _next(self, room: int) -> tuple[range, Prompt]:
        """The turns to grade next and their prompt. With none left, the prompt for the session."""
        first = len(self.replies)
        longest = max((replace(turn, evidence=Evidence()).size for turn in self._turns), default=0)
        examples = examples_text(self._criteria.examples, max(0, min(room // 2, room - longest - 2 * FRAME_CHARS)))
        instructions, room = Instructions(self._criteria, self._transcript, examples), room - len(examples) - 1
        if first == len(self._turns):
            return range(0), (instructions.for_summary(), {**self._context, "conversation": self._abridged(room)})
        # A reply may rest on evidence from before its window.
        recalled = room // 4 if first and any(Check("grounded") in checks for checks in self._checks[first:]) else 0
        window = self._window(first, room - recalled)
        shown = [self._shown(n, n - window.start + 1, room - recalled) for n in window]
        earlier = self._earlier(window, recalled * 3 // 4) if recalled and window.start else None
        checks = [check for n in window for check in self._checks[n]]
        data = {**self._context, **present(earlier=earlier), "conversation": shown}
        return window, (instructions.for_replies(len(window), checks), data)

    def _window(self, first: int, room: int) -> range:
        """The turns from `first` that fit, led by the one before for context where that fits too."""
        sizes = [turn.size + self._frame(n) for n, turn in enumerate(self._turns)]
        start = first - (first > 0 and sizes[first - 1] + sizes[first] <= room)
        return range(start, start + max(1, sum(total <= room for total in accumulate(sizes[start:]))))

    def _frame(self, n: int) -> int:
        return FRAME_CHARS + sum(len(str(check)) + 4 for check in self._checks[n])

    def _shown(self, n: int, number: int, room: int) -> dict[str, object]:
        view = shortened(self._turns[n], room - self._frame(n)).view
        return present(turn=number, **view, checks=asked(self._checks[n]))

    def _earlier(self, window: range, room: int) -> str:
        parts = (
            text
            for turn in self._turns[: window.start]
            for text in (
                turn.question,
                *(passage.text for passage in turn.evidence.passages or ()),
                *(call.result for call in turn.evidence.tools or ()),
                turn.reply,
            )
        )
        return excerpt("\n".join(filter(None, parts)), room, " ".join(self._turns[n].reply for n in window))

    def _abridged(self, room: int) -> list[dict[str, object]]:
        def cut(share: int) -> list[dict[str, object]]:
            return [
                {"user": (turn.question or "")[:share], "bot": turn.reply[:share], "score": grade.score}
                | present(
                    tools=[call.name for call in turn.evidence.tools or ()] or None,
                    handed_over=turn.evidence.handed_over or None,
                )
                for turn, grade in zip(self._turns, self.replies, strict=True)
            ]

        return cut(bisect_right(range(1, room), room, key=lambda share: len(as_data(cut(share)))))

    def _grade(self, window: range, prompt: Prompt) -> Grade:
        answer = self._ask(prompt, lambda answer: read_verdict(answer, [len(self._checks[n]) for n in window]))
        for n, grade, rulings in zip(window, answer.replies, answer.rulings, strict=True):
            if n == len(self.replies):  # not the turn that led the window
                self.replies.append(grade)
                pairs = zip(self._checks[n], rulings, strict=True)
                self.rulings += [Ruling(n, str(check), holds, reason) for check, (holds, reason) in pairs]
        return answer.session

    def _ask(self, prompt: Prompt, read: Callable[[dict[str, Any]], T]) -> T:
        """Some servers silently drop what does not fit. With no limit set, the server decides."""
        if (limit := self.model.target.endpoint.context_chars) and (size := prompt_chars(*prompt)) > limit:
            raise CallError(Cause.TOO_LONG, Message("{size:,} > {limit:,} characters a call", size=size, limit=limit))
        return self.model.ask(*prompt, read)
