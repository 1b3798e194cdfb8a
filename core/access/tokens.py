"""API tokens. One acts as its account, with that account's role, until it is revoked."""

from turnscore.core.access.roster import Roster, changing, folded, issue, roster
from turnscore.core.store.accounts import Account, Credential, delete_credentials
from turnscore.core.store.database import Store
from turnscore.core.store.names import tidy_name
from turnscore.core.values.authors import current_author, require_admin
from turnscore.core.values.i18n import UserError

MOST_TOKENS = 50


def list_tokens(store: Store, name: str) -> list[Credential]:
    known = roster(store)
    return _tokens(known, _own(known, name))


def make_token(store: Store, name: str, label: str) -> str:
    """The token itself, which cannot be read again."""
    label = tidy_name(label)
    with changing(store) as known:
        account = _own(known, name)
        held = _tokens(known, account)
        if any(folded(token.label) == folded(label) for token in held):
            raise UserError("The name “{name}” is already in use.", name=label)
        if len(held) >= MOST_TOKENS:
            raise UserError("An account can have at most {most} tokens.", most=MOST_TOKENS)
        return issue(store, account, "token", label)


def revoke_token(store: Store, name: str, label: str) -> None:
    with changing(store) as known:
        found = [token for token in _tokens(known, _own(known, name)) if folded(token.label) == folded(label)]
        if not found:
            raise UserError("There is no token named “{name}”.", name=label)
        delete_credentials(store, found)


def _own(known: Roster, name: str) -> Account:
    if folded(name) != folded(current_author()):
        require_admin()
    return known.get(name)


def _tokens(known: Roster, account: Account) -> list[Credential]:
    return [each for each in known.held_by(account) if each.kind == "token"]
