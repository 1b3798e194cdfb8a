import json

import pytest
from msgspec.structs import replace

from tests.reviewing.support import answers, judged
from tests.support import error, make_task, run_task, scoring_of, scripts, sessions_of
from turnscore.core.analysis.audit import agreements_of, audit_of, corrected_rates
from turnscore.core.analysis.figures import figures_of
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.reviewing.queues import Leases, ReviewCursor, queues_of
from turnscore.core.store.review_queues import draw, drawn
from turnscore.core.store.rules import save_rule, versions_of
from turnscore.core.store.verifications import history, score_pairs, undo, verify
from turnscore.core.tasks import control
from turnscore.core.values.cases import Case, Marks, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.scores import Thresholds


def test_confirming_verifies_the_replies_and_keeps_the_verdict(store, serve):
    task = make_task(store, scripts(2, turns=3), serve().url)
    before = run_task(store, task)[0]
    verify(store, task, 1, Marks(1, " Half right. "))
    after = sessions_of(store, task)[0]
    assert (after.score, after.verified_replies, after.verified_reason) == (1, before.judge_replies, "Half right.")
    assert after.verdict == before.verdict
    with pytest.raises(UserError, match="Someone else"):
        verify(store, task, 1, Marks(2))
    verify(store, task, 1, Marks(2, "", (None, 1, None)), based_on=after.verification_id)
    verify(store, task, 2, Marks(), excluded=True)
    assert [s.verified_replies for s in sessions_of(store, task)] == [[None, 1, None], []]


@pytest.mark.parametrize(
    ("number", "marks", "cause"),
    [
        (9, Marks(1), "no such session"),
        (1, Marks(), "Choose a score"),
        (1, Marks(3), "0, 1 or 2"),
        (1, Marks(True), "0, 1 or 2"),
        (1, Marks(1, "", (1, -1)), "0, 1 or 2"),
        (1, Marks(1, "", (1,)), "each of the session's 2 replies"),
        (1, Marks(1, "x" * 5001), "at most 5,000"),
    ],
)
def test_bad_marks_are_refused(store, serve, number, marks, cause):
    task = make_task(store, scripts(1, turns=2), serve().url)
    run_task(store, task)
    with pytest.raises(UserError, match=cause):
        verify(store, task, number, marks)
    assert history(store, task, number) == []


def test_a_failed_session_can_only_be_excluded(store, serve):
    task = make_task(store, scripts(1), serve(lambda _: error(400, "no")).url)
    with pytest.raises(UserError, match="not been played"):
        verify(store, task, 1, Marks(2))
    run_task(store, task)
    with pytest.raises(UserError, match="only be excluded"):
        verify(store, task, 1, Marks(2))
    verify(store, task, 1, Marks(reason="Not the bot's fault."), excluded=True)
    assert figures_of(store, scoring_of(store, task)).failed == 0


def test_undo_brings_back_the_verification_before(store):
    task = judged(store, [2]).task_id
    first = verify(store, task, 1, Marks(0))
    second = verify(store, task, 1, Marks(1), based_on=first)
    with pytest.raises(UserError, match="Someone else"):
        undo(store, task, 1, first)
    undo(store, task, 1, second)
    assert [(s.score, s.replies) for s in sessions_of(store, task)] == [(0, [0])]
    undo(store, task, 1, first)
    assert [(s.score, s.replies) for s in sessions_of(store, task)] == [(2, [2])]
    assert [(entry.score, entry.undone) for entry in history(store, task, 1)] == [(1, True), (0, True)]


def walks(store, scoring, count=1, queue="unverified"):
    leases = Leases()
    made = [ReviewCursor(store, scoring, leases, object()) for _ in range(count)]
    for walk in made:
        walk.start(queue)
    return made


def test_two_analysts_are_handed_different_sessions(store):
    one, other = walks(store, judged(store, [2] * 4), 2)
    assert (one.number, other.number) == (1, 2)
    one.save(1, Marks(2), False, None)
    other.save(2, Marks(2), False, None)
    assert (one.number, other.number, one.hold(4)) == (3, 4, False)
    one.forward()
    assert (one.number, one.waiting("unverified")) == (None, [3, 4])
    one.back()
    one.back()
    assert one.number == 1
    one.undo(one.undoable.number, one.undoable.id)
    assert one.waiting("unverified") == [1, 3, 4]


