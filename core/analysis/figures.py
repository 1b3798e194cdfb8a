"""A task's figures, as docs/metrics.md defines them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import comb

from turnscore.core.analysis.statistics.intervals import Interval, clustered_interval
from turnscore.core.store.database import Store
from turnscore.core.store.tallies import Tally, tallies
from turnscore.core.values.base import Value
from turnscore.core.values.records import Scoring

Cluster = tuple[int, int, int]  # hits in a case, items in it, and how many cases are like that


class Rate(Value, frozen=True, dict=True):
    clusters: tuple[Cluster, ...]
    missing: int = 0  # sessions that would count, had they a score

    @cached_property
    def hits(self) -> int:
        return sum(hits * cases for hits, _, cases in self.clusters)

    @cached_property
    def counted(self) -> int:
        return sum(items * cases for _, items, cases in self.clusters)

    @property
    def value(self) -> float | None:
        return _share(self.hits, self.counted)

    @cached_property
    def interval(self) -> Interval | None:
        """95%. A session played once is a cluster of one, for which this is plain Clopper-Pearson."""
        return clustered_interval(self.clusters)

    @property
    def bounds(self) -> Interval | None:
        """From every missing score a miss to every one a hit. None without gaps."""
        whole = self.counted + self.missing
        return Interval(self.hits / whole, (self.hits + self.missing) / whole) if self.missing else None

    def pass_k(self, most: int) -> list[float | None]:
        """For k from 1, the chance that k tries of a case are all hits. Cases with fewer scored tries cannot tell."""
        found = []
        for k in range(1, most + 1):
            chances = [(comb(hits, k) / comb(tries, k), cases) for hits, tries, cases in self.clusters if tries >= k]
            found.append(_share(sum(chance * cases for chance, cases in chances), sum(cases for _, cases in chances)))
        return found


class Quality(Value, frozen=True):
    """The three figures, for sessions or for replies."""

    distribution: tuple[int, ...]  # how many scored 0, 1 and 2
    usable: Rate
    high_usable: Rate

    @property
    def scored(self) -> int:
        return sum(self.distribution)

    @property
    def mean(self) -> float | None:
        return _share(sum(score * count for score, count in enumerate(self.distribution)), self.scored)


class Figures(Value, frozen=True):
    sessions: Quality
    replies: Quality
    test_success: Rate
    scoring_success: Rate
    total: int
    excluded: int  # these are in none of the counts below
    failed: int
    unscored: int
    waiting: int
    flaky: int
    verified: int

    @property
    def test_success_rate(self) -> float | None:
        return self.test_success.value

    @property
    def scoring_success_rate(self) -> float | None:
        return self.scoring_success.value

    @property
    def missing(self) -> int:
        return self.failed + self.unscored + self.waiting

    @property
    def unverified(self) -> int:
        """The judge's scores that no person has looked at. Of figures with verified scores."""
        return self.sessions.scored - self.verified


class Reading(Value, frozen=True):
    judged: Figures  # by the judge's own scores, which are the ones to compare
    verified: Figures  # with people's scores where they gave any


def figures_of(store: Store, scoring: Scoring, judge_only: bool = False) -> Figures:
    return summarise(tallies(store, [scoring], judge_only))


def figures_by_scoring(store: Store, of: Sequence[Scoring], judge_only: bool = False) -> dict[int, Figures]:
    grouped = defaultdict(list)
    for tally in tallies(store, of, judge_only):
        grouped[tally.scoring_id].append(tally)
    return {scoring.id: summarise(grouped[scoring.id]) for scoring in of}


def read_both_ways(store: Store, of: Sequence[Scoring]) -> dict[int, Reading]:
    """By scoring ID. Only those with verified sessions are counted twice."""
    judged = figures_by_scoring(store, of, judge_only=True)
    verified = judged | figures_by_scoring(store, [each for each in of if judged[each.id].verified])
    return {key: Reading(judged[key], verified[key]) for key in judged}


def figures_by_tag(store: Store, scoring: Scoring, judge_only: bool = False) -> dict[str, Figures]:
    """In the tags' order. A session counts under each of its tags, and one without tags under none."""
    grouped = defaultdict(list)
    for tally in tallies(store, [scoring], judge_only, by_tag=True):
        grouped[str(tally.tag)].append(tally)
    return {tag: summarise(grouped[tag]) for tag in sorted(grouped)}


def weakest_first(by_tag: Mapping[str, Figures]) -> list[str]:
    """By the sessions' usable rate. Tags without one come last."""
    rates = {tag: figures.sessions.usable.value for tag, figures in by_tag.items()}
    return sorted(rates, key=lambda tag: (rates[tag] is None, rates[tag] or 0, -by_tag[tag].total))


def summarise(everything: Sequence[Tally]) -> Figures:
    kept = [tally for tally in everything if not tally.excluded]
    states, scoreless = Counter[str](), Counter[str]()
    for tally in kept:
        states[tally.state] += tally.sessions
        scoreless[tally.state] += tally.sessions * (tally.score is None)
    attempted = [tally for tally in kept if tally.state != "to_play"]
    gaps = sum(tally.sessions for tally in kept if tally.score is None and not tally.flaky)
    return Figures(
        sessions=_quality(((tally, [int(tally.score == score) for score in range(3)]) for tally in kept), gaps),
        replies=_quality((tally, tally.replies) for tally in kept),
        test_success=_rate((tally, tally.state != "failed", 1) for tally in attempted),
        scoring_success=_rate((tally, tally.state == "scored", 1) for tally in attempted if tally.state != "failed"),
        total=sum(tally.sessions for tally in everything),
        excluded=sum(tally.sessions for tally in everything if tally.excluded),
        failed=states["failed"],
        unscored=scoreless["unscored"],
        waiting=states["to_play"] + scoreless["to_score"],
        flaky=sum(tally.sessions for tally in kept if tally.flaky),
        verified=sum(tally.sessions for tally in kept if tally.verified),
    )


def _quality(counted: Iterable[tuple[Tally, list[int]]], missing: int = 0) -> Quality:
    """From each tally's count of 0s, 1s and 2s in one session."""
    rows = [(tally, counts) for tally, counts in counted if any(counts)]
    distribution = tuple(sum(tally.sessions * counts[score] for tally, counts in rows) for score in range(3))
    steady = [(tally, counts) for tally, counts in rows if not tally.flaky]
    usable, high = (_rate(((tally, sum(c[least:]), sum(c)) for tally, c in steady), missing) for least in (1, 2))
    return Quality(distribution, usable, high)


def _rate(counted: Iterable[tuple[Tally, int, int]], missing: int = 0) -> Rate:
    """From the hits and items in one of each tally's sessions. The tries of a case make one cluster."""
    alike, hits_in, items_in = Counter[tuple[int, int]](), Counter[str](), Counter[str]()
    for tally, hits, items in counted:
        if tally.case is None:
            alike[hits, items] += tally.sessions
        else:
            hits_in[tally.case] += hits * tally.sessions
            items_in[tally.case] += items * tally.sessions
    alike.update((hits_in[case], items) for case, items in items_in.items())
    return Rate(tuple((hits, items, cases) for (hits, items), cases in sorted(alike.items())), missing)


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
