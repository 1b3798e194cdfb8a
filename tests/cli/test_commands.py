import shutil
import signal
import threading
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import workload
from benchmarks.fake_endpoint import score_of, tag_of
from tests.support import endpoint_flags, error, sessions_of, tagged, until
from turnscore.core.workspace import open_store


def write_set(folder, count, turns):
    sessions = workload.sessions(count, turns)
    with (folder / "set.csv").open("w", newline="", encoding="utf-8") as file:
        workload.write(file, sessions)
    return {key: [score_of(tag_of(asked[: n + 1])) for n in range(turns)] for key, asked in sessions.items()}


def exported_scores(turnscore, task):
    return [(line["session_id"], [turn["score"] for turn in line["turns"]]) for line in turnscore.export(task)]


def partly_scored(home):
    """Whether a kill now would leave both scored and unscored transcripts. Another process has the store itself."""
    with TemporaryDirectory() as folder, closing(open_store(shutil.copytree(home, Path(folder, "copy")))) as store:
        return {"scored", "to_score"} <= {session.state for session in sessions_of(store, 1)}


def test_run_gives_every_score_as_the_endpoint_gave_it(turnscore, fake, tmp_path):
    wanted = write_set(tmp_path, 40, 3)
    result = turnscore.json("run", "set.csv", *endpoint_flags(fake("--faults", 0.1, "--untidy")), "--concurrency", 40)
    last = [scores[-1] for scores in wanted.values()]
    assert (result["status"], result["test_success_rate"], result["scoring_success_rate"]) == ("done", 1, 1)
    assert result["sessions"]["usable_rate"] == sum(score > 0 for score in last) / 40
    assert (result["sessions"]["mean"], result["replies"]["scored"]) == (sum(last) / 40, 120)
    assert exported_scores(turnscore, result["task"]) == list(wanted.items())


def test_after_a_kill_nothing_stored_is_paid_for_again(turnscore, serve, tmp_path):
    wanted, gate = write_set(tmp_path, 30, 2), threading.Event()
    free = {"bot": 48, "judge": 12}  # calls
    server = serve(lambda call: (len(server.calls(call.model)) <= free[call.model] or gate.wait()) and tagged(call))
    process = turnscore.start("run", "set.csv", *endpoint_flags(server.url), "--concurrency", 4)
    until(lambda: [len(server.calls(model)) - calls for model, calls in free.items()] == [4, 4])
    until(lambda: partly_scored(tmp_path / "home"))
    process.kill()
    process.communicate()
    stored = turnscore.export(1)
    played, scored = sum(bool(line["turns"]) for line in stored), sum(line["score"] is not None for line in stored)
    assert 0 < scored < played < 30
    gate.set()
    server.requests.clear()
    assert turnscore.json("resume")["status"] == "done"
    assert (len(server.calls("bot")), len(server.calls("judge"))) == (2 * (30 - played), 30 - scored)
    assert exported_scores(turnscore, 1) == list(wanted.items())


def test_ctrl_c_stops_the_task_and_reports_it(turnscore, serve, tmp_path):
    write_set(tmp_path, 3000, 1)
    server = serve()
    process = turnscore.start("run", "set.csv", *endpoint_flags(server.url), "--concurrency", 1)
    until(lambda: len(server.requests) > 20)
    process.send_signal(signal.SIGINT)
    assert "(stopped)" in process.communicate()[0]
    assert process.returncode == 1


def test_keys_reach_their_own_endpoint_and_nothing_else(turnscore, serve, tmp_path):
    write_set(tmp_path, 1, 1)
    server = serve(lambda r: error(401, f"Bad {r.headers['Authorization']}") if r.model == "judge" else tagged(r))
    keys = {"TURNSCORE_BOT_KEY": "secret-b\n", "TURNSCORE_JUDGE_KEY": "secret-j", "OPENAI_API_KEY": "secret-o"}
    done = turnscore("run", "set.csv", *endpoint_flags(server.url), exits=1, **keys)
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer secret-b", "Bearer secret-j"]
    assert "the API key is wrong" in done.stderr
    assert "secret-" not in done.stdout + done.stderr
    assert not any(b"secret-" in file.read_bytes() for file in (tmp_path / "home").iterdir() if file.is_file())


def test_missing_scores_fail_the_run_unless_allowed(turnscore, tmp_path):
    (tmp_path / "log.csv").write_text("question,ground_truth,historical_reply\nDays?,7 days,In 7 days\nWhy?,,Because\n")
    result = turnscore.json("run", "log.csv", "--recorded", exits=1)
    assert (result["failed_gates"], result["unscored"], result["judge"]) == (["max_missing"], 1, "key-content")
    assert turnscore.json("rescore", result["task"], "--max-missing", 1)["sessions"]["scored"] == 1
    assert [(line["score"], bool(line["error"])) for line in turnscore.export(1)] == [(2, False), (None, True)]


def test_a_command_says_when_the_store_is_held(turnscore, store):
    assert "is using the store" in turnscore("resume", exits=2).stderr


def test_demo_prints_a_list_of_tasks(turnscore):
    assert [task["scoring_success_rate"] for task in turnscore.json("demo")] == [1] * 6
