from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import json

from turnscore.core.judging.key_content import judge
from turnscore.core.values.scores import Thresholds, Verdict
from turnscore.core.values.sessions import Transcript, Turn

TEXT = st.lists(st.sampled_from(["a", "🙂", "yes", "no", "7 days", "七天", "不可以", " | ", " ", "?"]), max_size=4).map(
    "".join
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXT, TEXT, TEXT)
def test_every_verdict_reads_back_as_it_was_stored(question, reply, expected):
    verdict = judge(Transcript((Turn(question, reply, expected),)), Thresholds())
    assert json.decode(json.encode(verdict), type=Verdict) == verdict
