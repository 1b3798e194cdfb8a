from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import solver
from job import CASES, CONCURRENCY, URL, answer


@solver
def bot():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("function", answer(state.input_text))
        return state

    return solve


if URL:
    config = GenerateConfig(max_connections=CONCURRENCY)
    scorer = model_graded_qa(model=get_model("openai-api/local/grader", base_url=URL, api_key="none", config=config))
else:
    scorer = includes()
samples = [Sample(input=question, target=expected) for question, expected in CASES]
(log,) = eval(Task(samples, solver=bot(), scorer=scorer), model=None, max_samples=CONCURRENCY, display="none")
print(log.results.completed_samples)
