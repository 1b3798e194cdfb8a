"""Adding conversations to a log. What it already has is not added again, in whatever order deliveries come."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from msgspec.structs import asdict, replace

from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.identity import Delivery, Place, hash_of, places_of
from turnscore.core.logs.masking import masked, secrets_of, with_pseudonyms
from turnscore.core.logs.merging import merged
from turnscore.core.logs.ratings import rating_in
from turnscore.core.store import logs
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import save_draft
from turnscore.core.store.logs import StoredConversation
from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import TAG, Conversation, Log
from turnscore.core.values.topics import TOPIC, given_topic, is_topic, present_names
from turnscore.core.workspace import team_zone

MOST_FIELDS, FIELD_CHARS = 200, 500


class Intake(Value, frozen=True):
    """How many conversations an import added, extended or left as they were."""

    added: int
    extended: int  # known ones that gained turns, evidence or fields
    unchanged: int
    masked: int  # of the added and extended
    erased: int = 0  # deleted by a field before, and so not added again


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
    store: Store, log: Log, incoming: Sequence[Conversation], mask: bool = True, with_erased: bool = False
) -> Intake:
    return take_in(store, log, [prepared(log, incoming, mask)], with_erased)[0]


def prepared(log: Log, incoming: Sequence[Conversation], mask: bool = True) -> list[Delivery]:
    """Masks them, which needs no lock on the store."""
    return [_delivery(log, each, mask) for each in incoming]


def take_in(store: Store, log: Log, requests: Sequence[Sequence[Delivery]], with_erased: bool = False) -> list[Intake]:
    """Stores all the requests or none, with a fixed number of queries, and says what became of each."""
    with store.write():
        places = places_of(store, log, requests)
        before = logs.get_conversations(store, {place.key for place in places})
        after, remaining = dict(before), iter(places)
        taken = [_take(after, list(zip(request, remaining, strict=False)), with_erased) for request in requests]
        changed = [each for key, each in after.items() if each != before.get(key)]
        save(store, log, changed, [each.key for each in changed if each.key in before])
    return taken


def _take(held: dict[int, StoredConversation], request: list[tuple[Delivery, Place]], with_erased: bool) -> Intake:
    wanted = [(each, place) for each, place in request if with_erased or not place.erased or place.key in held]
    before = {place.key: held.get(place.key) for _, place in wanted}
    for delivery, place in wanted:
        held[place.key] = _taken_in(held.get(place.key), place, delivery)
    changed = [held[key] for key, old in before.items() if held[key] != old]
    added, masks = sum(old is None for old in before.values()), sum(bool(each.secrets) for each in changed)
    return Intake(added, len(changed) - added, len(wanted) - len(changed), masks, len(request) - len(wanted))


def add_to_log(
    store: Store, name: str, incoming: Sequence[Conversation], mask: bool = True, with_erased: bool = False
) -> Intake:
    """A refusal makes no bot."""
    with store.write():
        return add_conversations(store, open_log(store, name), incoming, mask, with_erased)


def shortened_fields(conversation: Conversation) -> Conversation:
    """After masking, which would not know half a number."""
    return replace(conversation, fields={name: value[:FIELD_CHARS] for name, value in conversation.fields.items()})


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


def _delivery(log: Log, given: Conversation, mask: bool) -> Delivery:
    found = secrets_of([turn.said for turn in given.turns], given.fields, given.tags) if mask else set()
    content = replace(given, fields=with_pseudonyms(log, given.fields)) if mask else given
    return Delivery(given, masked(content, found), found, mask)


def _taken_in(known: StoredConversation | None, place: Place, delivery: Delivery) -> StoredConversation:
    new, found = delivery.content, delivery.secrets
    if known is None:
        whole = replace(shortened_fields(new), time=new.time or datetime.now(UTC), uid=None, file=None)
    else:
        found = found | set(known.secrets)
        if delivery.masks:  # its last reply may have asked for the number
            asked = [replace(turn.said, question=None) for turn in known.content.turns[-1:]]
            found |= secrets_of(asked + [turn.said for turn in delivery.given.turns[:1]], {})
        whole = merged(masked(known.content, found), shortened_fields(masked(new, found)))
    if len(whole.turns) > MAX_TURNS:
        raise UserError("The conversation “{id}” has more than {most} turns.", id=whole.id, most=MAX_TURNS)
    return replace(revised(known, place.key, whole, found), id_key=known.id_key if known else place.id_key)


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
        "revision": hash_of(said),
        "time": time.astimezone(UTC).replace(tzinfo=None),
        "clock": None if content.id else time.replace(tzinfo=None),
        "day": time.astimezone(zone).date(),
        "labels": [label for label in content.labels if not is_topic(label.partition("=")[0])],
        "rating": rating_in(content.fields),
        "answered": content.case.answered,
    }
