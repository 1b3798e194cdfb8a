import json
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.server import serve as serve_websocket

from tests.api.hosting import hosted, token_of
from tests.browser.dashboard import Dashboard
from tests.support import Command, endpoint_flags, make_task, scripts, tagged, until
from turnscore.core.cli import address, wire
from turnscore.core.cli.main import execute, main
from turnscore.core.cli.terminal import Terminal
from turnscore.core.paths import ROOT
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.i18n import UserError

pytestmark = pytest.mark.slow

LOG = "question,ground_truth,historical_reply\n退货几天？,7 天,7 天\nPrice?,20 euros,No idea\n"


@pytest.fixture
def url(store):
    """Of a server in this process, which holds the store of the `turnscore` fixture."""
    with hosted(store) as port, address.published(store.home, "127.0.0.1", port, False):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def elsewhere(tmp_path):
    """The command on a machine with a folder and a store of its own."""
    (tmp_path / "ci").mkdir()
    return Command(tmp_path / "ci")


@contextmanager
def impostor(handler, **options):
    with serve_websocket(handler, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"


def write_questions(command, count):
    (command.folder / "set.csv").write_text("question\n" + "".join(f"Question {n}?\n" for n in range(count)))


def test_a_server_answers_in_the_language_of_the_machine_that_asks(url, elsewhere):
    refused = elsewhere("compare", "8", "9", "--json", "--server", url, exits=2, LANG="zh_TW.UTF-8")
    assert ("任務" in refused.stderr, "task" in json.loads(refused.stdout)["error"]) == (True, True)


def test_commands_give_the_same_bytes_and_codes_either_way(url, turnscore, elsewhere):
    steps = [
        (1, "run log.csv --recorded --min-usable 0.9 --junit=gates.xml --json"),
        (0, "export 1 -obase.jsonl"),
        (0, "run log --recorded --baseline base.jsonl"),
        (0, "compare 1 2"),
        (0, "sets export log"),
        (2, "sets import 不存在.csv --name x --json"),
        (2, "export 1 -o absent/out.csv"),
        (2, "sets import --name"),
    ]
    for command in (turnscore, elsewhere):
        (command.folder / "log.csv").write_text(LOG, "utf-8")
    for code, line in steps:
        through, alone = (command(*line.split(), exits=code, COLUMNS="60") for command in (turnscore, elsewhere))
        assert through.stdout == alone.stdout
        assert code != 2 or through.stderr == alone.stderr != ""
    for name in ("gates.xml", "base.jsonl"):
        assert (turnscore.folder / name).read_bytes() == (elsewhere.folder / name).read_bytes()


def test_files_larger_than_a_piece_arrive_whole(url, turnscore, tmp_path):
    questions = [f"{n} " + "问" * 10_000 for n in range(90)]
    (tmp_path / "big.csv").write_text("\n".join(["question", *questions]), "utf-8")
    assert (tmp_path / "big.csv").stat().st_size > 2 * wire.PIECE
    turnscore("sets", "import", "big.csv", "--name", "Big")
    lines = turnscore("sets", "export", "Big").stdout.splitlines()
    assert [json.loads(line)["turns"][0]["question"] for line in lines] == questions
    backup = tmp_path / turnscore.json("backup")["file"]
    assert backup.read_bytes().startswith(b"PK") and stat.S_IMODE(backup.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["baseline.jsonl", "backup.zip"])
def test_output_that_breaks_off_leaves_the_old_file(url, store, tmp_path, monkeypatch, name):
    def command(options, console):
        console.write(options.output, chunks())

    def chunks():
        yield b"x" * wire.PIECE
        raise UserError("It has been deleted meanwhile.")

    monkeypatch.setattr("turnscore.core.cli.commands.export.run", command)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # the client would keep this process's Ctrl-C
    (tmp_path / name).write_text("kept")
    arguments = ["export", "1", "-o", str(tmp_path / name)]
    assert execute(arguments, Terminal(), store) == main(["--server", f"{url}/task?id=1", *arguments]) == 2
    assert (tmp_path / name).read_text() == "kept"
    assert main(["--server", f"{url}/task?id=1", "tasks"]) == 0


def test_the_commands_own_keys_apply_and_are_not_kept(url, turnscore, serve, store, caplog):
    write_questions(turnscore, 1)
    server = serve()
    keys = {"TURNSCORE_BOT_KEY": "secret-b", "OPENAI_API_KEY": "secret-o", "OPENAI_BASE_URL": server.url}
    turnscore("run", "set.csv", *endpoint_flags(server.url), **keys)
    turnscore("rescore", 1, TURNSCORE_JUDGE_KEY="secret-j")
    turnscore("rescore", 1)
    sent = [request.headers["Authorization"] for request in server.requests]
    assert sent[:3] == ["Bearer secret-b", "Bearer secret-o", "Bearer secret-j"] and "secret" not in str(sent[3])
    assert "secret-" not in caplog.text
    assert not any(b"secret-" in file.read_bytes() for file in store.home.iterdir() if file.is_file())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_stops_the_task_and_a_vanished_client_does_not(url, turnscore, serve, store, how, monkeypatch):
    monkeypatch.setattr("turnscore.core.background.window.GRACE_SECONDS", 0)
    write_questions(turnscore, 3)
    gate = threading.Event()
    server = serve(lambda request: gate.wait() and tagged(request))
    process = turnscore.start("run", "set.csv", *endpoint_flags(server.url))
    until(lambda: server.requests)
    process.send_signal(how)
    out = process.communicate()[0]
    gate.set()
    until(lambda: not control.work_on(store, 1))
    if how == signal.SIGINT:
        assert (process.returncode, get_task(store, 1).status) == (1, "stopped") and "(stopped)" in out
    else:
        assert get_task(store, 1).status == "done"


def test_a_member_runs_stored_endpoints_and_only_an_admin_gives_addresses(url, elsewhere, serve, store):
    server = serve()
    make_task(store, scripts(1), server.url)
    write_questions(elsewhere, 2)
    admin, member = token_of(store, "admin"), token_of(store, "member")
    run = ("--server", url, "run", "set.csv")
    assert "TURNSCORE_TOKEN" in elsewhere(*run, "--recorded", exits=2).stderr
    assert "TURNSCORE_TOKEN" in elsewhere(*run, "--recorded", exits=2, TURNSCORE_TOKEN="wrong").stderr
    refused = elsewhere.json(*run, *endpoint_flags(server.url), exits=2, TURNSCORE_TOKEN=member)
    assert "--bot-url needs an admin" in refused["error"]
    for flag, value in (("--cluster", ""), ("--simulator-model", "dearer")):
        refused = elsewhere.json(*run, "--bot", "bot", flag, value, exits=2, TURNSCORE_TOKEN=member)
        assert f"{flag} needs an admin" in refused["error"]
    assert "admin" in elsewhere("backup", "--server", url, exits=2, TURNSCORE_TOKEN=member).stderr
    elsewhere(*run, "--bot", "bot", "--judge", "judge", TURNSCORE_TOKEN=member, OPENAI_BASE_URL="http://[")
    elsewhere(*run, *endpoint_flags(server.url), TURNSCORE_TOKEN=f"{admin}\n")
    assert [task.author for task in list_tasks(store)[:2]] == ["admin", "member"]
    assert not (elsewhere.folder / "home").exists()


def test_the_server_reads_and_writes_no_file_of_its_own(url, elsewhere, tmp_path, monkeypatch):
    (tmp_path / "server").mkdir()
    (tmp_path / "server/theirs.csv").write_text(LOG, "utf-8")
    (elsewhere.folder / "log.csv").write_text(LOG, "utf-8")
    monkeypatch.chdir(tmp_path / "server")
    for line in ("run theirs.csv --recorded", "run log.csv --recorded --baseline theirs.csv"):
        assert "theirs.csv”" in elsewhere("--server", url, *line.split(), exits=2).stderr
    elsewhere("--server", url, "run", "log.csv", "--recorded", "--junit", "gates.xml")
    elsewhere("--server", url, "compare", 1, 1, "--output", "report.html")
    for line in ("serve", "restore theirs.csv", "cluster worker"):
        assert "cannot run through" in elsewhere("--server", url, *line.split(), exits=2).stderr
    assert [file.name for file in (tmp_path / "server").iterdir()] == ["theirs.csv"]


def test_a_client_lends_only_the_files_that_it_names(turnscore, tmp_path):
    for name in ("set.csv", "private.txt", "out.xml"):
        (tmp_path / name).write_text("kept")
    calls = [["read", "private.txt", 9], ["is_file", "private.txt"], ["write", "private.txt"], ["write", "set.csv"]]
    calls += [["read", "out.xml", 9], ["write", "turnscore-1.zip"], ["__init__"]]
    answers = []

    def handler(socket):
        for message in (["hello", wire.VERSION, ""], *calls):
            socket.send(json.dumps(message))
            answers.append(json.loads(socket.recv())[0])

    with impostor(handler) as url:
        assert "was lost" in turnscore("--server", url, "run", "set.csv", "--junit", "out.xml", exits=1).stderr
    assert answers == ["run"] + ["failed"] * len(calls)
    assert {file.read_text() for file in tmp_path.iterdir()} == {"kept"}


def test_whatever_has_a_dead_servers_port_is_told_nothing(turnscore, tmp_path):
    heard = []

    def handler(socket):
        socket.send(json.dumps(["hello", wire.VERSION, ""]))
        heard.extend(socket)

    with impostor(handler) as url:
        (tmp_path / "home").mkdir()
        (tmp_path / "home" / address.FILE_NAME).write_text(json.dumps({"url": url, "token": "dead", "proof": "p"}))
        assert turnscore.json("sets", "list", TURNSCORE_BOT_KEY="secret") == []
    assert heard == []
    assert address.find(tmp_path / "home") is None


def test_a_redirect_is_not_followed(url, elsewhere):
    def redirect(socket, request):
        response = socket.respond(307, "")
        response.headers["Location"] = f"ws{url[4:]}{wire.PATH}"
        return response

    with impostor(print, process_request=redirect) as moved:
        assert "307" in elsewhere("--server", moved, "sets", "list", exits=2).stderr


def test_plain_http_to_another_machine_needs_consent(url, elsewhere):
    other = url.replace("127.0.0.1", "127.1")  # this test's own server, under a name that is not known as loopback
    assert "--allow-http" in elsewhere("--server", other, "sets", "list", exits=2).stderr
    assert "refused" in elsewhere("--server", other, "--allow-http", "sets", "list", exits=2, no_proxy="*").stderr
    assert "https://" in elsewhere("--server", url.removeprefix("http://"), "sets", "list", exits=2).stderr


def test_the_client_imports_none_of_the_product(url):
    code = "import sys; from turnscore.core.cli.main import main; main(['sets', 'list']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert "Cases" in loaded
    assert not {"duckdb", "sqlalchemy", "fastapi", "starlette", "msgspec"} & set(loaded)


def test_commands_find_the_real_dashboard_and_outlive_it(turnscore, tmp_path):
    file = tmp_path / "home" / address.FILE_NAME
    with Dashboard(None, tmp_path):
        until(file.exists)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        through = turnscore("sets", "list").stdout
    assert file.exists()
    assert "Demo" in through and turnscore("sets", "list").stdout == through
