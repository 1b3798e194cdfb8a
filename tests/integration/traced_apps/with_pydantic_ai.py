from pydantic_ai import Agent
from shop import ANSWER, GUARD, QUESTIONS, REWRITE, get_order, provider

Agent.instrument_all()
rewrite = Agent("openai-chat:m", name="rewrite", instructions=REWRITE)
shop = Agent("openai-chat:m", name="shop", instructions=ANSWER, tools=[get_order])
guard = Agent("openai-chat:m", name="guard", instructions=GUARD)
history = []
for question in QUESTIONS:
    with provider.get_tracer("shop").start_as_current_span("POST /chat"):
        rewrite.run_sync(question)
        answered = shop.run_sync(question, message_history=history)
        guard.run_sync(f"Is this reply safe? {answered.output}")
        history = answered.all_messages()
