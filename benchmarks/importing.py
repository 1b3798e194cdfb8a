"""How the CPU of `logs import` grows with the log.

python -m benchmarks.importing [CONVERSATIONS]
"""

import json
import os
import random
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

A_FILE = 10_000  # conversations, which come to 33 MB
START = 1_767_571_200  # 2026-01-05


def write_files(folder: Path, count: int) -> list[Path]:
    """Conversations of three turns of 1 KB, a thousand a day. One in ten holds a phone number."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(2, 8))) for _ in range(5_000)]

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length // 6))

    def line(number: int) -> str:
        turns = [{"question": text(200), "reply": text(800)} for _ in range(3)]
        if number % 10 == 0:
            turns[0]["question"] += f" My number is 138{chance.randrange(10**8):08}."
        return json.dumps({"id": f"c-{number}", "time": START + number * 86, "channel": "web", "turns": turns}) + "\n"

    paths = []
    for first in range(0, count, A_FILE):
        paths.append(path := folder / f"{first}.jsonl")
        path.write_text("".join(map(line, range(first, min(first + A_FILE, count)))))
    return paths


def cpu_of(home: Path, paths: list[Path], together: bool) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for files in [paths] if together else zip(paths):
        command = [Path(sys.executable).with_name("turnscore"), "logs", "import", *files, "--bot", "Shop"]
        subprocess.run(command, env=os.environ | {"TURNSCORE_HOME": str(home)}, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(most: int = 200_000) -> None:
    with TemporaryDirectory() as folder:
        paths = write_files(Path(folder), most)
        for name, together in (("In one command", True), ("A command a file", False)):
            small, large = (
                cpu_of(Path(folder, f"{name} {len(files)}"), files, together)
                for files in (paths[: max(len(paths) // 10, 1)], paths)
            )
            print(f"{name}: {small:.1f} and {large:.1f} CPU s, {large / small:.1f} times", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
