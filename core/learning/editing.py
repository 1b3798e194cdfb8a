"""What people do to rules. `seen` is the latest version that they know of: a later one refuses the save."""

from turnscore.core.store import optimisations, rules
from turnscore.core.store.database import Store
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Optimisation
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria


def save_rule(store: Store, seen: RuleVersion | None, name: str, criteria: Criteria) -> RuleVersion:
    """With None, a new rule."""
    return rules.save_rule(store, seen.rule_id if seen else None, name, criteria, seen=seen)


def restore_version(store: Store, seen: RuleVersion, version: RuleVersion) -> RuleVersion:
    """As a new version, since new tasks start from the latest."""
    return rules.save_rule(store, seen.rule_id, seen.name, version.criteria, version.origin, seen=seen)


def copy_rule(store: Store, version: RuleVersion) -> RuleVersion:
    return rules.copy_rule(store, version)


def adopt_proposal(store: Store, seen: RuleVersion, own: Optimisation, edited: Criteria | None = None) -> RuleVersion:
    """Whatever the test of it concluded."""
    if not own.proposal:
        raise UserError("This optimisation has no proposal yet.")
    return optimisations.use_proposal(store, own.id, edited or own.proposal, seen)
