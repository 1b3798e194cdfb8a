"""Commands forked from a process that has their modules loaded, which saves most of a second each."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import ExitStack
from tempfile import NamedTemporaryFile
from types import ModuleType

import pytest

LOADED = ["tests.forking", "turnscore.core.cli.commands.run", "turnscore.core.cli.client"]

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(LOADED)


def run_forked(arguments, folder, environment):
    """`turnscore` in a process of its own, which differs from a new one only in what it has yet to import."""
    with ExitStack() as stack:
        files = [stack.enter_context(NamedTemporaryFile("r", encoding="utf-8")) for _ in ("stdout", "stderr")]
        process = context.Process(target=_run, args=(arguments, folder, environment, [file.name for file in files]))
        with pytest.MonkeyPatch.context() as patch:  # the child would run `__main__`, which may be an AppTest's script
            patch.setitem(sys.modules, "__main__", ModuleType("__main__"))
            process.start()
        stack.callback(process.kill)
        process.join(180)
        return subprocess.CompletedProcess(arguments, process.exitcode, *(file.read() for file in files))


def _run(arguments, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.argv = ["turnscore", *arguments]
    from turnscore.core.cli.main import run_and_exit

    run_and_exit()
