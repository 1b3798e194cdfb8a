"""Commands answer in the locale's language, and their JSON stays as it is."""

import ast
import json
import re

import pytest

from turnscore.core.cli.tables import Table
from turnscore.core.cli.terminal import Terminal
from turnscore.core.paths import ROOT
from turnscore.core.values.i18n import Message

RUN = ("run", "cases.csv", "--recorded", "--check", "not-contains: 抱歉", "--min-usable", "0.9")


def test_a_run_speaks_chinese_and_names_its_checks(turnscore, tmp_path, monkeypatch):
    (tmp_path / "cases.csv").write_text("question,expected,reply\n几天到货,三天,抱歉，不清楚\n", "utf-8")
    english = json.loads(turnscore(*RUN, "--json", exits=1).stdout)
    refusal = turnscore("export", "99", "--json", exits=2)
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")

    chinese = json.loads(turnscore(*RUN, "--json", exits=1).stdout)
    assert (chinese["gates"], chinese["checks"]) == (english["gates"], english["checks"])
    run = turnscore("tasks", "1", "--min-usable", "0.9", exits=1)
    assert "检查“不包含‘抱歉’”：0 次通过，1 次未通过" in run.stdout
    assert "可用率为 0.0%（1 个中的 0 个）" in run.stderr
    assert "not-contains" not in run.stdout + run.stderr + json.loads(turnscore("export", "1").stdout)["reason"]

    again = turnscore("export", "99", "--json", exits=2)
    assert (again.stdout, again.stderr != refusal.stderr) == (refusal.stdout, True)
    (tmp_path / "cases.csv").write_text("question,expected,reply\n几天到货,三天,三天\n", "utf-8")
    turnscore(*RUN)
    for pair in ("1", "3"), ("3", "1"):
        compared = turnscore("compare", *pair).stdout
        assert (compared[:5], "不包含‘抱歉’" in compared, "not-contains" in compared) == ("A  任务", True, False)
    assert turnscore("compare", "1", "2", "--language", "en").stdout.startswith("A  Task 1")


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANG": "zh_TW.UTF-8"}, "zh-TW"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LC_MESSAGES": "zh"}, "zh-CN"),
    ],
)
def test_the_locale_is_read_as_other_programs_read_it(monkeypatch, variables, language):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Terminal().language == language


def test_columns_line_up_in_chinese():
    assert (
        Table("{:>6}|{:6}|", [[Message("Name"), "订单"], ["a", "b"]]).text("zh-CN") == "  名称|订单  |\n     a|b     |"
    )


def test_no_command_says_a_bare_english_text():
    bare = []
    for path in (ROOT / "core/cli").rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)):
            if re.search(r"console\.(show|note|remark|warn|follow|ask_secret)$", ast.unparse(call.func)):
                parts = (
                    part for each in call.args for part in (each.values if isinstance(each, ast.JoinedStr) else [each])
                )
                texts = (str(part.value) for part in parts if isinstance(part, ast.Constant))
                bare += [f"{path.name}: {text}" for text in texts if re.search("[a-z]{3}", text)]
    assert bare == []
