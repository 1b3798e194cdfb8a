"""Rules. Every save that changes the criteria is a new version."""

from sqlalchemy import ColumnElement, select

from core.i18n import UserError
from core.store.database import Store
from core.store.names import by_reference, named, unique_name
from core.store.records import RuleOrigin, RuleVersion
from core.store.tables.rules import rule_versions, rules
from core.values import Criteria

LONGEST_CRITERION = 4_000


def save_rule(
    store: Store,
    rule_id: int | None,
    name: str,
    criteria: Criteria,
    origin: RuleOrigin = "typed",
    *,
    language: str | None = None,
    demo: bool = False,
) -> RuleVersion:
    check_criteria(criteria)
    with store.write():
        name = unique_name(store, rules, name, rule_id)
        if rule_id is None:
            rule_id, latest = store.insert(rules, name=name, language=language, demo=demo), None
        elif latest := next(iter(versions_of(store, rule_id)), None):
            store.execute(rules.update().where(rules.c.id == rule_id).values(name=name))
        else:
            raise UserError("It has been deleted meanwhile.")
        if latest is None or latest.criteria != criteria:
            number = latest.number + 1 if latest else 1
            store.insert(rule_versions, rule_id=rule_id, number=number, criteria=criteria, origin=origin)
        return versions_of(store, rule_id)[0]


def check_criteria(criteria: Criteria) -> None:
    texts = (criteria.usable, criteria.basic, criteria.unusable)
    if not all(text.strip() for text in texts):
        raise UserError("All three criteria are required.")
    if max(map(len, texts)) > LONGEST_CRITERION:
        raise UserError("A criterion can have at most {most:,} characters.", most=LONGEST_CRITERION)
    if not 0 < criteria.thresholds.basic <= criteria.thresholds.usable <= 1:
        raise UserError("The threshold for 1 must be above zero and no higher than the threshold for 2.")


def list_versions(store: Store) -> list[RuleVersion]:
    """Oldest rule first, and each rule's latest version first."""
    return _versions(store)


def list_rules(store: Store) -> list[RuleVersion]:
    """Each rule's latest version."""
    return list({version.rule_id: version for version in reversed(_versions(store))}.values())[::-1]


def versions_of(store: Store, rule_id: int) -> list[RuleVersion]:
    return _versions(store, rules.c.id == rule_id)


def find_rule(store: Store, reference: str) -> RuleVersion:
    return by_reference(reference, lambda name: _versions(store, named(rules, name)))


def delete_rule(store: Store, rule_id: int) -> None:
    """Scorings keep their own copy of the version they used."""
    store.execute(
        rule_versions.delete().where(rule_versions.c.rule_id == rule_id), rules.delete().where(rules.c.id == rule_id)
    )


def _versions(store: Store, *where: ColumnElement[bool]) -> list[RuleVersion]:
    query = select(rule_versions, rules.c.name, rules.c.language, rules.c.demo)
    query = query.join(rules, rules.c.id == rule_versions.c.rule_id).where(*where)
    return store.all(RuleVersion, query.order_by(rules.c.id, rule_versions.c.number.desc()))
