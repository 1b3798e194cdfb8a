"""Real servers on loopback, the real command, and short ways to set up a task."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.fake_endpoint import answer
from tests.forking import run_forked
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.paths import ROOT
from turnscore.core.store.cases import add_cases
from turnscore.core.store.sessions import iter_sessions
from turnscore.core.store.sets import create_set
from turnscore.core.store.tasks import get_scoring, get_task
from turnscore.core.tasks import control
from turnscore.core.tasks.planning import create_task
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import KEY_CONTENT_JUDGE
from turnscore.core.workspace import default_rule


@dataclass
class Request:
    path: str
    headers: object
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def last(self):
        return self.body["messages"][-1]["content"]

    @property
    def data(self):
        """What a model was given as data."""
        return json.loads(self.last.partition("<data>")[2].partition("</data>")[0])


@dataclass
class Response:
    """`body` is JSON, bytes, or an iterator of byte chunks. Status None drops the connection."""

    status: int | None = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Response(200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})


def error(status, message, **headers):
    return Response(status, {"error": {"message": message}}, {k.replace("_", "-"): v for k, v in headers.items()})


def tagged(request):
    """The benchmark's bot and judge: a reply carries a hash of its history, and the hash decides its score."""
    return answer(request.model, request.body["messages"])


def serve_verdict(request, *scores):
    """A judge's answer with these scores, or one score for every turn. The session scores as its last reply."""
    scores = scores if len(scores) > 1 else scores * len(request.data["conversation"])
    turns = [{"turn": n, "reason": "Because.", "score": score} for n, score in enumerate(scores, 1)]
    return json.dumps({"turns": turns, "session": {"reason": "Because.", "score": scores[-1]}})


def group_by_reply(request):
    """A model for findings, which sorts sessions by a word in the reply."""
    if "groups" not in request.data:
        named = [{"name": name, "description": "Mend it."} for name in ("Gives up <b>", "Wrong number")]
        return json.dumps({"groups": named})
    items = request.data["items"].items()
    return json.dumps(
        {"sorted": {n: 1 if "Sorry" in each["bot"] else 2 * ("days" in each["bot"]) for n, each in items}}
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        if not (body := self.rfile.read(int(self.headers["Content-Length"]))):
            return  # the caller was killed after its headers
        request = Request(self.path, self.headers, json.loads(body))
        self.server.requests.append(request)
        response = self.server.handler(request)
        with suppress(ConnectionError):
            self.send(response if isinstance(response, Response) else completion(response))

    def do_GET(self):
        found = [page for path, page in self.server.pages.items() if self.path.endswith(path)]
        self.send(Response(200, found[0]) if found else Response(404))

    def send(self, response):
        body = json.dumps(response.body).encode() if isinstance(response.body, dict | list) else response.body
        self.close_connection = response.status is None or not isinstance(body, bytes)
        if response.status:
            self.send_response(response.status)
            framing = {"Connection": "close"} if self.close_connection else {"Content-Length": len(body)}
            for name, value in (framing | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256
    pages = {}  # what a GET is answered with, by the end of its path

    def __init__(self, handler=tagged, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.handler, self.requests = handler, []
        # Pacing and refused parameters are remembered by URL, and a port can come round again.
        self.url = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex[:6]}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # as when the caller is killed
            super().handle_error(*request)

    def calls(self, model):
        return [request for request in self.requests if request.model == model]


@contextmanager
def fake_endpoint(*flags):
    command = [sys.executable, ROOT / "benchmarks/fake_endpoint.py", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


class Command:
    """`turnscore` in a process of its own, run in `folder` with its store in `folder/home`."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, output=subprocess.PIPE, stdin=None, **environment):
        command = [
            sys.executable,
            "-c",
            "from turnscore.core.cli.main import run_and_exit; run_and_exit()",
            *map(str, arguments),
        ]
        env = self._environment(environment)
        streams = {"stdin": stdin, "stdout": output, "stderr": output}
        return subprocess.Popen(command, cwd=self.folder, env=env, encoding="utf-8", **streams)

    def __call__(self, *arguments, exits=0, **environment):
        done = self._run(arguments, environment)
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def export(self, task):
        return [json.loads(line) for line in self("export", task).stdout.split("\n") if line]

    def _environment(self, own):
        return os.environ | {"TURNSCORE_HOME": str(self.folder / "home")} | own

    def _run(self, arguments, environment):
        process = self.start(*arguments, **environment)
        out, err = process.communicate(timeout=180)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)


class ForkedCommand(Command):
    """Calls are forked. `start` still starts a new interpreter, for tests of start-up, signals and kills."""

    def _run(self, arguments, environment):
        return run_forked([*map(str, arguments)], self.folder, self._environment(environment))


def endpoint_flags(url):
    return ["--bot-url", url, "--bot-model", "bot", "--judge-url", url, "--judge-model", "judge"]


def scripts(count, turns=1, **fields):
    return [
        Case(tuple(ScriptTurn(f"question {n}.{turn}") for turn in range(turns)), session_id=f"s{n}", **fields)
        for n in range(count)
    ]


def make_task(store, cases, url=None, *, bot=True, judge=True, limits=None, **plan):
    """Models "bot" and "judge" at `url`. With no bot it is a recorded task, and with no judge key content scores."""

    def version(role, wanted):
        return version_for(store, role, Endpoint(url=url, model=role, **limits or {}), role) if url and wanted else None

    set_id = create_set(store, uuid.uuid4().hex)
    add_cases(store, set_id, cases, "typed")
    fields = {"name": "A task", "set_id": set_id, "rule": default_rule(store), "bot": version("bot", bot)}
    fields |= {"type": "replay" if fields["bot"] else "recorded", "judge": version("judge", judge) or KEY_CONTENT_JUDGE}
    return create_task(store, Plan(**fields | plan))


def run_task(store, task_id):
    """Runs it to its end, and returns its sessions."""
    assert control.start(store, task_id).finished.wait(120)
    return sessions_of(store, task_id)


def scoring_of(store, task_id):
    return get_scoring(store, get_task(store, task_id).scoring_id)


def sessions_of(store, task_id):
    return list(iter_sessions(store, scoring_of(store, task_id)))


def until(condition, seconds=60):
    """Asks less and less often, since asking takes the processor from the work that is waited for."""
    began = time.monotonic()
    while not condition():
        waited = time.monotonic() - began
        assert waited < seconds, "waited in vain"
        time.sleep(min(0.01 + waited / 5, 0.2))
