"""Matching a file's cases with a set's, so that one which the set has is brought up to date, and not doubled."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from turnscore.core.store.cases import StoredCase, get_cases
from turnscore.core.store.database import Store
from turnscore.core.testsets.merging import Incoming, as_number, merged
from turnscore.core.values.base import Value, digest
from turnscore.core.values.cases import Case
from turnscore.core.values.evidence import Evidence

Key = Callable[[Case], Hashable]


class Addition(Value, frozen=True):
    new: list[Case]
    known: list[Case]  # already in the set
    updated: dict[int, Case]  # what some of those make of the stored cases, by their IDs
    scored: int = 0  # how many of these take people's scores
    uids: Sequence[str | None] = ()  # that the new ones came with


def plan_addition(store: Store, set_id: int | None, incoming: Sequence[Incoming]) -> Addition:
    """What `append` would do. An exported case is known by its UID, and any other by what it says."""
    stored = get_cases(store, set_id) if set_id else []
    unclaimed = {each.uid: each for each in stored}
    by_uid = {index: unclaimed.pop(each.uid) for index, each in enumerate(incoming) if each.uid in unclaimed}
    others = {index: each.case for index, each in enumerate(incoming) if index not in by_uid}
    asked = set(map(questions_key, others.values()))
    alike = [each for each in stored if questions_key(each.content) in asked]
    matches = by_uid | _matches([each for each in alike if each.uid in unclaimed], others)
    ids = defaultdict(set)
    for each in alike:
        ids[content_of(each.content)].add(_id(each.content))

    def is_repeat(case: Case) -> bool:
        """One with scores and no stored copy left to take them is added, so that no score is lost."""
        held = ids.get(content_of(case), set()) if ids else set()
        return not case.marks and bool(held) and (case.session_id is None or bool(held & {None, _id(case)}))

    new, known, updated, scored = list[Incoming](), list[Incoming](), {}, 0
    for index, given in enumerate(incoming):
        match = matches.get(index)
        (known if match or is_repeat(given.case) else new).append(given)
        if match and (whole := merged(match.content, given, index in by_uid)) != match.content:
            updated[match.id] = whole
            scored += whole.marks not in (None, match.content.marks)
    return Addition([each.case for each in new], [each.case for each in known], updated, scored, [e.uid for e in new])


def questions_key(case: Case) -> Hashable:
    if case.scenario:
        return case.scenario.situation, case.scenario.persona, None
    return tuple([turn.question for turn in case.turns if turn.question is not None])


def content_of(case: Case) -> str:
    """Equal where two cases test the same thing with the same recorded replies."""
    turns = [(t.question, t.expected, t.historical_reply, t.evidence, t.checks) for t in case.turns]
    return digest(turns, case.scenario, case.checks, case.outcome)


def _id(case: Case) -> Hashable:
    return as_number(case.session_id)


def _said(case: Case) -> Hashable:
    return questions_key(case), tuple([(turn.question, turn.historical_reply) for turn in case.turns])


def _unreplied(case: Case) -> Hashable:
    return questions_key(case) if all(turn.historical_reply is None for turn in case.turns) else None


def _answers_as_replies(case: Case) -> Hashable:
    return _unreplied(case), tuple([(turn.question, turn.expected) for turn in case.turns])


def _scored(case: Case) -> Hashable:
    return content_of(case), case.marks


def _marked(case: Case) -> Hashable:
    return _said(case), case.marks, case.enabled, case.flaky, case.must_pass, case.tags, *sorted(case.fields.items())


def _whole(case: Case) -> Hashable:
    return _marked(case), content_of(case)


# A stored case's key and an incoming one's, the closest first.
LIKENESS: list[tuple[Key, Key]] = [(key, key) for key in (_whole, _scored, content_of, _marked, _said)]
LIKENESS += [(questions_key, _unreplied)]  # a sheet of questions and answers fills in cases that have replies
LIKENESS += [(_answers_as_replies, _said)]  # a column that was read as the expected answers is now the replies


def _matches(stored: list[StoredCase], incoming: dict[int, Case]) -> dict[int, StoredCase]:
    """A stored case of its own for each incoming one that has a match, by its index."""
    free = {each.id: each for each in sorted(stored, key=lambda each: each.content.marks is not None)}
    waiting, matches = dict(incoming), {}
    for stored_key, incoming_key in LIKENESS:
        if not (free and waiting):
            break
        # Different session IDs never match, and a missing one matches any.
        by_id: dict[Hashable, deque[StoredCase]] = defaultdict(deque)
        by_key: dict[Hashable, deque[StoredCase]] = defaultdict(deque)
        for each in free.values():
            by_key[key := stored_key(each.content)].append(each)
            by_id[key, _id(each.content)].append(each)
        for same_id in (True, False):
            for index, case in list(waiting.items()):
                key, own = incoming_key(case), _id(case) if same_id else None
                queue = by_id.get((key, own)) if same_id or case.session_id else by_key.get(key)
                while queue and queue[0].id not in free:
                    queue.popleft()
                fitting = (each for each in queue or () if each.id in free and not _clash(each.content, case))
                if match := next(fitting, None):
                    matches[index] = free.pop(match.id)
                    del waiting[index]
    return matches


def _clash(old: Case, new: Case) -> bool:
    """Other checks or evidence make another case, unless a session ID says that it is the same one, edited."""
    if new.session_id and _id(new) == _id(old):
        return False
    pairs: list[tuple[object, object]] = [(old.checks, new.checks)]
    for one, other in zip(old.turns[::-1], new.turns[::-1], strict=False):  # a file may lack the bot's opening
        pairs += [(one.checks, other.checks), (one.evidence, other.evidence)]
    return any(one != other and one not in ((), Evidence()) and other not in ((), Evidence()) for one, other in pairs)
