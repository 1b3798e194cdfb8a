"""`turnscore schedules`. They run on time only while the server does."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from turnscore.core.analysis.comparing.gates import parse_rate
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.outcome import await_tasks
from turnscore.core.schedules import editing, outbox, scheduler
from turnscore.core.schedules.settings import add_with, edit_with, settings_of
from turnscore.core.schedules.wording import RESULTS, plan_terms, times_of
from turnscore.core.store.database import Store
from turnscore.core.store.schedules import list_schedules
from turnscore.core.values.i18n import Joined, Language, Message, Text
from turnscore.core.values.schedules import Schedule
from turnscore.core.workspace import team_zone

VERSIONED = "NAME follows its latest version, and NAME@2 stays at that one"
# By flag: what it takes, how that is read, and its help.
SETTINGS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "cron": ("CRON", flags.filled, f"when it runs, in the team's time zone ('{editing.NIGHTLY}')"),
    "task": ("TASK", flags.filled, "take the plan from this task"),
    "set": ("SET", flags.filled, "run this stored test set"),
    "log": ("BOT", flags.filled, "score this bot's live traffic, or with --bot forecast on it"),
    "sample": (
        "N",
        flags.count,
        f"conversations of the log to score a day ({editing.DEFAULT_SAMPLE}), or to replay in all",
    ),
    "bot": ("NAME", flags.filled, VERSIONED),
    "against": ("NAME", flags.filled, "a forecast's side A is a replay of this bot"),
    "judge": ("NAME", flags.filled, f"{VERSIONED}; or key-content"),
    "rule": ("NAME", flags.filled, VERSIONED),
    "tag": ("TAG", flags.filled, "only the cases that have this tag"),
    "repeats": ("K", int, "play each case K times (1)"),
    "max-turns": ("N", int, "the turn limit of a simulated session"),
    "concurrency": ("N", int, "sessions at the bot at once"),
    "judge-concurrency": ("N", int, "the judge's calls at once"),
    "max-cost": ("AMOUNT", float, "the spending cap of each run"),
    "min-usable": ("RATE", parse_rate, "alert below this usable rate: 0.9 or 90%%"),
    "max-missing": ("N", flags.count, "alert with more failed or unscored sessions (0)"),
    "max-failed-checks": ("N", flags.count, "alert with more failed checks (0)"),
}
UNSETTABLE = (
    "sample",
    "against",
    "where",
    "tag",
    "checks",
    "concurrency",
    "judge-concurrency",
    "max-cost",
    "min-usable",
)


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True)

    def action(name: str, act: Callable[[Namespace, Console], int]) -> ArgumentParser:
        added = actions.add_parser(name, help=act.__doc__, description=act.__doc__, argument_default=SUPPRESS)
        if name not in ("add", "list"):
            added.add_argument("schedule", metavar="SCHEDULE", help="its name or ID")
        flags.add_json(added)
        added.set_defaults(act=act, creates_store=False)
        return added

    adding = action("add", _add)
    adding.add_argument("name", metavar="NAME")
    _add_settings(adding)
    action("list", _list)
    changing = action("edit", _edit)
    changing.add_argument("--name", help="a new name")
    _add_settings(changing)
    changing.add_argument("--unset", action="append", choices=UNSETTABLE, help="do without it; repeatable")
    action("pause", _pause)
    action("resume", _resume)
    action("run", _run)
    action("delete", _delete)


def run(options: Namespace, console: Console) -> int:
    return int(options.act(options, console))


def _add_settings(parser: ArgumentParser) -> None:
    for flag, (takes, read, meaning) in SETTINGS.items():
        parser.add_argument(f"--{flag}", type=read, metavar=takes, help=meaning)
    parser.add_argument(
        "--check", dest="checks", action="append", metavar="'TYPE: VALUE'", help="beside the rule's; repeatable"
    )
    parser.add_argument("--where", action="append", metavar="FIELD=VALUE", help="forecast on only these; repeatable")
    parser.add_argument("--test-system", action="store_true", help="a forecast's bots may run their own tools")
    kind = parser.add_mutually_exclusive_group()
    for flag, task_type, meaning in (
        ("--replay", "replay", "ask the bot the set's questions (the default)"),
        ("--simulate", "simulation", "a model plays the user of each scenario"),
        ("--recorded", "recorded", "score the historical replies and call no bot"),
    ):
        kind.add_argument(flag, dest="type", action="store_const", const=task_type, help=meaning)


def _add(options: Namespace, console: Console) -> int:
    """add a schedule, from a task, a test set with a bot, or a log"""
    return _show(console, add_with(console.store, vars(options)))


def _list(_: Namespace, console: Console) -> int:
    """list the schedules, with their plans and last results"""
    store, found = console.store, list_schedules(console.store)
    text = Joined("\n\n", (_described(store, each, console.language) for each in found))
    console.show([settings_of(store, each) for each in found], text if found else Message("There are no schedules."))
    return 0


def _edit(options: Namespace, console: Console) -> int:
    """change the settings that are given, and keep the others"""
    unset = dict.fromkeys(name.replace("-", "_") for name in getattr(options, "unset", ()))
    return _change(options, console, unset | vars(options))


def _pause(options: Namespace, console: Console) -> int:
    """start no more runs on time, until it is resumed"""
    return _change(options, console, {"paused": True})


def _resume(options: Namespace, console: Console) -> int:
    """run on time again"""
    return _change(options, console, {"paused": False})


def _run(options: Namespace, console: Console) -> int:
    """run it now, and wait; exit 1 if it is stopped or has cause for an alert"""
    store, schedule_id = console.store, editing.find_schedule(console.store, options.schedule).id
    scheduler.settle(store, schedule_id)  # with no server, nobody has looked at a run that ended meanwhile
    if task_id := scheduler.run_now(store, schedule_id):
        await_tasks(console, task_id)
        scheduler.settle(store, schedule_id)
    outbox.send_due(store, datetime.now(UTC))
    outbox.wait_until_tried(store)
    _show(console, schedule := editing.schedule_of(store, schedule_id))
    return 0 if schedule.result in ("passed", "nothing_new") else 1


def _delete(options: Namespace, console: Console) -> int:
    """delete a schedule; its tasks stay"""
    schedule = editing.find_schedule(console.store, options.schedule)
    editing.remove_schedule(console.store, schedule.id)
    console.show({"deleted": schedule.id}, Message("Deleted “{name}”. Its tasks stay.", name=schedule.name))
    return 0


def _change(options: Namespace, console: Console, given: dict[str, Any]) -> int:
    return _show(console, edit_with(console.store, editing.find_schedule(console.store, options.schedule).id, given))


def _show(console: Console, schedule: Schedule) -> int:
    console.show(settings_of(console.store, schedule), _described(console.store, schedule, console.language))
    return 0


def _described(store: Store, schedule: Schedule, language: Language) -> Message:
    at = schedule.next_run_at and schedule.next_run_at.astimezone(team_zone(store))
    due = Message("next on {time:%Y-%m-%d %H:%M %Z}", time=at) if at else Message("paused")
    lines: list[Text] = [Joined(", ", [times_of(schedule.cron), due]), *plan_terms(store, schedule)]
    if schedule.awaited_task_id:
        lines.append(Message("Running as task {id}", id=schedule.awaited_task_id))
    elif schedule.result and schedule.outcome:
        lines.append(Message("Last run: {result}", result=RESULTS[schedule.result]))
        lines += schedule.outcome[language].splitlines()
    return Joined("\n  ", [Message("Schedule {id}: {name}", id=schedule.id, name=schedule.name), *lines])
