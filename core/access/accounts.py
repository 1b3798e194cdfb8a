"""What admins do with accounts. There is always an admin, so a server that has asked for logins never opens again."""

import secrets
import threading

from turnscore.core.access.passwords import hash_password
from turnscore.core.access.roster import Roster, changing, roster
from turnscore.core.store.accounts import Account, delete_account, delete_credentials, insert_account, update_account
from turnscore.core.store.database import Store
from turnscore.core.store.names import tidy_name
from turnscore.core.values.authors import ForbiddenError, acting_as, local_person, require_admin
from turnscore.core.values.i18n import UserError


def list_accounts(store: Store) -> list[Account]:
    require_admin()
    return list(roster(store).accounts.values())


def add_account(store: Store, name: str, password: str, admin: bool = False) -> Account:
    """The first account is always an admin."""
    require_admin()
    name, password_hash = tidy_name(name), hash_password(password)
    if not name.isprintable():
        raise UserError("A name cannot hold invisible characters.")
    with changing(store) as known:
        if known.find(name):
            raise UserError("The name “{name}” is already in use.", name=name)
        insert_account(store, name, admin or not known.accounts, password_hash)
    return roster(store).get(name)


def set_role(store: Store, name: str, admin: bool) -> None:
    require_admin()
    with changing(store) as known:
        account = known.get(name)
        if not admin:
            _require_another_admin(known, account)
        update_account(store, account.id, admin=admin)


def reset_password(store: Store, name: str, password: str) -> None:
    """It ends the account's logins and tokens, which whoever knew the old password could have made."""
    require_admin()
    password_hash = hash_password(password)
    with changing(store) as known:
        account = known.get(name)
        update_account(store, account.id, password_hash=password_hash)
        delete_credentials(store, known.held_by(account))


def remove_account(store: Store, name: str) -> None:
    """What the person made or verified stays, under their name."""
    require_admin()
    with changing(store) as known:
        account = known.get(name)
        _require_another_admin(known, account)
        delete_account(store, account.id)


def _require_another_admin(known: Roster, leaving: Account) -> None:
    if not any(account.admin and account != leaving for account in known.accounts.values()):
        raise UserError("“{name}” is the only admin. Make someone else an admin first.", name=leaving.name)


_CODE, _one_at_a_time = secrets.token_urlsafe(24), threading.Lock()


def setup_path() -> str:
    return f"/setup?code={_CODE}"


def is_setup_code(code: str) -> bool:
    return secrets.compare_digest(code.encode(), _CODE.encode())


def check_code(store: Store, code: str) -> None:
    if roster(store).accounts or not is_setup_code(code):
        raise ForbiddenError("This link has been used, or the server has restarted since it was printed.")


def make_first_admin(store: Store, code: str, name: str, password: str) -> Account:
    with _one_at_a_time, acting_as(local_person()):
        check_code(store, code)
        return add_account(store, name, password, admin=True)
