"""Rule files and optimising, by command and through the API."""

import json

import pytest
from msgspec.structs import replace

from tests.api.test_api import api  # noqa: F401
from tests.learning.test_optimising import labelled, literal, partial_answers, scored
from tests.support import error, until
from turnscore.core.cli.main import execute
from turnscore.core.cli.terminal import Terminal
from turnscore.core.learning.rule_files import export_rule, import_rule
from turnscore.core.store import rules
from turnscore.core.values.i18n import UserError
from turnscore.core.values.scores import Criteria, Thresholds, VerifiedExample
from turnscore.core.values.sessions import Turn
from turnscore.core.workspace import default_rule

EXAMPLE = VerifiedExample((Turn(None, "你好"), Turn('Say """\\', "", "a\nb")), 0, "Empty")
WHOLE = Criteria("对\n且全", "Close", "Wrong", Thresholds(0.9, 0.4), ("latency: 3000",), "Last", "A shop", (EXAMPLE,))
PLAIN = 'usable = "a"\nbasic = "b"\nunusable = "c"\n'


def test_a_file_holds_the_whole_rule_however_it_is_saved(store):
    saved = rules.save_rule(store, None, "Ours", WHOLE)
    text = export_rule(saved).decode()
    for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        assert import_rule(store, "any.toml", content) == saved


def test_a_file_makes_a_version_only_when_it_changes_and_never_of_a_dashboards_rule(store):
    def read(text):
        return import_rule(store, "team.toml", text.encode()).label

    starter, changed = default_rule(store), PLAIN.replace('"a"', '"x"')
    assert [read(text) for text in (PLAIN, PLAIN, changed, PLAIN)] == ["team v1", "team v1", "team v2", "team v1"]
    assert [read(f'name = "{starter.name}"\n{PLAIN}') for _ in range(2)] == [f"{starter.name} (file) v1"] * 2
    assert default_rule(store) == starter


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("usable = a", "line 1"),
        ('usable = "a"', "basic"),
        (PLAIN + 'check = ["is-json"]', "“check”"),
        (PLAIN + '[thresholds]\nchecks = ["is-json"]', "“checks”"),
        (PLAIN + 'checks = ["javascript: true"]', "javascript"),
        (PLAIN + "[thresholds]\nusable = 80", "at most 100%"),
        (PLAIN + "examples = [1]", "Expected"),
        (PLAIN + "#" * 2**20, "1 MB"),
    ],
    ids=range(8),
)
def test_a_bad_file_names_its_fault(store, text, cause):
    with pytest.raises(UserError, match=f"team.toml.*{cause}"):
        import_rule(store, "team.toml", text.encode())


@pytest.mark.slow
def test_optimise_adopt_export_and_run_by_the_file(store, serve, tmp_path, capsys):
    def command(*arguments, exits=0):
        assert execute(list(map(str, arguments)), Terminal(), store) == exits
        return capsys.readouterr().out

    optimise, server = ("rules", "optimise", "Customer service"), serve(literal)
    assert "0 of 20" in command(*optimise, "--json", exits=2)
    scored(store, labelled(21), server)
    server.handler = lambda _: error(401, "bad key")
    failed = json.loads(command(*optimise, "--adopt", "--json", exits=1))
    assert (failed["conclusion"], "API key" in failed["error"]) == (None, True)
    server.handler = literal
    assert "14 fixed, 0 broken" in command(*optimise)
    assert default_rule(store).number == 1
    done = json.loads(command(*optimise, "--adopt", "--json"))
    wanted = {"conclusion": "better", "tested": 21, "fixed": 14, "broken": 0, "calls": 48, "saved_as": 2}
    assert wanted.items() <= done.items()
    assert "Only the latest" in command("rules", "optimise", "Customer service@1", "--json", exits=2)

    command("rules", "export", "Customer service", "-o", file := tmp_path / "rule.toml")
    assert json.loads(command("rescore", 1, "--rule", file, "--json"))["rule"] == "Customer service v2"
    assert command("rules", "export", "Customer service") == file.read_text()


def test_an_edit_through_the_api_keeps_what_it_leaves_out(api, store):  # noqa: F811
    saved = rules.save_rule(store, None, "Ours", WHOLE)
    path = f"/rules/{saved.rule_id}"
    assert api(200, "PUT", path, {"name": "Ours", "based_on": 1, "criteria": api(200, "GET", path)["criteria"]})
    texts = {"usable": "New", "basic": "Close", "unusable": "Wrong"}
    api(200, "PUT", path, {"name": "Ours", "based_on": 1, "criteria": texts})
    assert rules.get_rule(store, saved.rule_id).criteria == replace(WHOLE, usable="New")
    api(400, "PUT", path, {"name": "Ours", "based_on": 2, "criteria": texts | {"checks": ["nonsense: 1"]}})
    file = api(200, "GET", f"{path}/export").content
    assert api(200, "POST", "/rules/import", files={"file": ("ours.toml", file)})["number"] == 2


def test_optimising_through_the_api(api, store):  # noqa: F811
    path = f"/rules/{scored(store, partial_answers(24), None).rule.rule_id}/optimisations"
    own = f"{path}/{api(202, 'POST', path)['id']}"
    until(lambda: api(200, "GET", own)["status"] == "done")
    (outcome,) = api(200, "GET", path)["items"]
    assert (outcome["conclusion"], outcome["lean"], outcome["fixed"], outcome["calls"]) == ("better", "strict", 8, 0)
    assert api(200, "POST", f"{own}/adopt")["criteria"] == outcome["proposal"]
    api(409, "POST", f"{own}/adopt")
    api(404, "GET", f"{path}/99")
