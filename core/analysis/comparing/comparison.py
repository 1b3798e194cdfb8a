"""Two tasks, paired by case. Every difference is B minus A.

The scores are the judge's, so that a reviewed task has no advantage. People's count where they scored both sides.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from statistics import fmean

from msgspec.structs import replace

from turnscore.core.analysis.change import HIGH_USABLE, USABLE, RateChange, conclude
from turnscore.core.analysis.statistics.falls import Tries, fallen
from turnscore.core.analysis.statistics.intervals import TAIL, Conclusion
from turnscore.core.analysis.statistics.paired import mean_difference, p_of_either
from turnscore.core.store.database import Store
from turnscore.core.store.forecasts import forecast_of
from turnscore.core.store.score_pairs import SessionResult, session_results
from turnscore.core.store.tasks import get_task
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring

MOST_TAGS = 30


class Pair(Value, frozen=True, gc=False):
    """One try of a case, on each side."""

    a: SessionResult
    b: SessionResult
    copy: int = 0  # where a set holds the case more than once

    @property
    def change(self) -> int:
        """Of the score, where both sides have one."""
        return (self.b.score or 0) - (self.a.score or 0)

    @property
    def by_people(self) -> bool:
        return self.a.verified_score is not None and self.b.verified_score is not None


class PairedRate(RateChange, frozen=True):
    cases: int
    more_cases: int | None  # about how many more would settle an unclear gain


class Requirements(Value, frozen=True):
    """The hard requirements that held in every try of a case on one side, and fail on the other."""

    checks: dict[str, list[Pair]]  # the commonest first
    must_pass: list[Pair]


class Comparison(Value, frozen=True, dict=True):
    pairs: list[Pair]  # scored on both sides
    missing_in_a: list[Pair]  # scored in B, and failed, unscored or still to do in A
    missing_in_b: list[Pair]
    missing_in_both: int
    dropped: int  # excluded or flaky on either side
    shared: int  # cases that both tasks have
    only_in_a: int
    only_in_b: int
    broken: Requirements  # they held in A
    mended: Requirements  # they hold in B
    fallen: list[tuple[Pair, Tries]]  # the cases whose usable tries fell beyond chance
    tries: list[int]  # of each case, in A and in B. Those that only one side made are in no pair
    second_try: bool = False  # the later task ran only cases that had scored low, so luck alone would lift it
    live: bool = False  # a side is live traffic, whose equal questions are no fair sample of it
    sampled: bool = False  # both sides are one random sample of live traffic, as in a forecast
    false_alarms: float = 2 * TAIL  # how often luck alone may give a verdict

    @cached_property
    def rates(self) -> list[PairedRate]:
        """Usable and high-usable, or none without pairs."""
        return _rates(self.pairs, self.false_alarms)

    @property
    def tested(self) -> Conclusion:
        return conclude(self.rates)

    @cached_property
    def worst_case(self) -> Conclusion:
        """Had every score that is missing on one side gone against B."""
        one_sided = self.missing_in_a + self.missing_in_b
        return conclude(_rates(self.pairs + one_sided, self.false_alarms) if one_sided else self.rates)

    @property
    def missing(self) -> int:
        return len(self.missing_in_a) + len(self.missing_in_b) + self.missing_in_both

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

    def by_tag(self) -> dict[str, PairedRate]:
        return self.by_group(lambda pair: {*pair.a.tags, *pair.b.tags})

    def by_group(self, groups_of: Callable[[Pair], Iterable[str]]) -> dict[str, PairedRate]:
        """The usable rate in each of the commonest groups, the largest fall first."""
        grouped = defaultdict(list)
        for pair in self.pairs:
            for group in groups_of(pair):
                grouped[group].append(pair)
        commonest = sorted(grouped, key=lambda group: (-len(grouped[group]), group))[:MOST_TAGS]
        rates = [(group, _rate(USABLE, _shares(grouped[group], USABLE))) for group in commonest]
        return dict(sorted(rates, key=lambda item: item[1].difference))


def compare(store: Store, scoring_a: Scoring, scoring_b: Scoring) -> Comparison:
    earlier, later = (get_task(store, task_id) for task_id in sorted((scoring_a.task_id, scoring_b.task_id)))
    sides = [session_results(store, scoring) for scoring in (scoring_a, scoring_b)]
    if earlier.id == later.id:  # one verification would stand on both sides, and hide what the scorings differ in
        return compare_results(*([replace(each, verified_score=None) for each in side] for side in sides))
    if earlier.scope == later.scope == "forecast":
        forecast = forecast_of(store, later.id)
        return compare_samples(sides[0], sides[1], forecast.false_alarms if forecast else 2 * TAIL)
    live = not {"log", "forecast"}.isdisjoint((earlier.scope, later.scope))
    return replace(compare_results(*sides), second_try=later.scope == "below_two", live=live)


def compare_samples(
    side_a: Sequence[SessionResult], side_b: Sequence[SessionResult], false_alarms: float
) -> Comparison:
    """Of live traffic, in which a question counts as often as it was asked."""
    sides = (
        [replace(each, case_key=f"{each.case_key} {each.session_id}") for each in side] for side in (side_a, side_b)
    )
    return replace(compare_results(*sides), sampled=True, false_alarms=false_alarms)


def compare_results(side_a: Sequence[SessionResult], side_b: Sequence[SessionResult]) -> Comparison:
    matched = _match(side_a, side_b)
    if by_people := [pair for pair in matched if pair.by_people]:
        side_a = _as_verified(side_a, {pair.a.number for pair in by_people})
        side_b = _as_verified(side_b, {pair.b.number for pair in by_people})
        matched = _match(side_a, side_b)
    kept = [pair for pair in matched if not (pair.a.left_out or pair.b.left_out)]
    by_missing = defaultdict(list)
    for pair in kept:
        by_missing[pair.a.score is None, pair.b.score is None].append(pair)
    pairs, shared = by_missing[False, False], _count(pair.b for pair in matched)
    return Comparison(
        pairs,
        missing_in_a=by_missing[True, False],
        missing_in_b=by_missing[False, True],
        missing_in_both=len(by_missing[True, True]),
        dropped=shared - _count(pair.b for pair in kept),
        shared=shared,
        only_in_a=_count(side_a) - shared,
        only_in_b=_count(side_b) - shared,
        broken=_requirements(pairs, side_a, side_b, held_in_a=True),
        mended=_requirements(pairs, side_b, side_a, held_in_a=False),
        fallen=_fallen(pairs, side_a, side_b),
        tries=[max((each.attempt for each in side), default=1) for side in (side_a, side_b)],
    )


def _as_verified(side: Iterable[SessionResult], numbers: set[int]) -> list[SessionResult]:
    return [replace(each, score=each.verified_score) if each.number in numbers else each for each in side]


def _count(results: Iterable[SessionResult]) -> int:
    """Of cases, however often each was tried."""
    return sum(each.attempt == 1 for each in results)


def _match(side_a: Sequence[SessionResult], side_b: Iterable[SessionResult]) -> list[Pair]:
    """In B's order. The tries of a case, and its copies in a set, pair first with first, second with second."""
    waiting, copies, pairs = defaultdict(list), Counter[tuple[str, int]](), []
    for each in reversed(side_a):
        waiting[each.case_key, each.attempt].append(each)
    for each in side_b:
        key = each.case_key, each.attempt
        if same := waiting.get(key):
            pairs.append(Pair(same.pop(), each, copies[key]))
            copies[key] += 1
    return pairs


