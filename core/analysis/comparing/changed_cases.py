"""The cases that a comparison found changed, with what the bot said on each side."""

from collections.abc import Sequence
from itertools import zip_longest

from turnscore.core.analysis.comparing.comparison import Comparison, Pair
from turnscore.core.analysis.formats import one_line
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import BATCH, Session, get_sessions
from turnscore.core.values.base import Value
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.records import Scoring
from turnscore.core.values.sessions import Turn

NAMED = 10  # in a terminal


class ShownReply(Value, frozen=True):
    score: int | None  # of its session
    reply: str | None  # None where the session ended before this turn
    reason: str


class ChangedCase(Value, frozen=True):
    """At the turn that changed most."""

    session_id: str
    turn: int
    question: str
    a: ShownReply
    b: ShownReply

    @property
    def reason(self) -> str:
        """Of the lower score, which says what is or was wrong."""
        return (self.a if (self.a.score or 0) < (self.b.score or 0) else self.b).reason


def changed_cases(store: Store, a: Scoring, b: Scoring, comparison: Comparison) -> list[ChangedCase]:
    """Those that fell, the unusable first. Then those in which a check newly fails, and those that rose."""
    fell = sorted(comparison.worse, key=lambda pair: (pair.b.score or 0, not pair.b.must_pass, pair.change))
    broken = [pair for pairs in comparison.broken.checks.values() for pair in pairs]
    pairs = list({pair.b.number: pair for pair in (*fell, *broken, *comparison.better)}.values())
    found = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        in_a = {each.number: each for each in get_sessions(store, a, sorted({pair.a.number for pair in batch}))}
        in_b = {each.number: each for each in get_sessions(store, b, sorted({pair.b.number for pair in batch}))}
        found += [_changed(pair, in_a[pair.a.number], in_b[pair.b.number]) for pair in batch]
    return found


def _changed(pair: Pair, a: Session, b: Session) -> ChangedCase:
    higher, lower = (b, a) if pair.change > 0 else (a, b)
    scores = list(zip_longest(higher.judge_replies or (), lower.judge_replies or ()))[: len(_turns(lower))]
    gaps = [0 if high is None or low is None else high - low for high, low in scores]
    turn = max(range(len(gaps)), key=lambda n: (gaps[n], n * (not gaps[n])), default=0)  # with no gap, the last
    question = next((each.question for each in _turns(lower)[turn:]), None) or ""
    return ChangedCase(
        pair.b.session_id, turn + 1, question, _shown(pair, pair.a.score, a, turn), _shown(pair, pair.b.score, b, turn)
    )


def _shown(pair: Pair, score: int | None, session: Session, turn: int) -> ShownReply:
    reason = session.verified_reason if pair.by_people else session.verdict and session.verdict.session.reason
    return ShownReply(score, next((each.reply for each in _turns(session)[turn:]), None), reason or "")


def _turns(session: Session) -> tuple[Turn, ...]:
    return session.transcript.turns if session.transcript else ()


def changed_lines(cases: Sequence[ChangedCase], language: Language = "en") -> list[str]:
    """For a terminal."""
    lines = []
    for case in cases[:NAMED]:
        lines += ["", f"{one_line(case.session_id)}: {case.a.score} → {case.b.score}  {one_line(case.question)}"]
        lines += [f"  {letter}: {one_line(side.reply or '')}" for letter, side in (("A", case.a), ("B", case.b))]
        lines += [f"  {one_line(case.reason)}"] if case.reason else []
    if more := len(cases[NAMED:]):
        lines += ["", more_changed(more).text(language)]
    return lines


def more_changed(count: int) -> Message:
    return Message("{n:,} more {n:case|cases} changed.", n=count)
