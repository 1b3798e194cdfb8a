import json
import re
import threading

import httpx2
import pytest

from tests.api.hosting import hosted, token_of
from tests.support import make_task, scoring_of, scripts, tagged, until
from turnscore.core.analysis.summary import task_summary
from turnscore.core.api.server import JSON_MEGABYTES
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.store.endpoints import set_key
from turnscore.core.store.tasks import get_task
from turnscore.core.values.endpoints import Endpoint

LOG = "question,ground_truth,historical_reply,tags\n退货几天？,7 天,7 天,退货\nPrice?,20 euros,No idea,\n"
CRITERIA = {"usable": "Right", "basic": "Nearly", "unusable": "Wrong"}


@pytest.fixture
def api(store):
    """`api(status, method, path)` gives the JSON, or the response where that is not JSON."""
    with hosted(store) as port, httpx2.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False) as client:

        def call(status, method, path, body=None, **options):
            if body is not None:
                options |= {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
            response = client.request(method, path, timeout=60, **options)
            assert response.status_code == status, response.text
            is_json = status != 204 and response.headers["content-type"] == "application/json"
            return response.json() if is_json else response

        call.headers = client.headers
        yield call


def ended(api, task):
    until(lambda: api(200, "GET", f"/tasks/{task}")["status"] != "running")
    return api(200, "GET", f"/tasks/{task}/figures")


def recorded_task(api, name="Log"):
    set_id = api(201, "POST", "/sets", {"name": name})["id"]
    api(200, "POST", f"/sets/{set_id}/import", files={"file": ("log.csv", LOG.encode("gb18030"))})
    task = api(201, "POST", "/tasks", {"name": name, "set_id": set_id, "type": "recorded"})["id"]
    ended(api, task)
    return task


@pytest.mark.slow
def test_from_a_file_to_figures_exports_and_a_comparison(api, store):
    a, b = recorded_task(api), recorded_task(api, "Again")
    figures = ended(api, a)
    assert (figures["status"], figures["sessions"]["usable_rate"]) == ("done", 0.5)
    assert figures["rule"] == "客服通用 v1"
    assert figures.keys() == task_summary(store, get_task(store, a), scoring_of(store, a)).keys()
    lines = [json.loads(line) for line in api(200, "GET", f"/tasks/{a}/export").text.splitlines()]
    listed = api(200, "GET", f"/tasks/{a}/sessions")["items"]
    assert [{key: session[key] for key in lines[0]} for session in listed] == lines
    assert [(line["turns"][0]["question"], line["score"]) for line in lines] == [("退货几天？", 2), ("Price?", 0)]
    for query, numbers in {"score=0&score=1": [2], "tag=退货": [1], "search=price": [2], "verified=true": []}.items():
        assert [each["number"] for each in api(200, "GET", f"/tasks/{a}/sessions?{query}")["items"]] == numbers
    compared = api(200, "GET", f"/comparisons/{a}/{b}")
    assert (compared["paired"], compared["usable_rate"]["difference"], compared["comparable"]) == (2, 0, True)
    assert api(200, "GET", f"/tasks/{a}/export?format=xlsx").content.startswith(b"PK")
    assert "Price?" in api(200, "GET", "/sets/1/export?format=csv").text
    for path in (f"/tasks/{a}/export?format=html", f"/comparisons/{a}/{b}/export"):
        assert api(200, "GET", path).headers["content-disposition"].startswith("attachment")
    api(204, "DELETE", f"/tasks/{a}")
    assert "no task" in api(404, "GET", f"/tasks/{a}/sessions")["error"]


def test_cases_are_added_once_paged_edited_and_deleted(api):
    path = f"/sets/{api(201, 'POST', '/sets', {'name': 'Typed'})['id']}/cases"
    cases = [{"turns": [{"question": f"q{n}"}]} for n in range(7)]
    assert api(200, "POST", path, {"cases": cases[:2]}) == {"added": 2, "already_in_set": 0, "updated": 0}
    assert api(200, "POST", path, {"cases": cases}) == {"added": 5, "already_in_set": 2, "updated": 0}
    assert "question" in api(400, "POST", path, {"cases": [{"turns": [{"question": "new"}]}, {}]})["error"]
    page = api(200, "GET", f"{path}?offset=5&limit=4")
    assert (page["total"], [each["position"] for each in page["items"]]) == (7, [6, 7])
    last = page["items"][-1]
    assert api(200, "PUT", f"{path}/{last['id']}", last["content"] | {"flaky": True})["content"]["flaky"]
    api(204, "DELETE", f"{path}/{last['id']}")
    api(404, "DELETE", f"{path}/{last['id']}")
    assert api(200, "PUT", "/sets/1", {"name": "Renamed"})["size"] == 6
    api(204, "DELETE", "/sets/1")
    api(404, "GET", path)


def test_an_import_takes_a_mapping(api):
    api(201, "POST", "/sets", {"name": "Odd"})
    file = {"file": ("odd.csv", b"x1,x2,x3\n1,Why?,Because\n")}
    assert "odd.csv" in api(400, "POST", "/sets/1/import", files=file)["error"]
    assert "maps" in api(422, "POST", "/sets/1/import", files=file, data={"maps": "question=x2"})["error"]
    assert "file=@" in api(422, "POST", "/sets/1/import", data={"file": "odd.csv"})["error"]
    form = {"map": ["question=x2", "expected=x3"], "header_row": "", "bot_speaker": ""}  # as /api/docs sends it
    assert api(200, "POST", "/sets/1/import", files=file, data=form)["added"] == 1


@pytest.mark.slow
def test_a_stale_verification_is_a_conflict_and_each_bears_its_author(api, store):
    path = f"/tasks/{recorded_task(api)}/sessions/2"
    token_of(store, "admin")
    api(401, "GET", path)
    api.headers["Authorization"] = f"Bearer {token_of(store, 'member')}"
    first = api(201, "POST", f"{path}/verifications", {"score": 1, "reason": "Near enough"})
    assert "based_on" in api(409, "POST", f"{path}/verifications", {"score": 2})["error"]
    api(400, "POST", f"{path}/verifications", {"based_on": first["id"]})
    second = api(201, "POST", f"{path}/verifications", {"excluded": True, "based_on": first["id"]})
    api(409, "DELETE", f"{path}/verifications/{first['id']}")
    api(204, "DELETE", f"{path}/verifications/{second['id']}")
    session = api(200, "GET", path)
    assert (session["score"], session["judge_score"], session["verified_by"]) == (1, 0, "member")
    assert [each["undone"] for each in api(200, "GET", f"{path}/verifications")["items"]] == [True, False]


def test_a_rule_gets_versions_and_rescores_a_task(api):
    task, rule = recorded_task(api), api(201, "POST", "/rules", {"name": "Ours", "criteria": CRITERIA})
    edit = {"name": "Ours", "criteria": CRITERIA | {"basic": "Almost"}, "based_on": 1}
    assert api(200, "PUT", f"/rules/{rule['id']}", edit)["number"] == 2
    api(409, "PUT", f"/rules/{rule['id']}", edit)
    versions = api(200, "GET", f"/rules/{rule['id']}/versions")["items"]
    assert [(each["id"], each["number"]) for each in versions] == [(rule["id"], 2), (rule["id"], 1)]
    api(202, "POST", f"/tasks/{task}/rescore", {"rule": "Ours@1"})
    api(204, "DELETE", f"/rules/{rule['id']}")
    assert ended(api, task)["rule"] == "Ours v1"


def test_a_task_stops_and_goes_on_with_a_stored_key_that_never_shows(api, store, serve, monkeypatch):
    monkeypatch.setattr("turnscore.core.background.window.GRACE_SECONDS", 0)
    gate = threading.Event()
    server = serve(lambda request: gate.wait() and tagged(request))
    make_task(store, scripts(4), server.url)
    bot = version_for(store, "bot", Endpoint(url=server.url, model="bot", options={"x": "secret-header"}), "", "Keyed")
    set_key(store, bot.endpoint_id, server.url, "secret-key")
    task = api(201, "POST", "/tasks", {"name": "T", "set_id": 1, "bot": "Keyed", "judge": "judge"})["id"]
    until(lambda: server.requests)
    api(409, "POST", f"/tasks/{task}/start")
    assert api(200, "GET", f"/tasks/{task}")["progress"]["total"] == 4
    assert api(200, "POST", f"/tasks/{task}/stop")["status"] == "stopped"
    gate.set()
    api(202, "POST", f"/tasks/{task}/start")
    assert ended(api, task)["sessions"]["scored"] == 4
    assert server.calls("bot")[0].headers["Authorization"] == "Bearer secret-key"
    shown = json.dumps([api(200, "GET", path) for path in ("/bots", "/judges", "/tasks", f"/tasks/{task}/sessions")])
    assert "Keyed" in shown and "secret-" not in shown and server.url not in shown


def test_bad_requests_are_refused_in_words(api):
    assert "sett_id" in api(422, "POST", "/tasks", {"name": "T", "sett_id": 1})["error"]
    assert "limit" in api(422, "GET", "/tasks?limit=100000")["error"]
    api(422, "GET", f"/tasks/{10**30}")
    assert "“scores”" in api(422, "GET", "/tasks?limit=1&scores=0")["error"]
    assert "/api/docs" in api(404, "GET", "/set")["error"]
    assert "Content-Type" in api(422, "POST", "/sets", data={"name": "A"})["error"]
    as_json = {"Content-Type": "application/json"}
    assert "character 2" in api(422, "POST", "/sets", content="{name: 1}", headers=as_json)["error"]
    large = b" " * (JSON_MEGABYTES * 2**20 + 1)
    for content in (large, iter([large])):  # with a length, and in chunks
        assert f"{JSON_MEGABYTES} MB" in api(413, "POST", "/sets", content=content, headers=as_json)["error"]
    assert api(400, "POST", "/sets", {"name": " "}) == {"error": "A name is required."}
    api.headers["Accept-Language"] = "zh-TW,zh;q=0.9"
    assert "名稱" in api(400, "POST", "/sets", {"name": " "})["error"]
    api(200, "GET", "/sets", headers={"Authorization": "Bearer"})
    assert "權杖" in api(401, "GET", "/sets", headers={"Authorization": "Bearer wrong"})["error"]


def test_broken_text_is_kept_as_replacement_characters(api):
    broken, mended = "a\ud800\0", "a\ufffd\ufffd"
    assert api(201, "POST", "/sets", {"name": broken})["name"] == mended
    api(200, "POST", "/sets/1/cases", {"cases": [{"turns": [{"question": broken}], "tags": [broken]}]})
    assert api(200, "GET", "/sets/1/cases")["items"][0]["content"]["tags"] == [mended]
    assert api(201, "POST", "/rules", {"name": broken, "criteria": CRITERIA | {"basic": broken}})["name"] == mended
    api(400, "POST", "/tasks", {"name": "T", "set_id": 1, "bot": broken + "@1"})


def test_the_docs_are_typed_and_need_no_other_site(api):
    page = api(200, "GET", "/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) == 3 and '"validatorUrl": null' in page
    for link in links:
        api(200, "GET", link.removeprefix("/api"))
    for path, methods in api(200, "GET", "/openapi.json")["paths"].items():
        for operation in methods.values():
            for response in operation["responses"].values():
                if "application/json" in response.get("content", {}):
                    schema = response["content"]["application/json"]["schema"]
                    assert "$ref" in schema.get("items", schema), path
