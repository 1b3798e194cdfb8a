"""The verified sessions that an optimisation takes, their folds, and how many unlock it."""

from collections.abc import Sequence
from itertools import accumulate
from math import ceil

from turnscore.core.store.database import Store
from turnscore.core.store.settings import get_setting, set_setting
from turnscore.core.store.verified import count_verified, list_verified, load_examples
from turnscore.core.values.base import Value, digest
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.optimisations import Example
from turnscore.core.values.records import Version

FOLDS, FEWEST_CASES, MOST_SESSIONS = 5, 4, 2_000
CALLS_A_SESSION = 3  # one under each rule, and one towards proposals and retries


def take_sessions(store: Store, rule_id: int, judge: Version, budget: int) -> tuple[list[Example], int]:
    """As many as the budget pays for, in an order that owes nothing to their scores, and how many more cases exist."""
    verified = sorted(list_verified(store, rule_id), key=lambda each: digest(each.task_id, each.number))
    # The same conversation twice could be learned from as one case and tested as another.
    found = list({each.transcript.key: each for each in load_examples(store, verified[:MOST_SESSIONS])}.values())
    if (cases := len({each.case_key for each in found})) < FEWEST_CASES:
        raise UserError("The verified sessions cover too few different cases to hold some out. Verify other cases.")
    costs = accumulate(allowance([each], judge.endpoint) * judge.is_model for each in found)
    taken = [each for each, cost in zip(found, costs, strict=True) if cost <= budget]
    if (tested := len({each.case_key for each in taken})) < FEWEST_CASES:
        raise UserError("The budget is too small for sessions as long as these. Raise it.")
    return taken, cases - tested


def allowance(examples: Sequence[Example], endpoint: Endpoint) -> int:
    """The most calls to make for them. A session too long for one call takes overlapping windows and a last call."""

    def calls(sizes: list[int], room: int) -> int:
        return min(2 * ceil(sum(sizes) / room), len(sizes)) + 1 if sum(sizes) > room else 1

    room = endpoint.room // 2  # the rule takes the rest
    return CALLS_A_SESSION * sum(calls([turn.size for turn in each.transcript.turns], room) for each in examples)


def folds_of(examples: Sequence[Example]) -> list[list[Example]]:
    """A case is tested by one session: its sessions in other tasks would repeat it and overstate the evidence."""
    cases = sorted({each.case_key: each for each in examples}.values(), key=lambda each: digest(each.case_key))
    count = min(FOLDS, len(cases) - 1)  # so that the proposals cost no more than a call a case
    return [cases[first::count] for first in range(count)]


SETTING = "optimisation_threshold"


class Counts(Value, frozen=True):
    verified: int
    corrected: int


class Readiness(Value, frozen=True):
    have: Counts
    need: Counts

    @property
    def unlocked(self) -> bool:
        return self.have.verified >= self.need.verified and self.have.corrected >= self.need.corrected


def readiness(store: Store, rule_id: int) -> Readiness:
    return Readiness(Counts(*count_verified(store, rule_id)), get_setting(store, SETTING, Counts(20, 5)))


def set_threshold(store: Store, need: Counts) -> None:
    if need.verified < FEWEST_CASES or not 0 <= need.corrected <= need.verified:
        raise UserError(
            "Ask for at least {n} verified {n:session|sessions}, and no more corrected than verified.",
            n=FEWEST_CASES,
        )
    set_setting(store, SETTING, need)