def test_a_walk_opened_in_the_middle_goes_on_from_there_and_comes_round(store):
    (walk,) = walks(store, judged(store, [2] * 4))
    walk.start("unverified", 3)
    assert [walk.forward() or walk.number for _ in range(4)] == [4, 1, 2, None]


def test_a_walk_keeps_its_way_back_when_reopened_at_a_session_on_it(store):
    (walk,) = walks(store, judged(store, [2] * 4))
    walk.forward()
    walk.forward()
    walk.start("unverified", 2)
    walk.back()
    assert walk.number == 1


def test_a_lease_expires(store, monkeypatch):
    monkeypatch.setattr("turnscore.core.reviewing.queues.LEASE_SECONDS", 0)
    assert [walk.number for walk in walks(store, judged(store, [2, 2]), 2)] == [1, 1]


def test_low_scores_come_lowest_first_and_never_give_an_audit_away(store):
    scoring = judged(store, [1, 2, 0])
    (walk,) = walks(store, scoring, queue="low")
    assert (walk.waiting("low"), walk.is_blind(walk.session())) == ([3, 1], False)
    draw(store, scoring, 3)
    walk.forward()
    assert (walk.number, walk.waiting("low"), walk.waiting("doubtful")) == (None, [], [])
    walk.start("unverified", 3)
    assert walk.is_blind(walk.session())


def test_signs_of_a_judge_mistake(store, serve):
    earlier = judged(store, [2, 2, 0])
    verify(store, earlier.task_id, 1, Marks(2))
    verify(store, earlier.task_id, 3, Marks(1))
    scoring = judged(store, [2, 2, 0, 1])
    assert queues_of(store, earlier).signs == {}
    assert queues_of(store, scoring).signs == {3: ("precedent",), 4: ("threshold",)}

    grades = {"turns": [{"turn": 1, "score": 0}], "session": {"score": 2}}
    judge = version_for(store, "judge", Endpoint(url=serve(lambda _: json.dumps(grades)).url, model="j"), "j")
    assert control.rescore(store, scoring.task_id, scoring.rule, judge).finished.wait(60)
    assert list(queues_of(store, scoring_of(store, scoring.task_id)).signs.items()) == [
        (3, ("precedent", "scorings", "replies")),
        (4, ("scorings", "replies")),
        (1, ("replies",)),
        (2, ("replies",)),
    ]


def order_of(store, scoring):
    return [entry.number for entry in drawn(store, scoring)]


def test_a_draw_grows_and_keeps_its_order(store):
    scoring = judged(store, [2] * 30)
    assert draw(store, scoring, 10) == 10
    first = order_of(store, scoring)
    assert draw(store, scoring, 50) == 20
    assert order_of(store, scoring)[:10] == first
    assert sorted(order_of(store, scoring)) == list(range(1, 31)) != order_of(store, scoring)
    with pytest.raises(UserError, match="no more"):
        draw(store, scoring, 1)


def test_only_the_unbroken_start_of_a_draw_counts(store):
    scoring = judged(store, [2] * 12)
    draw(store, scoring, 5)
    order = order_of(store, scoring)
    for number in {*range(1, 13)} - {order[2]}:
        verify(store, scoring.task_id, number, Marks(2 if number in order else 0))
    rates = corrected_rates(store, scoring)
    assert (rates.usable.audited, rates.audit.held_back, rates.usable.rate) == (2, 2, 1)
    assert not rates.all_verified
    verify(store, scoring.task_id, order[2], Marks(), excluded=True)
    rates = corrected_rates(store, scoring)
    assert (rates.usable.audited, rates.audit.held_back, rates.sessions) == (4, 0, 11)


def test_the_corrected_high_usable_rate_never_exceeds_the_usable_one(store, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda _: None)
    scoring = judged(store, [2, 1, 1, 1, 0] + [2] * 5)
    draw(store, scoring, 5)
    for number, score in enumerate([2, 0, 0, 0, 0], 1):
        verify(store, scoring.task_id, number, Marks(score))
    rates = corrected_rates(store, scoring)
    assert rates.usable.rate == rates.high_usable.rate
    assert all(each.interval.low <= each.rate <= each.interval.high for each in (rates.usable, rates.high_usable))


