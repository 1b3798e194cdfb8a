import agents
from agents import Agent, GuardrailFunctionOutput, Runner, function_tool, output_guardrail
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from shop import ANSWER, GUARD, QUESTIONS, REWRITE, get_order

OpenAIAgentsInstrumentor().instrument()  # in place of the library's own export to OpenAI
agents.set_default_openai_api("chat_completions")


@output_guardrail
async def guard(_context, _agent, reply):
    verdict = await Runner.run(Agent("guard", instructions=GUARD, model="m"), f"Is this reply safe? {reply}")
    return GuardrailFunctionOutput(None, tripwire_triggered=verdict.final_output != "SAFE")


shop = Agent("shop", instructions=ANSWER, model="m", tools=[function_tool(get_order)], output_guardrails=[guard])
history = []
for question in QUESTIONS:
    with agents.trace("chat", group_id="t-1"):
        Runner.run_sync(Agent("rewrite", instructions=REWRITE, model="m"), question)
        history = Runner.run_sync(shop, [*history, {"role": "user", "content": question}]).to_input_list()
