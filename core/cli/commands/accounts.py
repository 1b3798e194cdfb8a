"""`turnscore accounts`. A password never comes from a flag, where other users of the machine could read it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from turnscore.core.access import accounts, tokens
from turnscore.core.access.roster import roster
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.store.accounts import Account
from turnscore.core.values.authors import require_admin
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)

    def action(name: str, act: Callable[[Namespace, Console], None], *arguments: str) -> ArgumentParser:
        added = actions.add_parser(name, help=act.__doc__, description=act.__doc__)
        for argument in arguments:
            added.add_argument(argument, metavar=argument.upper())
        flags.add_json(added)
        added.set_defaults(act=act, creates_store=name == "add")
        return added

    action("add", _add, "name").add_argument("--admin", action="store_true", help="the first account always is one")
    action("list", _list)
    action("remove", _remove, "name")
    action("reset", _reset, "name")
    action("token", _token, "name", "label")
    action("revoke", _revoke, "name", "label")


def run(options: Namespace, console: Console) -> int:
    options.act(options, console)
    return 0


def _add(options: Namespace, console: Console) -> None:
    """add an account, with a password from a prompt or standard input"""
    require_admin()  # before the password is asked for
    added = accounts.add_account(console.store, options.name, console.ask_secret(Message("Password")), options.admin)
    console.show(
        _record(added),
        Message("Added {name} ({role}). The dashboard asks everyone to log in.", name=added.name, role=_role(added)),
    )


def _list(_: Namespace, console: Console) -> None:
    """list the accounts and their tokens"""
    records, lines = [], []
    for account in accounts.list_accounts(console.store):
        labels = [token.label for token in tokens.list_tokens(console.store, account.name)]
        records.append({**_record(account), "tokens": labels})
        lines.append(Message("{name} ({role})", name=account.name, role=_role(account)))
        lines += [Message("  token: {label}", label=label) for label in labels]
    console.show(records, *lines or [Message("There are no accounts. Add one with: turnscore accounts add NAME")])


def _remove(options: Namespace, console: Console) -> None:
    """remove an account; what the person made stays"""
    accounts.remove_account(console.store, options.name)
    console.show({"removed": options.name}, Message("Removed {name}.", name=options.name))


def _reset(options: Namespace, console: Console) -> None:
    """set a new password, which ends the account's logins and tokens"""
    require_admin()
    name = roster(console.store).get(options.name).name
    accounts.reset_password(console.store, name, console.ask_secret(Message("New password")))
    console.show({"reset": name}, Message("{name} has a new password, and no logins or tokens.", name=name))


def _token(options: Namespace, console: Console) -> None:
    """print a new API token for the account; LABEL says what it is for"""
    token = tokens.make_token(console.store, options.name, options.label)
    console.show({"token": token}, token)


def _revoke(options: Namespace, console: Console) -> None:
    """revoke an API token"""
    tokens.revoke_token(console.store, options.name, options.label)
    console.show({"revoked": options.label}, Message("Revoked {label}.", label=options.label))


def _record(account: Account) -> dict[str, object]:
    return {"name": account.name, "admin": account.admin, "created_at": account.created_at}


def _role(account: Account) -> Message:
    return Message("admin") if account.admin else Message("member")
