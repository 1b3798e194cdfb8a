"""What people do to a set and its cases by hand. An edit made from an outdated copy is refused."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from typing import Literal

from msgspec.structs import replace

from turnscore.core.files.sheet import MAX_CELL_CHARS, MAX_TURNS
from turnscore.core.judging.checks import canonical
from turnscore.core.store import cases
from turnscore.core.store.cases import StoredCase, add_cases, change_cases, get_cases
from turnscore.core.store.database import Store
from turnscore.core.store.generations import clear_generations
from turnscore.core.store.sets import CaseSet, delete_set, describe_set, get_set
from turnscore.core.store.topics import sorted_case_topics
from turnscore.core.testsets.importing import field_name
from turnscore.core.testsets.writing import write_cases
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.base import storable
from turnscore.core.values.cases import Case, Scenario, ScriptTurn
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.topics import TOPIC, given_topic

Format = Literal["jsonl", "xlsx", "csv"]
Flag = Literal["enabled", "flaky", "must_pass"]

STALE = Message("Someone else changed this while you were editing, so your version has not been saved.")


def edit_set(store: Store, seen: CaseSet, name: str, description: str, bot_ids: Sequence[int]) -> None:
    with store.write():
        now = get_set(store, seen.id)
        if now is None:
            raise UserError("This test set has been deleted.")
        if (now.name, now.description, now.bot_ids) != (seen.name, seen.description, seen.bot_ids):
            raise StaleEditError("{cause}", cause=STALE)
        describe_set(store, seen.id, name, description, bot_ids)


def remove_set(store: Store, set_id: int) -> None:
    """A running generation finds itself gone, and stops."""
    with store.write():
        clear_generations(store, set_id)
        delete_set(store, set_id)


def export_set(store: Store, set_id: int, format: Format) -> bytes:
    topics = sorted_case_topics(store, set_id)

    def with_topic(case: Case) -> Case:
        topic = None if given_topic(case.fields) or not topics else topics.get(case.key)
        return replace(case, fields=case.fields | {TOPIC: topic}) if topic else case

    return write_cases({stored.uid: with_topic(stored.content) for stored in get_cases(store, set_id)}, format)


def type_case(store: Store, set_id: int, case: Case) -> None:
    add_cases(store, set_id, [tidy_case(case)], "typed")


def edit_case(store: Store, seen: StoredCase, edited: Case) -> None:
    """People's scores were given to a conversation, so they go when its questions or replies change."""
    edited = tidy_case(edited)
    if _conversation(edited) != _conversation(seen.content):
        edited = replace(edited, marks=None)
    with store.write():
        if [now.content for now in get_cases(store, seen.set_id, [seen.id])] != [seen.content]:
            raise StaleEditError("{cause}", cause=STALE)
        change_cases(store, seen.set_id, [seen.id], lambda _: edited)


def rewrite_case(store: Store, seen: StoredCase, written: Case) -> None:
    """For a case that comes with only its texts, checks and marks. Turns that say the same keep their evidence."""
    old = seen.content
    said = {(turn.question, turn.historical_reply): turn for turn in old.turns}
    turns = (
        replace(said.get((turn.question, turn.historical_reply), turn), expected=turn.expected, checks=turn.checks)
        for turn in written.turns
    )
    kept = replace(written, marks=old.marks, source=old.source, fields=written.fields or old.fields)
    edit_case(store, seen, replace(kept, turns=tuple(turns)))


def answer_case(store: Store, seen: StoredCase, answers: Mapping[int, str]) -> None:
    """Gives turns their expected answers, by index. A blank one rejects the draft that was seen there."""

    def answered(index: int, turn: ScriptTurn) -> ScriptTurn:
        if index not in answers:
            return turn
        draft = None if turn.draft == seen.content.turns[index].draft else turn.draft
        return replace(turn, expected=answers[index].strip() or None, draft=draft)

    with store.write():
        now = next(iter(get_cases(store, seen.set_id, [seen.id])), None)
        if now is None or now.content.key != seen.content.key:
            raise StaleEditError("{cause}", cause=STALE)
        edit_case(store, now, replace(now.content, turns=tuple(starmap(answered, enumerate(now.content.turns)))))


