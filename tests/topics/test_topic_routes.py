import urllib3

from tests.api.hosting import hosted
from tests.logs.support import log_with, score
from tests.support import until
from tests.topics.support import asking, sorter
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.values.endpoints import Endpoint


def test_the_api_sorts_ranks_edits_and_fills(store, serve):
    def send(method, path, status=200, json=None, query=""):
        response = urllib3.request(method, f"http://127.0.0.1:{port}/api/topics{path}?bot=Shop{query}", json=json)
        assert response.status == status, response.data
        return response.data and response.json()

    score(store, log_with(store, asking("Fans", 0, 1, 3) + asking("Lamps", 0, 3)))
    version_for(store, "judge", Endpoint(url=serve(sorter).url, model="m"), "m")
    with hosted(store) as port:
        assert send("POST", "/sorting", 202, {"judge": "m", "keep_up": True})["conversations"] == 7
        until(lambda: send("GET", "/sorting") == {"status": "done", "error": None, "keep_up": True})
        send("POST", "/list", 201, {"name": "Heaters"})
        send("PATCH", "/list", json={"name": "Cooling"}, query="&topic=Fans")
        assert len(send("DELETE", "/list", query="&topic=Lamps&merge_into=Cooling")) == 2
        send("POST", "/corrections", 204, {"conversations": ["Fans-0-3"], "topic": "Heaters"})
        assert (
            "does not name one" in send("POST", "/corrections", 400, {"conversations": ["x"], "topic": None})["error"]
        )
        assert [(each["topic"], each["unusable"]) for each in send("GET", "")] == [("Cooling", 2), ("Heaters", 1)]
        assert send("POST", "/fill", query="&set=Own")["added"] == 7 and send("GET", "/gaps") == []
        send("GET", "", 404, query="&set=None")
