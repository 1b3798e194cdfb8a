"""The real SDK, exporter and instrumentations of the openai client, against servers on loopback."""

import gzip
import json
import random
from datetime import timedelta

import httpx2
import pytest
from google.rpc.status_pb2 import Status
from openai import OpenAI
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.logs.spans import call, chain, deliver, plain, request, said, span, tool, trace
from tests.logs.support import on_disk, stored
from tests.support import Response
from turnscore.core.logs import retention
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.scoring import delete_conversations
from turnscore.core.logs.traces import assembling, privacy
from turnscore.core.store.database import StoreError
from turnscore.core.store.traces import list_notices
from turnscore.core.values.evidence import Passage, ToolCall
from turnscore.core.values.logs import Selection

PROTOBUF = {"Content-Type": "application/x-protobuf"}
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


@pytest.mark.slow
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
        for each in order:
            assert exporter.export([each]) == SpanExportResult.SUCCESS
            assert "4155550132" not in on_disk(store) and "Secret" not in on_disk(store)
        assert stored(store, log) == [whole]


def test_json_and_the_users_own_words_from_the_span_around_the_model(send, store):
    root = chain({"question": "Days?"}, "7 days.", call("Reword: Days?", "Return days"), call("… Days?", "7 days"))
    body = json.dumps(request(trace(root))).encode()
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    two_members = gzip.compress(body[:100]) + gzip.compress(body[100:])
    assert send("POST", "/v1/traces", body=two_members, headers=headers) == {}
    assert said(store) == [[("Days?", "7 days.")]]


def test_a_span_that_waited_through_a_restart_has_lost_only_its_numbers(store):
    waiting, *rest = trace(plain(span("tool", CONVENTIONS["genai"]["tool"]), call("Where?", "Here.")))
    deliver(store, [waiting])
    assert said(store) == []
    privacy._waiting.clear()
    deliver(store, rest)
    (found,) = stored(store, find_log(store, "Shop"))
    assert found.turns[0].said.evidence.tools[0].result == "Order [NUMBER] of [PHONE]"


def test_a_span_that_waits_in_vain_expires_with_no_further_traffic(store, monkeypatch):
    deliver(store, trace(plain(span("tool", CONVENTIONS["genai"]["tool"]), call("Where?", "Here.")))[:1])
    retention.delete_expired(store)
    assert "Order" in on_disk(store)
    monkeypatch.setattr(retention, "LONGEST_WAIT", timedelta(0))
    retention.delete_expired(store)
    assert "Order" not in on_disk(store)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (trace(tool('{"a":' * 500 + "1" + "}" * 500, "")), "nested more than"),
        (trace(span("chat", {"gen_ai.operation.name": "chat"})), "message content"),
        ([trace(call("Q", "A"))[0] | {"startTimeUnixNano": "noon"}], "cannot be decoded"),
        ([trace(call("Q", "A"))[0] | {"traceId": ""}], "lacks its IDs"),
        ([7], "cannot be decoded"),
        (trace(plain(*(call("Q", "A", **{f"f{n}_{m}": "x" for m in range(29)}) for n in range(8)))), "200 fields"),
    ],
)
def test_a_bad_item_costs_only_itself(send, store, bad, cause):
    body = request([*bad, *trace(call("Days?", "7 days."))])
    body["resourceSpans"] += request(trace(call("Hi", "Hello.")), {"service.name": "Other"})["resourceSpans"]
    answer = send("POST", "/v1/traces", json=body)["partialSuccess"]
    assert answer["rejectedSpans"] == str(len(bad)) and cause in answer["errorMessage"]
    assert said(store) == [[("Days?", "7 days.")]] and len(stored(store, find_log(store, "Other"))) == 1


def test_a_span_that_protobuf_cannot_decode_costs_only_itself(spans, server, store):
    body = encode_spans(spans).SerializeToString().replace(b"sqlite", b"sqlit\xff")
    answer = httpx2.post(f"{server}/v1/traces", content=body, headers=PROTOBUF, trust_env=False)
    assert ExportTraceServiceResponse.FromString(answer.content).partial_success.rejected_spans == 1
    assert len(said(store)[0]) == 2


def test_a_long_trace_loses_only_its_surplus(store, monkeypatch):
    monkeypatch.setattr(assembling, "MOST_SPANS", 3)
    (notice,) = deliver(store, trace(plain(*[plain()] * 5, *[tool("{}", "")] * 3, call("Days?", "7 days."))))
    assert (notice.rejected, said(store)) == (1, [[("Days?", "7 days.")]])


def test_a_store_error_has_a_status_that_exporters_retry(send, store, monkeypatch):
    def full(*_):
        raise StoreError("No space left on device")

    body = request(trace(call("Days?", "7 days.")))
    with monkeypatch.context() as patch:
        patch.setattr(store, "insert_many", full)
        assert send("POST", "/v1/traces", 503, json=body)["message"]
    assert send("POST", "/v1/traces", json=body) == {} and len(said(store)) == 1


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"\xff\xff", {}, 400, "not an OTLP request"),
        (b"plain", {"Content-Encoding": "gzip"}, 400, "cannot be unpacked"),
        (gzip.compress(b"") + b"more", {"Content-Encoding": "gzip"}, 400, "cannot be unpacked"),
        (b"plain", {"Content-Encoding": "zstd"}, 415, "gzip"),
        (gzip.compress(bytes(21 * 2**20), 1), {"Content-Encoding": "gzip"}, 413, "20 MB"),
        (bytes(21 * 2**20), {}, 413, "20 MB"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_refusal_names_its_cause_in_protobuf(server, store, body, headers, status, cause):
    answer = httpx2.post(f"{server}/v1/traces", content=body, headers=PROTOBUF | headers, trust_env=False)
    assert answer.status_code == status and cause in Status.FromString(answer.content).message
    assert cause in list_notices(store)[0].why["en"]


def test_a_refusal_names_its_cause_in_json(send):
    for body, media_type, status, cause in [
        (b"[1]", "application/json", 400, "not an OTLP request"),
        (b"{}", "text/plain", 415, "Content-Type"),
    ]:
        assert cause in send("POST", "/v1/traces", status, body=body, headers={"Content-Type": media_type})["message"]


@pytest.mark.parametrize(
    "root",
    [
        call("Where is my order?", None, error="No account for jo@example.org or 13800138000"),
        chain("Hi", "Hello", **{"tag.tags": ["jo@example.org", "13800138000"]}),
        plain(call("Hi", "Hello"), name="GET /customers/13800138000?email=jo@example.org"),
    ],
    ids=["error", "tags", "name"],
)
def test_a_spans_error_tags_and_name_are_masked(store, root):
    assert not deliver(store, trace(root))
    kept = on_disk(store)
    assert "[EMAIL]" in kept and "[PHONE]" in kept and "jo@" not in kept and "13800138000" not in kept
