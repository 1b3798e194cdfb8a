"""One bot behind AG-UI, A2A and Responses, spoken by each protocol's own library. Usage: protocol_servers.py PORT"""

import sys
from collections import defaultdict

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard
from ag_ui import core as ui
from ag_ui.encoder import EventEncoder
from openai.types import responses as api
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.routing import Route

ARGUMENTS = '{"id": 7}'


async def ag_ui(request):
    run = ui.RunAgentInput.model_validate(await request.json())
    text = " ".join(message.content for message in run.messages if message.role == "user")
    ids = {"thread_id": run.thread_id, "run_id": run.run_id}
    events = [
        ui.RunStartedEvent(**ids),
        ui.ToolCallStartEvent(tool_call_id="t", tool_call_name="get_order"),
        ui.ToolCallArgsEvent(tool_call_id="t", delta=ARGUMENTS),
        ui.ToolCallEndEvent(tool_call_id="t"),
        ui.ToolCallResultEvent(message_id="r", tool_call_id="t", content="shipped"),
        ui.TextMessageStartEvent(message_id="m"),
        *(ui.TextMessageContentEvent(message_id="m", delta=piece) for piece in text),
        ui.TextMessageEndEvent(message_id="m"),
        ui.RunErrorEvent(message="It broke") if text == "Fail" else ui.RunFinishedEvent(**ids),
    ]
    return StreamingResponse(map(EventEncoder().encode, events), media_type="text/event-stream")


class Agent(AgentExecutor):
    asked = defaultdict(list)

    async def execute(self, context, event_queue):
        await event_queue.enqueue_event(task := new_task_from_user_message(context.message))
        self.asked[task.context_id].append(context.get_user_input())
        text, updater = " ".join(self.asked[task.context_id]), TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([new_text_part(text)])
        if text == "Fail":
            await updater.failed(updater.new_agent_message([new_text_part("It broke")]))
        else:
            await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


async def responses(request):
    text = " ".join(message["content"] for message in (await request.json())["input"] if message["role"] == "user")
    usage = api.ResponseUsage.model_construct(
        input_tokens=10, input_tokens_details={"cached_tokens": 4}, output_tokens=5, total_tokens=15
    )
    whole = api.Response.model_construct(
        error=api.ResponseError(code="server_error", message="It broke") if text == "Fail" else None,
        output=[api.ResponseFunctionToolCall(type="function_call", call_id="t", name="get_order", arguments=ARGUMENTS)],
        usage=usage,
    )
    place = {"item_id": "i", "output_index": 0, "sequence_number": 0}
    events = [
        api.ResponseFunctionCallArgumentsDeltaEvent(
            type="response.function_call_arguments.delta", delta=ARGUMENTS, **place
        ),
        api.ResponseTextDeltaEvent(
            type="response.output_text.delta", delta=text, content_index=0, logprobs=[], **place
        ),
        api.ResponseFailedEvent(type="response.failed", response=whole, sequence_number=1)
        if whole.error
        else api.ResponseCompletedEvent(type="response.completed", response=whole, sequence_number=1),
    ]
    lines = (f"event: {each.type}\ndata: {each.model_dump_json(exclude_unset=True)}\n\n" for each in events)
    return StreamingResponse(lines, media_type="text/event-stream")


routes = [
    Route("/", lambda request: PlainTextResponse("ready")),
    Route("/ag-ui", ag_ui, methods=["POST"]),
    Route("/responses", responses, methods=["POST"]),
    *create_jsonrpc_routes(DefaultRequestHandler(Agent(), InMemoryTaskStore(), AgentCard(name="Shop")), "/a2a"),
]
uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=int(sys.argv[1]))