def test_imported_scores_count_only_where_they_are_drawn(store):
    scoring = judged(store, [2] * 20, marks=Marks(1))
    assert len(score_pairs(store, scoring)) == 20
    assert corrected_rates(store, scoring) is None
    draw(store, scoring, 8)
    rates = corrected_rates(store, scoring)
    assert (rates.usable.audited, rates.usable.rate, rates.high_usable.rate) == (8, 1, 0)
    assert rates.all_verified


def test_hand_picked_sessions_alone_never_start_an_audit(store, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda _: None)
    scoring = judged(store, [0, 0, 2, 2])
    verify(store, scoring.task_id, 1, Marks(0))
    draw(store, scoring, 4)
    assert corrected_rates(store, scoring) is None
    verify(store, scoring.task_id, 2, Marks(1))
    assert audit_of(store, scoring).pairs == ((0, 0), (0, 1))


def test_a_draw_covers_what_is_not_run_yet_and_leaves_out_what_is_in_no_rate(store):
    cases = [*answers([2] * 4), *answers([2], flaky=True), Case((ScriptTurn("No expected answer", None, "A"),))]
    scoring = scoring_of(store, make_task(store, cases))
    assert draw(store, scoring, 50) == 5
    assert queues_of(store, scoring).members["audit"] == []
    run_task(store, scoring.task_id)
    assert sorted(queues_of(store, scoring).members["audit"]) == [1, 2, 3, 4]


def rescore(store, scoring, **thresholds):
    criteria = replace(scoring.rule.criteria, thresholds=Thresholds(**thresholds))
    save_rule(store, scoring.rule.rule_id, scoring.rule.name, criteria, "typed")
    rule = versions_of(store, scoring.rule.rule_id)[0]
    assert control.rescore(store, scoring.task_id, rule, scoring.judge).finished.wait(60)
    return scoring_of(store, scoring.task_id)


def test_a_verdict_that_a_rescore_replaced_cannot_be_confirmed(store):
    old = judged(store, [1, 1])
    (walk,) = walks(store, old)
    walk.save(1, Marks(1), False, None, old.id)
    new = rescore(store, old, usable=0.4, basic=0.2)
    for _ in range(2):  # also once the walk has caught up, and the browser has not
        with pytest.raises(UserError, match="re-scored"):
            walk.save(2, Marks(1), False, None, old.id)
    assert (history(store, old.task_id, 2), walk.session().judge_score) == ([], 2)
    walk.save(2, Marks(2), False, None, new.id)
    assert [history(store, old.task_id, n)[0].rule for n in (1, 2)] == ["Customer service v1", "Customer service v2"]


def test_a_skipped_audit_session_leaves_the_others_random(store, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda _: None)
    scoring = judged(store, [2] * 6)
    verify(store, scoring.task_id, 4, Marks(0))
    draw(store, scoring, 4)
    for number in (2, 3, 6):
        verify(store, scoring.task_id, number, Marks(2))
    found = agreements_of(store, scoring)
    assert (found.audit.count, found.audit.share, found.hand_picked) == (2, 1, 2)


def test_sessions_that_the_rule_learned_from_do_not_vouch_for_it(store, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda _: None)
    scoring = judged(store, [2, 0, 0, 2] + [2] * 6)
    draw(store, scoring, 4)
    for number, score in enumerate([2, 0, 0, 1], 1):
        verify(store, scoring.task_id, number, Marks(score))
    assert corrected_rates(store, scoring).usable.rate == pytest.approx(0.8)
    learned = {session.case_key for session in sessions_of(store, scoring.task_id)[:3]}
    monkeypatch.setattr(
        "turnscore.core.analysis.audit.learned_from", lambda _, rule: learned if rule == scoring.rule.id else ()
    )
    found = agreements_of(store, scoring)
    assert (found.judge.count, found.judge.share, found.learned, found.audit.count) == (1, 0, 3, 1)
    assert corrected_rates(store, scoring).usable.rate == 0.5
