"""Passwords, hashed with argon2id."""

import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError

SHORTEST, LONGEST = 8, 256
AT_ONCE = 2  # a hash takes 64 MB

_hasher, _room = PasswordHasher(), threading.BoundedSemaphore(AT_ONCE)


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UserError("A password needs {least} to {most} characters.", least=SHORTEST, most=LONGEST)
    with _room:
        return _hasher.hash(_normal(password))


def matches(password_hash: str | None, password: str) -> bool:
    """With no hash it takes as long, so the time does not tell which names exist."""
    password_hash = password_hash or _decoy()
    try:
        with _room:
            return _hasher.verify(password_hash, _normal(password))
    except VerificationError:
        return False


def confirmed(password: str, again: str) -> str:
    if password != again:
        raise UserError("The two passwords differ.")
    return password


def _normal(password: str) -> str:
    """A Chinese keyboard may type the same letters at full width."""
    return unicodedata.normalize("NFKC", storable(password))


@cache
def _decoy() -> str:
    return hash_password(secrets.token_urlsafe())
