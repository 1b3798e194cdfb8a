"""Which earlier verdicts a scoring takes in place of asking its judge. Its checks are applied to them afresh."""

from collections.abc import Sequence

from turnscore.core.judging.checks.enforcing import as_judged, judged_criteria
from turnscore.core.store import queue
from turnscore.core.store.database import Store
from turnscore.core.store.tasks import all_scorings
from turnscore.core.values.records import Scoring, method_of
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript


class EarlierVerdicts:
    """For one batch of a scoring's sessions."""

    def __init__(self, store: Store, scoring: Scoring, numbers: Sequence[int]) -> None:
        self._by_number: dict[int, Verdict] = {}
        self._by_conversation: dict[str, Verdict] = {}
        if not scoring.judge.is_model:  # asking costs nothing
            return
        scorings = all_scorings(store)
        alike = [each for each in scorings if _asking(each) == _asking(scoring)]
        own = [each for each in alike if each.task_id == scoring.task_id and each.id < scoring.id]
        if scoring.id == min(each.id for each in scorings if each.task_id == scoring.task_id):
            others = [each for each in alike if each.task_id != scoring.task_id]
            self._by_conversation = queue.verdicts_on_same_cases(store, others, scoring.task_id, numbers)
        elif own and own[-1].method != scoring.method:  # a re-score that changes nothing is after a fresh opinion
            self._by_number = queue.verdicts_by_number(store, own, numbers)

    def find(self, number: int, transcript: Transcript) -> Verdict | None:
        if not self._by_conversation:
            return self._by_number.get(number)
        return self._by_conversation.get(as_judged(transcript).key) or self._by_conversation.get(transcript.key)


def _asking(scoring: Scoring) -> str:
    """Equal for scorings that put the same question to the same judge."""
    return method_of(judged_criteria(scoring.rule.criteria), scoring.fingerprint)
