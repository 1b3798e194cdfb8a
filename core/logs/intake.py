"""Adding conversations to a log. What it already has is not added again, in whatever order deliveries come."""

import secrets
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import asdict, replace

from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.masking import masked, secrets_of, with_pseudonyms
from turnscore.core.logs.ratings import rating_in
from turnscore.core.store import logs
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import save_draft
from turnscore.core.store.logs import StoredConversation
from turnscore.core.values.base import Value, digest
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.evidence import Evidence
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import TAG, Conversation, Log, LogTurn
from turnscore.core.values.topics import TOPIC, given_topic, is_topic, present_names
from turnscore.core.workspace import team_zone

MOST_FIELDS, FIELD_CHARS = 200, 500
EARLIEST = datetime.min.replace(tzinfo=UTC)


class Intake(Value, frozen=True):
    """How many conversations an import added, extended or left as they were."""

    added: int
    extended: int  # known ones that gained turns, evidence or fields
    unchanged: int
    masked: int  # of the added and extended


def open_log(store: Store, name: str, seed: str | None = None) -> Log:
    """The log of the bot with this name. Either is made if there is none, and such a bot has no address."""
    with store.write():
        bot_id = logs.bot_id_named(store, name) or save_draft(store, "bot", None, name, Endpoint())
        if not logs.get_log(store, bot_id):
            logs.add_log(store, bot_id, seed or secrets.token_hex(8), team_zone(store).key)
        return log_of(store, bot_id)


def find_log(store: Store, name: str) -> Log:
    if not (log := logs.get_log(store, logs.bot_id_named(store, name))):
        raise UserError("There is no log of “{name}”. Import its conversations first.", name=name)
    return in_team_zone(store, log)


def log_of(store: Store, bot_id: int) -> Log:
    if not (log := logs.get_log(store, bot_id)):
        raise UserError("It has been deleted meanwhile.")
    return in_team_zone(store, log)


def in_team_zone(store: Store, log: Log) -> Log:
    """Days are stored, for speed, so they are worked out again when the team has changed its zone."""
    if (zone := team_zone(store).key) != log.zone:
        logs.move_to_zone(store, log, zone)
    return replace(log, zone=zone)


def add_conversations(
    store: Store, log: Log, incoming: Sequence[Conversation], mask: bool = True, from_files: bool = False
) -> Intake:
    exported = logs.keys_of_uids(store, log, {each.uid for each in incoming if each.uid})
    keys = [exported.get(each.uid or "") or _key(log, each, mask) for each in incoming]
    with store.write():
        before = logs.get_conversations(store, set(keys))
        after, reused = dict(before), set()
        for key, conversation in zip(keys, incoming, strict=True):
            kept = after.get(key)
            after[key] = _taken_in(log, kept, key, conversation, mask)
            if from_files and kept and _reuses_number(kept.content, conversation, after[key].content):
                reused.add(key)
        if len(reused) > 1:  # one alone may have been resumed
            raise UserError(
                "Different conversations have the same IDs. If each file counts from 1, read that column as "
                "“Case number” instead of “Session ID” (--map case=COLUMN)."
            )
        changed = [each for key, each in after.items() if each != before.get(key)]
        save(store, log, changed, [each.key for each in changed if each.key in before])
    added = len(after) - len(before)
    return Intake(added, len(changed) - added, len(incoming) - len(changed), sum(bool(e.secrets) for e in changed))


def add_to_log(
    store: Store, name: str, incoming: Sequence[Conversation], mask: bool = True, from_files: bool = False
) -> Intake:
    """A refusal makes no bot."""
    with store.write():
        return add_conversations(store, open_log(store, name), incoming, mask, from_files)


def shortened_fields(conversation: Conversation) -> Conversation:
    """After masking, which would not know half a number."""
    return replace(conversation, fields={name: value[:FIELD_CHARS] for name, value in conversation.fields.items()})


def key_of(log: Log, *identity: object) -> int:
    return _hash(log.bot_id, *identity)


def revised(kept: StoredConversation | None, key: int, content: Conversation, found: set[int]) -> StoredConversation:
    """What was drawn and sorted stays so, as it grows."""
    return replace(kept or StoredConversation(key, content, []), content=content, secrets=sorted(found))


def save(store: Store, log: Log, conversations: Sequence[StoredConversation], replaced: Sequence[int]) -> None:
    """For use inside a write."""
    log = log_of(store, log.bot_id)
    zone = ZoneInfo(log.zone)
    renamed = present_names(logs.saved_topics(store, log.bot_id))
    rows = [_row(log, zone, _with_given_topic(each, renamed)) for each in conversations]
    names = (name for each in conversations for name in (*each.content.fields, *[TAG][: len(each.content.tags)]))
    fields = list(dict.fromkeys([*log.fields, *(TOPIC if is_topic(name) else name for name in names)]))
    if len(fields) > MOST_FIELDS:
        raise UserError("A log can have at most {most} fields. Leave out some columns.", most=MOST_FIELDS)
    logs.put_conversations(store, rows, replaced)
    if fields != log.fields:
        logs.update_log(store, log, fields=fields)


