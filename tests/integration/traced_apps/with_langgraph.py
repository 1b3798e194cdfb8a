from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from openinference.instrumentation.langchain import LangChainInstrumentor
from shop import ANSWER, GUARD, QUESTIONS, REWRITE, get_order

LangChainInstrumentor().instrument()
model = ChatOpenAI(model="m")


class State(MessagesState):
    search: str
    verdict: str


def rewrite(state):
    return {"search": model.invoke([("system", REWRITE), state["messages"][-1]]).content}


def guard(state):
    return {"verdict": model.invoke([("system", GUARD), ("user", state["messages"][-1].content)]).content}


steps = [rewrite, ("answer", create_agent(model, [get_order], system_prompt=ANSWER)), guard]
graph = StateGraph(State).add_sequence(steps).add_edge(START, "rewrite").compile(InMemorySaver())
for question in QUESTIONS:
    graph.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "t-1"}})
