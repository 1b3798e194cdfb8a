"""Opening the user's store, with what a new one starts with."""

import tomllib
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from turnscore.core import paths
from turnscore.core.store import rules
from turnscore.core.store.abandoned import stop_abandoned
from turnscore.core.store.database import Store
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.values.authors import require_admin
from turnscore.core.values.i18n import Language, UserError
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria


def open_store(home: Path, wait: bool = True) -> Store:
    store = Store(home, wait)
    with store.write():
        if not get_setting(store, "starter_rules_added", False):
            starters = [
                (rule["name"], rule["language"], Criteria(rule["usable"], rule["basic"], rule["unusable"]))
                for rule in tomllib.loads((paths.DATA / "rules.toml").read_text("utf-8"))["rules"]
            ]
            rules.add_starter_rules(store, starters)
            set_setting(store, "starter_rules_added", True)
    return store


@cache
def shared_store() -> Store:
    """This process's store. DuckDB admits one process at a time."""
    return open_store(paths.home())


def take_over(store: Store) -> None:
    """For a command that finds no server running: it clears up after a process that died."""
    stop_abandoned(store)


def default_rule(store: Store, language: Language = "en") -> RuleVersion:
    """The first starter rule in the language, or else the oldest rule."""
    found = sorted(rules.list_rules(store), key=lambda rule: rule.language != language)
    if not found:
        raise UserError("There are no rules. Create one on the Rules page.")
    return found[0]


def team_zone(store: Store) -> ZoneInfo:
    """Where the team's days begin and end. Until one is chosen, it is the server's."""
    from tzlocal import get_localzone_name

    return ZoneInfo(get_setting(store, "time_zone", "") or get_localzone_name() or "UTC")


def set_team_zone(store: Store, name: str) -> None:
    require_admin()
    if name not in available_timezones():
        raise UserError("There is no time zone “{name}”. Write it like Asia/Shanghai.", name=name)
    set_setting(store, "time_zone", name)
