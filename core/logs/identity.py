"""Which conversation of a log a delivery belongs to.

A conversation is its ID. Without one, it is its time and its words, and equal ones of a file are counted. Files often
count from 1 again, so there a short ID starts a new conversation unless it joins on to the one that had it.
"""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import count, product

from msgspec.structs import replace

from turnscore.core.calls.completions import without_thinking
from turnscore.core.files.sheet import MAX_TURNS
from turnscore.core.logs.masking import TOKEN, masked, outline, secrets_of
from turnscore.core.store import log_identities, logs
from turnscore.core.store.database import Store
from turnscore.core.store.log_identities import Identity
from turnscore.core.values.base import Value, digest
from turnscore.core.values.i18n import UserError
from turnscore.core.values.logs import Conversation, Log, Selection, Sketch, SketchedTurn

LONG_ID = 20  # characters, as of a UUID, which nobody uses twice
LONGEST_SILENCE = timedelta(hours=6)
NEARBY = timedelta(days=2)  # further than any two time zones are apart


class Delivery(Value, frozen=True):
    given: Conversation  # as it came
    content: Conversation  # masked
    secrets: set[int]
    masks: bool


class Place(Value, frozen=True):
    key: int
    id_key: int | None = None  # where its ID was another conversation's before
    erased: bool = False


def key_of(log: Log, *identity: object) -> int:
    return hash_of(log.bot_id, *identity)


def hash_of(*parts: object) -> int:
    return int(digest(*parts), 16) >> 33  # 63 bits, for a BIGINT


def places_of(store: Store, log: Log, requests: Sequence[Sequence[Delivery]]) -> list[Place]:
    """One for each delivery of each request, in order."""
    deliveries = [each for request in requests for each in request]
    senders = [number for number, request in enumerate(requests) for _ in request]
    exported = log_identities.keys_of_uids(store, log, {each.given.uid for each in deliveries if each.given.uid})
    keys, numbered, nameless = {}, {}, defaultdict[Hashable, dict[int, Conversation]](dict)
    for index, each in enumerate(deliveries):
        given = each.given
        if given.uid:
            keys[index] = exported.get(given.uid) or key_of(log, given.uid)
        elif given.id and given.file is not None and len(given.id) < LONG_ID:
            numbered[index] = each
        elif given.id:
            keys[index] = key_of(log, given.id)
        elif given.time:
            nameless[senders[index], given.file][index] = each.content
        else:
            raise UserError("A conversation needs an ID or a time.")
    erased = log_identities.erased_keys(store, keys.values())
    places = {index: Place(key, erased=key in erased) for index, key in keys.items()}
    places.update(_by_short_id(store, log, numbered))
    places.update(_by_words(store, log, list(nameless.values())))
    return [places[index] for index in range(len(deliveries))]


def remember_erased(store: Store, log: Log, selection: Selection) -> None:
    """Before conversations are deleted: enough to know them in the next upload, and none of their text."""
    for batch in log_identities.selected_batches(store, log, selection):
        log_identities.add_erased(
            store, log, [replace(each, sketch=sketch) for each, sketch in _sketched(store, log, batch)]
        )


def same_time(one: datetime | None, other: datetime | None) -> bool:
    """The same moment, or the same time on the clock, which is how a file reads after a change of zone."""
    return bool(one and other and not set(_readings(one)).isdisjoint(_readings(other)))


def same_text(one: str | None, other: str | None) -> bool:
    """However each was masked."""
    if one == other or one is None or other is None:
        return one == other
    one, other = without_thinking(one), without_thinking(other)
    return one == other or (bool(TOKEN.search(one + other)) and outline(one) == outline(other))


def _by_short_id(store: Store, log: Log, deliveries: dict[int, Delivery]) -> Iterator[tuple[int, Place]]:
    id_keys = {index: key_of(log, each.given.id) for index, each in deliveries.items()}
    holders: dict[int, list[Identity]] = defaultdict(list)
    for each in log_identities.with_ids(store, set(id_keys.values())):
        holders[each.id_key or each.key].append(each)
    taken = {each.key for own in holders.values() for each in own}
    near = (each for index, key in id_keys.items() for each in _nearest(holders[key], deliveries[index].content))
    sketches = {each.key: sketch for each, sketch in _sketched(store, log, near)}
    unsketched: dict[int, Conversation] = {}  # most IDs come once, and need no sketch
    for index, id_key in id_keys.items():
        content, own = deliveries[index].content, holders[id_key]
        others = _nearest(own, content)
        sketches |= {each.key: _sketch(log, unsketched.pop(each.key)) for each in others if each.key in unsketched}
        if others and (found := _joined(others, sketches, new := _sketch(log, content))):
            turns = tuple(dict.fromkeys(sketches[found.key].turns + new.turns))
            sketches[found.key] = replace(sketches[found.key], turns=turns[-MAX_TURNS:])
        else:
            keys = (key_of(log, id_key, n) if n else id_key for n in count(len(own)))
            found = Identity(next(key for key in keys if key not in taken), id_key if own else None, _began(content))
            insort(own, found, key=_time)
            taken.add(found.key)
            unsketched[found.key] = content
        yield index, Place(found.key, found.id_key, found.sketch is not None)


