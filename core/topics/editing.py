"""What the team does to the list of topics, and to a conversation's."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from turnscore.core.grouping import DESCRIPTION_CHARS
from turnscore.core.logs.identity import key_of
from turnscore.core.logs.intake import log_of
from turnscore.core.store import logs, topics
from turnscore.core.store.database import Store
from turnscore.core.store.log_identities import keys_of_uids, with_ids
from turnscore.core.store.names import tidy_name
from turnscore.core.store.sortings import sort_again
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Log
from turnscore.core.values.topics import TOPIC, Topic, present_names

ALL = 10**9


def topic_named(store: Store, log: Log, name: str) -> Topic:
    if found := _find(store, log, name):
        return found
    raise UserError("There is no topic “{name}”.", name=name[:80])


def add_topic(store: Store, log: Log, name: str, description: str = "") -> None:
    """It may take conversations from any other topic, so the next run sorts them all again."""
    with store.write():
        topic = Topic(_free(store, log, name), _tidy(description))
        _save(store, log, topic)
        sort_again(store, log, only_misfits=False)


def add_named(store: Store, log: Log, named: Sequence[Topic]) -> bool:
    """A model's topics, less those that the team has renamed, merged or deleted. Returns whether any is left."""
    with store.write():
        taken = {name.casefold() for name in present_names(logs.saved_topics(store, log.bot_id))}
        if new := [each for each in named if each.name.casefold() not in taken]:
            topics.save_topics(store, log, new)
            _offer_as_field(store, log)
            sort_again(store, log, only_misfits=True)
        return bool(new)


def change_topic(
    store: Store, log: Log, name: str, new_name: str | None = None, description: str | None = None
) -> None:
    with store.write():
        old = topic = topic_named(store, log, name)
        if description is not None:
            topic = replace(topic, description=_tidy(description))
        if new_name is not None and (new_name := _free(store, log, new_name, old)) != old.name:
            topic = replace(topic, name=new_name, former_names=(*old.former_names, old.name))
            topics.move_to_topic(store, log, old.name, new_name)
        _save(store, log, topic, old.name)


def merge_topic(store: Store, log: Log, name: str, into: str) -> None:
    with store.write():
        gone, kept = topic_named(store, log, name), topic_named(store, log, into)
        if gone == kept:
            raise UserError("Choose another topic to merge it into.")
        both = f"{kept.description} {gone.description or gone.name}".strip()[:DESCRIPTION_CHARS]  # for the sorter
        _save(store, log, Topic(kept.name, both, (*kept.former_names, gone.name, *gone.former_names)), gone.name)
        topics.move_to_topic(store, log, gone.name, kept.name)


def delete_topic(store: Store, log: Log, name: str) -> None:
    with store.write():
        topic = topic_named(store, log, name)
        topics.save_topics(store, log, [replace(topic, deleted=True)])
        topics.empty_topic(store, log, topic.name)


def correct(store: Store, log: Log, keys: Collection[int], name: str | None) -> None:
    """Gives these conversations the topic, or none. Neither a model nor a column changes that again."""
    with store.write():
        topics.correct_topic(store, log, keys, topic_named(store, log, name).name if name else None)


def keys_of(store: Store, log: Log, ids: Sequence[str]) -> list[int]:
    """Of conversations by their IDs, or by an export's UIDs where an ID is masked, missing or used twice."""
    by_uid = keys_of_uids(store, log, {each for each in ids if each.startswith("log-")})

    def key(name: str) -> int:
        found = [by_uid[name]] if name in by_uid else [each.key for each in with_ids(store, [key_of(log, name)])]
        if len(present := list(logs.get_conversations(store, found))) != 1:
            raise UserError("“{id}” does not name one conversation of the log.", id=name[:80])
        return present[0]

    return list(map(key, ids))


def keep_up(store: Store, log: Log, wanted: bool) -> None:
    """Whether scoring the log, by hand or on a schedule, also sorts it."""
    logs.update_log(store, log, keeps_topics=wanted)


def _find(store: Store, log: Log, name: str) -> Topic | None:
    known = topics.list_topics(store, log, ALL)
    alike = (each for each in known if each.name.casefold() == " ".join(name.split()).casefold())
    return next((each for each in known if each.name == name), None) or next(alike, None)


def _free(store: Store, log: Log, name: str, own: Topic | None = None) -> str:
    name = tidy_name(name)
    if _find(store, log, name) not in (None, own):
        raise UserError("The name “{name}” is already in use.", name=name)
    return name


def _tidy(description: str) -> str:
    if len(description := " ".join(storable(description).split())) > DESCRIPTION_CHARS:
        raise UserError("A description can have at most {most:,} characters.", most=DESCRIPTION_CHARS)
    return description


def _save(store: Store, log: Log, topic: Topic, instead_of: str = "") -> None:
    """Its name is its own from now on, whichever topic had it before."""
    others = [
        replace(each, former_names=tuple(name for name in each.former_names if name != topic.name))
        for each in logs.saved_topics(store, log.bot_id)
        if topic.name in each.former_names and each.name not in (topic.name, instead_of)
    ]
    topics.save_topics(store, log, [*others, topic], [instead_of])
    _offer_as_field(store, log)


def _offer_as_field(store: Store, log: Log) -> None:
    if TOPIC not in (fields := log_of(store, log.bot_id).fields):
        logs.update_log(store, log, fields=[*fields, TOPIC])
