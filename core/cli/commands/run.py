from argparse import ArgumentParser, Namespace
from pathlib import PurePath

from core.cli import flags
from core.cli.console import Console
from core.cli.importing import add_mapping, import_files
from core.cli.outcome import finish
from core.i18n import UserError
from core.running import control
from core.store.database import Store
from core.store.endpoints import find_version
from core.store.names import LONGEST_NAME
from core.store.planning import DEFAULT_CONCURRENCY, Plan, create_task
from core.store.records import Version
from core.store.rules import find_rule
from core.store.sets import find_set, set_for
from core.values import Endpoint
from core.workspace import default_judge, default_rule


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", help="a file, or a stored set's name or ID")
    parser.add_argument("--name", help="the task's name")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--recorded", action="store_true", help="score the historical replies and call no bot")
    which.add_argument("--bot", metavar="NAME", help="a stored bot; NAME@2 is its second version")
    which.add_argument("--bot-url", metavar="URL", help="its key comes from TURNSCORE_BOT_KEY")
    parser.add_argument("--bot-model", metavar="M")
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    cases = import_files(console, [options.set], options).cases if console.is_file(options.set) else None
    store, keys = console.store, console.keys
    with store.write():
        name = PurePath(options.set).stem if cases else find_set(store, options.set).name
        bot = _bot(store, options)
        plan = Plan(
            name=options.name or (f"{name} · {bot.label}" if bot else name)[:LONGEST_NAME],
            type="recorded" if options.recorded else "replay",
            set_id=set_for(store, name, cases) if cases else find_set(store, options.set).id,
            bot=bot,
            rule=find_rule(store, options.rule) if options.rule else default_rule(store),
            judge=flags.judge_of(store, options, default_judge(store)),
            concurrency=DEFAULT_CONCURRENCY if options.concurrency is None else options.concurrency,
        )
        task_id = create_task(store, plan)
    control.start(store, task_id, keys)
    return finish(console, task_id, options)


def _bot(store: Store, options: Namespace) -> Version | None:
    if options.bot_url is not None:
        return flags.version_at(store, "bot", Endpoint(url=options.bot_url, model=options.bot_model or ""), options)
    if options.bot_model:
        raise UserError("--bot-model goes with --bot-url.")
    return find_version(store, "bot", options.bot) if options.bot else None
