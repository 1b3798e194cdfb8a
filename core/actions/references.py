"""From a reference to the saved bot, judge or rule, and back."""

from msgspec.structs import replace

from turnscore.core.store import endpoints, rules
from turnscore.core.store.database import Store
from turnscore.core.store.tasks import rule_copy
from turnscore.core.tasks.planning import with_saved_limit
from turnscore.core.values.failures import PARTIES, Party
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import KEY_CONTENT_JUDGE, RuleVersion, Version
from turnscore.core.values.specs import Reference, pinned


def version_of(store: Store, party: Party, reference: Reference) -> Version:
    """A bot or a model. An older version has the price saved last for its settings, and the limit for its address."""
    if reference.id == KEY_CONTENT_JUDGE.endpoint_id:
        return KEY_CONTENT_JUDGE
    saved = endpoints.versions_of(store, reference.id)
    version = next((each for each in saved if reference.number in (None, each.number)), None)
    if version is None:
        raise UserError("{party}: “{name}” has been deleted.", party=PARTIES[party], name=reference.name)
    twin = next(each.endpoint for each in saved if each.endpoint.behaviour == version.endpoint.behaviour)
    priced = replace(version.endpoint, price=reference.price or twin.price)
    return with_saved_limit(store, replace(version, endpoint=priced))


def rule_of(store: Store, reference: Reference) -> RuleVersion:
    """A rule that has been deleted lives on in the tasks that it scored."""
    saved = (each for each in rules.versions_of(store, reference.id) if reference.number in (None, each.number))
    if rule := next(saved, None) or rule_copy(store, reference.id, reference.number):
        return rule.with_checks(())
    raise UserError("There is no such rule. It may have been deleted.")


def reference_to(store: Store, version: Version) -> Reference:
    """That very version, with its price where that is not a saved one: a command can give another."""
    saved = {each.endpoint.price for each in endpoints.versions_of(store, version.endpoint_id)}
    return replace(pinned(version), price=None if version.endpoint.price in saved else version.endpoint.price)
