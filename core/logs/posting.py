"""Conversations that a running bot posts as JSON. A bad one is rejected alone, with its cause."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec import Raw, json
from msgspec.structs import astuple

from turnscore.core.logs.identity import Delivery
from turnscore.core.logs.intake import Intake, add_to_log, log_of, prepared, take_in
from turnscore.core.logs.reading import DateOrderError
from turnscore.core.logs.sifting import refused_among
from turnscore.core.store import logs
from turnscore.core.store.batching import Batches
from turnscore.core.store.database import Store
from turnscore.core.testsets import importing
from turnscore.core.values.base import Value
from turnscore.core.values.evidence import check_depth
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Conversation

Item = tuple[int, bytes]  # of a body's list, or a line of it, with its number from 1
Dating = Callable[[list[importing.Conversation]], list[Conversation]]

MOST_REJECTED = 100  # beyond which the request as a whole is at fault


class Posted(Value, frozen=True):
    conversations: list[Conversation]
    places: list[Message]  # where each stands in the body
    skipped: list[Message]
    rejected: list[Message] = []


class _Wrapped(Value, frozen=True):
    conversations: list[Raw]


def read_posted(body: bytes, choices: importing.Choices, date: Dating) -> Posted:
    """Refuses the body only if none of it can be read."""
    try:
        return _read(body, choices, date)
    except DateOrderError:
        raise
    except UserError as error:
        whole = error

    def attempt(some: Sequence[Item]) -> None:
        with suppress(DateOrderError):  # the other items may settle that
            _read(_as_lines(some), choices, date)

    items = _items(body)
    bad = {number: error for (number, _), error in islice(refused_among(items, attempt), MOST_REJECTED + 1)}
    if len(bad) == len(items) or len(bad) > MOST_REJECTED:
        raise whole
    good = _read(_as_lines([item for item in items if item[0] not in bad]), choices, date)
    rejected = [Message("Item {n}: {cause}", n=number, cause=error.message) for number, error in bad.items()]
    return Posted(good.conversations, good.places, good.skipped, rejected)


def add_posted(store: Store, name: str, posted: Posted, mask: bool) -> tuple[Intake, list[Message]]:
    """And all that was rejected. Where the log takes none of them, the request is refused."""
    taken: list[Intake] = []

    def attempt(indexes: Sequence[int]) -> None:
        taken.append(_add(store, name, [posted.conversations[index] for index in indexes], mask))

    refused = []
    for index, error in refused_among(range(len(posted.conversations)), attempt):
        refused.append(Message("{party}: {cause}", party=posted.places[index], cause=error.message))
        if not taken and len(refused) == min(len(posted.conversations), MOST_REJECTED + 1):
            raise error
    return Intake(*map(sum, zip(*map(astuple, taken), strict=True))), posted.rejected + refused


def _add(store: Store, name: str, incoming: Sequence[Conversation], mask: bool) -> Intake:
    """Together with the other requests of that moment, once the log is there."""
    if log := logs.get_log(store, logs.bot_id_named(store, name)):
        return _batches.write((store, log.bot_id), prepared(log, incoming, mask))
    return add_to_log(store, name, incoming, mask)


def _take_in(place: tuple[Store, int], requests: Sequence[Sequence[Delivery]]) -> list[Intake]:
    store, bot_id = place
    with store.write():
        return take_in(store, log_of(store, bot_id), requests)


_batches = Batches(_take_in)


def _read(body: bytes, choices: importing.Choices, date: Dating) -> Posted:
    rows, report = importing.conversations(importing.map_files([("body.json", body)], choices))
    for turn in (turn for row in rows for turn in row.case.turns):
        check_depth(turn.evidence)
    return Posted(date(rows), [row.place for row in rows], report.skipped)


def _items(body: bytes) -> list[Item]:
    try:
        found = json.decode(body, type=list[Raw] | _Wrapped)
    except (msgspec.MsgspecError, RecursionError, UnicodeDecodeError):
        lines = [(number, line) for number, line in enumerate(body.splitlines(), 1) if line.strip()]
        return lines if all(line.startswith(b"{") for _, line in lines) else []  # JSON Lines, or else broken JSON
    listed = found.conversations if isinstance(found, _Wrapped) else found
    return [(number, b" ".join(bytes(item).splitlines())) for number, item in enumerate(listed, 1)]


def _as_lines(items: Sequence[Item]) -> bytes:
    """Each on the line of its number, which is how a refusal names it."""
    lines = dict(items)
    return b"\n".join(lines.get(number, b"") for number in range(1, max(lines, default=0) + 1))
