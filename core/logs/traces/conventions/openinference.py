"""OpenInference, with which LangChain, LlamaIndex, OpenAI Agents and others are instrumented."""

from turnscore.core.logs.traces.attributes import as_record, listed, parsed
from turnscore.core.logs.traces.conventions.activity import Activity, Kind
from turnscore.core.logs.traces.otlp import Span

KINDS: dict[str, Kind] = {
    "llm": "model",
    "chain": "outer",
    "agent": "outer",
    "tool": "tool",
    "retriever": "retriever",
    "guardrail": "guardrail",
    "evaluator": "guardrail",
}
HIDDEN = "__REDACTED__"


def read(span: Span) -> Activity:
    told = {name: value for name, value in span.attributes.items() if value != HIDDEN}
    kind = KINDS.get(str(told.get("openinference.span.kind")).lower())
    given, written = told.get("input.value"), told.get("output.value")
    messages, replies = (listed(told, f"llm.{side}_messages", "message") for side in ("input", "output"))
    if kind == "model":
        given, written = messages or given, replies or written
    elif kind == "outer":  # LangChain lists only the first message of a chain's input
        given, written = given or messages, written or replies
    elif kind == "retriever":
        documents = listed(told, "retrieval.documents", "document")
        written = [each | {"metadata": parsed(each.get("metadata"))} for each in documents] or written
    metadata = {"model": told.get("llm.model_name")} | as_record(told.get("metadata"))
    return Activity(kind, given, written, told.get("tool.name"), metadata, told.get("tag.tags"))
