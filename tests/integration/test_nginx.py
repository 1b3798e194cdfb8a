"""nginx with TLS in front of the server, set up with the block in docs/hosting.md."""

import getpass
import grp
import os
import re
import socket
import ssl
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect

from tests.browser.dashboard import Dashboard, click
from tests.browser.test_accounts import PASSWORD, log_in
from tests.browser.test_sets import upload
from tests.integration.servers import installed, running
from tests.support import Command, endpoint_flags
from turnscore.core.paths import ROOT

LOG = "question,ground_truth,historical_reply\n退货几天？,7 天,7 天\nPrice?,20 euros,No idea\n"


def configuration(port, behind, folder):
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.DOTALL)[1]
    ours = {"listen 443": f"listen 127.0.0.1:{port}", "/etc/ssl": str(folder), ":8501": f":{behind}"}
    for documented, local in ours.items():
        assert documented in block
        block = block.replace(documented, local)
    buffers = "".join(f"{kind}_temp_path {folder / kind};" for kind in ("client_body", "proxy"))
    user = f"user {getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name};"  # its default group may not exist
    process = f"{user} daemon off; master_process off; pid {folder}/pid;"
    return f"{process} events {{}} http {{ access_log off; {buffers} {block} }}"


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    nginx, openssl = installed("programs/bin/nginx"), installed("programs/bin/openssl")
    folder, port = tmp_path_factory.mktemp("nginx"), Dashboard.free_port()
    request = "req -x509 -newkey rsa:2048 -noenc -keyout turnscore.key -out turnscore.pem -subj /CN=turnscore"
    subprocess.run([openssl, *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    turnscore = Command(folder)
    turnscore.start("accounts", "add", "lead", stdin=subprocess.PIPE).communicate(PASSWORD)
    token = turnscore("accounts", "token", "lead", "ci").stdout.strip()
    with Dashboard(browser, folder) as dashboard:
        (proxy := folder / "proxy").mkdir()
        (proxy / "nginx.conf").write_text(configuration(port, dashboard.port, folder))
        with running([nginx, "-e", "stderr", "-c", proxy / "nginx.conf"], proxy, lambda: listens(port)):
            yield SimpleNamespace(url=f"https://127.0.0.1:{port}", token=token, pem=str(folder / "turnscore.pem"))


def test_the_dashboard_logs_in_and_takes_an_upload(site, browser):
    with browser.new_context(locale="en-US", ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(f"{site.url}/sets")
        log_in(page, "lead")
        click(page, "New test set")
        assert page.url.startswith(f"{site.url}/sets")
        upload(page, shop=LOG.encode())
        click(page, "Create the test set")
        expect(page.get_by_role("heading", name="shop")).to_be_visible()
        assert {cookie["secure"] for cookie in context.cookies() if cookie["httpOnly"]} == {True}


def test_the_api_needs_a_token_and_takes_a_large_file(site):
    with httpx2.Client(
        base_url=f"{site.url}/api", verify=ssl.create_default_context(cafile=site.pem), timeout=120
    ) as api:
        assert api.get("/sets").status_code == 401
        api.headers["Authorization"] = f"Bearer {site.token}"
        set_id = api.post("/sets", json={"name": "Large"}).json()["id"]
        rows = "question\n" + "".join(f"{n} {'word ' * 1000}\n" for n in range(400))  # twice nginx's default limit
        assert api.post(f"/sets/{set_id}/import", files={"file": ("large.csv", rows)}).json()["added"] == 400
        assert api.get("/sets/", follow_redirects=True).url.scheme == "https"


def test_a_command_runs_through_the_server(site, turnscore, serve, tmp_path):
    (tmp_path / "log.csv").write_text(LOG, "utf-8")
    remote, trusting = ("--server", site.url), {"TURNSCORE_TOKEN": site.token, "SSL_CERT_FILE": site.pem}
    summary = turnscore.json(*remote, "run", "log.csv", *endpoint_flags(serve().url), **trusting)
    assert summary["sessions"]["scored"] == 2
    gated = ("run", "log.csv", "--recorded", "--min-usable", "90%", "--junit", "gates.xml")
    turnscore(*remote, *gated, exits=1, **trusting)
    assert "<failure" in (tmp_path / "gates.xml").read_text("utf-8")
    assert not (tmp_path / "home").exists()


def test_a_command_refuses_a_certificate_that_it_does_not_trust(site, turnscore):
    refused = turnscore("--server", site.url, "sets", "list", exits=2, TURNSCORE_TOKEN=site.token)
    assert "certificate" in refused.stderr
