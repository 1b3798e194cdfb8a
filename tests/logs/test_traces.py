"""The real SDK, exporter and instrumentations of the openai client, against servers on loopback."""

import gzip
import json
import random

import pytest
from openai import OpenAI
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.logs.support import on_disk, stored
from tests.support import Response
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.logs.traces import assembling
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.logs import Selection

CALL = {"id": "c1", "type": "function", "function": {"name": "find_order", "arguments": '{"tel": "4155550132"}'}}
PASSAGE = "Questions? Ring 400-820-8820."
CONVENTIONS = {
    "genai": {
        "root": {"gen_ai.conversation.id": "s-1", "channel": "web"},
        "search": {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.documents": json.dumps([{"id": "faq.md", "content": PASSAGE}]),
        },
        "tool": {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "find_order",
            "gen_ai.tool.call.arguments": CALL["function"]["arguments"],
            "gen_ai.tool.call.result": "Order 20261221007 of 4155550132",
        },
    },
    "openinference": {
        "root": {"session.id": "s-1", "metadata": '{"channel": "web"}'},
        "search": {
            "openinference.span.kind": "RETRIEVER",
            "retrieval.documents.0.document.content": PASSAGE,
            "retrieval.documents.0.document.id": "17",
            "retrieval.documents.0.document.metadata": '{"source": "faq.md"}',
        },
        "tool": {
            "openinference.span.kind": "TOOL",
            "tool.name": "find_order",
            "input.value": CALL["function"]["arguments"],
            "output.value": "Order 20261221007 of 4155550132",
        },
    },
}


def model(request):
    message = {"role": "assistant", "content": "It ships today, 4155550132." if "Order" in request.last else "Bye."}
    if "phone" in request.last:
        message = {"role": "assistant", "content": None, "tool_calls": [CALL]}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return Response(200, {"id": "1", "model": "m", "choices": [choice]}, {"Content-Type": "application/json"})


def instrumentor_for(name, monkeypatch):
    if name == "openinference":
        from openinference.instrumentation.openai import OpenAIInstrumentor
    else:
        monkeypatch.setenv("OTEL_SEMCONV_STABILITY_OPT_IN", "gen_ai_latest_experimental")
        monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "span_only")
        from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    return OpenAIInstrumentor()


@pytest.fixture(params=CONVENTIONS)
def spans(request, serve, monkeypatch):
    """Of a conversation of two turns, the first with a search and a tool."""
    provider, exporter = TracerProvider(resource=Resource({"service.name": "Shop"})), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer, attributes = provider.get_tracer("shop"), CONVENTIONS[request.param]
    instrumentor = instrumentor_for(request.param, monkeypatch)
    instrumentor.instrument(tracer_provider=provider)
    try:
        client, messages = OpenAI(base_url=serve(model).url, api_key="none"), [{"role": "system", "content": "Secret."}]

        def ask(message):
            messages.append(message)
            answer = client.chat.completions.create(model="m", messages=messages)
            messages.append(answer.choices[0].message.model_dump(exclude_none=True))

        with tracer.start_as_current_span("turn", attributes=attributes["root"]):
            tracer.start_span("search", attributes=attributes["search"]).end()
            tracer.start_span("SELECT", attributes={"db.system": "sqlite"}).end()
            ask({"role": "user", "content": "Where is it? My phone is 4155550132"})
            tracer.start_span("tool", attributes=attributes["tool"]).end()
            ask({"role": "tool", "tool_call_id": "c1", "content": "Order 20261221007 of 4155550132"})
        with tracer.start_as_current_span("turn", attributes=attributes["root"]):
            ask({"role": "user", "content": "Thanks"})
    finally:
        instrumentor.uninstrument()
    return list(exporter.get_finished_spans())


