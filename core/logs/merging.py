"""A conversation and a further delivery of it, as one."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict, replace

from turnscore.core.logs.identity import same_text, same_time
from turnscore.core.values.base import Value
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.logs import Conversation, LogTurn

EARLIEST = datetime.min.replace(tzinfo=UTC)


def merged(known: Conversation, new: Conversation) -> Conversation:
    """Where the two give a field different values, the one that reaches further has the last word."""
    new = _in_zone_of(known, new)
    turns = _merged_turns(_read_again(known.turns, new.turns) if new.file is not None else known.turns, new.turns)
    older, newer = (new, known) if _reach(new) < _reach(known) else (known, new)
    marks = next((each.marks for each in (new, known) if each.marks and len(each.turns) == len(turns)), None)
    time = min((each.time for each in (known, new) if each.time), default=None)
    tags = tuple(dict.fromkeys(older.tags + newer.tags))
    return Conversation(known.id, time, turns, older.fields | newer.fields, tags, marks)


def _in_zone_of(known: Conversation, new: Conversation) -> Conversation:
    """A turn that both have shows whether their times were read in different zones."""
    pairs = ((old, turn) for turn in new.turns for old in known.turns if _is_same_question(old, turn))
    old, turn = next(pairs, (None, None))
    if not (old and old.time and turn and turn.time) or old.time.timestamp() == turn.time.timestamp():
        return new
    zone = old.time.tzinfo
    turns = tuple(replace(each, time=each.time and each.time.replace(tzinfo=zone)) for each in new.turns)
    return replace(new, time=new.time and new.time.replace(tzinfo=zone), turns=turns)


def _is_same_question(old: LogTurn, new: LogTurn) -> bool:
    return same_time(old.time, new.time) and same_text(old.said.question, new.said.question)


def _read_again(known: Sequence[LogTurn], new: Sequence[LogTurn]) -> Sequence[LogTurn]:
    """A file that asks all the same questions at the same times has the last word on their replies."""
    if len(new) < len(known) or not all(map(_is_same_question, known, new)):
        return known
    return [
        old if _same_words(old.said, turn.said) else replace(old, said=replace(old.said, historical_reply=None))
        for old, turn in zip(known, new, strict=False)
    ]


def _reach(conversation: Conversation) -> tuple[datetime, int]:
    turns = conversation.turns
    return max((t.time or EARLIEST, t.number or len(turns)) for t in turns) if turns else (EARLIEST, 0)


def _merged_turns(known: Sequence[LogTurn], new: Sequence[LogTurn]) -> tuple[LogTurn, ...]:
    """A delivery may be the whole conversation again, its next part, or an earlier part that is late."""
    # One that is told again from its start may carry other times, such as that of its last change.
    retold = bool(known) and len(new) > 1 and _same_words(known[0].said, new[0].said)
    if retold and known[0].time == new[0].time:
        retold = any(len({turn.time for turn in each}) == 1 for each in (known, new))
    turns, unmatched, place = list(known), list(known), len(known)
    for turn in new:
        twin = next((old for old in unmatched if _is_same(old, turn, retold)), None)
        if twin is None:
            turns.insert(place, turn)
        else:
            unmatched.remove(twin)
            place = next(index for index, old in enumerate(turns) if old is twin)
            turns[place] = _filled_in(twin, turn)
        place += 1
    numbers = Counter(turn.number for turn in turns)
    if None not in numbers and max(numbers.values(), default=1) == 1:
        turns.sort(key=lambda turn: turn.number or 0)
    elif all(turn.time for turn in turns):
        turns.sort(key=lambda turn: turn.time or EARLIEST)
    return tuple(turns)


def _same_words(one: ScriptTurn, other: ScriptTurn) -> bool:
    replies = one.historical_reply, other.historical_reply
    return same_text(one.question, other.question) and (None in replies or same_text(*replies))


def _is_same(old: LogTurn, new: LogTurn, retold: bool) -> bool:
    if not _same_words(old.said, new.said):
        return False
    if old.number is not None and new.number is not None and old.number != new.number:
        return False
    return retold or old.traced != new.traced or not (old.time and new.time) or same_time(old.time, new.time)


def _filled_in(old: LogTurn, new: LogTurn) -> LogTurn:
    def either(one: Value, other: Value) -> dict[str, object]:
        return {name: getattr(other, name) if value is None else value for name, value in asdict(one).items()}

    evidence = replace(Evidence(), **either(old.said.evidence, new.said.evidence))
    said = replace(old.said, **either(old.said, new.said) | {"evidence": evidence})
    return replace(old, **either(old, new) | {"said": said, "number": old.number})
