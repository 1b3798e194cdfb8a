import os
import time

from job import CASES, URL, answer

began = time.perf_counter()
import turnscore  # noqa: E402


def bot(messages):
    return answer(messages[-1]["content"])


def has_expected(turn):
    return turn.expected in turn.reply


def run():
    how = {"judge_url": URL, "judge_model": "judge"} if URL else {"checks": [has_expected]}
    return turnscore.run([{"question": question, "expected": expected} for question, expected in CASES], bot=bot, **how)


first = run()
if "AGAIN" in os.environ:
    between = time.perf_counter()
    turnscore.compare(first, run())
    print((time.perf_counter() - between) / (between - began))
else:
    print(first.figures["sessions"]["scored"])
