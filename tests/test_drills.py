"""The quick ones of `benchmarks.drills`, which do their own asserting."""

import random

import pytest
from sqlalchemy import text

from benchmarks.drills import endpoints, kills, limits, upgrades
from turnscore.core.store.tables.schedules import scheduled_tasks

pytestmark = pytest.mark.slow


def test_a_killed_run_goes_on_with_nothing_lost_or_paid_for_twice(turnscore):
    kills.kill_a_run(turnscore, random.Random(0), count=100)


def test_a_killed_import_is_whole_or_absent(turnscore):
    kills.kill_an_import(turnscore, random.Random(0), count=500)


def test_a_killed_upgrade_is_whole_or_absent(turnscore):
    upgrades.kill_an_upgrade(turnscore, random.Random(0), rows=100_000)


def test_a_bot_that_misbehaves_costs_only_those_sessions(turnscore):
    endpoints.meet_a_bad_bot(turnscore)


@pytest.mark.parametrize("name", ["many-columns.csv", "many-rows.csv"])
def test_millions_of_cells_are_refused_within_the_memory_cap(turnscore, name):
    limits.pass_a_set_limit(turnscore, name)


def test_the_memory_limit_counts_rows_that_are_still_being_added(store):
    """Short of this, the largest import of the limits drill crashes DuckDB."""
    with store.write():
        store.insert_many(scheduled_tasks, ({"task_id": n} for n in range(100_000)))
        limit = store.scalar(text("SELECT current_setting('memory_limit')"))
    assert float(limit.removesuffix(" MiB")) > 130
