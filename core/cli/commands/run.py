from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import PurePath

from turnscore.core.analysis.formats import money
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.importing import add_mapping, import_files
from turnscore.core.cli.outcome import finish
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.cli.run_flags import add_bot, add_simulation, bot_of, business_of, simulator_of, type_of
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.store.database import Store
from turnscore.core.store.sets import find_set, set_for
from turnscore.core.tasks import control
from turnscore.core.tasks.choosing import rule_for
from turnscore.core.tasks.costs import estimate
from turnscore.core.tasks.planning import create_task, task_name
from turnscore.core.values.cases import Case
from turnscore.core.values.plans import DEFAULT_TURNS, Plan


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", action=ReadsFile, nargs="?", metavar="SET", help="a file, or a stored set's name or ID")
    parser.add_argument("--name", help="the task's name")
    parser.add_argument("--tag", type=flags.filled, help="only the cases that have this tag")
    parser.add_argument("--repeats", type=int, default=1, metavar="K", help="play each case K times (1)")
    add_bot(parser)
    add_simulation(parser)
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    gates, task_type, business = Gates(console, options), type_of(options), business_of(options)
    is_file = not business and console.is_file(options.set)
    cases = import_files(console, [options.set], options).cases if is_file else None
    store, keys, cluster = console.store, console.keys, flags.cluster_of(options)
    with store.write():
        name, set_id = (business.name, None) if business else _test_set(store, options.set, cases)
        bot, judge = bot_of(store, options), flags.judge_of(store, options, default_judge(store))
        plan = Plan(
            name=options.name or task_name(name, bot),
            type=task_type,
            set_id=set_id,
            business=business,
            bot=bot,
            rule=flags.rule_to_score_by(console, options, lambda: rule_for(store, None, set_id, business)),
            judge=judge,
            simulator=simulator_of(options, judge),
            max_turns=DEFAULT_TURNS if options.max_turns is None else options.max_turns,
            repeats=options.repeats,
            tag=options.tag,
            **flags.limits_of(options),
        )
        gates.check_method(plan.rule, plan.judge)
        costs, task_id = estimate(store, plan), create_task(store, plan)
        control.start(store, task_id, keys, cluster=cluster)
    if any(version.endpoint.price for version in plan.parties.values()):
        shown = (f"{party} {'unknown' if cost is None else money(cost)}" for party, cost in costs.items())
        console.note(f"Estimated cost: {', '.join(shown)}")
    return finish(console, task_id, gates)


def _test_set(store: Store, reference: str, cases: Sequence[Case] | None) -> tuple[str, int]:
    """Its name and ID. `cases` are the file's, where the reference is one."""
    if cases:
        name = PurePath(reference).stem
        return name, set_for(store, name, cases)
    found = find_set(store, reference)
    return found.name, found.id
