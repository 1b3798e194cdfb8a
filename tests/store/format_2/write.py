"""Writes the files beside it: a backup of a format 2 store, the files that went in and came out, and what was reported.

It runs only on a checkout of commit 4d4df12, the last to write format 2. From that checkout's root:

    PYTHONPATH=. python path/to/write.py

Every model is a fake on loopback, and every key, password, number and conversation is made up.
"""

import csv
import io
import json
import os
import threading
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from core.access.accounts import add_account
from core.access.logins import log_in
from core.access.tokens import make_token
from core.analysis.audit import corrected_rates
from core.background.lifecycle import all_running
from core.cli.main import execute
from core.cli.terminal import Terminal
from core.endpoints.profiles import default_judge, publish_bot, remove_profile, save_bot, save_judge
from core.findings import runner as grouping
from core.learning import control as optimising
from core.learning.split import SETTING, Counts
from core.schedules import channels
from core.schedules.scheduler import add_schedule, has_passed, run_now, set_paused, tick
from core.store import endpoints, optimisations, review_queues, rules, schedules
from core.store.migrations import latest_format
from core.store.opinions import give_opinion
from core.store.settings import set_setting
from core.store.tables import all_tables
from core.store.tasks import get_task, list_tasks, scorings_of
from core.store.verifications import undo, verify
from core.tasks import control
from core.values.authors import Person, acting_as, identify_with
from core.values.cases import Marks
from core.values.endpoints import Endpoint, Price
from core.values.gates import Gates
from core.values.scores import Criteria
from core.workspace import open_store, set_team_zone
from msgspec import to_builtins
from msgspec.structs import asdict, replace

from tests.api.hosting import hosted
from tests.knowledge.documents import manual, write_cases
from tests.learning.test_optimising import literal
from tests.support import Response, Server, error, group_by_reply, scoring_of, serve_verdict, tagged, until
from tests.tasks.simulating import cast

HERE = Path(__file__).parent
LEAD, ANALYST = Person("lead", admin=True), Person("analyst", admin=False)
PASSWORD = "a made-up password"
PRICE = Price(50_000, 100_000)  # so that a call costs 1
GOOD, BAD = "Returns take 7 days.", "Sorry, I cannot help."
LOGS = {  # the arguments of `logs import`
    "Shop": ["shop.csv", "--bot", "Shop"],
    "Shop, in JSON": ["shop.jsonl", "--bot", "Shop"],
    "No IDs": ["no-ids.csv", "--bot", "No IDs"],
    "No times": ["no-times.csv", "--bot", "No times", "--day", "2026-12-10"],
    "Unmasked": ["shop.jsonl", "--bot", "Unmasked", "--no-mask"],
}
SETS = {  # the arguments of `sets import`
    "Questions": ["questions.csv"],
    "Scenarios": ["scenarios.csv"],
    "Marked": ["marked.csv", "--map", "session_score=score", "--map", "reason=reason"],
}
BASELINES = {"model": "Replay v1", "key-content": "Replay by key content", "tries": "Three tries"}


