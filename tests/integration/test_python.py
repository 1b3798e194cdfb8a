"""The installed wheel, beside LangChain, LlamaIndex and OpenAI Agents, in a project that has a `core` of its own."""

import json
import os
import subprocess
from contextlib import nullcontext

import pytest

from tests.browser.dashboard import Dashboard
from tests.integration.servers import installed
from tests.integration.test_traced_apps import model
from tests.python.manual import example_with

OWN_CORE = "import core\nassert core.OWN\n"
TOOL = '''
def get_order(order_id: int) -> str:
    """Looks an order up."""
    return "shipped"
'''
AGENTS = {
    "graph.ainvoke": """
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
graph = create_agent(ChatOpenAI(model="m"), [get_order], system_prompt="Answer.")
""",
    "agents.Runner": """
import agents
agents.set_default_openai_api("chat_completions")
agents.set_tracing_disabled(True)
agent = agents.Agent(name="Shop", instructions="Answer.", model="m", tools=[agents.function_tool(get_order)])
""",
}
TWO_RUNS = """
import json, turnscore
cases = [{"session_id": n // 2, "question": question} for n, question in enumerate(["Refunds?", "And shipping?"] * 2)]
for _ in range(2):  # the second finds the library's clients bound to the first one's event loop
    result = turnscore.run(cases, bot=answer, checks=['tool: get_order {"order_id": 7}'])
    result.assert_passed()
print(json.dumps([[turn.reply, len(turn.tools)] for turn in result.turns.itertuples()]))
"""
NOTEBOOK = """
import json, sys, nbclient, nbformat
cells = [nbformat.v4.new_code_cell(each) for each in json.loads(sys.argv[1])]
done = nbclient.execute(nbformat.v4.new_notebook(cells=cells))
print(json.dumps([cell.outputs for cell in done.cells]))
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "core").mkdir()
    (tmp_path / "core/__init__.py").write_text("OWN = True")

    def run(*arguments, **environment):
        command = [installed("python/bin/python"), *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(params=["off", "on"])
def dashboard(request, tmp_path):
    with Dashboard(None, tmp_path) if request.param == "on" else nullcontext() as server:
        yield server.url if server else "http://localhost:8501"


def test_the_example_passes_under_xdist(python, dashboard, tmp_path):
    for number in range(4):
        (tmp_path / f"test_{number}.py").write_text(OWN_CORE + example_with("test_refunds"))
    assert "4 passed" in python("-m", "pytest", "-n", "2")
    tasks = json.loads(python("-c", "from turnscore.core.cli.main import main; main(['tasks', '--json'])"))
    assert [task["status"] for task in tasks if task["name"].startswith("cases")] == ["done"] * 4


def test_the_example_runs_in_a_jupyter_kernel(python, dashboard):
    cells = [
        OWN_CORE + example_with("test_refunds"),
        "test_refunds()",
        "async def slow(messages):\n    return answer(messages)\n"
        "(result := turnscore.run([{'question': 'Refund <b>it</b>', 'price': 12}], bot=slow, checks=[right_amount]))",
        "turnscore.compare(result, result)",
    ]
    *_, (*_, failed), (*_, compared) = json.loads(python("-c", NOTEBOOK, json.dumps(cells)))
    for words in ("Failed", "Refund &lt;b&gt;it", "wrong amount", f"{dashboard}/task?id="):
        assert words in failed["data"]["text/html"]
    assert compared["data"]["text/markdown"].startswith("###")


@pytest.mark.parametrize("recipe", AGENTS)
def test_a_recipe_gives_the_reply_and_that_turns_tool_calls(python, serve, recipe):
    script = "import llama_index.core\n" + TOOL + AGENTS[recipe] + example_with(recipe) + TWO_RUNS
    turns = json.loads(python("-c", script, OPENAI_BASE_URL=serve(model).url, OPENAI_API_KEY="none"))
    assert turns == [["Refunds take 7 days.", 1], ["Shipping is free.", 1]] * 2
