from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig
from deepeval.metrics import BaseMetric, GEval
from deepeval.models import LocalModel
from deepeval.test_case import LLMTestCase, SingleTurnParams
from job import CASES, CONCURRENCY, RUBRIC, URL, answer


class HasExpected(BaseMetric):
    threshold = 1

    def measure(self, test_case, *_, **__):
        self.score = float(test_case.expected_output in test_case.actual_output)
        self.success = self.score == 1
        return self.score

    async def a_measure(self, test_case, *_, **__):
        return self.measure(test_case)

    def is_successful(self):
        return self.success


if URL:
    shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT, SingleTurnParams.EXPECTED_OUTPUT]
    model = LocalModel(model="grader", base_url=URL, api_key="none")
    metric = GEval(name="Correct", evaluation_params=shown, evaluation_steps=[RUBRIC], model=model, threshold=0.1)
else:
    metric = HasExpected()
cases = [LLMTestCase(input=asked, actual_output=answer(asked), expected_output=expected) for asked, expected in CASES]
quiet = DisplayConfig(show_indicator=False, print_results=False)
many, uncached = AsyncConfig(max_concurrent=CONCURRENCY), CacheConfig(write_cache=False)  # which is quicker
result = evaluate(cases, [metric], async_config=many, display_config=quiet, cache_config=uncached)
print(sum(each.metrics_data[0].score is not None for each in result.test_results))
