"""Logging in and out, and what else takes a person's own password."""

import hmac
import math
import threading
import time
from collections.abc import Hashable, Mapping
from weakref import WeakKeyDictionary

from turnscore.core.access.passwords import hash_password, matches
from turnscore.core.access.roster import changing, folded, is_expired, issue, roster
from turnscore.core.store.accounts import Account, delete_credentials, update_account
from turnscore.core.store.database import Store
from turnscore.core.values.authors import current_author
from turnscore.core.values.i18n import UserError

WINDOW_SECONDS = 900


class ThrottledError(UserError):
    """Too many wrong passwords."""


class Throttle:
    """An attempt counts before its password is checked, so a burst of them gains nothing."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, tuple[float, int]] = {}  # when a window ends, and its attempts; oldest first
        self._lock = threading.Lock()

    def count(self, limits: Mapping[Hashable, int]) -> None:
        """A refused attempt is not counted: it neither lengthens the wait nor takes memory."""
        with self._lock:
            now = time.monotonic()
            while self._counts and self._counts[oldest := next(iter(self._counts))][0] <= now:
                del self._counts[oldest]
            windows = {key: self._counts.get(key, (now + WINDOW_SECONDS, 0)) for key in limits}
            if full := [end for key, (end, attempts) in windows.items() if attempts >= limits[key]]:
                minutes = math.ceil((max(full) - now) / 60)
                raise ThrottledError("Too many wrong passwords. Try again in {minutes} min.", minutes=minutes)
            self._counts |= {key: (end, attempts + 1) for key, (end, attempts) in windows.items()}

    def forgive(self, limits: Mapping[Hashable, int]) -> None:
        """Takes back one attempt, whose password was right."""
        with self._lock:
            for key in limits.keys() & self._counts.keys():
                end, attempts = self._counts[key]
                self._counts[key] = end, max(attempts - 1, 0)


# Wrong passwords in a window. One address cannot use up a name's share, and no choice of addresses gets past it.
FOR_A_NAME_AT_AN_ADDRESS, FOR_A_NAME, FOR_AN_ADDRESS = 5, 10, 50

_throttles: WeakKeyDictionary[Store, Throttle] = WeakKeyDictionary()


def log_in(store: Store, name: str, password: str, address: str, mark: str = "") -> str:
    """The new login's secret. A browser that brings the account's mark has a limit which no stranger can use up."""
    account = roster(store).find(name)
    who = hash((folded(name), account and account.password_hash))  # so a new password lifts a lockout
    limits: dict[Hashable, int]
    if account and hmac.compare_digest(mark.encode(), mark_of(account).encode()):
        limits = {("known browser", who): FOR_A_NAME}
    else:
        limits = {(who, address): FOR_A_NAME_AT_AN_ADDRESS, who: FOR_A_NAME, address: FOR_AN_ADDRESS}
    if not _check(store, account, password, limits) or account is None:
        raise UserError("The name or the password is wrong.")
    return start_login(store, account)


def start_login(store: Store, account: Account) -> str:
    with changing(store) as known:
        if known.accounts.get(account.id) != account:  # removed or reset while its password was being checked
            raise UserError("The name or the password is wrong.")
        delete_credentials(store, [each for each in known.credentials.values() if is_expired(each)])
        return issue(store, account, "login")


def log_out(store: Store, secret: str) -> None:
    if login := roster(store).credential("login", secret):
        with changing(store):
            delete_credentials(store, [login])


def change_password(store: Store, old: str, new: str, own_login: str) -> None:
    """The person's other logins end."""
    account = roster(store).get(current_author())
    if not _check(store, account, old, {("change", account.id): FOR_A_NAME}):
        raise UserError("The current password is wrong.")
    password_hash = hash_password(new)
    with changing(store) as known:
        if known.accounts.get(account.id) != account:
            raise UserError("The current password is wrong.")
        own = known.credential("login", own_login)
        update_account(store, account.id, password_hash=password_hash)
        delete_credentials(store, [each for each in known.held_by(account) if each.kind == "login" and each != own])


def mark_of(account: Account) -> str:
    """Shows that a browser has logged in with the present password. It opens nothing."""
    return hmac.digest(account.password_hash.encode(), b"known browser", "sha256").hex()


def _check(store: Store, account: Account | None, password: str, limits: dict[Hashable, int]) -> bool:
    throttle = _throttles.setdefault(store, Throttle())
    throttle.count(limits)
    if right := matches(account.password_hash if account else None, password):
        throttle.forgive(limits)
    return right
