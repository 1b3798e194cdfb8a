"""What ten times the sessions costs each command, in time and peak memory: python -m benchmarks.growth [SESSIONS]"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import workload
from tests.support import Command, endpoint_flags, fake_endpoint


def measure(sessions: int, url: str) -> Iterator[tuple[str, float, int]]:
    steps = {
        "sets import": ["sets", "import", "set.csv", "--name", "set"],
        "run": ["run", "set", *endpoint_flags(url), "--concurrency", 32],
        "rescore": ["rescore", 1],
        "export": ["export", 1, "-o", "results.jsonl"],
        "export to XLSX": ["export", 1, "-o", "results.xlsx"],
    }
    with TemporaryDirectory() as folder:
        with Path(folder, "set.csv").open("w", newline="", encoding="utf-8") as file:
            workload.write(file, workload.sessions(sessions, 5))
        for name, arguments in steps.items():
            start = time.perf_counter()
            _, status, usage = os.wait4(Command(Path(folder)).start(*arguments, output=subprocess.DEVNULL).pid, 0)
            assert status == 0, name
            yield name, time.perf_counter() - start, usage.ru_maxrss // 1024


def main(sessions: str = "1000") -> None:
    with fake_endpoint() as url:
        small, large = (list(measure(int(sessions) * times, url)) for times in (1, 10))
    print("| Command | Seconds | Ten times the sessions | Ratio | MB | Ten times the sessions | Ratio |\n" + "|---" * 7)
    for (name, seconds, size), (_, longer, larger) in zip(small, large, strict=True):
        times = f"{seconds:.1f} | {longer:.1f} | {longer / seconds:.1f}"
        print(f"| {name} | {times} | {size} | {larger} | {larger / size:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