def merged(known: Conversation, new: Conversation) -> Conversation:
    """Where the two give a field different values, the one that reaches further has the last word."""
    turns = _merged_turns(known.turns, new.turns)
    older, newer = (new, known) if _reach(new) < _reach(known) else (known, new)
    marks = next((each.marks for each in (new, known) if each.marks and len(each.turns) == len(turns)), None)
    time = min((each.time for each in (known, new) if each.time), default=None)
    tags = tuple(dict.fromkeys(older.tags + newer.tags))
    return Conversation(known.id, time, turns, older.fields | newer.fields, tags, marks)


def _hash(*parts: object) -> int:
    return int(digest(*parts), 16) >> 33  # 63 bits, for a BIGINT


def _key(log: Log, conversation: Conversation, mask: bool) -> int:
    if name := conversation.uid or conversation.id:
        return key_of(log, name)
    if conversation.time is None:
        raise UserError("A conversation needs an ID or a time.")
    said = [turn.said for turn in conversation.turns]
    words = masked([(turn.question, turn.historical_reply) for turn in said], secrets_of(said, {}) if mask else ())
    return key_of(log, conversation.time.timestamp(), words)


def _taken_in(log: Log, kept: StoredConversation | None, key: int, new: Conversation, mask: bool) -> StoredConversation:
    found = set(kept.secrets if kept else ())
    if mask:
        earlier = kept.content.turns[-1:] if kept else ()  # its reply may have asked for the number
        found |= secrets_of([replace(t.said, question=None) for t in earlier] + [t.said for t in new.turns], new.fields)
        new = replace(new, fields=with_pseudonyms(log, new.fields))
    new = shortened_fields(masked(replace(new, uid=None), found))
    whole = merged(masked(kept.content, found), new) if kept else replace(new, time=new.time or datetime.now(UTC))
    if len(whole.turns) > MAX_TURNS:
        raise UserError("The conversation “{id}” has more than {most} turns.", id=whole.id, most=MAX_TURNS)
    return revised(kept, key, whole, found)


def _reuses_number(known: Conversation, new: Conversation, whole: Conversation) -> bool:
    """Whether one of the first IDs comes with other turns, hours apart, that no turn numbers join to its own."""
    if new.id.lstrip("0") not in ("1", "2", "3") or len(whole.turns) <= max(len(known.turns), len(new.turns)):
        return False
    follows_on = len({turn.number for turn in whole.turns} - {None}) == len(whole.turns)
    return bool(not follows_on and known.time and new.time and abs(new.time - known.time) > timedelta(hours=6))


def _with_given_topic(kept: StoredConversation, renamed: dict[str, str | None]) -> StoredConversation:
    """A column overrules the model, and a person overrules both."""
    given = given_topic(kept.content.fields)
    topic = given and renamed.get(given, given)
    if not topic or topic == kept.topic or kept.topic_source == "person":
        return kept
    return replace(kept, topic=topic, topic_source="column", topic_weight=1)


def _row(log: Log, zone: ZoneInfo, kept: StoredConversation) -> dict[str, object]:
    content = kept.content
    time, said = content.time or datetime.now(UTC), [turn.said for turn in content.turns]
    return asdict(kept) | {
        "bot_id": log.bot_id,
        "revision": _hash(said),
        "time": time.astimezone(UTC).replace(tzinfo=None),
        "day": time.astimezone(zone).date(),
        "labels": [label for label in content.labels if not is_topic(label.partition("=")[0])],
        "rating": rating_in(content.fields),
        "answered": content.case.answered,
    }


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
    return one.question == other.question and (replies[0] == replies[1] or None in replies)


def _is_same(old: LogTurn, new: LogTurn, retold: bool) -> bool:
    if not _same_words(old.said, new.said):
        return False
    if old.number is not None and new.number is not None and old.number != new.number:
        return False
    return retold or old.traced != new.traced or not (old.time and new.time) or old.time == new.time


def _filled_in(old: LogTurn, new: LogTurn) -> LogTurn:
    def either(one: Value, other: Value) -> dict[str, object]:
        return {name: getattr(other, name) if value is None else value for name, value in asdict(one).items()}

    evidence = replace(Evidence(), **either(old.said.evidence, new.said.evidence))
    said = replace(old.said, **either(old.said, new.said) | {"evidence": evidence})
    return replace(old, **either(old, new) | {"said": said, "number": old.number})