def write_csv(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def write_inputs():
    questions = [
        ("001", "How long can I return an item?", "Within seven days", "returns", "yes", "", "", "web"),
        ("002", "When is my refund?", "Three to five working days", "returns", "", "", "", "app"),
        ("002", "Where?", "The orders page", "", "", "", "", "app"),
        ("", "退货要几天？", "七天", "退货", "", "", "", "web"),
        ("", "Is delivery free?", "Above 50 euros", "", "", "yes", "", "web"),
        ("", "What is the warranty?", "Two years", "", "", "", "", "app"),
        ("", "Do you sell tents?", "No", "", "", "", "no", "app"),
    ]
    write_csv("questions.csv", "session_id,question,expected,tags,must_pass,flaky,enabled,channel", questions)
    write_csv("scenarios.csv", "scenario,expected_outcome", [("My kettle arrived broken.", "A refund is explained.")])
    kinds = [("invented", 0, "[invented]"), ("rude", 0, "[rude]"), ("fine", 2, "")] * 4
    marked = [(f"Question {n}?", f"{kind} reply", *marks) for n, (kind, *marks) in enumerate(kinds)]
    write_csv("marked.csv", "question,historical_reply,score,reason", marked)

    def talk(day, n):
        bad = n % 2 if day > 8 else n == 3
        fields = ("web", "app")[n % 2], 1 if bad else 5 - n % 2, f"customer{n % 4}@example.com", f"1380013800{n % 4}"
        return f"c-{day}-{n}", f"2026-12-{day:02} {2 + 2 * n:02}:00", "Returns?", "7 days", (GOOD, BAD)[bad], *fields

    typed = "Call me on 13912345678, or write to buyer@example.org.", "7 days", "We will call 13912345678 in 7 days."
    rows = [talk(day, n) for day in range(7, 13) for n in range(10)]
    rows += [
        ("typed", "2026-12-11 09:00", *typed, "web", 4, "buyer@example.org", "13912345678"),
        ("typed", "2026-12-11 09:02", "And the hotline?", "", "Ring 400-820-8820.", "web", 4, "", ""),
        ("unanswered", "2026-12-11 10:00", "Anyone?", "", "", "app", "", "", ""),
    ]
    write_csv("shop.csv", "session_id,time,question,expected,reply,channel,rating,Customer email,phone", rows)
    turns = [{"question": "我的手机号是13712345678", "reply": "好的"}, {"question": "退货要几天？", "reply": "七天"}]
    lines = [
        {"id": f"call 1371234567{n}", "time": f"2026-12-12T1{n}:00:00+08:00", "tags": ["退货"], "turns": turns}
        for n in (7, 8)
    ]
    Path("shop.jsonl").write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
    rows = [("2026-12-10 08:00", "Returns?", GOOD, "up")] * 3 + [("2026-12-10 09:00", typed[0], BAD, "down")]
    write_csv("no-ids.csv", "time,question,reply,feedback", rows)
    write_csv("no-times.csv", "question,reply", [("Returns?", GOOD), ("Returns?", GOOD), ("Delivery?", BAD)])
    Path("traces.json").write_text(json.dumps(traces(), ensure_ascii=False) + "\n", "utf-8")


def traces():
    """Two turns of one conversation, one that names none, and a search whose question never came."""

    def span(trace, number, attributes):
        start = int(datetime(2026, 12, 10, 9, trace, number, tzinfo=UTC).timestamp()) * 10**9
        return {
            "traceId": f"{trace:032x}",
            "spanId": f"{trace:08x}{number:08x}",
            "name": "step",
            "startTimeUnixNano": str(start),
            "endTimeUnixNano": str(start + 5 * 10**8),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }

    def call(question, reply):
        said = {"input": ("user", question), "output": ("assistant", reply)}
        return {"gen_ai.operation.name": "chat", "gen_ai.request.model": "small"} | {
            f"gen_ai.{side}.messages": json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
            for side, (role, text) in said.items()
        }

    passages = json.dumps([{"id": "faq.md", "content": "Orders ship in a day."}])
    search = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": passages}
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find_order"}
    tool |= {"gen_ai.tool.call.arguments": '{"tel": "4155550132"}', "gen_ai.tool.call.result": "Order 20261221007"}
    named = {"gen_ai.conversation.id": "s-1", "channel": "web", "user.id": "buyer@example.org"}
    spans = [
        span(1, 1, search),
        span(1, 2, tool),
        span(1, 3, call("My phone is 4155550132. Where is my order?", "It ships today.") | named),
        span(2, 1, call("Thanks", "Bye.") | named),
        span(3, 1, call("Do you sell tents?", BAD)),
        span(4, 1, search),
    ]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "Traced"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def answer(request):
    if request.model != "judge":
        return {"bot": tagged, "literal": literal, None: lambda _: Response(200, {})}[request.model](request)
    if "passage" in request.data:
        return write_cases(request)
    if "persona" in request.data:
        return cast()(request)
    return group_by_reply(request) if "sessions" in request.data else tagged(request)


class Writer:
    def __init__(self, store, server, api):
        self.store, self.server, self.api = store, server, api

    def command(self, *arguments, exits=0):
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
            code = execute([*map(str, arguments)], Terminal(), self.store)
        printed = out.buffer.getvalue().decode()
        assert exits in (code, None), (arguments, printed)
        return json.loads(printed) if "--json" in arguments else printed

    def run(self, name, *flags, cases="Questions", bot="Shop bot@1", exits=None):
        """Whether a must-pass case passes is up to the fakes."""
        self.command(
            "run", cases, "--name", name, "--concurrency", 1, *(["--bot", bot] if bot else []), *flags, exits=exits
        )
        return get_task(self.store, name).id

    def settle(self):
        until(lambda: not all_running(self.store))

    @contextmanager
    def answering(self, handler):
        self.server.handler = handler
        yield
        self.settle()
        self.server.handler = answer

    def halt(self, calls, start, stop):
        """Starts work, and stops it after this many calls. The next call is never answered in time."""
        allowed, waiting, release = threading.Semaphore(calls), threading.Event(), threading.Event()

        def held(request):
            if not allowed.acquire(blocking=False):
                waiting.set()
                release.wait(60)
            return answer(request)

        with self.answering(held):
            started = start()
            assert waiting.wait(20)
            stop(started)
        release.set()

    def endpoints(self):
        store, url = self.store, self.server.url
        first = Endpoint(url=url, model="bot", retries=0, price=PRICE)
        self.bot_id = save_bot(store, None, "Shop bot", first, "made-up-bot-key")
        publish_bot(store, self.bot_id, "The first")
        save_bot(store, self.bot_id, "Shop bot", replace(first, prompt="Be brief."), "")
        publish_bot(store, self.bot_id, "更简短")
        save_judge(store, None, "Judge", Endpoint(url=url, model="judge", retries=0, price=PRICE), "made-up-judge-key")
        self.judge = default_judge(store)
        save_judge(store, None, "Small judge", Endpoint(url=url, model="literal", concurrency=1), "made-up-small-key")

    def tasks(self):
        store = self.store
        for name, arguments in SETS.items():
            self.command("sets", "import", *arguments, "--name", name)
        house = rules.save_rule(store, None, "House rule", Criteria("Right", "Nearly right", "Wrong"))
        checks = "not-icontains: full refund", "latency: 3000"
        rules.save_rule(store, None, "With checks", replace(house.criteria, checks=checks))
        self.run("Replay v1")
        self.run("Replay v2", bot="Shop bot@2")
        self.run("Replay by key content", "--judge", "key-content")
        self.run("Three tries", "--repeats", 3, "--tag", "returns", "--max-cost", 500, "--judge-concurrency", 2)
        self.run("Checked", "--rule", "House rule", "--check", "contains: never said", "--check", "latency: 60000")
        self.run("Simulation", "--simulate", "--max-turns", 2, cases="Scenarios")
        self.run("Capped", "--max-cost", 3, exits=1)
        with self.answering(lambda _: error(401, "Refused.")):
            self.run("Failed", exits=1)
        with self.answering(lambda request: error(400, "No.") if "warranty" in request.last else answer(request)):
            self.run("With gaps", exits=1)
        for name, stop in (("Stopped", control.stop), ("Running", lambda *its: control.work_on(*its).stop.set())):
            new = self.api.post("/api/tasks", json=self.unstarted(name)).raise_for_status().json()["id"]
            self.halt(3, lambda own=new: control.start(store, own), lambda _, own=new, stop=stop: stop(store, own))
        self.api.post("/api/tasks", json=self.unstarted("Never started")).raise_for_status()

    def unstarted(self, name):
        return {"name": name, "set_id": 1, "bot": "Shop bot@1", "concurrency": 1, "start": False}

    def rescores(self):
        store, again = self.store, ["--judge", "Judge", "--rule", "House rule"]
        names = "Re-scored", "Re-score capped", "Re-score failed", "Re-score stopped", "Re-score running"
        *_, stopped, running = (self.run(name, "--judge", "key-content") for name in names)
        self.command("rescore", "Re-score capped", *again, "--max-cost", 2, exits=1)
        with self.answering(lambda _: error(401, "Refused.")):
            self.command("rescore", "Re-score failed", *again, exits=1)
        other = rules.save_rule(store, None, "Other rule", Criteria("Good", "Fair", "Bad"))
        self.halt(1, lambda: control.rescore(store, stopped, other, self.judge), lambda _: control.stop(store, stopped))
        self.halt(1, lambda: control.rescore(store, running, other, self.judge), lambda work: work.stop.set())
        self.command("rescore", "Re-scored", *again, exits=None)

    def logs(self):
        for arguments in LOGS.values():
            self.command("logs", "import", *arguments)
        body, headers = Path("traces.json").read_bytes(), {"Content-Type": "application/json"}
        assert self.api.post("/v1/traces", content=body, headers=headers).raise_for_status().json() == {}
        score = "logs", "score", "--judge", "key-content", "--bot", "Shop"
        self.command(*score, "--name", "Sample of 4", "--to", "2026-12-08", "--sample", 4)
        self.command(*score, "--name", "Sample of 7", "--from", "2026-12-08", "--to", "2026-12-09", "--sample", 7)
        self.command(*score, "--name", "A whole day", "--from", "2026-12-10", "--to", "2026-12-10")
        with self.answering(lambda request: serve_verdict(request, 0 if "Sorry" in request.last else 2)):
            self.command("logs", "score", "--bot", "Traced", "--judge", "Judge", "--name", "Traces")

    def reviews(self):
        store, task = self.store, get_task(self.store, "A whole day").id
        scoring = scoring_of(store, task)
        grouping.start(store, scoring, self.judge, "en").finished.wait()
        review_queues.draw(store, scoring, 6)
        with acting_as(ANALYST):
            drawn = review_queues.drawn(store, scoring)
            for each in drawn[1:]:
                verify(store, task, each.number, Marks(each.judge_score))
            verify(store, task, drawn[0].number, Marks(1, "接近"))
            first = verify(store, 1, 2, Marks(1, "The second reply is vague.", (2, 1)))
            verify(store, 1, 3, Marks(None, "Not a real question"), excluded=True)
        undo(store, 1, 2, verify(store, 1, 2, Marks(2, "A slip"), based_on=first))
        give_opinion(store, scoring, drawn[0].number, Marks(2, "Good enough"))

    def optimisations(self):
        store = self.store
        set_setting(store, SETTING, Counts(10, 2))
        for name in ("Optimised", "Optimisation stopped"):
            rule = rules.save_rule(store, None, name, Criteria(f"Right ({name})", "Nearly right", "Wrong"))
            task = self.run(name, "--recorded", "--rule", name, "--judge", "Small judge", cases="Marked", bot=None)
        self.command("rules", "optimise", "Optimised", "--adopt")

        def stop(own_id):
            optimising.stop(store, optimisations.get_optimisation(store, own_id))

        self.halt(15, lambda: optimising.start(store, rule.rule_id, scoring_of(store, task).judge, 100), stop)

    def generations(self):
        with TemporaryDirectory() as folder:
            Path(folder, "tent.txt").write_bytes(manual("tent", 3))
            self.command("sets", "generate", Path(folder, "tent.txt"), "--name", "Generated", "--count", 2)

    def schedules(self):
        store, night = self.store, datetime(2026, 12, 11, 18, tzinfo=UTC)

        def add(name, task, cron="0 2 * * *", gates=Gates(), sample=None):
            return add_schedule(store, get_task(store, task).id, name, cron, gates, sample)

        def ran(own_id, settled=True):
            task_id = run_now(store, own_id, night)
            self.settle()
            if settled:
                tick(store, night)
            return task_id

        channels.set_dashboard_address(store, "https://qa.example")
        channels.add_channel(store, "Team hook", f"{self.server.url}/hook?token=made-up", "zh-CN", weekly=True)
        ran(add("Nightly", "Checked", gates=Gates(min_usable=0.5, max_missing=1, max_failed_checks=2)))
        with acting_as(ANALYST):
            ran(add("Live nightly", "A whole day", "30 3 * * *", Gates(min_usable=0.1), sample=5))
        ran(add("Nothing new", "Traces"))
        set_paused(store, schedules.get_schedule(store, add("Paused", "Three tries", "0 9 * * 1")), True)
        add("Never ran", "Replay v1")
        add("Re-scored since", "Re-scored")
        add("Simulated", "Simulation")
        gone = self.run("Deleted task")
        add("Its tasks are gone", "Deleted task")
        control.delete(store, gone)
        old_bot = save_bot(store, None, "Old bot", Endpoint(url=self.server.url, model="bot"), "")
        publish_bot(store, old_bot, "")
        self.run("Of a deleted bot", bot="Old bot")
        add("Its bot is gone", "Of a deleted bot")
        remove_profile(store, old_bot)
        ran(add("Awaiting its result", "Replay by key content"), settled=False)

    def exports(self):
        for name, task in BASELINES.items():
            self.command("export", task, "-o", f"baseline-{name}.jsonl")
        self.command("rules", "export", "Optimised", "-o", "rule-optimised.toml")
        self.command("rules", "export", "With checks", "-o", "rule-checked.toml")
        self.command("sets", "export", "Questions", "-o", "exported-questions.csv")
        self.command("logs", "export", "--bot", "Shop", "-o", "exported-shop.jsonl")

    def api_answers(self):
        answers = {}

        def get(path):
            response = self.api.get(f"/api{path}").raise_for_status()
            is_lines = path.endswith("/export")
            answers[path] = [json.loads(line) for line in response.iter_lines()] if is_lines else response.json()
            return answers[path]

        for path in ("/bots", "/judges", "/comparisons/1/2"):
            get(path)
        for each in get("/rules")["items"]:
            get(f"/rules/{each['id']}/versions")
            get(f"/rules/{each['id']}/optimisations")
        for each in get("/sets")["items"]:
            get(f"/sets/{each['id']}/cases")
        for each in get("/tasks")["items"]:
            get(f"/tasks/{each['id']}/figures")
            get(f"/tasks/{each['id']}/export")
        for number in (2, 3):
            get(f"/tasks/1/sessions/{number}/verifications")
        for each in get("/logs")["items"]:
            get(f"/logs/{each['name']}/conversations?limit=100")
            get(f"/logs/{each['name']}/trend")
        get("/logs/Shop/trend?by=week")
        get("/logs/Shop/trend?where=channel=app")
        return answers

    def dashboard_answers(self):
        """What only the dashboard shows."""
        store = self.store
        profiles = [each for role in ("bot", "judge") for each in endpoints.list_profiles(store, role)]
        return {
            "keys": {each.name: endpoints.get_key(store, each.id, each.draft.url) for each in profiles},
            "scorings": {t.id: [each.rule.label for each in scorings_of(store, t.id)] for t in list_tasks(store)},
            "audits": {"A whole day": corrected_rates(store, scoring_of(store, get_task(store, "A whole day").id))},
            "schedules": {
                each.name: asdict(each) | {"passed": has_passed(each), "tasks": schedules.task_ids_of(store, each.id)}
                for each in schedules.list_schedules(store)
            },
            "channels": {
                each.name: asdict(each) | {"address": schedules.address_of(store, each.id)}
                for each in schedules.list_channels(store)
            },
        }


def save(sections):
    """One line an entry, which keeps the file short and a search's matches readable."""

    def section(entries):
        lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in entries.items())
        return "{\n" + ",\n".join(lines) + "\n }"

    body = ",\n".join(f' "{key}": {section(entries)}' for key, entries in to_builtins(sections).items())
    Path("expected.json").write_text(f"{{\n{body}\n}}\n", "utf-8")


