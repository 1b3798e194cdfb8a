"""The manual's commands work, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.api.hosting import hosted, token_of
from tests.knowledge import documents
from tests.support import make_task, run_task, scripts
from tests.tasks import simulating
from turnscore.core.cli.main import execute
from turnscore.core.cli.parsing import parse
from turnscore.core.cli.terminal import Terminal
from turnscore.core.endpoints.profiles import version_for
from turnscore.core.files.writing import write_table
from turnscore.core.paths import ROOT
from turnscore.core.values.endpoints import Endpoint

PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These stay up, or need a cluster or a platform's own service, and are only parsed here.
# test_gate.py and test_operations.py run `serve`, and test_cluster.py runs `cluster`.
NOT_RUN = re.compile(r"turnscore (serve|cluster|--port)|--cluster|--bot-kind")
ROWS = [("question", "ground_truth", "historical_reply", "score"), ("refunds", "About refunds", "About refunds", "2")]


def blocks(text):
    return re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(text):
    lines = "".join(blocks(text)).replace("\\\n", "").splitlines()
    return [found[1] for line in lines if (found := re.match(r"(?:\w+=\S+ )?(turnscore .*)", line))]


RUN_HERE = [
    path for path, text in PAGES.items() if commands(text) and "tutorial" not in path.name
]  # it has its own test


@pytest.fixture
def url(store, serve, tmp_path, monkeypatch):
    """Sets up the files, bots and judges that the examples name."""

    def handler(request):
        if request.model in ("bot", "support"):
            return f"About {request.last}"
        return (documents.write_cases if "passage" in request.data else simulating.cast())(request)

    address = serve(handler).url
    version_for(store, "bot", Endpoint(url=address, model="bot"), "Shop bot")
    version_for(store, "judge", Endpoint(url=address, model="judge"), "Our judge")
    monkeypatch.chdir(tmp_path)
    for name in ("cases.csv", "calls.csv", "labelled.csv", "faq.xlsx", "refunds.xlsx"):
        (tmp_path / name).write_bytes(write_table(ROWS[0], ROWS[1:] * 12, name.partition(".")[2]))
    (tmp_path / "scenarios.csv").write_text("scenario,expected_outcome\nA late parcel,A new date is given\n")
    (tmp_path / "manual.pdf").write_bytes(documents.pdf([(9, 700, documents.manual("kettle", 1).decode())]))
    (tmp_path / "faq.html").write_bytes(documents.manual("tent", 400).replace(b"\n", b"<p>"))
    return address


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda path: path.name)
def test_the_commands_work(page, store, url, turnscore, monkeypatch):
    monkeypatch.setattr(Terminal, "secret", lambda *_: "a long enough password")
    for line in commands(PAGES[page]):
        filled = re.sub(r"http://localhost:8000/v1|\$URL", url, line).replace("$MODEL", "judge")
        arguments = shlex.split(filled, comments=True)[1:]
        if NOT_RUN.search(line):
            assert parse(["serve", *arguments] if arguments[0].startswith("-") else arguments, 80).run, line
        elif arguments[0] == "--server":
            with hosted(store) as port:
                turnscore("--server", f"http://127.0.0.1:{port}", *arguments[2:], TURNSCORE_TOKEN=token_of(store, "ci"))
        else:
            if arguments[0] == "restore":
                store.close()
            assert execute(arguments, Terminal(), store) == 0, line


@pytest.mark.skipif(not shutil.which("curl"), reason="the example uses curl")
@pytest.mark.slow
def test_the_api_example_works(store, url, tmp_path):
    for _ in range(6):  # so that the new set and task are number 7
        run_task(store, make_task(store, scripts(1), url, set_id=1, judge=False))
    env = os.environ | {"TURNSCORE_TOKEN": token_of(store, "admin")}
    with hosted(store) as port:
        script = blocks(PAGES[ROOT / "docs/api.md"])[0].replace(
            "https://turnscore.example.com", f"http://127.0.0.1:{port}"
        )
        script = script.replace("/sets/3/", "/sets/7/").replace('"set_id": 3', '"set_id": 7')
        script = re.sub(
            r"^(api /tasks/7) +#.*", r"""until \1 | grep -q '"done"'; do :; done""", script, flags=re.MULTILINE
        )
        subprocess.run(["bash", "-ec", script], env=env, check=True, timeout=60)
    assert (tmp_path / "nightly.xlsx").read_bytes().startswith(b"PK")


def test_links_lead_somewhere():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", PAGES[path], re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page, text in PAGES.items():
        for link in re.findall(r"\]\((?!http)([^)]+)\)", text):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {link}"


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in PAGES[ROOT / "README.md"]] == []
