#!/usr/bin/env python3
"""Time a Python function's evaluation in turnscore and its peers, each in a new process and an empty folder.

  python_speed.py --turnscore .venv/bin/python --inspect VENV/bin/python --deepeval … --pydantic-evals …

Name only the tools you have. Peers: `pip install inspect-ai openai`, `deepeval`, or `pydantic-evals openai`.
DeepEval reports to its makers unless told not to, so run with loopback only:
  unshare -rn sh -c 'ip link set lo up && python_speed.py ...'
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from compare import endpoint, stats

TOOLS = ("turnscore", "inspect", "deepeval", "pydantic_evals")
SCRIPTS = Path(__file__).resolve().parent / "peers/python"


def measure(python: str, tool: str, *job: object, **environment: str) -> tuple[float, float, float]:
    """Its seconds, its CPU seconds, and the number that it printed last."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        env = os.environ | {"TURNSCORE_HOME": folder, "DEEPEVAL_TELEMETRY_OPT_OUT": "1"} | environment
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        command, start = [python, SCRIPTS / f"with_{tool}.py", *map(str, job)], time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, env=env, stdout=output).pid, 0)
        seconds = time.perf_counter() - start
        assert not status, f"{tool} failed"
        output.seek(0)
        return seconds, usage.ru_utime + usage.ru_stime, float(output.read().split()[-1])


def race(pythons: dict[str, str], runs: int, cases: int, url: str | None = None) -> None:
    """The tools take turns, and each round gives a ratio."""
    rounds = []
    for _ in range(runs):
        rounds.append({})
        for tool, python in pythons.items():
            *rounds[-1][tool], scored = measure(python, tool, cases, *[url] * bool(url))
            calls = sum(count for name, count in stats(url).items() if name.endswith("_calls")) if url else cases
            assert scored == calls == cases, f"{tool} scored {scored} of {cases} cases, in {calls} calls"
    for tool in pythons:
        line = f"{cases} cases, {'a fake judge' if url else 'no model'}, {tool}:"
        for index, unit in enumerate(("s", "CPU s")):
            ratios = [each[tool][index] / each["turnscore"][index] for each in rounds]
            line += f"  {median(each[tool][index] for each in rounds):.2f} {unit},"
            line += f" {median(ratios):.2f} times ours ({min(ratios):.2f} to {max(ratios):.2f})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for tool in TOOLS:
        flag = f"--{tool.replace('_', '-')}"
        parser.add_argument(flag, type=os.path.abspath, required=tool == "turnscore", metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--judged", type=int, default=2000, metavar="CASES", help="0 leaves that job out")
    options = parser.parse_args()
    pythons = {tool: python for tool in TOOLS if (python := getattr(options, tool))}
    for tool, python in pythons.items():  # so that each has compiled its modules
        measure(python, tool, 1)
    race(pythons, options.runs, 60)
    shares = [measure(options.turnscore, "turnscore", 60, AGAIN="1")[2] for _ in range(options.runs)]
    print(
        f"A second run with its comparison: {median(shares):.2f} of the first ({min(shares):.2f} to {max(shares):.2f})"
    )
    if options.judged:
        with endpoint() as url:
            race(pythons, options.runs, options.judged, url)


if __name__ == "__main__":
    main()
