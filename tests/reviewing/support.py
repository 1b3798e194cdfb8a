"""Recorded tasks whose key-content scores are known."""

from tests.support import make_task, run_task, scoring_of
from turnscore.core.values.cases import Case, ScriptTurn

REPLIES = {2: "Apples and pears.", 1: "Apples.", 0: "No idea."}


def answers(scores, **fields):
    return [Case((ScriptTurn(f"Question {n}", "apples pears", REPLIES[s]),), **fields) for n, s in enumerate(scores, 1)]


def judged(store, scores, **fields):
    task = make_task(store, answers(scores, **fields))
    assert [session.judge_score for session in run_task(store, task)] == scores
    return scoring_of(store, task)
