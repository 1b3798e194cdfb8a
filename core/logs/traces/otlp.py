"""OTLP over HTTP, in protobuf and in JSON."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from turnscore.core.values.base import Value
from turnscore.core.values.i18n import UserError


class Span(Value, frozen=True):
    trace_id: str
    id: str
    name: str
    start: datetime
    end: datetime
    attributes: dict[str, Any]
    resource: dict[str, Any]


def read_spans(body: bytes, is_json: bool) -> list[Span]:
    request = ExportTraceServiceRequest()
    try:
        if is_json:
            json_format.ParseDict(json.loads(body, object_hook=_with_base64_ids), request, ignore_unknown_fields=True)
        else:
            request.ParseFromString(body)
        return list(_spans(request))
    except (DecodeError, json_format.ParseError, ValueError, TypeError, RecursionError):
        raise UserError("The body is not an OTLP request of traces, in the format that Content-Type names.") from None


def response(rejected: int, why: str, is_json: bool) -> bytes:
    answer = ExportTraceServiceResponse()
    if rejected:
        answer.partial_success.rejected_spans, answer.partial_success.error_message = rejected, why
    return json_format.MessageToJson(answer).encode() if is_json else answer.SerializeToString()


def _with_base64_ids(found: dict[str, Any]) -> dict[str, Any]:
    """OTLP's JSON writes IDs in hexadecimal, where protobuf's own has base64."""
    for name in found.keys() & {"traceId", "spanId", "trace_id", "span_id"}:
        with suppress(ValueError, TypeError):
            found[name] = b64encode(bytes.fromhex(found[name])).decode()
    return found


def _spans(request: ExportTraceServiceRequest) -> Iterator[Span]:
    for batch in request.resource_spans:
        resource = _attributes(batch.resource.attributes)
        for span in (span for scope in batch.scope_spans for span in scope.spans):
            start, end = (
                datetime.fromtimestamp(nanoseconds / 1e9, UTC)
                for nanoseconds in (span.start_time_unix_nano, span.end_time_unix_nano)
            )
            # Earlier GenAI conventions put the messages into an event's attributes.
            events = (each for event in span.events if event.name.startswith("gen_ai.") for each in event.attributes)
            attributes = _attributes([*events, *span.attributes])
            yield Span(span.trace_id.hex(), span.span_id.hex(), span.name, start, end, attributes, resource)


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
    return None if kind in (None, "bytes_value") else getattr(value, str(kind))
