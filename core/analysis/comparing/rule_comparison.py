"""Two rule versions, or two judges, on the same sessions: how they score, and which agrees more with people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from turnscore.core.analysis.figures import Quality, Rate
from turnscore.core.analysis.statistics.agreement import Agreement, Matrix, agreement
from turnscore.core.analysis.statistics.paired import PairedDifference, paired_difference
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store import score_pairs
from turnscore.core.store.database import Store
from turnscore.core.store.optimisations import learned_from
from turnscore.core.store.rules import paid_verdicts
from turnscore.core.store.score_pairs import Pairing
from turnscore.core.store.sessions import Session, get_sessions
from turnscore.core.values.base import Value
from turnscore.core.values.records import KEY_CONTENT_JUDGE, Fingerprint, RuleVersion, Scoring, Version, method_of


class Method(Value, frozen=True):
    rule: RuleVersion
    judge: Version
    fingerprint: Fingerprint
    same_as: tuple[int, ...] = ()  # the numbers of the rule's earlier versions with these criteria

    @property
    def key(self) -> str:
        return method_of(self.rule.criteria, self.fingerprint)


class RuleSide(Value, frozen=True):
    quality: Quality
    agreement: Agreement
    tokens: float | None  # of the judge, a session. None where it counted none
    cost: float | None  # a session. None without a price


class RuleComparison(Value, frozen=True):
    first: RuleSide
    second: RuleSide
    changes: Matrix  # changes[first score][second score]
    unpaired: int  # sessions without a score from one side or both
    learned: int  # verified sessions left out of agreement, because a version was optimised on their cases
    closer: PairedDifference | None  # the second's agreement with people minus the first's
    disputed: dict[int, int]  # by task ID, the sessions whose verification would count for one side

    @property
    def changed(self) -> int:
        return sum(sum(row) - row[score] for score, row in enumerate(self.changes))

    @property
    def trusted(self) -> Literal["first", "second"] | None:
        """The side that agrees with people more, if it also agrees more than chance would."""
        verdict = self.closer and self.closer.verdict
        if verdict == "better" and beats_chance(self.second.agreement):
            return "second"
        return "first" if verdict == "worse" and beats_chance(self.first.agreement) else None


def beats_chance(found: Agreement) -> bool:
    """Equal scores alone do not show it: a judge that always gives the commonest score has many."""
    return bool(found.kappa_interval and found.kappa_interval.low > 0)


def methods_on_offer(scorings: Sequence[Scoring], versions: Sequence[RuleVersion]) -> list[Method]:
    """Those of the scorings, and each of the versions with the judge that scored last. Newest version first.

    A restored version and its original are one method, which goes by the later.
    """

    def method(rule: RuleVersion, judge: Version, fingerprint: Fingerprint) -> Method:
        equal = [each for each in versions if (each.rule_id, each.criteria) == (rule.rule_id, rule.criteria)]
        *earlier, latest = sorted(equal, key=lambda each: each.number) or [rule]
        return Method(latest, judge, fingerprint, tuple(each.number for each in earlier))

    used = [method(each.rule, each.judge, each.fingerprint) for each in sorted(scorings, key=lambda each: each.id)]
    judge = used[-1].judge if used else KEY_CONTENT_JUDGE
    unused = (method(version, judge, fingerprint_of(judge)) for version in versions)
    methods = {method.key: method for method in [*unused, *used]}
    recency = {method.key: place for place, method in enumerate(used, 1)}
    return sorted(methods.values(), key=lambda method: (method.rule.id, recency.get(method.key, 0)), reverse=True)


def judges_on_offer(rule: RuleVersion, scorings: Sequence[Scoring], models: Sequence[Version]) -> list[Method]:
    """Those of the scorings, latest first, and then the others."""
    used = [Method(rule, each.judge, each.fingerprint) for each in sorted(scorings, key=lambda each: -each.id)]
    methods: dict[str, Method] = {}
    for method in used + [Method(rule, judge, fingerprint_of(judge)) for judge in (*models, KEY_CONTENT_JUDGE)]:
        methods.setdefault(method.key, method)
    return list(methods.values())


def rivals_of(chosen: Method, methods: Sequence[Method], scorings: Sequence[Scoring]) -> list[Method]:
    """The other methods, the fittest to compare first: those that share a task with it, then its judge."""
    used = {scoring.method for scoring in scorings}

    def fitness(other: Method) -> tuple[bool, bool, bool]:
        return bool(pairing_of(scorings, other, chosen).first), other.key in used, same_judge(other, chosen)

    return sorted((method for method in methods if method.key != chosen.key), key=fitness, reverse=True)


def same_judge(first: Method, second: Method) -> bool:
    return first.fingerprint == second.fingerprint


def differ_in_words_alone(first: Method, second: Method) -> bool:
    """Which the key-content judge does not read."""
    keyless = not (first.judge.is_model or second.judge.is_model)
    one, other = first.rule.criteria, second.rule.criteria
    return keyless and (one.thresholds, one.checks) == (other.thresholds, other.checks) and one != other


def pairing_of(scorings: Sequence[Scoring], first: Method, second: Method) -> Pairing:
    """Over the tasks that both have scored."""
    one, other = ({each.task_id: each for each in scorings if each.method == key} for key in (first.key, second.key))
    shared = sorted(one.keys() & other.keys())
    return Pairing(tuple(one[task_id] for task_id in shared), tuple(other[task_id] for task_id in shared))


def compare_rules(store: Store, pairing: Pairing) -> RuleComparison:
    """Needs a pairing with at least one task."""
    counts, cases = score_pairs.score_changes(store, pairing), score_pairs.case_counts(store, pairing)
    changes = tuple(tuple(counts.get((first, second), 0) for second in range(3)) for first in range(3))
    # Either version's cases leave both sides, so that both sit the same test.
    seen = {key for side in (pairing.first, pairing.second) for key in learned_from(store, side[0].rule.id)}
    checked = score_pairs.checked_scores(store, pairing)
    fair = [each for each in checked if each.case_key not in seen]

    def side(name: str, matrix: Iterable[Sequence[int]]) -> RuleSide:
        # Sessions of one case in several tasks move together, as the replies of one session do.
        usable, high = (
            Rate(tuple((getattr(each, name)[index], each.sessions, each.cases) for each in cases)) for index in (0, 1)
        )
        quality = Quality(tuple(map(sum, matrix)), usable, high)
        spent = _spent(store, getattr(pairing, name))
        return RuleSide(quality, agreement((getattr(each, name), each.person) for each in fair), *spent)

    right = Counter((each.first == each.person, each.second == each.person) for each in fair)
    return RuleComparison(
        side("first", changes),
        side("second", zip(*changes, strict=True)),
        changes,
        unpaired=sum(count for scores, count in counts.items() if None in scores),
        learned=len(checked) - len(fair),
        closer=paired_difference(len(fair), gained=right[False, True], lost=right[True, False]),
        disputed=Counter(task for task, key in score_pairs.disputed_sessions(store, pairing) if key not in seen),
    )


def _spent(store: Store, scorings: Sequence[Scoring]) -> tuple[float | None, float | None]:
    """Tokens and cost, for a session that the judge was called for. A reused verdict would make it seem cheap."""
    judge = scorings[-1].judge
    if not judge.is_model:
        return 0, 0
    sessions, usage = paid_verdicts(store, scorings)
    if not (tokens := usage.tokens_in + usage.tokens_out):
        return None, None
    return tokens / sessions, judge.endpoint.price.of(usage) / sessions if judge.endpoint.price else None


def sessions_in_cell(
    store: Store, pairing: Pairing, first: int, second: int, page: slice
) -> list[tuple[Session, Session]]:
    """A page of the sessions behind one cell of the changes, each as either side scored it."""
    numbers: dict[int, list[int]] = {}
    for task_id, number in score_pairs.sessions_scored(store, pairing, first, second, page):
        numbers.setdefault(task_id, []).append(number)
    return list(zip(_read(store, pairing.first, numbers), _read(store, pairing.second, numbers), strict=True))


def _read(store: Store, scorings: Sequence[Scoring], numbers: Mapping[int, list[int]]) -> list[Session]:
    by_task = {scoring.task_id: scoring for scoring in scorings}
    return [session for task_id in numbers for session in get_sessions(store, by_task[task_id], numbers[task_id])]