def main():
    assert latest_format() == 2
    os.chdir(HERE)
    identify_with(lambda: LEAD)
    write_inputs()
    with TemporaryDirectory() as home, Server(answer) as server:
        store = open_store(Path(home))
        set_setting(store, "demo_offered", True)
        set_team_zone(store, "Asia/Shanghai")
        for person in (LEAD, ANALYST):
            add_account(store, person.name, PASSWORD, person.admin)
        token, login = make_token(store, LEAD.name, "CI"), log_in(store, ANALYST.name, PASSWORD, "127.0.0.1")
        given = {"password": PASSWORD, "login": login, "token": token, "url": server.url, "logs": LOGS, "sets": SETS}
        headers = {"Authorization": f"Bearer {token}"}
        with (
            hosted(store) as port,
            httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60) as api,
        ):
            writer = Writer(store, server, api)
            writer.endpoints()
            writer.tasks()
            writer.rescores()
            writer.logs()
            writer.reviews()
            writer.optimisations()
            writer.generations()
            writer.schedules()
            assert [name for name, table in all_tables().tables.items() if not store.rows(table.select())] == []
            writer.exports()
            writer.command("backup", "--with-keys", "-o", "backup.zip")
            save({"given": given, "api": writer.api_answers(), **writer.dashboard_answers()})
        store.close()


if __name__ == "__main__":
    main()
