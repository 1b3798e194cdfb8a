"""The tutorial's commands, as they are printed, on the example bot."""

import re
from xml.etree import ElementTree

import pytest

from benchmarks.pictures import example, tutorial_commands
from tests.support import sessions_of
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.paths import ROOT
from turnscore.core.store.tasks import list_tasks
from turnscore.core.store.verifications import verify
from turnscore.core.values.cases import Marks

pytestmark = pytest.mark.slow

OTHER_FAULTS = ("tool: get_order", "grounded-numbers", "latency: 3000")


@pytest.mark.parametrize(
    ("language", "refunds"), [("en", "not-icontains: full refund"), ("zh-CN", "not-contains: 全额退款")]
)
def test_the_tutorial(language, refunds, store, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = []
    with example(tmp_path) as url:
        for arguments, code in tutorial_commands(language, url):
            if "optimise" in arguments:
                review(store)
            assert execute(arguments, Terminal(), store) == code, arguments
            printed.append(capsys.readouterr())
    _, _, trend, _, sound, faulty, optimised, topics, forecast, *_, releases = printed

    first_week, second_week = (float(line.split()[3].rstrip("%")) for line in trend.out.splitlines()[1:])
    assert first_week == 100 > 80 > second_week
    red = [case.get("name") for case in ElementTree.parse("junit.xml").iterfind(".//testcase[failure]")]
    for fault in (refunds, *OTHER_FAULTS):
        assert re.search(rf"“{fault}”: [1-9]\d* passed, 0 failed", sound.out)
        assert f"“{fault}” newly fails" in faulty.out + faulty.err
        assert any(name.endswith(fault) for name in red), red
    assert "by more than chance" in optimised.out and "Saved as" in optimised.out, optimised.out

    worst = {"en": "Refunds", "zh-CN": "退款"}[language]
    assert worst in topics.out.splitlines()[2]
    assert "v1 is better than the live bot" in forecast.out
    assert f"“{worst}” gains most." in forecast.out
    assert "It came true. Forecast: 100.0%" in releases.out


def test_the_chinese_tutorial_installs_as_the_readme_does():
    command = re.search(r"^python3 -m venv .*", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)[0]
    assert command in (ROOT / "docs/tutorial.zh-CN.md").read_text("utf-8")


def review(store):
    """Step 4: a 1 becomes a 2, and the rest stand."""
    task_id = list_tasks(store)[0].id
    for session in sessions_of(store, task_id):
        verify(store, task_id, session.number, Marks(2 if session.judge_score else 0))
