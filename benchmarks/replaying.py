"""How far a replay is from the live day: python -m benchmarks.replaying FILE [--url URL --model M]

FILE holds logged conversations. With no model, it counts what the replay's machinery loses. With one, that model
also rewrites the bot's side of a few conversations and judges both, which shows what is left to the judge's prompt.
"""

import argparse
import json
import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import to_builtins
from openai import OpenAI

import turnscore
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.scoring import conversations_of
from turnscore.core.store.log_scores import listed
from turnscore.core.values.logs import Selection
from turnscore.core.values.recorded import RecordedTools
from turnscore.core.workspace import open_store

TURNS = 4  # of each conversation that a model rewrites
BOT = """You are a customer-service assistant. Write only your next reply, on one line, in the customer's language.
"facts" is all that your systems returned. Choose and word things your own way."""


def logged(file, home):
    """As the log holds them, masked."""
    turnscore.log(file, bot="Whole", day="2026-12-07")
    store = open_store(home)
    keys = [each.key for each in listed(store, find_log(store, "Whole"), Selection())]
    cases = sorted((each.case for _, each in conversations_of(store, keys)), key=lambda case: case.session_id)
    store.close()
    return cases


def by_questions(cases):
    """Each turn, by the user's messages up to it."""
    asked = ([turn for turn in case.turns if turn.question] for case in cases)
    return {tuple(t.question for t in turns[: n + 1]): turns[: n + 1] for turns in asked for n in range(len(turns))}


def said_by_user(messages):
    return tuple(each["content"] for each in messages if each["role"] == "user")


def machinery(cases):
    """A bot that does just what was logged should come back with the same conversations."""
    turns = by_questions(cases)

    def echo(messages, tool_result):
        turn = turns[said_by_user(messages)][-1]
        calls = turn.evidence.tools or ()
        tools = [{"name": c.name, "arguments": c.arguments, "result": tool_result(c.name, c.arguments)} for c in calls]
        return {"reply": turn.historical_reply, "tools": tools, "handed_over": turn.evidence.handed_over}

    result = turnscore.forecast("Whole", bot=echo, sample=len(cases), checks=["not-contains: ☃"], judge="key-content")
    a, b = (turnscore.task(result.figures[side]["task"]).turns for side in "ab")
    shown = [side.groupby("session_id").apply(lambda rows: _shown(rows["reply"], rows["tools"])) for side in (a, b)]
    masked = sum(any("[" in (turn.question or "") for turn in case.turns) for case in cases)
    print(f"{(shown[0] == shown[1]).sum()} of {len(cases)} come back the same; {masked} have a masked question")


def _shown(replies, tools):
    return json.dumps([(reply, calls or []) for reply, calls in zip(replies, tools, strict=True)])


def other_runs(cases):
    """Where a job was run twice (IDs such as job-0 and job-1), the calls of one run are put to the other's results."""
    jobs, found = defaultdict(list), Counter()
    for case in cases:
        jobs[case.session_id.rpartition("-")[0]].append([turn.evidence.tools or () for turn in case.turns])
    for own, other in (pair for runs in jobs.values() if len(runs) == 2 for pair in (runs, runs[::-1])):
        for number, calls in enumerate(other):
            recorded = RecordedTools(own, number)
            for call in calls:
                given = recorded.result(call.name, call.arguments)
                found["none" if given is None else "the true result" if given == call.result else "another"] += 1
    if found:
        print("Calls of a second run get:", dict(found))


def rewritten(cases, options):
    client, turns = OpenAI(base_url=options.url, api_key="none", timeout=3600), by_questions(cases)

    def bot(messages, tool_result):
        """It knows what the live bot knew: the tools' results, or with no tools, what that bot went on to say."""
        so_far = turns[said_by_user(messages)]
        tools = to_builtins([call for turn in so_far for call in turn.evidence.tools or ()])
        facts = tools if has_tools else [turn.historical_reply for turn in so_far]
        data = json.dumps({"facts": facts, "conversation": messages}, ensure_ascii=False)
        asked = [{"role": "system", "content": f"{BOT}\n{options.policy}"}, {"role": "user", "content": data}]
        reply = client.chat.completions.create(model=options.model, messages=asked).choices[0].message.content
        return {"reply": reply, "tools": to_builtins(so_far[-1].evidence.tools or ())}

    has_tools = any(turn.evidence.tools for case in cases for turn in case.turns)
    rows = [
        {"session_id": case.session_id, "question": turn.question, "reply": turn.historical_reply}
        | {"tool_calls": json.dumps(to_builtins(turn.evidence.tools or ()))}
        for case in cases
        for turn in case.turns[:TURNS]
    ]
    turnscore.log(rows, bot="Cut", day="2026-12-07")
    judge = {"judge_url": options.url, "judge_model": options.model, "timeout": 3600}
    result = turnscore.forecast("Cut", bot=bot, sample=options.sample, **judge)
    print(result, result.cases.to_json(orient="records", force_ascii=False, indent=1), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--url")
    parser.add_argument("--model")
    parser.add_argument("--sample", type=int, default=15)
    parser.add_argument("--policy", default="", help="the live bot's system prompt")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["TURNSCORE_HOME"] = home
        cases = logged(options.file, Path(home))
        if options.url:
            rewritten(cases, options)
        else:
            machinery(cases)
            other_runs(cases)