def _rates(pairs: Sequence[Pair], false_alarms: float) -> list[PairedRate]:
    if not pairs:
        return []
    shares = {least: _shares(pairs, least) for least in (USABLE, HIGH_USABLE)}
    moves = [[b - a for a, b in each] for each in shares.values()]
    rates = (_rate(least, each) for least, each in shares.items())
    return [
        replace(rate, beyond_chance=rate.beyond_chance and p_of_either(rate.p, *moves) < false_alarms) for rate in rates
    ]


def _shares(pairs: Iterable[Pair], least: int) -> list[tuple[float, float]]:
    """Each case's share of hits in A and in B. A missing score counts against B, which only the worst case asks for."""
    tries, in_a, in_b = Counter[str](), Counter[str](), Counter[str]()
    for pair in pairs:
        key = pair.b.case_key
        tries[key] += 1
        in_a[key] += pair.a.score is None or pair.a.score >= least
        in_b[key] += (pair.b.score or 0) >= least
    return [(in_a[key] / count, in_b[key] / count) for key, count in tries.items()]


def _rate(least: int, shares: Sequence[tuple[float, float]]) -> PairedRate:
    """Tested on its own."""
    tested = mean_difference([b - a for a, b in shares])
    assert tested
    before, after = fmean(a for a, _ in shares), fmean(b for _, b in shares)
    moved = tested.verdict != "unclear"
    return PairedRate(
        least, before, after, tested.difference, tested.interval, tested.p, moved, tested.pairs, tested.more_pairs
    )


def _requirements(
    pairs: Sequence[Pair], holding: Sequence[SessionResult], failing: Sequence[SessionResult], held_in_a: bool
) -> Requirements:
    held = {(each.case_key, check) for each in holding for check in each.passed_checks or ()}
    held -= {(each.case_key, check) for each in holding for check in each.failed_checks or ()}
    unusable = {each.case_key for each in holding if each.score == 0}
    paired = {pair.b.case_key: pair for pair in pairs}
    checks: defaultdict[str, dict[str, Pair]] = defaultdict(dict)
    must_pass: dict[str, Pair] = {}
    for each in failing:
        key = each.case_key
        if key in paired and not each.left_out and (each.failed_checks or each.score == 0):
            pair = Pair(paired[key].a, each) if held_in_a else Pair(each, paired[key].b)
            for check in each.failed_checks or ():
                if (key, check) in held:
                    checks[check].setdefault(key, pair)
            if pair.b.must_pass and each.score == 0 and key not in unusable:
                must_pass.setdefault(key, pair)
    commonest = sorted(checks, key=lambda check: -len(checks[check]))
    return Requirements({check: list(checks[check].values()) for check in commonest}, list(must_pass.values()))


def _fallen(
    pairs: Sequence[Pair], side_a: Sequence[SessionResult], side_b: Sequence[SessionResult]
) -> list[tuple[Pair, Tries]]:
    """Over every scored try, paired or not. Each case is shown by the try that fell most."""
    worst = {pair.b.case_key: pair for pair in sorted(pairs, key=lambda pair: -pair.change)}
    counts = [
        Counter(each.case_key for each in side if each.score is not None and each.score >= least and not each.left_out)
        for side in (side_a, side_b)
        for least in (USABLE, 0)
    ]
    tries = {key: Tries(*(count[key] for count in counts)) for key in worst}
    found = fallen(tries.values())
    return [(pair, tries[key]) for key, pair in worst.items() if tries[key] in found]
