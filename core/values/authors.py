"""Who is acting: whose name goes on what is created, and whether they may manage the server."""

import getpass
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from turnscore.core.values.i18n import UserError


class Person(NamedTuple):
    name: str
    admin: bool


class ForbiddenError(UserError):
    """The person acting may not do this."""


class StaleEditError(UserError):
    """Someone else has changed what this edit set out from. The caller can show what is stored now, and save again."""


def local_person() -> Person:
    """The operating system's user, who owns the store's files and so is an admin."""
    try:
        return Person(getpass.getuser(), admin=True)
    except (KeyError, OSError):  # a container's user may have no name
        return Person("turnscore", admin=True)


_acting: ContextVar[Person | None] = ContextVar("acting", default=None)
_otherwise: Callable[[], Person] = local_person


def current_person() -> Person:
    return _acting.get() or _otherwise()


def current_author() -> str:
    return current_person().name


def require_admin() -> None:
    if not current_person().admin:
        raise ForbiddenError("Only an admin can do this.")


@contextmanager
def acting_as(person: Person) -> Iterator[None]:
    before = _acting.set(person)
    try:
        yield
    finally:
        _acting.reset(before)


def identify_with(find: Callable[[], Person]) -> None:
    """A server says here who acts outside `acting_as`, since its threads are not the operating system's user."""
    global _otherwise
    _otherwise = find
