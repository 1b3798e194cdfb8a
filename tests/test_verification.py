import pytest

from core.i18n import UserError
from core.store.verifications import verify
from core.values import Marks
from tests.support import make_task, run_task, scripts, sessions_of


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
