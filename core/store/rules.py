"""Rules. Every save that changes the criteria is a new version."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import ColumnElement, func, literal, select

from turnscore.core.store.database import Store
from turnscore.core.store.names import by_reference, free_name, named, unique_name
from turnscore.core.store.tables.rules import examples, lineage, optimisations, proposals, rule_versions, rules, trials
from turnscore.core.store.tables.tasks import verdicts
from turnscore.core.store.usage import total_usage
from turnscore.core.values.authors import StaleEditError
from turnscore.core.values.base import storable
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleOrigin, RuleVersion, Scoring
from turnscore.core.values.scores import SCORES, Criteria, VerifiedExample
from turnscore.core.values.sessions import Turn, Usage

LONGEST_CRITERION, MOST_CHECKS = 4_000, 100
MOST_EXAMPLES, MOST_EXAMPLE_CHARS = 12, 20_000  # every call to the judge carries them


def save_rule(
    store: Store,
    rule_id: int | None,
    name: str,
    criteria: Criteria,
    origin: RuleOrigin = "typed",
    *,
    language: str | None = None,
    demo: bool = False,
    seen: RuleVersion | None = None,
) -> RuleVersion:
    """`seen` is the version that the edit started from: the save is refused if someone has saved since."""
    criteria = tidy_criteria(criteria)
    with store.write():
        name = unique_name(store, rules, name, rule_id)
        if rule_id is None:
            rule_id, latest = store.insert(rules, name=name, language=language, demo=demo), None
        elif latest := next(iter(versions_of(store, rule_id)), None):
            if seen not in (None, latest):
                raise StaleEditError(
                    "Someone has saved this rule since you opened it. Nothing of yours has been saved yet."
                )
            store.execute(rules.update().where(rules.c.id == rule_id).values(name=name))
        else:
            raise UserError("It has been deleted meanwhile.")
        if latest is None or latest.criteria != criteria:
            number = latest.number + 1 if latest else 1
            new_id = store.insert(rule_versions, rule_id=rule_id, number=number, criteria=criteria, origin=origin)
            if latest:
                # Criteria that come back have learned what they had then, and nothing of the versions in between.
                twins = (each for each in versions_of(store, rule_id)[1:] if each.criteria == criteria)
                _inherit(store, new_id, next(twins, latest))
        return versions_of(store, rule_id)[0]


def add_starter_rules(store: Store, starters: Sequence[tuple[str, str, Criteria]]) -> None:
    """Each with its name and language, in a new store. Saving them one by one would slow its first command."""
    with store.write() as connection:
        added = rules.insert().values([{"name": name, "language": language} for name, language, _ in starters])
        ids = sorted(connection.scalars(added.returning(rules.c.id)))
        versions = [
            {"rule_id": rule_id, "number": 1, "criteria": tidy_criteria(criteria), "origin": "starter"}
            for rule_id, (*_, criteria) in zip(ids, starters, strict=True)
        ]
        connection.execute(rule_versions.insert().values(versions))


def copy_rule(store: Store, version: RuleVersion) -> RuleVersion:
    with store.write():
        copy = save_rule(store, None, free_name(store, rules, version.name), version.criteria, "copied")
        _inherit(store, copy.id, version)
        return copy


def texts_of(criteria: Criteria) -> dict[int, str]:
    """By score, highest first."""
    return {2: criteria.usable, 1: criteria.basic, 0: criteria.unusable}


def tidy_criteria(criteria: Criteria) -> Criteria:
    """Whoever reads checks from a user makes them canonical first."""
    texts = {name: _tidy(getattr(criteria, name)) for name in ("usable", "basic", "unusable", "session", "background")}
    shown = tuple(map(tidy_example, criteria.examples))
    criteria = replace(criteria, **texts, examples=shown)
    if not all(texts_of(criteria).values()):
        raise UserError("All three criteria are required.")
    if max(map(len, texts.values())) > LONGEST_CRITERION:
        raise UserError("Each text of a rule can have at most {most:,} characters.", most=LONGEST_CRITERION)
    if not (0 < criteria.thresholds.basic <= 1 and 0 < criteria.thresholds.usable <= 1):
        raise UserError("A threshold must be above 0% and at most 100%.")
    if criteria.thresholds.basic > criteria.thresholds.usable:
        raise UserError("The threshold for 1 must be above zero and no higher than the threshold for 2.")
    if len(criteria.checks) > MOST_CHECKS:
        raise UserError("A rule can have at most {most} checks.", most=MOST_CHECKS)
    for number, example in enumerate(shown, 1):
        if example.score not in SCORES or not any(turn.question or turn.reply for turn in example.turns):
            raise UserError("Example {number} needs a conversation, and a score of 0, 1 or 2.", number=number)
    if len(shown) > MOST_EXAMPLES or sum(map(example_chars, shown)) > MOST_EXAMPLE_CHARS:
        raise UserError(
            "A rule can have at most {most} examples, of {limit:,} characters in all.",
            most=MOST_EXAMPLES,
            limit=MOST_EXAMPLE_CHARS,
        )
    return criteria


def tidy_example(example: VerifiedExample) -> VerifiedExample:
    """It keeps only what the rule's form shows."""
    turns = (Turn(_tidy(t.question) or None, _tidy(t.reply), _tidy(t.expected) or None) for t in example.turns)
    return VerifiedExample(tuple(turns), example.score, _tidy(example.reason))


