"""Every route of the OpenAPI document. What one round creates, it deletes."""

import re
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.scale.timing import ROUNDS, Stopwatch
from tests.support import until

READ = """
    sets sets/1 sets/1/cases sets/1/export rules rules/{rule} rules/{rule}/versions bots judges tasks tasks/{b}
    tasks/{b}/figures tasks/{b}/sessions tasks/{b}/sessions/20 tasks/{b}/sessions/20/verifications tasks/{b}/export
    comparisons/{a}/{b} comparisons/{a}/{b}/export
"""
CRITERIA = {"usable": "Right", "basic": "Partly right", "unusable": "Wrong"}


def time_routes(watch: Stopwatch, url: str, folder: Path, ids: dict[str, int]) -> None:
    with httpx2.Client(base_url=f"{url}/api", trust_env=False, timeout=120) as client:

        def call(method: str, path: str, body: object = None, **request: Any) -> Any:
            with watch(_name(method, path)):
                response = client.request(method, path, json=body, **request)
            assert response.is_success, response.text
            return response.json() if method in ("POST", "PUT") else None

        def wait_for(task: str) -> None:
            until(lambda: client.get(task).json()["status"] == "done")

        for _ in range(ROUNDS):
            for path in READ.format(**ids).split():
                call("GET", f"/{path}")

            rule = f"/rules/{call('POST', '/rules', {'name': 'Timed', 'criteria': CRITERIA})['id']}"
            call("PUT", rule, {"name": "Timed", "criteria": CRITERIA | {"basic": "Close"}, "based_on": 1})

            set_id = call("POST", "/sets", {"name": "Timed"})["id"]
            cases = f"/sets/{set_id}/cases"
            call("PUT", f"/sets/{set_id}", {"name": "Timed", "description": "Edited"})
            call("POST", f"/sets/{set_id}/import", files={"file": ("set.csv", (folder / "set.csv").read_bytes())})
            call("POST", cases, {"cases": [{"turns": [{"question": "One more?"}]}]})
            case = f"{cases}/{client.get(cases).json()['items'][0]['id']}"
            call("PUT", case, {"turns": [{"question": "Edited?"}]})
            call("DELETE", case)

            plan = {"name": "Timed", "set_id": set_id, "bot": "fake-bot", "judge": "fake-judge", "start": False}
            task = f"/tasks/{call('POST', '/tasks', plan)['id']}"
            for action in ("start", "stop", "start"):
                call("POST", f"{task}/{action}")
            wait_for(task)
            call("POST", f"{task}/rescore", {"rule": "Timed"})
            wait_for(task)
            verifications = f"{task}/sessions/1/verifications"
            call("DELETE", f"{verifications}/{call('POST', verifications, {'score': 1})['id']}")

            for path in (task, f"/sets/{set_id}", rule):
                call("DELETE", path)

        documented = client.get("/openapi.json").json()["paths"]
    untimed = {_name(method, path) for path in documented for method in documented[path]} - set(watch.times)
    assert not untimed, untimed


def _name(method: str, path: str) -> str:
    return f"{method.upper()} /api{re.sub(r'[{][^}]+[}]|[0-9]+', 'N', path)}"
