"""Two tasks, paired by case, on the judge's own scores. Every difference is B minus A."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from statistics import fmean

from msgspec.structs import asdict, replace

from turnscore.core.analysis.statistics.intervals import TAIL
from turnscore.core.analysis.statistics.paired import Conclusion as Conclusion
from turnscore.core.analysis.statistics.paired import PairedDifference, mean_difference, p_of_either
from turnscore.core.store.database import Store
from turnscore.core.store.score_pairs import Outcome, outcomes_of
from turnscore.core.store.tasks import get_task, scorings_of
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring, Task

USABLE, HIGH_USABLE = 1, 2  # the least score that each rate counts
MOST_TAGS = 30


class Pair(Value, frozen=True, gc=False):
    """One try of a case, on each side."""

    a: Outcome
    b: Outcome
    copy: int = 0  # where a set holds the case more than once

    @property
    def change(self) -> int:
        """Of the score, where both sides have one."""
        return (self.b.judge_score or 0) - (self.a.judge_score or 0)


class Change(PairedDifference, frozen=True):
    """A rate on the paired cases, on each side."""

    a: float
    b: float


class Comparison(Value, frozen=True, dict=True):
    pairs: list[Pair]  # scored on both sides
    missing_in_a: list[Pair]  # scored in B, and failed, unscored or still to do in A
    missing_in_b: list[Pair]
    missing_in_both: int
    dropped: int  # excluded or flaky on either side
    shared: int  # cases that both tasks have
    only_in_a: int
    only_in_b: int
    usable: Change | None  # None without pairs, as are the next two
    high_usable: Change | None
    worst_case: Conclusion | None  # had every score that is missing on one side gone against B
    tested: Conclusion  # by the two rates alone
    broken_checks: dict[str, list[Pair]]  # the cases in which a check held in A and fails in B, the commonest first
    broken_cases: list[Pair]  # must-pass cases that were usable in A and are not in B
    tries: list[int]  # of each case, in A and in B. Those that only one side made are in no pair
    second_try: bool = False  # the later task ran only cases that had scored low, so luck alone would lift it
    live: bool = False  # a side is live traffic, whose equal questions are no fair sample of it

    @property
    def verdict(self) -> Conclusion:
        """The one that cards, pages, reports, gates and alerts all give."""
        if self.broken and not self.live:
            return "worse"
        return "unclear" if self.in_doubt else self.tested

    @property
    def broken(self) -> bool:
        return bool(self.broken_checks or self.broken_cases)

    @property
    def in_doubt(self) -> bool:
        """Whatever the test says, the rates give no verdict, on the whole or under a tag."""
        return self.withheld or self.second_try or self.small_overlap or self.live

    @property
    def withheld(self) -> bool:
        """B looks better, but the missing scores could overturn that. A bot that times out has not improved."""
        return self.tested == "better" and self.worst_case != "better"

    @property
    def small_overlap(self) -> bool:
        """Fewer than half of either task's cases are in the other."""
        return self.shared < min(self.only_in_a, self.only_in_b)

    @cached_property
    def cases(self) -> list[list[Pair]]:
        """The tries of each paired case."""
        tries = defaultdict(list)
        for pair in self.pairs:
            tries[pair.b.case_key, pair.copy].append(pair)
        return list(tries.values())

    @cached_property
    def better(self) -> list[Pair]:
        """The cases whose score rose, each by its try that rose most, the largest change first."""
        return self._moved(1)

    @cached_property
    def worse(self) -> list[Pair]:
        return self._moved(-1)

    def _moved(self, sign: int) -> list[Pair]:
        def size(pair: Pair) -> int:
            return sign * pair.change

        moved = (max(tries, key=size) for tries in self.cases if sum(map(size, tries)) > 0)
        return sorted(moved, key=size, reverse=True)

    def by_tag(self) -> dict[str, Change]:
        """The usable rate under each of the commonest tags, the largest fall first."""
        tagged = defaultdict(list)
        for pair in self.pairs:
            for tag in {*pair.a.tags, *pair.b.tags}:
                tagged[tag].append(pair)
        commonest = sorted(tagged, key=lambda tag: (-len(tagged[tag]), tag))[:MOST_TAGS]
        changes = [(tag, change) for tag in commonest if (change := _change(_shares(tagged[tag], USABLE)))]
        return dict(sorted(changes, key=lambda item: item[1].difference))


