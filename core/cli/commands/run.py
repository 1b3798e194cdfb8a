from argparse import ArgumentParser, Namespace
from pathlib import PurePath

from core.cli import flags
from core.cli.bot_flags import add_bot, bot_of
from core.cli.console import Console
from core.cli.gates import Gates, add_gates
from core.cli.importing import add_mapping, import_files
from core.cli.outcome import finish
from core.running import control
from core.store.names import LONGEST_NAME
from core.store.planning import DEFAULT_CONCURRENCY, Plan, create_task
from core.store.rules import find_rule
from core.store.sets import find_set, set_for
from core.workspace import default_judge, default_rule


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", help="a file, or a stored set's name or ID")
    parser.add_argument("--name", help="the task's name")
    add_bot(parser)
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    add_gates(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    gates = Gates(console, options)
    cases = import_files(console, [options.set], options).cases if console.is_file(options.set) else None
    store, keys = console.store, console.keys
    with store.write():
        name = PurePath(options.set).stem if cases else find_set(store, options.set).name
        bot = bot_of(store, options)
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
    return finish(console, task_id, gates)