def test_spans_give_one_conversation_however_they_arrive(spans, server, store):
    exporter = OTLPSpanExporter(f"{server}/v1/traces", compression=Compression.Gzip)
    assert exporter.export(spans) == SpanExportResult.SUCCESS
    log = find_log(store, "Shop")
    (whole,) = stored(store, log)
    first, second = (turn.said for turn in whole.turns)
    assert (whole.id, whole.fields) == ("s-1", {"channel": "web", "model": "m"})
    assert (first.question, first.historical_reply) == ("Where is it? My phone is [PHONE]", "It ships today, [PHONE].")
    assert first.evidence.passages == (Passage(PASSAGE, "faq.md"),)
    assert first.evidence.tools == (ToolCall("find_order", {"tel": "[PHONE]"}, "Order 20261221007 of [PHONE]"),)
    assert (second.question, second.historical_reply, second.evidence.passages) == ("Thanks", "Bye.", None)
    evidence_first = sorted(spans, key=lambda span: span.name not in ("tool", "search"))
    for order in (evidence_first, spans[::-1], random.Random(1).sample(spans, len(spans)) + spans[:3]):
        delete_conversations(store, log, Selection())
        for span in order:
            assert exporter.export([span]) == SpanExportResult.SUCCESS
            assert "4155550132" not in on_disk(store) and "Secret" not in on_disk(store)
        assert stored(store, log) == [whole]


def request(*spans, service="Shop"):
    def pairs(attributes):
        return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]

    listed = [
        {"traceId": "ab" * 16, "spanId": f"{n:016x}", "kind": 1, "attributes": pairs(attributes)}
        | {"startTimeUnixNano": str((1797833100 + start) * 10**9), "endTimeUnixNano": (1797833100 + end) * 10**9}
        for n, start, end, attributes in spans
    ]
    return {
        "resourceSpans": [
            {"resource": {"attributes": pairs({"service.name": service})}, "scopeSpans": [{"spans": listed}]}
        ]
    }


def llm(question, reply):
    messages = {
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": question,
        "gen_ai.completion.0.content": reply,
    }
    return {"gen_ai.operation.name": "chat", **messages}


def test_json_and_the_users_own_words_from_the_span_around_the_model(send, store):
    chain = {"openinference.span.kind": "CHAIN", "input.value": '{"question": "Days?"}', "output.value": "7 days."}
    spans = (
        (1, 0, 9, chain),
        (2, 1, 2, llm("Reword: Days?", "Return days")),
        (3, 3, 8, llm("Context: … Days?", "7 days")),
    )
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    assert send("POST", "/v1/traces", body=gzip.compress(json.dumps(request(*spans)).encode()), headers=headers) == {}
    (found,) = stored(store, find_log(store, "Shop"))
    assert (found.id, str(found.time)) == ("ab" * 16, "2026-12-21 06:05:00+00:00")
    assert [(turn.said.question, turn.said.historical_reply) for turn in found.turns] == [("Days?", "7 days.")]


def test_a_span_that_waited_through_a_restart_has_lost_only_its_numbers(send, store):
    send("POST", "/v1/traces", json=request((1, 0, 1, CONVENTIONS["genai"]["tool"])))
    assert not stored(store, find_log(store, "Shop"))
    assembling._waiting.clear()
    send("POST", "/v1/traces", json=request((2, 2, 3, llm("Where?", "Here."))))
    (found,) = stored(store, find_log(store, "Shop"))
    assert found.turns[0].said.evidence.tools[0].result == "Order [NUMBER] of [PHONE]"


def test_refusals_name_their_cause(send):
    empty = send("POST", "/v1/traces", json=request((1, 0, 1, {"gen_ai.operation.name": "chat"})))["partialSuccess"]
    assert empty["rejectedSpans"] == "1" and "message content" in empty["errorMessage"]
    protobuf, packed = {"Content-Type": "application/x-protobuf"}, {"Content-Encoding": "gzip"}
    for body, headers, status, cause in [
        (b"\xff\xff", protobuf, 400, "not an OTLP request"),
        (b"[1]", {"Content-Type": "application/json"}, 400, "not an OTLP request"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (b"plain", protobuf | packed, 400, "cannot be unpacked"),
        (gzip.compress(bytes(21 * 2**20), 1), protobuf | packed, 413, "20 MB"),
    ]:
        assert cause in send("POST", "/v1/traces", status, body=body, headers=headers)["error"]
