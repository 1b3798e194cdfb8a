import re
from html.parser import HTMLParser
from typing import get_args

import pytest

from tests.analysis.comparing import scored_tasks
from tests.support import make_task, run_task, scoring_of
from turnscore.core.analysis.comparing.sides import sides_of
from turnscore.core.reports.blocks import Block, Cell, Text
from turnscore.core.reports.comparison import MOST_CASES, comparison_report
from turnscore.core.reports.render import FOLDER
from turnscore.core.reports.task import MOST_SESSIONS, task_report
from turnscore.core.store.review_queues import draw
from turnscore.core.store.tasks import get_task
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Case, Marks, ScriptTurn


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def report(store, task_id, language="en"):
    return Page(task_report(store, get_task(store, task_id), scoring_of(store, task_id), language))


def comparison(store, *task_ids):
    return Page(comparison_report(store, sides_of(store, [get_task(store, each) for each in task_ids])))


def test_a_task_has_its_figures_gaps_and_worst_sessions(store, serve):
    (task,) = scored_tasks(store, serve, [1] * 30 + [0] * 10 + [None])
    page = report(store, task)
    for said in ("75.0%", "58.8%–87.3%", "of 41 sessions, 1 failed", "refunds", f"{MOST_SESSIONS} of the 40 sessions"):
        assert said in page.text
    assert re.findall(r"Session (s\d+)", page.text)[:11] == [f"s{n}" for n in (*range(30, 40), 0)]
    assert page.tags.count("article") == MOST_SESSIONS
    assert "得分最低的會話" in report(store, task, "zh-TW").text


def test_an_audit_adds_the_corrected_rate(store, serve):
    (task,) = scored_tasks(store, serve, [2] * 4)
    assert "random audit" not in report(store, task).text
    draw(store, scoring_of(store, task), 4)
    for number, score in enumerate([0, 2, 2, 2], 1):
        verify(store, task, number, Marks(score, "checked"))
    assert re.search(r"random audit of 4\.\s*Usable rate\s*75\.0%", report(store, task).text)


@pytest.mark.slow
def test_each_task_is_set_against_the_first(store, serve):
    tasks = scored_tasks(store, serve, [0] * 25 + [2] * 8, [2] * 32 + [None], [0] * 33)
    page = comparison(store, *tasks)
    for said in ("B is better than A", "C is worse than A", "no score in B only: 1", f"{MOST_CASES} of 25 cases"):
        assert said in page.text
    assert page.tags.count("article") == MOST_CASES + 1 + 8
    assert "not scored by the same" not in page.text
    assert "not scored by the same" in comparison(store, tasks[0], *scored_tasks(store, serve, [2])).text


def test_a_task_that_never_ran_has_no_figures(store):
    task = make_task(store, [Case((ScriptTurn("Hello?", "Hi", "Hi"),))])
    assert "1 is still to do" in report(store, task).text
    assert "nothing to compare" in comparison(store, task, task).text


def test_outside_text_stays_text_and_nothing_is_fetched(store):
    odd = '<img src="x"></style><script>{{ 7 * 7 }}</script>'
    tasks = []
    for reply in ("bring the receipt", odd + "x" * 50_000):
        case = Case((ScriptTurn(odd, "bring the receipt", reply),), session_id=odd, tags=(odd,))
        tasks.append(make_task(store, [case], name=odd))
        run_task(store, tasks[-1])
    for page in (report(store, tasks[1]), comparison(store, *tasks)):
        assert page.text.count(odd) >= 4
        assert not {"img", "script", "link"} & set(page.tags)
        assert not {"src", "href"} & page.attributes
        assert not re.search(r"url\(|@import", page.text)
        assert "(shortened" in page.text


def test_the_success_rates_carry_their_intervals(store, serve):
    (task,) = scored_tasks(store, serve, [2] * 10)
    report = task_report(store, get_task(store, task), scoring_of(store, task)).decode()
    assert report.count("100.0% (69.2%–100.0%)") == 2


@pytest.mark.parametrize("kind", [*get_args(Block), *(each for each in get_args(Cell) if each not in get_args(Text))])
def test_every_block_and_cell_has_its_macro(kind):
    """Without one, a cell is shown as its Python text."""
    assert f"macro {kind.__name__}(" in (FOLDER / "blocks.html").read_text("utf-8")
