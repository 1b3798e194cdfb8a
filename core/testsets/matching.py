"""Matching a file's cases with a set's, so that one which the set has is brought up to date, and not doubled."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from msgspec.structs import replace

from turnscore.core.store.cases import StoredCase, get_cases
from turnscore.core.store.database import Store
from turnscore.core.values.base import Value, digest
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.evidence import Evidence

TAKEN = ("scenario", "flaky", "marks", "source", "checks", "must_pass", "outcome")
Key = Callable[[Case], Hashable]


class Addition(Value, frozen=True):
    new: list[Case]
    known: list[Case]  # already in the set
    updated: dict[int, Case]  # what some of those make of the stored cases, by their IDs
    scored: int = 0  # how many of these take people's scores


def plan_addition(store: Store, set_id: int | None, incoming: Sequence[Case]) -> Addition:
    """What `append` would do with cases from a file. With no set, every case is new."""
    asked = set(map(questions_key, incoming))
    stored = [each for each in get_cases(store, set_id) if questions_key(each.content) in asked] if set_id else []
    if not stored:
        return Addition(list(incoming), [], {})
    matches, ids = _matches(stored, incoming), defaultdict(set)
    for each in stored:
        ids[content_of(each.content)].add(each.content.session_id)

    def is_repeat(case: Case) -> bool:
        """One with scores and no stored copy left to take them is added, so that no score is lost."""
        held = ids.get(content_of(case), set())
        return not case.marks and bool(held) and (case.session_id is None or bool(held & {None, case.session_id}))

    new, known, updated, scored = list[Case](), list[Case](), {}, 0
    for index, case in enumerate(incoming):
        match = matches.get(index)
        (known if match or is_repeat(case) else new).append(case)
        if match and (merged := _merged(match.content, case)) != match.content:
            updated[match.id] = merged
            scored += merged.marks != match.content.marks
    return Addition(new, known, updated, scored)


def questions_key(case: Case) -> Hashable:
    if case.scenario:
        return case.scenario.situation, case.scenario.persona, None
    return tuple([turn.question for turn in case.turns if turn.question is not None])


def content_of(case: Case) -> str:
    """Equal where two cases test the same thing with the same recorded replies."""
    turns = [(t.question, t.expected, t.historical_reply, t.evidence, t.checks) for t in case.turns]
    return digest(turns, case.scenario, case.checks, case.outcome)


def _matches(stored: list[StoredCase], incoming: Sequence[Case]) -> dict[int, StoredCase]:
    """A stored case of its own for each incoming one that has a match, by its index. The closest are paired first."""

    def said(case: Case) -> Hashable:
        return questions_key(case), tuple([(turn.question, turn.historical_reply) for turn in case.turns])

    def unreplied(case: Case) -> Hashable:
        return questions_key(case) if all(turn.historical_reply is None for turn in case.turns) else None

    def scored(case: Case) -> Hashable:
        return content_of(case), case.marks

    free = {each.id: each for each in sorted(stored, key=lambda each: each.content.marks is not None)}
    waiting, matches = dict(enumerate(incoming)), {}
    # The last pair lets a sheet of questions and answers fill in cases that have historical replies.
    keys: list[tuple[Key, Key]] = [(scored, scored), (content_of, content_of), (said, said), (questions_key, unreplied)]
    for stored_key, incoming_key in keys:
        # Different session IDs never match, and a missing one matches any.
        by_id: dict[Hashable, deque[StoredCase]] = defaultdict(deque)
        by_key: dict[Hashable, deque[StoredCase]] = defaultdict(deque)
        for each in free.values() if waiting else ():
            by_key[key := stored_key(each.content)].append(each)
            by_id[key, each.content.session_id].append(each)
        for same_id in (True, False):
            for index, case in list(waiting.items()):
                key, own = incoming_key(case), case.session_id
                queue = by_id.get((key, own)) if same_id else by_id.get((key, None)) if own else by_key.get(key)
                while queue and queue[0].id not in free:
                    queue.popleft()
                fitting = (each for each in queue or () if each.id in free and not _clash(each.content, case))
                if match := next(fitting, None):
                    matches[index] = free.pop(match.id)
                    del waiting[index]
    return matches


def _clash(old: Case, new: Case) -> bool:
    """Other checks or evidence make another case, unless a session ID says that it is the same one, edited."""
    if new.session_id and new.session_id == old.session_id:
        return False
    pairs: list[tuple[object, object]] = [(old.checks, new.checks)]
    for one, other in zip(old.turns, _opened(old, new).turns, strict=True):
        pairs += [(one.checks, other.checks), (one.evidence, other.evidence)]
    return any(one != other and one not in ((), Evidence()) and other not in ((), Evidence()) for one, other in pairs)


def _opened(old: Case, new: Case) -> Case:
    """A file with no replies lacks the turn in which the bot spoke first."""
    if len(old.turns) == len(new.turns):
        return new
    marks = new.marks and replace(new.marks, replies=(None, *new.marks.replies))
    return replace(new, turns=(old.turns[0], *new.turns), marks=marks)


def _merged(old: Case, new: Case) -> Case:
    """What the file gives replaces what is stored, and a blank erases nothing."""
    new = _opened(old, new)

    def turn(one: ScriptTurn, other: ScriptTurn) -> ScriptTurn:
        return replace(
            one,
            expected=other.expected or one.expected,
            checks=other.checks or one.checks,
            evidence=one.evidence if other.evidence == Evidence() else other.evidence,
            draft=None if other.expected else one.draft,
        )

    return replace(
        old,
        turns=tuple(map(turn, old.turns, new.turns)),
        tags=tuple(dict.fromkeys(old.tags + new.tags)),
        enabled=old.enabled and new.enabled,
        **{name: getattr(new, name) or getattr(old, name) for name in TAKEN},
    )
