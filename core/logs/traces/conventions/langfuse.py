"""The Langfuse SDKs, whose spans a second exporter sends here."""

from turnscore.core.logs.traces.attributes import first, parsed, under
from turnscore.core.logs.traces.conventions.activity import Activity, Kind
from turnscore.core.logs.traces.otlp import Span

KINDS: dict[str, Kind] = {
    "generation": "model",
    "span": "outer",
    "agent": "outer",
    "chain": "outer",
    "tool": "tool",
    "retriever": "retriever",
    "guardrail": "guardrail",
    "evaluator": "guardrail",
}


def read(span: Span) -> Activity:
    told = under(span.attributes, "langfuse")
    kind = KINDS.get(str(told.get("observation.type", "span" if "trace.input" in told else "")))
    scopes = ("trace", "observation") if kind == "outer" else ("observation",)
    given, written = (first(told, *(f"{scope}.{side}" for scope in scopes)) for side in ("input", "output"))
    metadata = {name: parsed(value) for name, value in under(told, "trace.metadata").items()}
    own = {"session_id": "session.id", "user_id": "user.id", "model": "observation.model.name"}
    own |= {"version": "release", "environment": "environment"}
    metadata |= {name: told[key] for name, key in own.items() if key in told}
    return Activity(kind, given, written, None, metadata, told.get("trace.tags"))
