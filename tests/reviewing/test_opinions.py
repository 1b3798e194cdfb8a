import pytest

from tests.reviewing.support import judged
from tests.support import sessions_of
from turnscore.core.analysis.audit import agreements_of
from turnscore.core.reviewing.queues import Leases, ReviewCursor
from turnscore.core.store.opinions import awaiting_opinion, conflicts, give_opinion, tasks_awaiting_team
from turnscore.core.store.verifications import undo, verify
from turnscore.core.store.verified import count_verified, list_verified, scores_by_version
from turnscore.core.values.authors import Person, acting_as
from turnscore.core.values.cases import Marks
from turnscore.core.values.i18n import UserError


def person(name):
    return acting_as(Person(name, admin=False))


@pytest.fixture
def scoring(store):
    """Someone has verified the first three sessions, and excluded the fourth."""
    scoring = judged(store, [2] * 5)
    with person("first"):
        for number, score in enumerate([2, 1, 0], 1):
            verify(store, scoring.task_id, number, Marks(score))
        verify(store, scoring.task_id, 4, Marks(), excluded=True)
    return scoring


def test_an_opinion_is_on_a_colleagues_score_and_is_given_once(store, scoring):
    with person("first"):
        assert (awaiting_opinion(store, scoring.task_id), tasks_awaiting_team(store)) == ([], set())
    assert sorted(awaiting_opinion(store, scoring.task_id)) == [1, 2, 3]
    give_opinion(store, scoring, 1, Marks(0))
    for name, number in (("first", 2), ("third", 1), ("third", 4), ("third", 5)):
        with person(name), pytest.raises(UserError, match="someone else has verified"):
            give_opinion(store, scoring, number, Marks(1))
    with pytest.raises(UserError, match="Choose a score"):
        give_opinion(store, scoring, 2, Marks())
    with person("first"):
        assert tasks_awaiting_team(store) == {scoring.task_id}


def test_opinions_change_no_score_and_settling_does_not_flatter_agreement(store, scoring):
    task = scoring.task_id
    for number in (1, 2, 3):
        give_opinion(store, scoring, number, Marks(2))
    before = sessions_of(store, task)
    assert [session.score for session in before[:3]] == [2, 1, 0]
    assert conflicts(store, task) == [3, 2]
    settling = verify(store, task, 3, Marks(2), based_on=before[2].verification_id)
    verify(store, task, 2, Marks(1), based_on=before[1].verification_id)
    found = agreements_of(store, scoring)
    assert (found.people.count, found.people.share, found.judge_and_second.share) == (3, 1 / 3, 1)
    assert (found.conflicts, tasks_awaiting_team(store)) == ([], set())
    undo(store, task, 3, settling)
    assert conflicts(store, task) == [3]
    undo(store, task, 3, before[2].verification_id)
    assert (conflicts(store, task), agreements_of(store, scoring).people.share) == ([], 1 / 3)
    verify(store, task, 3, Marks(2))
    with person("third"):
        assert awaiting_opinion(store, task) == []


def test_nothing_is_learned_from_a_conflict_until_it_is_settled(store, scoring):
    def learned():
        assert len(scores_by_version(store, scoring.rule)) == count_verified(store, scoring.rule.rule_id)[0]
        return [each.number for each in list_verified(store, scoring.rule.rule_id)]

    for number in (1, 2):
        give_opinion(store, scoring, number, Marks(2))
    assert learned() == [1, 3]
    verify(store, scoring.task_id, 2, Marks(1), based_on=sessions_of(store, scoring.task_id)[1].verification_id)
    assert learned() == [1, 2, 3]


def test_an_opinion_cannot_be_undone_once_it_has_revealed_the_first_score(store, scoring):
    cursor = ReviewCursor(store, scoring, Leases(), object())
    cursor.start("second", 2)
    cursor.give_opinion(2, Marks(0))
    cursor.back()
    assert (cursor.is_blind(cursor.session()), cursor.undoable) == (False, None)
    assert cursor.waiting("conflicts") == [2]