def _nearest(holders: list[Identity], new: Conversation) -> list[Identity]:
    """Those that began at about its time, and one more on each side, which may be a long one."""
    first, last = (bisect(holders, _began(new) + side, key=_time) for side in (-NEARBY, NEARBY))
    return holders[max(first - 1, 0) : last + 1]


def _began(conversation: Conversation) -> datetime:
    assert conversation.time  # a file's has one, and so has a stored one
    return conversation.time


def _time(identity: Identity) -> datetime:
    return identity.time


def _joined(others: list[Identity], sketches: dict[int, Sketch], new: Sketch) -> Identity | None:
    others = sorted(others, key=lambda each: _silence(sketches[each.key], new))
    return next((e for joins in (_repeats, _goes_on) for e in others if joins(sketches[e.key], new)), None)


def _repeats(known: Sketch, new: Sketch) -> bool:
    """Whether it has one of the known turns at its time, or all of them and then more."""
    asked = {(turn.question, reading) for turn in known.turns if turn.time for reading in _readings(turn.time)}
    if any((turn.question, reading) in asked for turn in new.turns if turn.time for reading in _readings(turn.time)):
        return True
    return len(new.turns) > len(known.turns) and _words(new.turns[: len(known.turns)]) == _words(known.turns)


def _goes_on(known: Sketch, new: Sketch) -> bool:
    """Whether its turn numbers follow on, or else the silence is short and no number has another question."""
    earlier, later = sorted((known, new), key=lambda each: each.time)
    first, then = ({t.number: t.question for t in each.turns if t.number is not None} for each in (earlier, later))
    if first and then and max(first) < min(then):
        return True
    return _silence(known, new) <= LONGEST_SILENCE and all(then.get(n, asked) == asked for n, asked in first.items())


def _silence(one: Sketch, other: Sketch) -> timedelta:
    times, others = ([turn.time or each.time for turn in each.turns] for each in (one, other))
    return max(min(times) - max(others), min(others) - max(times), timedelta())


def _by_words(store: Store, log: Log, files: list[dict[int, Conversation]]) -> Iterator[tuple[int, Place]]:
    """Each stored conversation stands for one row of a file. Among equal ones, the fields tell which."""
    times = {each.time for file in files for each in file.values() if each.time}
    known: dict[Hashable, list[Place]] = defaultdict(list)
    taken = set()

    def add(place: Place, sketch: Sketch) -> None:
        taken.add(place.key)
        for likeness in (*_likenesses(sketch, True), *_likenesses(sketch, False)):
            known[likeness].append(place)

    for each, sketch in _sketched(store, log, log_identities.without_ids(store, log, times)):
        add(Place(each.key, erased=each.sketch is not None), sketch)
    serials = count(len(taken))
    for file in files:
        waiting = {index: _sketch(log, content) for index, content in file.items()}
        yield from _claimed(known, waiting)
        for index, sketch in waiting.items():
            words = _words(sketch.turns)
            key = next(key for n in serials if (key := key_of(log, sketch.time, words, n)) not in taken)
            add(Place(key), sketch)
            yield index, Place(key)


def _claimed(known: dict[Hashable, list[Place]], waiting: dict[int, Sketch]) -> Iterator[tuple[int, Place]]:
    """Takes out of `waiting` the rows that find a place, each its own."""
    free: dict[Hashable, Iterator[Place]] = {}
    claimed = set()
    for with_fields, index in product((True, False), list(waiting) if known else ()):
        likenesses = _likenesses(waiting[index], with_fields) if index in waiting else []
        places = (place for each in likenesses for place in free.setdefault(each, iter(known.get(each, ()))))
        if place := next((each for each in places if each.key not in claimed), None):
            claimed.add(place.key)
            del waiting[index]
            yield index, place


def _likenesses(sketch: Sketch, with_fields: bool) -> list[Hashable]:
    return [(time, _words(sketch.turns), with_fields and sketch.fields) for time in _readings(sketch.time)]


def _readings(time: datetime) -> tuple[Hashable, Hashable]:
    return time.timestamp(), time.replace(tzinfo=None, fold=0)


def _words(turns: Iterable[SketchedTurn]) -> tuple[tuple[int, int], ...]:
    return tuple([(turn.question, turn.reply) for turn in turns])


def _sketched(store: Store, log: Log, identities: Iterable[Identity]) -> Iterator[tuple[Identity, Sketch]]:
    by_key = {each.key: each for each in identities}
    held = logs.get_conversations(store, by_key)
    for key, each in by_key.items():
        if sketch := _sketch(log, held[key].content) if key in held else each.sketch:
            yield each, sketch


def _sketch(log: Log, conversation: Conversation) -> Sketch:
    """The same whether it was masked today, by an earlier release, or not at all."""
    said = [turn.said for turn in conversation.turns]
    texts = [(turn.question or "", without_thinking(turn.historical_reply or "")) for turn in said]

    def hashed(text: str) -> int:
        return hash_of(log.seed, outline(text) if TOKEN.search(text) else text)

    secrets = secrets_of(said, conversation.fields, conversation.tags)
    turns = (
        SketchedTurn(turn.time, turn.number, *map(hashed, words))
        for turn, words in zip(conversation.turns, masked(texts, secrets), strict=True)
    )
    return Sketch(_began(conversation), tuple(turns), hash_of(log.seed, conversation.fields))
