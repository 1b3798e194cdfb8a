"""Adding cases to a set, from files or from a task's sessions, without doubling those that it already has."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from turnscore.core.store.cases import Origin, StoredCase, add_cases, change_cases, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.sessions import BATCH, Session, get_sessions
from turnscore.core.store.sets import create_set, set_named
from turnscore.core.testsets.managing import tidy_case
from turnscore.core.testsets.matching import Addition as Addition
from turnscore.core.testsets.matching import plan_addition, questions_key
from turnscore.core.testsets.merging import Incoming
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import Scoring
from turnscore.core.values.sessions import Transcript


def append(store: Store, set_id: int, cases: Sequence[Case | Incoming], origin: Origin) -> Addition:
    incoming = [each if isinstance(each, Incoming) else Incoming(each) for each in cases]
    with store.write():
        return _apply(store, set_id, plan_addition(store, set_id, incoming), origin)


def new_set(
    store: Store, name: str, description: str = "", bot_ids: Sequence[int] = (), imported: Sequence[Incoming] = ()
) -> tuple[int, Addition]:
    """Returns its ID, and what became of the cases. A name that is in use is refused."""
    with store.write():
        set_id = create_set(store, name, description, bot_ids)
        return set_id, append(store, set_id, imported, "imported")


def import_cases(store: Store, set_name: str, imported: Sequence[Incoming]) -> tuple[int, Addition]:
    """To the set with this name, which is created if there is none. Returns its ID too."""
    with store.write():
        set_id = ensure_set(store, set_name)
        return set_id, append(store, set_id, imported, "imported")


def _apply(store: Store, set_id: int, addition: Addition, origin: Origin) -> Addition:
    """In the transaction in which it was planned."""
    change_cases(store, set_id, list(addition.updated), lambda old: addition.updated[old.id])
    if addition.new:
        add_cases(store, set_id, addition.new, origin, addition.uids)
    return addition


def ensure_set(store: Store, name: str) -> int:
    """The set with this name, created if there is none."""
    with store.write():
        found = set_named(store, name)
        return found.id if found else create_set(store, name)


class CollectedCases(Value, frozen=True):
    cases: list[Case]
    left_out: int  # sessions with no question, or past the limits of a case


def cases_from(store: Store, scoring: Scoring, numbers: Sequence[int]) -> CollectedCases:
    batches = (numbers[start : start + BATCH] for start in range(0, len(numbers), BATCH))
    return collect_cases(script_of(session) for batch in batches for session in get_sessions(store, scoring, batch))


def collect_cases(conversations: Iterable[Case]) -> CollectedCases:
    cases, left_out = [], 0
    for conversation in conversations:
        try:
            cases.append(tidy_case(conversation))
        except UserError:
            left_out += 1
    if not cases:
        raise UserError("None of these sessions can be a case: they have no question, or are too long.")
    return CollectedCases(cases, left_out)


def add_sessions(
    store: Store, set_id: int, cases: Sequence[Case], answers: Mapping[int, str] | None = None
) -> Addition:
    """A bot words its replies anew each time, so a session is known by its questions alone.

    `answers`, by the index of the question, replace those of a known case. The session's own only fill its blanks.
    """
    addition, added = Addition([], [], {}), set()
    with store.write():
        stored: dict[object, list[StoredCase]] = {}
        for each in get_cases(store, set_id):
            stored.setdefault(questions_key(each.content), []).append(each)
        for case in cases:
            twins, test = stored.get(questions_key(case), []), (case.key, case.checks, *(t.checks for t in case.turns))
            if not twins and test not in added:
                addition.new.append(_answered(case, case, answers or {}))
                added.add(test)
                continue
            addition.known.append(case)
            if twins:
                twin = next((each for each in twins if each.content.key == case.key), twins[0])
                if (answered := _answered(twin.content, case, answers or {})) != twin.content:
                    addition.updated[twin.id] = answered
        return _apply(store, set_id, addition, "session")


def keep_sessions(
    store: Store, set_name: str, cases: Sequence[Case], answers: Mapping[int, str] | None = None
) -> tuple[int, Addition]:
    """In the set with this name, which is created if there is none. Returns its ID too."""
    with store.write():
        set_id = ensure_set(store, set_name)
        return set_id, add_sessions(store, set_id, cases, answers)


def add_session(store: Store, set_name: str, scoring: Scoring, number: int, answers: Mapping[int, str]) -> Addition:
    """`answers` are the correct ones, by the index of the reply in the session's transcript."""
    (session,) = get_sessions(store, scoring, [number])
    played = session.transcript.turns if session.transcript else ()
    asked = [index for index, turn in enumerate(played) if turn.question is not None]
    typed = {n: text for n, index in enumerate(asked) if (text := answers.get(index, "").strip())}
    return keep_sessions(store, set_name, [tidy_case(script_of(session))], typed)[1]


def unanswered(session: Session) -> list[ScriptTurn]:
    """The script's questions after the last reply, as where the bot failed half-way."""
    played = session.transcript.turns if session.transcript else ()
    questions = [
        ScriptTurn(t.question, t.expected, checks=t.checks) for t in session.case.turns if t.question is not None
    ]
    return questions[sum(turn.question is not None for turn in played) :]


def _answered(case: Case, session: Case, answers: Mapping[int, str]) -> Case:
    turns = list(case.turns)
    asked = [index for index, turn in enumerate(turns) if turn.question is not None]
    given = [turn.expected for turn in session.turns if turn.question is not None]
    for n, (index, expected) in enumerate(zip(asked, given, strict=True)):
        turns[index] = replace(turns[index], expected=answers.get(n) or turns[index].expected or expected)
    return tidy_case(replace(case, turns=tuple(turns))) if tuple(turns) != case.turns else case


def recording_of(session: Session) -> Case:
    """Its case as it was played: the bot's opening and replies, then the questions that were left unanswered."""
    transcript = session.transcript or Transcript()
    turns = [ScriptTurn(None, None, transcript.opening)] if transcript.opening else []
    turns += [
        ScriptTurn(turn.question, turn.expected, turn.reply, turn.evidence, turn.checks, _fault(session, index))
        for index, turn in enumerate(transcript.turns)
    ]
    return replace(session.case, turns=(*turns, *unanswered(session)), enabled=True, marks=None)


def script_of(session: Session) -> Case:
    """People's scores stay behind: they belong to the session."""
    case = recording_of(session) if session.transcript and session.transcript.turns else session.case
    outcome = case.scenario.outcome if case.scenario else case.outcome
    return replace(case, scenario=None, enabled=True, marks=None, outcome=outcome)


def _fault(session: Session, index: int) -> str | None:
    """Why the reply scored low: a person's reason, or else the judge's. None unless it did."""
    if dict(enumerate(session.replies or ())).get(index) in (None, 2):
        return None
    grades = session.verdict.replies if session.verdict else ()
    judged = grades[index].reason if index < len(grades) and grades[index].score != 2 else ""
    return session.verified_reason or judged
