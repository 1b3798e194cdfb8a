"""The review queues, and each analyst's way through one."""

import threading
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from turnscore.core.reviewing import verifying
from turnscore.core.store import opinions, verifications
from turnscore.core.store.database import Store
from turnscore.core.store.review_queues import Sign, doubts, draw_size, drawn
from turnscore.core.store.sessions import Filter, Session, session_numbers
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import Message
from turnscore.core.values.records import Scoring

Queue = Literal["unverified", "low", "doubtful", "audit", "second", "conflicts"]

LEASE_SECONDS = 600
QUEUES: dict[Queue, Message] = {
    "unverified": Message("Not verified"),
    "low": Message("Low scores"),
    "doubtful": Message("Likely judge mistakes"),
    "audit": Message("Random audit"),
    "second": Message("Second opinion"),
    "conflicts": Message("Conflicts"),
}
SIGNS: dict[Sign, Message] = {
    "precedent": Message("The same conversation was verified with another score."),
    "scorings": Message("Another scoring of this task gave it another score."),
    "replies": Message("The session's score is at odds with its replies' scores."),
    "threshold": Message("Its key-content coverage is close to a threshold."),
}


class Queues(Value, frozen=True):
    """They hold verified sessions too, so that a verification or an undo never makes them out of date."""

    members: dict[Queue, list[int]]
    signs: dict[int, tuple[Sign, ...]]
    blind: frozenset[int]  # drawn for the audit, so the verdict is hidden until they are verified
    draw_size: int

    def waiting(self, queue: Queue, settled: set[int]) -> list[int]:
        """A place among the low or the doubtful would give away a verdict that the audit hides."""
        gone = settled | self.blind if queue in ("low", "doubtful") else settled
        return [number for number in self.members[queue] if number not in gone]


def queues_of(store: Store, scoring: Scoring) -> Queues:
    size = draw_size(store, scoring.task_id)
    audit = drawn(store, scoring) if size else []
    signs = doubts(store, scoring)
    members: dict[Queue, list[int]] = {
        "unverified": session_numbers(store, scoring, Filter(states=("scored", "unscored"))),
        "low": [number for score in (0, 1) for number in session_numbers(store, scoring, Filter(judge_score=score))],
        "doubtful": list(signs),
        "audit": [entry.number for entry in audit if entry.judge_score is not None],
    }
    return Queues(members, signs, frozenset(entry.number for entry in audit), size)


class Leases:
    def __init__(self) -> None:
        self._held: dict[object, tuple[int, int, float]] = {}  # a holder's task, session, and when the lease ends
        self._lock = threading.Lock()

    def take(self, holder: object, task_id: int, numbers: Iterable[int]) -> int | None:
        """The first of these sessions that nobody else holds. The holder gives up what it held before."""
        with self._lock:
            now = time.monotonic()
            self._held = {who: lease for who, lease in self._held.items() if who is not holder and lease[2] > now}
            taken = {number for task, number, _ in self._held.values() if task == task_id}
            free = next((number for number in numbers if number not in taken), None)
            if free is not None:
                self._held[holder] = task_id, free, now + LEASE_SECONDS
            return free

    def release(self, holder: object) -> None:
        self.take(holder, 0, ())


class Save(NamedTuple):
    number: int
    id: int  # of the verification, or of the second opinion
    is_opinion: bool = False


