import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Context, StartEvent, StopEvent, Workflow, step
from llama_index.llms.openai_like import OpenAILike
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from shop import ANSWER, GUARD, MODEL_URL, QUESTIONS, REWRITE, get_order

LlamaIndexInstrumentor().instrument()
model = OpenAILike(model="m", api_base=MODEL_URL, is_chat_model=True, is_function_calling_model=True)
agent = FunctionAgent(tools=[get_order], llm=model, system_prompt=ANSWER, streaming=False)
memory = Context(agent)


async def ask(prompt, text):
    return await model.achat([ChatMessage(prompt, role="system"), ChatMessage(text)])


class Shop(Workflow):
    @step
    async def chat(self, event: StartEvent) -> StopEvent:
        await ask(REWRITE, event.question)
        reply = str(await agent.run(event.question, ctx=memory))
        await ask(GUARD, f"Is this reply safe? {reply}")
        return StopEvent(reply)


async def main():
    with using_session("t-1"):
        for question in QUESTIONS:
            await Shop(timeout=None).run(question=question)


asyncio.run(main())
