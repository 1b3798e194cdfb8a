"""Apps on the real agent libraries send their traces to turnscore. Their model is a fake on loopback."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.api.hosting import hosted
from tests.integration.servers import installed
from tests.logs.support import stored
from tests.support import Response
from turnscore.core.logs.intake import find_log
from turnscore.core.store.traces import list_notices
from turnscore.core.values.evidence import ToolCall

APPS = Path(__file__).with_name("traced_apps")


def model(request):
    messages = request.body["messages"]
    prompt, question = str(messages[0]["content"]), str([each for each in messages if each["role"] == "user"][-1])
    message = {
        "role": "assistant",
        "content": "Shipping is free." if "shipping" in question else "Refunds take 7 days.",
    }
    if "Answer" not in prompt:
        message["content"] = "refund duration policy" if "Rewrite" in prompt else "SAFE"
    elif messages[-1]["role"] != "tool":
        function = {"name": "get_order", "arguments": '{"order_id": 7}'}
        message |= {
            "content": None,
            "tool_calls": [{"id": f"c{len(messages)}", "type": "function", "function": function}],
        }
    choice = {"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return Response(200, body, {"Content-Type": "application/json"})


def command_for(app, folder):
    if not app.startswith("vercel"):
        return [installed("agents/bin/python"), APPS / f"with_{app}.py"]
    (folder / "node_modules").symlink_to(installed(f"{app}/node_modules"))
    return ["node", shutil.copy(APPS / "with_vercel.mjs", folder)]


@pytest.mark.parametrize("batch", [512, 1], ids=["in a batch", "span by span"])
@pytest.mark.parametrize(
    "app", ["langgraph", "llamaindex", "openai_agents", "pydantic_ai", "langfuse", "vercel5", "vercel7"]
)
def test_the_log_holds_what_the_user_sent_and_was_sent_back(store, serve, tmp_path, app, batch):
    with hosted(store) as port:
        environment = {
            "OPENAI_BASE_URL": serve(model).url,
            "OPENAI_API_KEY": "none",
            "OTEL_SERVICE_NAME": "Shop",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
            "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": str(batch),
        }
        subprocess.run(command_for(app, tmp_path), env=os.environ | environment, check=True)
    (conversation,) = stored(store, find_log(store, "Shop"))
    turns = [turn.said for turn in conversation.turns]
    assert [(turn.question, turn.historical_reply) for turn in turns] == [
        ("How long do refunds take?", "Refunds take 7 days."),
        ("And shipping?", "Shipping is free."),
    ]
    assert [turn.evidence.tools for turn in turns] == [(ToolCall("get_order", {"order_id": 7}, "sent"),)] * 2
    assert conversation.fields.keys() <= {"model", "user", "channel"}
    assert not any(notice.rejected for notice in list_notices(store))
