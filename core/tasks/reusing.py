"""Which earlier verdicts a scoring takes in place of asking its judge. Its checks are applied to them afresh."""

from collections.abc import Callable, Sequence

from turnscore.core.judging.checks.enforcing import as_judged, judged_criteria
from turnscore.core.store import queue
from turnscore.core.store.database import Store
from turnscore.core.store.forecasts import forecast_of, keys_in, verdicts_on
from turnscore.core.store.tasks import all_scorings
from turnscore.core.values.records import Fingerprint, RuleVersion, Scoring, method_of
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript


class EarlierVerdicts:
    """For one batch of a scoring's sessions."""

    def __init__(self, store: Store, scoring: Scoring, numbers: Sequence[int]) -> None:
        self._by_number: dict[int, Verdict] = {}
        self._by_conversation: dict[str, Verdict] = {}
        self._by_logged: dict[int, dict[str, Verdict]] = {}
        if not scoring.judge.is_model:  # asking costs nothing
            return
        scorings = all_scorings(store)
        alike = [
            each
            for each in scorings
            if _asking(each.rule, each.fingerprint) == _asking(scoring.rule, scoring.fingerprint)
        ]
        own = [each for each in alike if each.task_id == scoring.task_id and each.id < scoring.id]
        if scoring.plays and (forecast := forecast_of(store, scoring.task_id)):
            # Only that very conversation's: one verdict on a common question would count its error many times over.
            keys = keys_in(store, scoring.task_id, numbers)
            found = logged_verdicts(store, scoring.rule, scoring.fingerprint, list(keys.values()), forecast.task_ids)
            self._by_logged = {number: found[key] for number, key in keys.items()}
        elif scoring.id == min(each.id for each in scorings if each.task_id == scoring.task_id):
            others = [each for each in alike if each.task_id != scoring.task_id]
            self._by_conversation = queue.verdicts_on_same_cases(store, others, scoring.task_id, numbers)
        elif own and own[-1].method != scoring.method:  # a re-score that changes nothing is after a fresh opinion
            self._by_number = queue.verdicts_by_number(store, own, numbers)

    def find(self, number: int, transcript: Transcript) -> Verdict | None:
        if known := self._by_logged.get(number) or self._by_conversation:
            return verdict_among(known, transcript)
        return self._by_number.get(number)


def verdict_among(known: dict[str, Verdict], transcript: Transcript) -> Verdict | None:
    return known.get(as_judged(transcript).key) or known.get(transcript.key)


def logged_verdicts(
    store: Store, rule: RuleVersion, fingerprint: Fingerprint, keys: Sequence[int], sides: Sequence[int] = ()
) -> dict[int, dict[str, Verdict]]:
    """What that rule and judge said of a log's conversations, by key. A forecast's own `sides` come first."""
    alike = [
        each.id for each in all_scorings(store) if _asking(each.rule, each.fingerprint) == _asking(rule, fingerprint)
    ]
    return verdicts_on(store, keys, alike, sides)


class VerdictsOfRun:
    """Where both sides of a forecast say the same in a conversation, the first asks the judge and the other waits."""

    def __init__(self) -> None:
        self._given: dict[tuple[int, str], Verdict] = {}
        self._waiting: dict[tuple[int, str], list[Callable[[], None]]] = {}

    def find(self, number: int, transcript: Transcript) -> Verdict | None:
        return self._given.pop((number, transcript.key), None) if self._given else None

    def is_first(self, number: int, transcript: Transcript, else_then: Callable[[], None]) -> bool:
        """If the other side has asked already, `else_then` is called once its answer has come."""
        key = number, transcript.key
        if key in self._waiting:
            self._waiting[key].append(else_then)
            return False
        self._waiting[key] = []
        return True

    def answer(self, number: int, transcript: Transcript, verdict: Verdict) -> None:
        key = number, transcript.key
        if not verdict.failure:
            self._given[key] = verdict
        for then in self._waiting.pop(key):
            then()


def _asking(rule: RuleVersion, fingerprint: Fingerprint) -> str:
    """Equal for scorings that put the same question to the same judge."""
    return method_of(judged_criteria(rule.criteria), fingerprint)
