"""The pages show a task that a Python function played, and say why they cannot run it."""

import turnscore
from tests.api.hosting import hosted
from tests.python.shop import CASES, answer, right_amount
from turnscore.core.cli import address


def test_a_functions_task_shows_its_labels_and_cannot_be_run_from_a_page(store, tab):
    with hosted(store) as port, address.published(store.home, "127.0.0.1", port, False):
        turnscore.run(CASES, bot=answer, checks=[right_amount], labels=["shorter prompt"])
    page = tab("task", id=1)
    assert all(words in page.text for words in ("shorter prompt", "Not on the trend", "calls Python code"))
    assert [page.field(label).disabled for label in ("Run again", "Re-score", "Delete")] == [True, True, False]
    assert "calls Python code" in tab("new_task", again=1).text
    assert "There is no published bot yet" in tab("new_task").text
    assert "The Python function tests.python.shop.answer" in tab("bots").text
