"""OpenTelemetry's own GenAI conventions, which Pydantic AI and the AI SDK from version 7 write too."""

from turnscore.core.logs.traces.attributes import first, listed
from turnscore.core.logs.traces.conventions.activity import Activity, Kind
from turnscore.core.logs.traces.otlp import Span

KINDS: dict[str, Kind] = {
    "chat": "model",
    "text_completion": "model",
    "generate_content": "model",
    "invoke_agent": "outer",
    "agent_step": "outer",
    "invoke_workflow": "outer",
    "execute_tool": "tool",
    "retrieval": "retriever",
}


def read(span: Span) -> Activity:
    told = span.attributes
    metadata = {"session_id": told.get("gen_ai.conversation.id"), "model": told.get("gen_ai.request.model")}
    given = first(told, "gen_ai.input.messages", "gen_ai.prompt", "pydantic_ai.all_messages")
    given = given or listed(told, "gen_ai.prompt")
    written = first(told, "gen_ai.output.messages", "gen_ai.completion", "final_result")
    operation = told.get("gen_ai.operation.name") or ("chat" if given else "")
    match kind := KINDS.get(str(operation).lower()):
        case "tool":
            name = told.get("gen_ai.tool.name") or span.name.removeprefix("execute_tool ")
            return Activity(
                kind, told.get("gen_ai.tool.call.arguments"), told.get("gen_ai.tool.call.result"), name, metadata
            )
        case "retriever":
            return Activity(kind, output=told.get("gen_ai.retrieval.documents"), metadata=metadata)
    agent = told.get("gen_ai.agent.name") if kind == "outer" else None
    name = f"{operation} {agent}" if agent else None
    return Activity(kind, given, written or listed(told, "gen_ai.completion"), name, metadata)
