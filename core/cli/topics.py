"""What the commands on topics share: their flags, waiting for a run, and the tables."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from turnscore.core.analysis.formats import EMPTY, percent, percent_within
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.tables import Table
from turnscore.core.store.sets import find_set
from turnscore.core.store.topics import list_topics
from turnscore.core.topics import finding
from turnscore.core.topics.coverage import coverage_of, records
from turnscore.core.topics.ranking import MARKS, NO_TOPIC, RankedTopic, rank
from turnscore.core.values.i18n import Message, Text
from turnscore.core.values.logs import Log, Selection

LAYOUT = "{:>8}{:>15}{:>8}{:>24}{:>7}  {}"
HEADER = (
    Message("unusable"),
    Message("conversations"),
    Message("share"),
    Message("usable (95% interval)"),
    Message("cases"),
    Message("topic"),
)


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", type=flags.filled, help="the test set to hold against the traffic (the bot's linked sets)"
    )


def set_id_of(console: Console, options: Namespace) -> int | None:
    return find_set(console.store, options.set).id if options.set else None


def add_topic_name(parser: ArgumentParser) -> None:
    parser.add_argument("topic", type=flags.filled, metavar="TOPIC")
    parser.add_argument("--bot", required=True, type=flags.filled, metavar="NAME")
    flags.add_json(parser)
    parser.set_defaults(creates_store=False)


def await_sorting(console: Console, log: Log) -> bool:
    """Whether nothing was left unsorted. Ctrl-C stops the run and keeps what it has."""
    _, work = finding.latest_run(console.store, log)
    try:
        if work:
            console.follow(work, Message("Topics"))
    except KeyboardInterrupt:
        finding.stop(console.store, log)
        if work:
            work.finished.wait()
    latest, _ = finding.latest_run(console.store, log)
    if setback := finding.setback(latest):
        console.note(setback)
    return not setback


def show_topics(console: Console, log: Log, days: Selection, set_id: int | None) -> None:
    ranking, coverage = rank(console.store, log, days), coverage_of(console.store, log, set_id)

    def line(topic: RankedTopic) -> Sequence[Text]:
        rate, name = topic.usable, topic.name or NO_TOPIC
        return (
            EMPTY if topic.unusable is None else f"{topic.unusable:,.0f}",
            f"{topic.period.conversations:,}",
            percent(topic.share.value),
            percent_within(rate.value, rate.interval) if rate else EMPTY,
            f"{coverage.cases[topic.name]:,}",
            Message("{name} ({mark})", name=name, mark=MARKS[topic.mark]) if topic.mark else name,
        )

    table = f"{ranking.days.first} – {ranking.days.last}", Table(LAYOUT, [HEADER, *map(line, ranking.rows)])
    console.show(records(ranking, coverage), *table if ranking.rows else [Message("No conversations match.")])
    for caveat in (*ranking.caveats, *coverage.caveats):
        console.note(caveat)


def show_list(console: Console, log: Log) -> None:
    topics = list_topics(console.store, log)
    record = [{"topic": each.name, "description": each.description} for each in topics]
    console.show(record, *(f"{each.name}  {each.description}".rstrip() for each in topics))
