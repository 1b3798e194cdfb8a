"""The job that every tool here is given: TOOL.py CASES [JUDGE_URL]. With no judge, a function checks each reply."""

import sys

COUNT, URL = int(sys.argv[1]), next(iter(sys.argv[2:]), None)
CASES = [(f"When does order {n} arrive?", f"in {n % 7 + 2} days") for n in range(COUNT)]
RUBRIC, CONCURRENCY = "The reply answers the question correctly and completely.", 64


def answer(question):
    return f"Your order arrives in {int(question.split()[3]) % 7 + 2} days."
