"""A topic is a field wherever fields work."""

from contextlib import closing

import duckdb
import pytest
from sqlalchemy import text

from tests.logs.support import day, log_with, score, stored, traffic
from tests.store.releases import Release
from turnscore.core.logs.drivers import drivers_of
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.trend import Counts, period_of
from turnscore.core.store.archive import DATABASE
from turnscore.core.values.logs import Selection
from turnscore.core.workspace import open_store

WEEKS = Selection(day(0), day(6)), Selection(day(7), day(13))


def test_a_column_gives_the_topic_however_it_is_capitalised(store):
    log = log_with(
        store, traffic(0, 3, 1, "a", Topic="Returns") + traffic(0, 0, 2, "b", topic="Fans") + traffic(0, 1, 0)
    )
    score(store, log)
    split = Counts(store, log, field="topic").by_value()
    assert {name: (each.conversations, each.usable.value) for name, each in split.items()} == {
        "Returns": (4, 0.75),
        "Fans": (2, 0),
    }
    assert period_of(store, log, Selection(labels=("topic=Fans",))).conversations == 2
    assert log.fields == ["topic"] and {"topic": "Returns"} in [each.fields for each in stored(store, log)]


def test_a_fall_is_put_down_to_a_topic_and_not_to_a_field_that_goes_with_it(store):
    usual = [
        each for n in (0, 7) for lang in ("en", "zh") for each in traffic(n, 36, 4, lang, topic="Returns", lang=lang)
    ]
    log = log_with(store, usual + traffic(7, 0, 40, "new", topic="Fans", lang="zh"))
    score(store, log)
    (driver,) = drivers_of(store, log, *WEEKS)
    assert (driver.name, driver.shares, driver.rates) == ("topic=Fans", pytest.approx((0, 1 / 3)), (None, 0))


def test_a_field_that_accounts_for_the_fall_within_a_topic_is_named_too(store):
    def day(number, topic, channel):
        bad = 40 * ((number, topic, channel) == (7, "Returns", "app"))
        return traffic(number, 40 - bad, bad, topic + channel, topic=topic, channel=channel)

    days = (day(n, topic, channel) for n in (0, 7) for topic in ("Returns", "Fans") for channel in ("app", "web"))
    log = log_with(store, [each for conversations in days for each in conversations])
    score(store, log)
    assert [each.name for each in drivers_of(store, log, *WEEKS)] == ["topic=Returns", "channel=app"]


def test_shares_under_a_topic_hold_where_only_a_sample_was_sorted(store):
    web = [each for n in (0, 7) for each in traffic(n, 30, 0, "web", topic="Fans", channel="web")]
    app = traffic(0, 30, 0, topic="Fans", channel="app") + traffic(7, 0, 30, topic="Fans", channel="app")
    log = log_with(store, web + app)
    score(store, log)
    store.execute(text("UPDATE log_conversations SET topic_weight = 5"))
    (driver,) = drivers_of(store, log, *(Selection(week.first, week.last, ("topic=Fans",)) for week in WEEKS))
    assert (driver.name, driver.shares) == ("channel=app", (0.5, 0.5))


def test_no_topic_is_blamed_against_a_week_that_has_none(store):
    later = traffic(7, 10, 30, "a", topic="Returns") + traffic(7, 0, 40, "b", topic="Fans")
    log = log_with(store, traffic(0, 40, 40) + later)
    score(store, log)
    assert drivers_of(store, log, *WEEKS) == []


def test_a_topic_field_that_the_last_release_stored_becomes_the_topic(tmp_path):
    home = Release(2).unpacked(tmp_path)
    with duckdb.connect(home / DATABASE) as old:
        old.execute("UPDATE logs SET fields = list_append(fields, 'Topic')")
        old.execute(
            "UPDATE log_conversations SET labels = list_append(labels, 'Topic=a=b') WHERE 'channel=app' IN labels"
        )
    with closing(open_store(home)) as store:
        log = find_log(store, "Shop")
        split = Counts(store, log, field="topic").by_value()
        assert split == {"a=b": Counts(store, log, field="channel").by_value()["app"]} and "topic" in log.fields
