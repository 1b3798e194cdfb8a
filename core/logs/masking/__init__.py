"""Masking customers' phone numbers, email addresses, identity numbers, bank cards and IBANs.

`secrets_of` finds them in a conversation. `masked` replaces them wherever they recur, however they are spaced. A
secret is a hash of 24 bits: enough to know a number again in a later delivery, and too short to single one out.
"""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from hashlib import blake2b
from typing import Any, TypeVar

from msgspec import convert, to_builtins

from turnscore.core.logs.masking import spans
from turnscore.core.logs.masking.deciding import is_the_teams, personal_in
from turnscore.core.logs.masking.spans import CARD, IDENTITY, NUMBER, PHONE, Span, is_worth_a_look, plain
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import as_text
from turnscore.core.values.logs import Log

T = TypeVar("T")

PHONE_DIGITS = 8  # a phone is known by its end, whatever country or area code stands before it
FIELD_CHARS = 80  # of a value that may be nothing but an address or a number
TOKEN = re.compile(r"\[(?:PHONE|EMAIL|ID|CARD|IBAN|NUMBER)\]")


def secrets_in(text: str, asked: str = "") -> set[int]:
    """In a user's words. `asked` is what the bot said just before: a bare number after "Your phone?" is one."""
    return {_secret(each) for each in personal_in(plain(text), asked)} if is_worth_a_look(text) else set()


def secrets_of(turns: Iterable[ScriptTurn], fields: dict[str, str], notes: Iterable[str] = ()) -> set[int]:
    """What users typed, what fields hold, and what the bot looked up or read out, but for the team's own contacts.

    `notes` are the other texts that are stored with them, such as tags and errors.
    """
    typed, shown, published, asked = set[int](), set[int](), [], ""
    for turn in turns:
        typed |= secrets_in(turn.question or "", asked)
        asked = turn.historical_reply or ""
        calls = (f"{as_text(call.arguments)}\n{call.result or ''}" for call in turn.evidence.tools or ())
        for text in map(plain, filter(is_worth_a_look, (asked, *calls))):
            shown |= {_secret(each) for each in personal_in(text) if not is_the_teams(text, each)}
        published += [turn.expected or "", *(passage.text for passage in turn.evidence.passages or ())]
    for name, value in fields.items():
        typed |= secrets_in(_as_sentence(name, value))
    typed.update(*map(secrets_in, notes))
    # The team's documents hold no customer's number.
    return typed | (shown and shown - secrets_in("\n".join(published), asked="phone"))


def with_pseudonyms(log: Log, fields: dict[str, str]) -> dict[str, str]:
    """A value that is one address or number still tells customers apart, where a mask would merge them."""

    def is_personal(name: str, value: str) -> bool:
        if len(value) > FIELD_CHARS or not is_worth_a_look(value):
            return False
        return bool(TOKEN.fullmatch(masked(value.strip(), secrets_in(_as_sentence(name, value)))))

    return {name: log.pseudonym(value) if is_personal(name, value) else value for name, value in fields.items()}


def masked(value: T, secrets: Collection[int]) -> T:
    """Any plain value, with the secrets gone from every text and number in it."""

    def places(text: str) -> Iterable[Span]:
        yield from (each for each in spans.addresses(text) if _secret(each) in secrets)
        for number in spans.numbers(text):
            for each in (number._replace(kind=kind) for kind in (IDENTITY, CARD, PHONE, NUMBER)):
                if _secret(each) in secrets and (each.kind != PHONE or spans.is_one_phone(text, each)):
                    yield spans.widened(text, each)

    return _rewritten(value, places) if secrets else value


def blanked(value: T) -> T:
    """With every address and long number gone, for when it is not yet known what the user typed."""
    return _rewritten(value, lambda text: [*spans.addresses(text), *spans.numbers(text)])


def outline(text: str) -> str:
    """What is left of a text however it was masked, or if it was not: its words without numbers and addresses."""
    bare = _replaced(text, lambda text: [*spans.addresses(text), *spans.numbers(text)])
    return re.sub(rf"[A-Za-z]{{0,2}}(?:{TOKEN.pattern})[xX]?|[\W\d_]", "", plain(bare))


def _as_sentence(name: str, value: str) -> str:
    return f"{name.replace('_', ' ')}: {value}"


def _secret(span: Span) -> int:
    known_by = span.text[-PHONE_DIGITS:] if span.kind == PHONE else span.text
    return int.from_bytes(blake2b(f"{span.kind}{known_by}".encode(), digest_size=3).digest())


def _rewritten(value: T, places: Callable[[str], Iterable[Span]]) -> T:
    def walk(part: Any) -> Any:
        if isinstance(part, dict):
            return {walk(key): walk(inner) for key, inner in part.items()}
        if isinstance(part, list | tuple):
            return [walk(inner) for inner in part]
        if isinstance(part, str | int | float) and is_worth_a_look(text := str(part)):
            return part if (new := _replaced(text, places)) == text else new
        return part

    return convert(walk(to_builtins(value, builtin_types=(datetime,))), type(value))


def _replaced(text: str, places: Callable[[str], Iterable[Span]]) -> str:
    parts, done = [], 0
    for place in sorted(places(plain(text)), key=lambda place: (place.start, -place.end)):
        if place.start >= done:
            parts += [text[done : place.start], place.kind]
        done = max(done, place.end)
    return "".join([*parts, text[done:]])
