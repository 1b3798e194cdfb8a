"""Traceloop's decorators, and its instrumentation of frameworks. Its model calls follow the GenAI conventions."""

from turnscore.core.logs.traces.attributes import under
from turnscore.core.logs.traces.conventions.activity import Activity, Kind
from turnscore.core.logs.traces.otlp import Span

KINDS: dict[str, Kind] = {"workflow": "outer", "agent": "outer", "task": "outer", "tool": "tool"}


def read(span: Span) -> Activity:
    told = under(span.attributes, "traceloop")
    kind = KINDS.get(str(told.get("span.kind"))) if told.keys() & {"entity.input", "entity.output"} else None
    name = told.get("entity.name") if kind == "tool" else None
    return Activity(
        kind, told.get("entity.input"), told.get("entity.output"), name, under(told, "association.properties")
    )
