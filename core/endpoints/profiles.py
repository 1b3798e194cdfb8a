"""Saving a bot or a judge model together with its key."""

from msgspec import json
from msgspec.structs import replace

from turnscore.core.bots import tidy_bot
from turnscore.core.calls.settings import tidy_judge, tidy_key
from turnscore.core.endpoints.keys import brought_key
from turnscore.core.store import endpoints
from turnscore.core.store.database import Store
from turnscore.core.store.endpoints import Profile, get_key, set_key, versions_of
from turnscore.core.store.logs import delete_log
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.values.authors import require_admin
from turnscore.core.values.base import digest
from turnscore.core.values.endpoints import Endpoint, same_address
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import KEY_CONTENT_JUDGE, Version

SHORTEST_SECRET = 12  # local servers take any word as a key, such as their own name
NAMED_BY_KEY = ("dify", "fastgpt")  # with no ID, only the key says which app is called


def save_bot(
    store: Store, own_id: int | None, name: str, draft: Endpoint, key: str, began_with: Profile | None = None
) -> int:
    """`began_with` is what a form showed at first. A bot that only has a log can be renamed without an address."""
    with store.write():
        _check_unchanged(store, began_with)
        blank = replace(draft, options={}) == Endpoint() and not any(draft.options.values()) and not key
        only_a_log = blank and began_with and not began_with.draft.url
        return _save(store, "bot", own_id, name, Endpoint() if only_a_log else tidy_bot(draft), key)


def save_judge(
    store: Store, own_id: int | None, name: str, draft: Endpoint, key: str, began_with: Profile | None = None
) -> int:
    """Every save is published at once. A team's first judge model becomes its default."""
    with store.write():
        _check_unchanged(store, began_with)
        first = not endpoints.list_profiles(store, "judge")
        judge_id = _save(store, "judge", own_id, name, tidy_judge(draft), key)
        endpoints.publish(store, judge_id)
        if first:
            set_default_judge(store, judge_id)
        return judge_id


def differ(one: Profile, other: Profile) -> bool:
    return (one.name, one.draft) != (other.name, other.draft)


def _check_unchanged(store: Store, began_with: Profile | None) -> None:
    if began_with:
        if (stored := endpoints.get_profile(store, began_with.id)) is None:
            raise UserError("It has been deleted meanwhile.")
        if differ(stored, began_with):
            raise UserError("Nothing was saved. First choose between your settings and those saved meanwhile.")


def publish_bot(store: Store, bot_id: int, note: str = "") -> Version:
    require_admin()
    return endpoints.publish(store, bot_id, note)


def remove_profile(store: Store, endpoint_id: int) -> None:
    require_admin()
    with store.write():
        delete_log(store, endpoint_id)
        endpoints.delete_profile(store, endpoint_id)


def forget_key(store: Store, endpoint_id: int, url: str) -> None:
    require_admin()
    set_key(store, endpoint_id, url, "")


def replace_key(store: Store, endpoint_id: int, url: str, key: str) -> None:
    """For every version at that address. An empty key keeps the stored one."""
    require_admin()
    if key := tidy_key(key):
        set_key(store, endpoint_id, url, key)


def _save(store: Store, role: endpoints.Role, own_id: int | None, name: str, draft: Endpoint, key: str) -> int:
    require_admin()
    with store.write():
        saved = endpoints.save_draft(store, role, own_id, name, draft)
        replace_key(store, saved, draft.url, key)
        key = get_key(store, saved, draft.url)
        if len(key) >= SHORTEST_SECRET and key.encode() in json.encode([name, draft]):
            raise UserError("The API key also stands in another field, where everyone could read it. Remove it there.")
        return saved


def reachable_bots(store: Store) -> list[Version]:
    """The versions that a page or a schedule can run: all but the functions."""
    return [version for version in endpoints.list_versions(store, "bot") if not version.is_function]


def default_judge(store: Store) -> Version:
    return next(iter(versions_of(store, get_setting(store, "default_judge", 0))), KEY_CONTENT_JUDGE)