class ReviewCursor:
    def __init__(self, store: Store, scoring: Scoring, leases: Leases, holder: object) -> None:
        self._store, self._leases, self._holder = store, leases, holder
        self.queue: Queue = "unverified"
        self.number: int | None = None  # None past the queue's end
        self.saves: list[Save] = []  # the latest last
        self._trail: list[int] = []
        self.refresh(scoring)

    def refresh(self, scoring: Scoring) -> None:
        """Takes in what a run or a re-score has added. A step alone does not, which keeps it quick."""
        self.scoring, self.queues = scoring, queues_of(self._store, scoring)
        self._catch_up()

    def start(self, queue: Queue, number: int | None = None) -> None:
        """At the given session, or else at the first that waits."""
        if queue != self.queue or number not in self._trail:  # the browser's Back returns to one on the trail
            self.queue, self.number, self._trail = queue, None, []
        if number is None:
            self.forward()
        else:
            self._visit(number)

    def forward(self) -> None:
        """To the next session that is neither verified nor someone else's, or along the way that `back` came."""
        self._catch_up()
        if ahead := self._trail[self._place() + 1 :]:
            self.number = ahead[0]
            return
        seen = set(self._trail)
        unseen = [number for number in self.waiting(self.queue) if number not in seen]
        if self.queue == "unverified" and self._trail:  # opened in the middle, it goes on from there and comes round
            unseen.sort(key=lambda number: number < self._trail[0])
        self._visit(self._leases.take(self._holder, self.scoring.task_id, unseen))

    def back(self) -> None:
        if self.can_go_back:
            self.number = self._trail[self._place() - 1]

    def save(
        self, number: int, marks: Marks, excluded: bool, based_on: int | None, scoring_id: int | None = None
    ) -> None:
        """Then moves on. `number` and `scoring_id` are what the analyst had on screen, which can be out of date."""
        seen = self._return_to(number, scoring_id)
        saved = verifying.verify(self._store, self.scoring.task_id, seen, number, marks, excluded, based_on)
        self.saves.append(Save(number, saved.id))
        self.forward()

    def give_opinion(self, number: int, marks: Marks, scoring_id: int | None = None) -> None:
        """As `save`, but the session's verification stays."""
        seen = self._return_to(number, scoring_id)
        saved = verifying.give_opinion(self._store, self.scoring.task_id, seen, number, marks)
        self.saves.append(Save(number, saved, True))
        self.forward()

    def undo(self, number: int, verification_id: int) -> None:
        """Returns to that session, in a queue where it can be verified again."""
        if self.queue == "second":
            self.start("unverified", number)
        self._visit(number)
        self.saves = [save for save in self.saves if save != Save(number, verification_id)]
        verifying.take_back(self._store, self.scoring.task_id, number, verification_id)
        if self.queues.draw_size and number not in self.queues.blind:  # it may be a drawn one that was excluded
            self.refresh(self.scoring)
        self._catch_up()

    def session(self) -> Session | None:
        return None if self.number is None else verifications.session_to_verify(self._store, self.scoring, self.number)

    def hold(self, number: int) -> bool:
        """Takes or renews the lease. False where someone else has it."""
        return self._leases.take(self._holder, self.scoring.task_id, [number]) is not None

    def is_blind(self, session: Session) -> bool:
        """Whether every score of it is hidden, the judge's and people's."""
        if self.queue == "second":
            return not opinions.list_opinions(self._store, session.task_id, session.number)
        unsettled = session.verified_score is None and not session.excluded
        return unsettled and session.number in self.queues.blind

    def waiting(self, queue: Queue) -> list[int]:
        return self._of_team[queue] if queue in self._of_team else self.queues.waiting(queue, self._settled)

    @property
    def undoable(self) -> Save | None:
        """The last save, unless it was a second opinion."""
        return self.saves[-1] if self.saves and not self.saves[-1].is_opinion else None

    @property
    def can_go_back(self) -> bool:
        return self._place() > 0

    def _catch_up(self) -> None:
        """With what other analysts have verified, drawn or re-scored."""
        store, task_id = self._store, self.scoring.task_id
        current = get_task(store, task_id).scoring_id
        if current != self.scoring.id or draw_size(store, task_id) != self.queues.draw_size:
            self.scoring = get_scoring(store, current)
            self.queues = queues_of(store, self.scoring)
        self._settled = verifications.settled(store, task_id)
        self._of_team: dict[Queue, list[int]] = {
            "second": opinions.awaiting_opinion(store, task_id),
            "conflicts": opinions.conflicts(store, task_id),
        }

    def _return_to(self, number: int, scoring_id: int | None) -> int:
        """Returns the ID of the scoring that was on screen. If a save under it is refused, the current one is shown."""
        seen = scoring_id or self.scoring.id
        self._visit(number)
        if get_task(self._store, self.scoring.task_id).scoring_id != self.scoring.id:
            self._catch_up()
        return seen

    def _visit(self, number: int | None) -> None:
        if number is not None and number not in self._trail:
            self._trail.append(number)
        self.number = number

    def _place(self) -> int:
        return len(self._trail) if self.number is None else self._trail.index(self.number)
