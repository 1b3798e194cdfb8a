from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import PurePath

from turnscore.core.actions import running
from turnscore.core.actions.references import reference_to
from turnscore.core.actions.specs import plan_of
from turnscore.core.analysis.formats import money
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.importing import add_mapping, import_files
from turnscore.core.cli.outcome import finish
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.cli.run_flags import add_bot, add_simulation, bot_of, business_of, type_of
from turnscore.core.endpoints.profiles import default_judge
from turnscore.core.store.database import Store
from turnscore.core.store.sets import find_set, set_for
from turnscore.core.tasks.costs import estimate
from turnscore.core.tasks.planning import task_name
from turnscore.core.values.cases import Case
from turnscore.core.values.plans import DEFAULT_TURNS
from turnscore.core.values.specs import Spec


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
        bot = bot_of(store, options)
        spec = Spec(
            name=options.name or ("" if cases is None else task_name(PurePath(options.set).stem, bot)),
            type=task_type,
            set_id=None if business else _set_id(store, options.set, cases),
            business=business,
            tag=options.tag,
            bot=reference_to(store, bot) if bot else None,
            judge=flags.judge_reference(store, options, default_judge(store)),
            rule=flags.rule_reference(console, options),
            checks=tuple(options.check or ()),
            simulator_model=options.simulator_model,
            max_turns=DEFAULT_TURNS if options.max_turns is None else options.max_turns,
            repeats=options.repeats,
            **flags.limits_of(options),
        )
        plan = plan_of(store, spec)
        gates.check_method(plan.rule, plan.judge)
        costs, (task_id,) = estimate(store, plan), running.run(store, [spec], keys, cluster)
    if any(version.endpoint.price for version in plan.parties.values()):
        shown = (f"{party} {'unknown' if cost is None else money(cost)}" for party, cost in costs.items())
        console.note(f"Estimated cost: {', '.join(shown)}")
    return finish(console, task_id, gates)


def _set_id(store: Store, reference: str, cases: Sequence[Case] | None) -> int:
    """`cases` are the file's, where the reference is one."""
    return set_for(store, PurePath(reference).stem, cases) if cases else find_set(store, reference).id
