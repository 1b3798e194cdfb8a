"""Citations that are switched off do not mean that nothing was retrieved."""

import pytest

from tests.bots.platforms import dify, event, ragflow, stream
from tests.bots.test_platforms import END, play


@pytest.mark.parametrize(("enabled", "passages"), [(True, ()), (False, None), (None, None)])
def test_dify_is_asked_whether_it_cites(serve, enabled, passages):
    end = event({"event": "message_end", "metadata": {"retriever_resources": []}})
    server = serve(lambda request: stream([dify("message", answer="Yes"), end]))
    server.pages = {} if enabled is None else {"/parameters": {"retriever_resource": {"enabled": enabled}}}
    assert play("dify", server.url).turns[0].evidence.passages == passages


@pytest.mark.parametrize(
    ("reference", "passages"), [({"total": 0, "chunks": []}, ()), ({"chunks": []}, None), ({}, None), ([], None)]
)
def test_ragflow_found_nothing_only_where_it_reports_its_search(serve, reference, passages):
    server = serve(lambda request: stream([ragflow("Yes", final=True, reference=reference), END["ragflow"]]))
    assert play("ragflow", server.url).turns[0].evidence.passages == passages
