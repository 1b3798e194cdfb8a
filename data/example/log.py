"""Makes up the bot's last two whole weeks, in the current folder. In the second, the app's users got /v2.

It also makes up today, on which everyone has /v1 again.
"""

import csv
import json
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from bot import SHOP, answer

COLUMNS = ("conversation_id", "time", "channel", "topic", "rating", "question", "reply", "passages", "tool_calls")
A_DAY, TODAY = 20, date.today()
MONDAY = TODAY - timedelta(TODAY.weekday())


def rows(asked: list[list[str]], days: list[date], prefix: str) -> Iterator[list[object]]:
    chance = random.Random(1)
    for number in range(len(days) * A_DAY):
        day, turn = days[number // A_DAY], number % A_DAY
        channel, (topic, question) = ("web", "app")[number % 2], chance.choice(asked)
        said = answer(question, faulty=MONDAY - timedelta(7) <= day < MONDAY and channel == "app")
        rating = chance.choice((3, 4, 5, 5, 5) if said == answer(question, faulty=False) else (1, 2, 4))
        time = f"{day} {9 + turn // 2:02}:{chance.randrange(60):02}"
        evidence = (json.dumps(said[kind], ensure_ascii=False) for kind in ("passages", "tools"))
        yield [f"{prefix}{number + 1}", time, channel, topic, rating, question, said["answer"], *evidence]


FORTNIGHT = [MONDAY - timedelta(14 - number) for number in range(14)]
for language, shop in SHOP.items():
    for name, days, prefix in (("log", FORTNIGHT, "c"), ("today", [TODAY] * 3, "t")):
        with Path(f"{name}.{language}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows(shop["asked"], days, prefix)])
        print(file.name)