def set_default_judge(store: Store, endpoint_id: int | None) -> None:
    require_admin()
    set_setting(store, "default_judge", endpoint_id or 0)


def version_for(
    store: Store, role: endpoints.Role, endpoint: Endpoint, name: str, given_name: str | None = None
) -> Version:
    """The version with these settings, published now if there is none. `name` is for a new bot or judge.

    Changed settings make the next version of the bot called `given_name`, or without one of the bot at that address.
    """
    with store.write():
        if given_name is None and endpoint.kind in NAMED_BY_KEY and not endpoint.options.get("id"):
            given_name = _app_name(store, endpoint, name)
        if given_name is None:
            versions = endpoints.list_versions(store, role)
            profile = _bot_at(store, endpoint, versions) if role == "bot" else None
        else:
            profile = endpoints.find_profile(store, role, given_name)
            versions = versions_of(store, profile.id) if profile else []
        for known in versions:
            if (stored := known.endpoint).behaviour == endpoint.behaviour:
                price, concurrency = endpoint.price or stored.price, endpoint.concurrency or stored.concurrency
                return replace(known, endpoint=replace(stored, price=price, concurrency=concurrency))
        if profile:
            return _next_version(store, profile, endpoint)
        name = endpoints.free_profile_name(store, name) if given_name is None else given_name
        return endpoints.publish(store, _save(store, role, None, name, endpoint, ""))


def function_version(store: Store, endpoint: Endpoint, name: str | None) -> Version:
    """Changed code is the next version. It needs no admin, since nothing is sent anywhere that its caller is not."""
    name = name or endpoint.model[-LONGEST_NAME:]
    with store.write():
        profile = endpoints.find_profile(store, "bot", name)
        if profile and (profile.draft.url or profile.demo):  # its schedules could not run a function
            raise UserError("“{name}” is a bot at an address. Give the function another --bot-name.", name=name)
        bot_id = profile.id if profile else endpoints.save_draft(store, "bot", None, name, Endpoint())
        for known in versions_of(store, bot_id):
            if known.endpoint.behaviour == endpoint.behaviour:
                return replace(known, endpoint=replace(endpoint, price=endpoint.price or known.endpoint.price))
        return endpoints.publish(store, bot_id, endpoint=endpoint)


def _app_name(store: Store, endpoint: Endpoint, name: str) -> str | None:
    """The saved bot with these settings and the command's key, or else a name marked by a few digits of its hash."""
    if not (key := brought_key("bot")):
        return None  # a stored key is used, so the run is of the bot that has it
    for known in endpoints.list_versions(store, "bot"):
        if known.endpoint.behaviour == endpoint.behaviour and get_key(store, known.endpoint_id, endpoint.url) == key:
            saved = endpoints.get_profile(store, known.endpoint_id)
            return saved.name if saved else None
    return f"{name[:100]} {digest(key)[:6]}"


def _bot_at(store: Store, endpoint: Endpoint, versions: list[Version]) -> Profile | None:
    """A hosted platform has one address for all bots: the model, the ID or a stored key tells them apart."""

    def identity(each: Endpoint) -> object:
        return each.kind, each.model, each.options.get("id")

    for version in versions:
        same = same_address(version.endpoint.url, endpoint.url) and identity(version.endpoint) == identity(endpoint)
        if same and not get_key(store, version.endpoint_id, endpoint.url):
            return endpoints.get_profile(store, version.endpoint_id)
    return None


def _next_version(store: Store, profile: Profile, endpoint: Endpoint) -> Version:
    """A draft that someone has saved and not yet published stays as it is."""
    require_admin()
    if profile.demo:
        raise UserError("The name “{name}” is already in use.", name=profile.name)
    if not profile.draft.url or profile.draft in [each.endpoint for each in versions_of(store, profile.id)]:
        _save(store, profile.role, profile.id, profile.name, endpoint, "")
    return endpoints.publish(store, profile.id, endpoint=endpoint)