def move_case(store: Store, case: StoredCase, position: int) -> None:
    cases.move_case(store, case.set_id, case.id, position)


def remove_cases(store: Store, set_id: int, ids: Sequence[int]) -> None:
    cases.delete_cases(store, set_id, ids)


def mark_flaky(store: Store, set_id: int, case_key: str) -> int:
    """Every case with this key, for the tasks to come. Returns how many it altered."""
    with store.write():
        return flag_cases(store, set_id, cases.ids_with_key(store, set_id, case_key), "flaky", True)


def flag_cases(store: Store, set_id: int, ids: Sequence[int], flag: Flag, value: bool) -> int:
    return change_cases(store, set_id, ids, lambda old: replace(old.content, **{flag: value}))


def tag_cases(store: Store, set_id: int, ids: Sequence[int], add: Sequence[str], remove: Sequence[str] = ()) -> int:
    def retag(old: StoredCase) -> Case:
        return replace(old.content, tags=_tags(tag for tag in (*old.content.tags, *add) if tag not in remove))

    return change_cases(store, set_id, ids, retag)


def tidy_case(case: Case) -> Case:
    """A case as an import would give it, within the same limits. Its text stays as typed."""
    case = replace(case, session_id=_text(case.session_id or "").strip() or None, tags=_tags(case.tags))
    case = replace(case, checks=canonical(case.checks), outcome=None if case.scenario else _filled(case.outcome))
    fields = {field_name(storable(name)): _text(text).strip() for name, text in case.fields.items() if text.strip()}
    case = replace(case, fields=fields)
    if case.scenario is None:
        return replace(case, turns=_script(case.turns))
    situation, outcome, persona = map(_filled, (case.scenario.situation, case.scenario.outcome, case.scenario.persona))
    if not (situation and outcome):
        raise UserError("A scenario needs a situation and an expected outcome.")
    return replace(case, turns=(), scenario=Scenario(situation, outcome, persona or ""))


def _script(typed: Sequence[ScriptTurn]) -> tuple[ScriptTurn, ...]:
    turns: list[ScriptTurn] = []
    for number, turn in enumerate(typed, 1):
        question, expected = _filled(turn.question), _filled(turn.expected)
        reply = turn.historical_reply and _text(turn.historical_reply)
        if question or (reply is not None and not turns):
            tidied = replace(turn, question=question, expected=expected, historical_reply=reply)
            turns.append(replace(tidied, checks=canonical(turn.checks), draft=None if expected else turn.draft))
        elif expected or turn.checks or _filled(reply):
            raise UserError("Turn {n} needs a question. Only the bot's opening can do without.", n=number)
    if not any(turn.question for turn in turns):
        raise UserError("A case needs at least one question.")
    if len(turns) > MAX_TURNS:
        raise UserError("A case can have at most {most} turns.", most=MAX_TURNS)
    return tuple(turns)


def _text(text: str) -> str:
    if len(text) > MAX_CELL_CHARS:
        raise UserError("A text can have at most {most:,} characters.", most=MAX_CELL_CHARS)
    return storable(text)


def _filled(text: str | None) -> str | None:
    return _text(text) if text and text.strip() else None


def _tags(typed: Iterable[str]) -> tuple[str, ...]:
    tags = tuple(dict.fromkeys(storable(tag.strip()) for tag in typed if tag.strip()))
    _text(", ".join(tags))  # an export puts them in one cell
    return tags


def _conversation(case: Case) -> list[tuple[str | None, str | None]]:
    return [(turn.question, turn.historical_reply) for turn in case.turns]
