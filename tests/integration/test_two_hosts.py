"""A cluster on two hosts, set up as docs/cluster.md says. Each host is a network namespace, which takes root."""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import endpoint_flags, until
from turnscore.core.paths import ROOT

TURNSCORE = Path(sys.executable).with_name("turnscore")
OFFICE, LAB = "10.99.0.1", "10.99.0.2"
SCHEDULER = f"tls://{OFFICE}:8786"


class Host:
    def __init__(self, stack, folder):
        self.name, self._stack, self._folder = f"ts{uuid.uuid4().hex[:8]}", stack, folder
        ip("netns", "add", self.name)
        stack.callback(ip, "netns", "delete", self.name)
        ip("-n", self.name, "link", "set", "lo", "up")

    def start(self, *command, pem="cluster.pem"):
        """Returns the process, and a function that reads its output so far."""
        log = self._folder / f"{uuid.uuid4().hex}.log"
        environment = os.environ | {"TURNSCORE_CLUSTER_PEM": str(self._folder / pem)}
        with log.open("w") as output:
            options = {"cwd": self._folder, "env": environment, "stdout": output, "stderr": subprocess.STDOUT}
            process = subprocess.Popen(["ip", "netns", "exec", self.name, *map(str, command)], **options)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process, lambda: log.read_text("utf-8")

    def run(self, *arguments, **options):
        process, output = self.start(TURNSCORE, *arguments, "--json", **options)
        return process.wait(180), output()


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


@pytest.fixture
def hosts(tmp_path):
    if not shutil.which("ip") or os.geteuid():
        pytest.skip("network namespaces need root, and iproute2")
    with ExitStack() as stack:
        office, lab = Host(stack, tmp_path), Host(stack, tmp_path)
        ip("link", "add", "wire", "netns", office.name, "type", "veth", "peer", "wire", "netns", lab.name)
        for host, address in ((office, OFFICE), (lab, LAB)):
            ip("-n", host.name, "address", "add", f"{address}/24", "dev", "wire")
            ip("-n", host.name, "link", "set", "wire", "up")
        yield office, lab


def test_a_worker_on_another_host_plays_a_bot_that_only_it_can_reach(hosts, tmp_path):
    office, lab = hosts
    make_pem = re.search(r"^\(umask.*", (ROOT / "docs/cluster.md").read_text("utf-8"), re.MULTILINE)[0]
    for command in (make_pem, make_pem.replace("cluster.pem", "other.pem")):
        subprocess.run(command, shell=True, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "cases.csv").write_text("question\n" + "".join(f"Question {n}\n" for n in range(40)))

    _, endpoint = lab.start(sys.executable, ROOT / "benchmarks/fake_endpoint.py")
    _, scheduler = office.start(TURNSCORE, "cluster", "scheduler", "tls://0.0.0.0:8786")
    until(lambda: "Scheduler at" in scheduler() and endpoint().strip())
    lab.start(TURNSCORE, "cluster", "worker", SCHEDULER)
    until(lambda: f"tls://{LAB}:" in scheduler())
    run = ["run", "cases.csv", *endpoint_flags(endpoint().strip()), "--retries", "0"]

    code, output = office.run(*run, "--cluster", SCHEDULER)
    assert code == 0, output
    assert json.loads(output[output.index("{") :])["sessions"]["scored"] == 40
    assert office.run(*run)[0] == 1  # the bot is on the other host's loopback
    code, output = office.run(*run, "--cluster", SCHEDULER, pem="other.pem")
    assert code and "cluster" in output.lower(), output
