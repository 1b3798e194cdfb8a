"""OTLP over HTTP, in protobuf and in JSON. Each span is decoded alone, so that a broken one costs no other."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from turnscore.core.values.base import Value, storable
from turnscore.core.values.i18n import UserError

M = TypeVar("M", bound=Message)

MALFORMED = (DecodeError, json_format.ParseError, ValueError, TypeError, AttributeError, RecursionError)
IDS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}
# The lists that lead to a span: each one's number in protobuf, and its two names in JSON.
RESOURCE_SPANS = 1, "resourceSpans", "resource_spans"
SCOPE_SPANS = 2, "scopeSpans", "scope_spans"
SPANS = 2, "spans", "spans"


class Span(Value, frozen=True):
    trace_id: str
    id: str
    parent_id: str  # empty for the root
    name: str
    start: datetime
    end: datetime
    error: str | None  # the status's message, if it failed
    attributes: dict[str, Any]
    resource: dict[str, Any]


class BrokenSpan(Value, frozen=True):
    """It could not be decoded, or it lacks its IDs or its time."""

    resource: dict[str, Any]


def read_spans(body: bytes, is_json: bool) -> list[Span | BrokenSpan]:
    try:
        request = json.loads(body, object_hook=_as_protobuf_json) if is_json else body
        return [span for batch in _items(request, RESOURCE_SPANS) for span in _spans(batch)]
    except MALFORMED:
        raise UserError("The body is not an OTLP request of traces, in the format that Content-Type names.") from None


def response(rejected: int, why: str, is_json: bool) -> bytes:
    answer = ExportTraceServiceResponse()
    if rejected:
        answer.partial_success.rejected_spans, answer.partial_success.error_message = rejected, why
    return json_format.MessageToJson(answer).encode() if is_json else answer.SerializeToString()


def refusal(why: str, is_json: bool) -> bytes:
    """A google.rpc.Status, whose message has the same place in protobuf as a partial success's."""
    if is_json:
        return json.dumps({"message": why, "error": why}).encode()
    return ExportTracePartialSuccess(error_message=why).SerializeToString()


def _as_protobuf_json(found: dict[str, Any]) -> dict[str, Any]:
    """OTLP writes IDs in hexadecimal, not base64. JavaScript can cut a long text in the middle of a character."""
    for name in found.keys() & IDS:
        with suppress(ValueError, TypeError):
            found[name] = b64encode(bytes.fromhex(found[name])).decode()
    if isinstance(text := found.get("stringValue"), str):
        found["stringValue"] = storable(text)
    return found


def _items(message: Any, field: tuple[int, str, str]) -> list[Any]:
    """Those of a list in the message, still encoded."""
    number, name, other_name = field
    if isinstance(message, bytes):
        fields: Any = UnknownFieldSet(Empty.FromString(message))
        return [each.data for each in fields if each.field_number == number]
    return list(message.get(name) or message.get(other_name) or ())


def _decoded(encoded: Any, kind: type[M]) -> M:
    if isinstance(encoded, bytes):
        return kind.FromString(encoded)
    if not isinstance(encoded, dict):
        raise TypeError
    decoded: M = json_format.ParseDict(encoded, kind(), ignore_unknown_fields=True)
    return decoded


def _spans(batch: Any) -> Iterator[Span | BrokenSpan]:
    resource: dict[str, Any] = {}
    with suppress(*MALFORMED):  # its spans then have no sender, which is told
        encoded = b"".join(_items(batch, (1, "", ""))) if isinstance(batch, bytes) else batch.get("resource")
        resource = _attributes(_decoded(encoded, Resource).attributes)
    for encoded in (span for scope in _items(batch, SCOPE_SPANS) for span in _items(scope, SPANS)):
        try:
            yield _span(_decoded(encoded, trace_pb2.Span), resource)
        except MALFORMED:
            yield BrokenSpan(resource)


def _span(span: trace_pb2.Span, resource: dict[str, Any]) -> Span | BrokenSpan:
    if not (any(span.trace_id) and span.span_id and span.start_time_unix_nano):
        return BrokenSpan(resource)
    start, end = (
        datetime.fromtimestamp(nanoseconds / 1e9, UTC)
        for nanoseconds in (span.start_time_unix_nano, span.end_time_unix_nano)
    )
    # Earlier GenAI conventions put the messages into an event's attributes.
    events = (each for event in span.events if event.name.startswith("gen_ai.") for each in event.attributes)
    error = span.status.message if span.status.code == trace_pb2.Status.STATUS_CODE_ERROR else None
    parent_id = span.parent_span_id.hex() if any(span.parent_span_id) else ""
    attributes = _attributes([*events, *span.attributes])
    return Span(span.trace_id.hex(), span.span_id.hex(), parent_id, span.name, start, end, error, attributes, resource)


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
    return None if kind in (None, "bytes_value") else getattr(value, str(kind))
