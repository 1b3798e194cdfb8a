"""The wheel, installed outside the checkout."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from turnscore.core.paths import ROOT


@pytest.mark.slow
def test_the_wheel_is_one_package_that_runs_the_demo(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"turnscore"}
    assert {"turnscore/app.py", "turnscore/.streamlit/config.toml", "turnscore/pages/style.css"} <= set(names)

    launch = "from turnscore.core.cli.main import run_and_exit; run_and_exit()"
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-v", "-c", launch, "demo", "--json"], cwd=tmp_path, env=env, capture_output=True
    )
    assert [task["status"] for task in json.loads(done.stdout)] == ["done"] * 6
    assert str(ROOT / "core").encode() not in done.stderr


def test_a_project_keeps_its_own_core_and_pages(tmp_path):
    (tmp_path / "core.py").write_text("OWN = True")
    code = (
        "import sys; from importlib.util import find_spec; before = list(sys.path);"
        "import turnscore.core.cli.main, core; print(core.OWN, find_spec('pages'), sys.path == before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "True None True\n"


@pytest.mark.slow
def test_importing_the_package_loads_nothing_and_a_run_leaves_the_process_as_it_was(tmp_path):
    code = """
import gc, logging, os, signal, sys, threading
def state():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    hooks = sys.stdout, sys.excepthook, threading.excepthook, logging.getLogRecordFactory()
    return handlers, hooks, list(sys.path), list(logging.root.handlers), gc.get_threshold(), gc.isenabled(), os.getcwd()
before = state()
import turnscore
assert [name for name in sys.modules if name.startswith("turnscore")] == ["turnscore"]
result = turnscore.run([{"question": "Hi"}], bot=lambda messages: "Hello", checks=["contains: Hello"])
print(result.passed, state() == before)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "True True\n", done.stderr


def test_the_tests_run_on_the_versions_that_users_get():
    def pins(name):
        return set(re.findall(r"^\S+==\S+", (ROOT / name).read_text("utf-8"), re.MULTILINE))

    assert set() < pins("requirements.txt") < pins("tests/requirements.txt")
