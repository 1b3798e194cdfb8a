"""What a file's case makes of the stored one that it matches. A blank erases nothing, and no turn is lost."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import TypeVar

from msgspec.structs import replace

from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.evidence import Evidence

Text = TypeVar("Text", str, str | None)
TAKEN = ("source", "checks", "outcome")


class Incoming(Value, frozen=True):
    """A case on its way into a set."""

    case: Case
    uid: str | None = None  # the stored case that it was exported from
    marks: tuple[str, ...] = ()  # those of `enabled`, `flaky` and `must_pass` that its file states
    numbers: tuple[int | None, ...] = ()  # of its turns


def merged(old: Case, incoming: Incoming, same_uid: bool) -> Case:
    new = incoming.case
    places = _places(old.turns, incoming)
    turns = _edited(old.turns, new.turns) if places is None else list(old.turns)
    for place, turn in zip(places or (), new.turns, strict=False):
        turns[place] = _turn(old.turns[place], turn)
    scores = old.marks if _said(turns) == _said(old.turns) else None
    if new.marks:
        given = dict(zip(places or range(len(turns)), new.marks.replies, strict=False))
        scores = replace(new.marks, replies=tuple(map(given.get, range(len(turns)))) if given else ())
    return replace(
        old,
        turns=tuple(turns),
        scenario=new.scenario,
        marks=scores,
        tags=new.tags if same_uid and new.tags else tuple(dict.fromkeys(old.tags + new.tags)),
        fields=old.fields | {name: _cell(old.fields.get(name, ""), text) for name, text in new.fields.items()},
        **{name: getattr(new, name) or getattr(old, name) for name in TAKEN},
        **{name: getattr(new, name) for name in _stated(incoming)},
    )


def as_number(text: str | None) -> Decimal | str | None:
    """A spreadsheet saves 001 as 1, and 1.50 as 1.5."""
    with suppress(ArithmeticError):
        if text and text[-1].isdigit() and (number := Decimal(text)).is_finite():
            return number
    return text


def _stated(incoming: Incoming) -> set[str]:
    usual = Case()
    marks = ("enabled", "flaky", "must_pass")
    return {*incoming.marks, *(name for name in marks if getattr(incoming.case, name) != getattr(usual, name))}


def _places(old: Sequence[ScriptTurn], incoming: Incoming) -> list[int] | None:
    """Where the file's turns stand among the stored ones, if it has some or all of those, in order, and no others."""
    places: list[int] = []
    numbers = dict(enumerate(incoming.numbers))
    for index, turn in enumerate(incoming.case.turns):
        later = range(places[-1] + 1 if places else 0, len(old))
        alike = [place for place in later if as_number(old[place].question) == as_number(turn.question)]
        if not alike:
            return None
        is_part = len(incoming.case.turns) < sum(each.question is not None for each in old)
        own = (numbers.get(index) or 0) - 1
        places.append(own if is_part and own in alike else alike[0])
    return places or None


def _edited(old: Sequence[ScriptTurn], new: Sequence[ScriptTurn]) -> list[ScriptTurn]:
    """The file has reworded, added or moved turns, so its own stand. A known question keeps what the file lacks."""
    unclaimed, turns = list(old), []
    for turn in new:
        if known := next((each for each in unclaimed if each.question == turn.question), None):
            unclaimed.remove(known)
        turns.append(_turn(known, turn) if known else turn)
    return turns


def _turn(old: ScriptTurn, new: ScriptTurn) -> ScriptTurn:
    reply = _cell(old.historical_reply, new.historical_reply)
    return replace(
        old,
        expected=_cell(old.expected, new.expected),
        historical_reply=reply,
        checks=new.checks or old.checks,
        evidence=old.evidence if new.evidence == Evidence() else new.evidence,
        fault=old.fault if reply == old.historical_reply else None,
        draft=None if new.expected else old.draft,
    )


def _cell(old: Text, new: Text) -> Text:
    return old if new is None or as_number(old) == as_number(new) else new


def _said(turns: Sequence[ScriptTurn]) -> list[tuple[str | None, str | None]]:
    return [(turn.question, turn.historical_reply) for turn in turns]