def compare(store: Store, scoring_a: Scoring, scoring_b: Scoring) -> Comparison:
    earlier, later = (get_task(store, task_id) for task_id in sorted((scoring_a.task_id, scoring_b.task_id)))
    found = compare_outcomes(outcomes_of(store, scoring_a), outcomes_of(store, scoring_b))
    if earlier.id == later.id:
        return found
    return replace(found, second_try=later.scope == "below_two", live="log" in (earlier.scope, later.scope))


def compare_outcomes(side_a: Sequence[Outcome], side_b: Sequence[Outcome]) -> Comparison:
    matched = _match(side_a, side_b)
    kept = [pair for pair in matched if not (pair.a.left_out or pair.b.left_out)]
    by_missing = defaultdict(list)
    for pair in kept:
        by_missing[pair.a.judge_score is None, pair.b.judge_score is None].append(pair)
    pairs, missing_in_a, missing_in_b = by_missing[False, False], by_missing[True, False], by_missing[False, True]
    usable, high_usable, tested = _test(pairs)
    one_sided = missing_in_a + missing_in_b
    shared = _count(pair.b for pair in matched)
    broken_checks, broken_cases = _broken(pairs, side_a, side_b)
    return Comparison(
        pairs,
        missing_in_a,
        missing_in_b,
        missing_in_both=len(by_missing[True, True]),
        dropped=shared - _count(pair.b for pair in kept),
        shared=shared,
        only_in_a=_count(side_a) - shared,
        only_in_b=_count(side_b) - shared,
        usable=usable,
        high_usable=high_usable,
        worst_case=(_test(pairs + one_sided)[2] if one_sided else tested) if pairs else None,
        tested=tested,
        broken_checks=broken_checks,
        broken_cases=broken_cases,
        tries=[max((each.attempt for each in side), default=1) for side in (side_a, side_b)],
    )


def comparable(scorings: Iterable[Scoring]) -> bool:
    return len({scoring.method for scoring in scorings}) == 1


def _count(outcomes: Iterable[Outcome]) -> int:
    """Of cases, however often each was tried."""
    return sum(outcome.attempt == 1 for outcome in outcomes)


def _match(side_a: Sequence[Outcome], side_b: Iterable[Outcome]) -> list[Pair]:
    """In B's order. The tries of a case, and its copies in a set, pair first with first, second with second."""
    waiting, copies, pairs = defaultdict(list), Counter[tuple[str, int]](), []
    for outcome in reversed(side_a):
        waiting[outcome.case_key, outcome.attempt].append(outcome)
    for outcome in side_b:
        key = outcome.case_key, outcome.attempt
        if same := waiting.get(key):
            pairs.append(Pair(same.pop(), outcome, copies[key]))
            copies[key] += 1
    return pairs


def _test(pairs: Sequence[Pair]) -> tuple[Change | None, Change | None, Conclusion]:
    """Both rates, and what they say together. A real fall in either is worse, whatever the other did."""
    shares = _shares(pairs, USABLE), _shares(pairs, HIGH_USABLE)
    usable, high = map(_change, shares)
    if usable is None or high is None:
        return None, None, "unclear"
    moves = [[b - a for a, b in each] for each in shares]
    real = {
        each.verdict for each in (usable, high) if each.verdict != "unclear" and p_of_either(each.p, *moves) < 2 * TAIL
    }
    if "worse" in real:
        return usable, high, "worse"
    gained = "better" in real and usable.difference >= 0 and high.verdict != "worse"
    return usable, high, "better" if gained else "unclear"


