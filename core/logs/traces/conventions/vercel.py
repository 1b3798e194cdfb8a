"""Vercel's AI SDK up to version 6."""

from turnscore.core.logs.traces.attributes import first, records, under
from turnscore.core.logs.traces.conventions.activity import Activity
from turnscore.core.logs.traces.otlp import Span


def read(span: Span) -> Activity:
    told = under(span.attributes, "ai")
    operation, metadata = told.get("operationId"), under(told, "telemetry.metadata")
    if operation == "ai.toolCall":
        given, written = (
            first(told, "toolCall.args", "toolCall.input"),
            first(told, "toolCall.result", "toolCall.output"),
        )
        return Activity("tool", given, written, told.get("toolCall.name"), metadata)
    if not str(operation).startswith(("ai.generate", "ai.stream")):
        return Activity()
    name, written = span.attributes.get("operation.name"), first(told, "response.text", "response.object")
    if "prompt" in told:
        return Activity("outer", told["prompt"], written, name, metadata)
    reply = {"role": "assistant", "content": written, "tool_calls": records(told.get("response.toolCalls"))}
    return Activity("model", told.get("prompt.messages"), reply, name, metadata)
