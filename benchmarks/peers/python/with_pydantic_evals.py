from dataclasses import dataclass

from job import CASES, CONCURRENCY, RUBRIC, URL, answer
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, LLMJudge


@dataclass
class HasExpected(Evaluator):
    def evaluate(self, ctx):
        return ctx.expected_output in ctx.output


if URL:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("grader", provider=OpenAIProvider(base_url=URL, api_key="none"))
    evaluator = LLMJudge(RUBRIC, model=model, include_input=True, include_expected_output=True)
else:
    evaluator = HasExpected()
cases = [Case(inputs=question, expected_output=expected) for question, expected in CASES]
dataset = Dataset(name="orders", cases=cases, evaluators=[evaluator])
report = dataset.evaluate_sync(answer, max_concurrency=CONCURRENCY, progress=False)
print(sum(bool(each.assertions) for each in report.cases))