def _shares(pairs: Iterable[Pair], least: int) -> list[tuple[float, float]]:
    """Each case's share of hits in A and in B. A missing score counts against B, which only the worst case asks for."""
    tries, in_a, in_b = Counter[str](), Counter[str](), Counter[str]()
    for pair in pairs:
        key = pair.b.case_key
        tries[key] += 1
        in_a[key] += pair.a.judge_score is None or pair.a.judge_score >= least
        in_b[key] += (pair.b.judge_score or 0) >= least
    return [(in_a[key] / count, in_b[key] / count) for key, count in tries.items()]


def _change(shares: Sequence[tuple[float, float]]) -> Change | None:
    tested = mean_difference([b - a for a, b in shares])
    return Change(**asdict(tested), a=fmean(a for a, _ in shares), b=fmean(b for _, b in shares)) if tested else None


def _broken(
    pairs: Sequence[Pair], side_a: Sequence[Outcome], side_b: Sequence[Outcome]
) -> tuple[dict[str, list[Pair]], list[Pair]]:
    """What held in every try of a case in A, and fails in some try in B."""
    held = {(each.case_key, check) for each in side_a for check in each.passed_checks or ()}
    held -= {(each.case_key, check) for each in side_a for check in each.failed_checks or ()}
    unusable = {each.case_key for each in side_a if each.judge_score == 0}
    earlier = {pair.b.case_key: pair.a for pair in pairs}
    checks: defaultdict[str, dict[str, Pair]] = defaultdict(dict)
    cases: dict[str, Pair] = {}
    for each in side_b:
        key = each.case_key
        if key in earlier and not each.left_out:
            for check in each.failed_checks or ():
                if (key, check) in held:
                    checks[check].setdefault(key, Pair(earlier[key], each))
            if each.must_pass and each.judge_score == 0 and key not in unusable:
                cases.setdefault(key, Pair(earlier[key], each))
    commonest = sorted(checks, key=lambda check: -len(checks[check]))
    return {check: list(checks[check].values()) for check in commonest}, list(cases.values())


LETTERS = "ABCDEFGH"


class Side(Value, frozen=True):
    """Tasks often share a name, so each goes by a letter."""

    letter: str
    task: Task
    scoring: Scoring

    @property
    def label(self) -> str:
        return f"{self.letter} · {self.task.name}"


def sides_of(store: Store, tasks: Sequence[Task], wanted: Container[int] = ()) -> list[Side]:
    """With the scorings wanted. Else by one method where every task has such, and else with the current ones."""
    offers = [standing_scorings(store, task) for task in tasks]
    offers = [[each for each in offer if each.id in wanted] or offer for offer in offers]
    current = [offer[0] for offer in offers]
    by_method = [{scoring.method: scoring for scoring in reversed(offer)} for offer in offers]
    choices = [[each[method] for each in by_method] for method in by_method[0] if all(method in m for m in by_method)]

    def merit(choice: list[Scoring]) -> tuple[bool, int, int]:
        complete = all(scoring.completed_at for scoring in choice)
        return complete, sum(scoring in current for scoring in choice), max(scoring.id for scoring in choice)

    chosen = max(choices, key=merit, default=current)
    return [Side(*each) for each in zip(LETTERS[: len(tasks)], tasks, chosen, strict=True)]


def standing_scorings(store: Store, task: Task) -> list[Scoring]:
    """The current one, then the other complete ones, latest first."""
    standing = [each for each in scorings_of(store, task.id) if each.completed_at or each.id == task.scoring_id]
    return sorted(standing, key=lambda each: each.id != task.scoring_id)


def likely_pair(tasks: Sequence[Task], including: Task | None = None) -> tuple[Task, Task] | None:
    """From tasks listed latest first: a whole one and its neighbour in time on the same set, the earlier first."""
    done = [task for task in tasks if task.status == "done" and task.scope == "all"]
    for task in [including] if including else done:
        others = [other for other in done if other.set_id == task.set_id and other.id != task.id]
        if others:
            other = next((other for other in others if other.id < task.id), others[-1])
            return (other, task) if other.id < task.id else (task, other)
    return None
