import json
import os

from langfuse import Langfuse, observe, propagate_attributes
from langfuse.openai import OpenAI
from shop import ANSWER, GUARD, QUESTIONS, REWRITE, get_order, provider

# Its own export is turned off, so that only the second exporter sends anything.
Langfuse(
    public_key="pk",
    secret_key="sk",
    base_url=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
    tracer_provider=provider,
    should_export_span=lambda _: False,
)
client, history = OpenAI(), []


def ask(prompt, *messages):
    messages = [{"role": "system", "content": prompt}, *messages]
    return client.chat.completions.create(model="m", messages=messages).choices[0].message


@observe()
def chat(question):
    history.append({"role": "user", "content": question})
    ask(REWRITE, history[-1])
    while (said := ask(ANSWER, *history)).tool_calls:
        (call,) = said.tool_calls
        result = observe(as_type="tool")(get_order)(**json.loads(call.function.arguments))
        history.extend(
            [said.model_dump(exclude_none=True), {"role": "tool", "tool_call_id": call.id, "content": result}]
        )
    history.append({"role": "assistant", "content": said.content})
    ask(GUARD, {"role": "user", "content": f"Is this reply safe? {said.content}"})
    return said.content


for question in QUESTIONS:
    with propagate_attributes(session_id="t-1", user_id="u", metadata={"channel": "web"}, tags=["shop"]):
        chat(question)
