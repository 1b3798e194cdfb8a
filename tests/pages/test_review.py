from tests.reviewing.support import judged
from turnscore.core.store.opinions import give_opinion
from turnscore.core.store.review_queues import draw_size
from turnscore.core.store.verifications import verify
from turnscore.core.values.authors import Person, acting_as
from turnscore.core.values.cases import Marks


def verified_by_a_colleague(store):
    scoring = judged(store, [2])
    with acting_as(Person("colleague", admin=False)):
        verify(store, scoring.task_id, 1, Marks(1, "Misses the fee"))
    return scoring


def sent_to_the_desk(page):
    return page.app.get("bidi_component")[0].proto.json


def test_nothing_of_the_first_score_reaches_the_second_analyst(tab, store):
    task = verified_by_a_colleague(store).task_id
    assert "Second opinion" in tab("review").text
    telling = ("Misses the fee", "colleague ·", "Key content", '"score": 1', '"replies": [1]')
    plain = sent_to_the_desk(tab("review", task=task, n=1)).replace("\\u00b7", "·")
    blind = sent_to_the_desk(tab("review", task=task, queue="second", n=1)).replace("\\u00b7", "·")
    assert [(word in plain, word in blind) for word in telling] == [(True, False)] * len(telling)


def test_agreement_lists_the_conflicts(tab, store):
    scoring = verified_by_a_colleague(store)
    with acting_as(Person("second", admin=False)):
        give_opinion(store, scoring, 1, Marks(0))
    page = tab("task", id=scoring.task_id, tab="agreement")
    assert page.field("People agree").value == "0.0%"
    assert "Session 1 · colleague 1 · second 0" in page.text


def test_a_draw_out_of_range_draws_nothing(tab, store):
    task = judged(store, [2]).task_id
    page = tab("review", task=task, queue="audit").fill("Sessions to draw", 0).click("Draw a random sample")
    assert (page.errors, draw_size(store, task)) == (["Enter a number from 1 to 10,000."], 0)
