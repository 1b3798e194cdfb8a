"""The CPU and wall time that `turnscore run` takes to replay a file through each bot platform.

    python -m benchmarks.platforms FILE.csv [CHARACTERS_AN_EVENT [ROUNDS]]

The servers are the test suite's, in this process, so they count towards wall time alone, and a stream
costs them more too. Each reply is 40 characters, by default streamed two at a time where the platform streams.
A fake model judges. The best round is shown, with its ratio to the OpenAI-compatible bot's.
"""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bots import platforms
from tests.bots.platforms import FAKES, KEY, Fake
from tests.support import Command, Server, serve_verdict
from turnscore.core.cli.run_flags import FIELD_FLAGS


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay(path: Path, platform: type[Fake]) -> tuple[float, float]:
    fake = platform(say=lambda questions: (questions[-1] * 40)[:40])
    with TemporaryDirectory() as folder, Server(fake) as bot, Server(lambda call: serve_verdict(call, 2)) as judge:
        flags = ["--bot-kind", fake.kind, "--bot-url", bot.url, "--judge-url", judge.url, "--judge-model", "judge"]
        for name, value in fake.options:
            flags += ["--stream"] if name == "stream" else [FIELD_FLAGS[name][0], value]
        cpu, wall = children_cpu(), time.perf_counter()
        result = Command(Path(folder)).json("run", path, *flags, TURNSCORE_BOT_KEY=KEY)
        assert result["replies"]["scored"] == len(bot.requests), result
        return children_cpu() - cpu, time.perf_counter() - wall


def main(path: str, characters: str = "2", rounds: str = "1") -> None:
    platforms.TOKEN_CHARS, baseline = int(characters), None
    for platform in FAKES:
        cpu, wall = map(min, zip(*(replay(Path(path).resolve(), platform) for _ in range(int(rounds))), strict=True))
        base_cpu, base_wall = baseline = baseline or (cpu, wall)
        figures = f"CPU {cpu:6.2f} s {cpu / base_cpu:5.2f} ×   wall {wall:6.2f} s {wall / base_wall:5.2f} ×"
        print(f"{platform.__name__:<16}{figures}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
