"""The accounts and credentials in memory, so that checking a request needs no query. One process has the store."""

import hashlib
import secrets
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from weakref import WeakKeyDictionary

from turnscore.core.store.accounts import Account, Credential, Kind, all_accounts, all_credentials, insert_credential
from turnscore.core.store.database import Store
from turnscore.core.values.authors import Person
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError

LOGIN_LASTS = timedelta(days=30)


class Roster:
    def __init__(self, store: Store) -> None:
        self.accounts = {account.id: account for account in all_accounts(store)}
        self.credentials = {credential.digest: credential for credential in all_credentials(store)}

    def find(self, name: str) -> Account | None:
        wanted = folded(name)
        return next((account for account in self.accounts.values() if folded(account.name) == wanted), None)

    def get(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise UserError("There is no account named “{name}”.", name=name)

    def credential(self, kind: Kind, secret: str) -> Credential | None:
        found = self.credentials.get(_digest(secret))
        return found if found and found.kind == kind and not is_expired(found) else None

    def holder(self, kind: Kind, secret: str) -> Person | None:
        found = self.credential(kind, secret)
        return self.accounts[found.account_id].person if found else None

    def held_by(self, account: Account) -> list[Credential]:
        return [each for each in self.credentials.values() if each.account_id == account.id]


_rosters: WeakKeyDictionary[Store, Roster] = WeakKeyDictionary()
_lock = threading.RLock()


def roster(store: Store) -> Roster:
    if store not in _rosters:
        with _lock:
            _rosters[store] = Roster(store)
    return _rosters[store]


@contextmanager
def changing(store: Store) -> Iterator[Roster]:
    """One change, all or nothing, given the roster as it stands. Requests see the change once it is stored."""
    with _lock:
        with store.write():
            yield roster(store)
        _rosters[store] = Roster(store)


def issue(store: Store, account: Account, kind: Kind, label: str = "") -> str:
    """A new secret. Call it while `changing`."""
    secret = f"ts_{secrets.token_urlsafe(32)}"
    insert_credential(store, account.id, kind, label, _digest(secret))
    return secret


def is_expired(credential: Credential) -> bool:
    return credential.kind == "login" and credential.created_at + LOGIN_LASTS < datetime.now(UTC)


def folded(name: str) -> str:
    """Names that differ only in case, width or spacing are one name."""
    return " ".join(unicodedata.normalize("NFKC", storable(name)).casefold().split())


def _digest(secret: str) -> str:
    return hashlib.sha256(storable(secret).encode()).hexdigest()  # a random secret needs no slow hash
