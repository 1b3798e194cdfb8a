"""AG-UI, A2A and Responses as HTTP bots. tests/integration has the same against their own libraries."""

from collections import defaultdict

import pytest

from tests.bots.platforms import event, stream
from tests.bots.recipes import check_recipe
from tests.support import Response

CONTEXTS = defaultdict(dict)


def said(messages):
    return " ".join(message["content"] for message in messages if message["role"] == "user")


def ag_ui(request):
    text, call = said(messages := request.body["messages"]), {"toolCallId": "t"}
    assert len({message["id"] for message in messages}) == len(messages)
    frames = [
        {"type": "RUN_STARTED"},
        {"type": "TOOL_CALL_START", "toolCallName": "get_order", **call},
        *({"type": "TOOL_CALL_ARGS", "delta": piece, **call} for piece in ('{"id"', ": 7}")),
        {"type": "TOOL_CALL_RESULT", "content": "shipped", **call},
        *({"type": "TEXT_MESSAGE_CONTENT", "delta": piece} for piece in text),
        {"type": "RUN_ERROR", "message": "It broke"} if text == "Fail" else {"type": "RUN_FINISHED"},
    ]
    return stream(map(event, frames))


def a2a(request):
    message = request.body["params"]["message"]
    (asked := CONTEXTS[message["contextId"]])[message["messageId"]] = message["parts"][0]["text"]
    text = " ".join(asked.values())
    failed = {"state": "TASK_STATE_FAILED", "message": {"parts": [{"text": "It broke"}]}}
    task = {"status": failed if text == "Fail" else {}, "artifacts": [{"parts": [{"data": {}}, {"text": text}]}]}
    return Response(200, {"result": {"task": task}})


def responses(request):
    text, call = said(request.body["input"]), {"id": "f", "name": "get_order", "arguments": '{"id": 7}'}
    whole = {"output": [call, {"type": "message", "content": []}], "error": text == "Fail" and "It broke"}
    frames = [
        {"type": "response.function_call_arguments.delta", "delta": call["arguments"]},
        *({"type": "response.output_text.delta", "delta": piece} for piece in text),
        {"type": "response.failed" if text == "Fail" else "response.completed", "response": whole},
    ]
    return stream(event(frame, frame["type"]) for frame in frames)


@pytest.mark.parametrize(("name", "handler"), [("ag-ui", ag_ui), ("a2a", a2a), ("responses", responses)])
def test_a_recipe_of_the_docs_works(serve, name, handler):
    check_recipe(name, serve(handler).url)