def example_chars(example: VerifiedExample) -> int:
    return sum(turn.size for turn in example.turns) + len(example.reason)


def _tidy(text: str | None) -> str:
    return storable(text or "").replace("\r\n", "\n").strip()


def list_versions(store: Store) -> list[RuleVersion]:
    """Oldest rule first, and each rule's latest version first."""
    return _versions(store)


def list_rules(store: Store, search: str = "") -> list[RuleVersion]:
    """Each rule's latest version, where its name or a criterion holds the text."""
    latest = list({version.rule_id: version for version in reversed(_versions(store))}.values())[::-1]
    wanted = search.strip().casefold()
    return [rule for rule in latest if wanted in "\n".join((rule.name, *texts_of(rule.criteria).values())).casefold()]


def get_rule(store: Store, rule_id: int) -> RuleVersion:
    """The rule's latest version."""
    if versions := versions_of(store, rule_id):
        return versions[0]
    raise UserError("There is no such rule. It may have been deleted.")


def versions_of(store: Store, rule_id: int) -> list[RuleVersion]:
    return _versions(store, rules.c.id == rule_id)


def versions_named(store: Store, name: str) -> list[RuleVersion]:
    return _versions(store, named(rules, name))


def find_rule(store: Store, reference: str) -> RuleVersion:
    return by_reference(reference, lambda name: versions_named(store, name))


def delete_rule(store: Store, rule_id: int) -> None:
    """Scorings keep their own copy of the version they used."""
    own = select(optimisations.c.id).where(optimisations.c.rule_id == rule_id)
    store.erase(
        *(table.delete().where(table.c.optimisation_id.in_(own)) for table in (examples, trials, proposals)),
        *(table.delete().where(table.c.rule_id == rule_id) for table in (optimisations, rule_versions)),
        rules.delete().where(rules.c.id == rule_id),
    )


def paid_verdicts(store: Store, scorings: Sequence[Scoring]) -> tuple[int, Usage]:
    """How many of their verdicts the judge was called for, and what those took."""
    paid = verdicts.c.scoring_id.in_([each.id for each in scorings]) & (verdicts.c.calls > 0)
    return store.scalar(select(func.count()).where(paid)), total_usage(store, verdicts, paid)


def _inherit(store: Store, version_id: int, parent: RuleVersion) -> None:
    inherited = select(literal(version_id), lineage.c.optimisation_id).where(lineage.c.rule_version_id == parent.id)
    store.execute(lineage.insert().from_select(list(lineage.c), inherited))


def _versions(store: Store, *where: ColumnElement[bool]) -> list[RuleVersion]:
    query = select(rule_versions, rules.c.name, rules.c.language, rules.c.demo)
    query = query.join(rules, rules.c.id == rule_versions.c.rule_id).where(*where)
    return store.all(RuleVersion, query.order_by(rules.c.id, rule_versions.c.number.desc()))
