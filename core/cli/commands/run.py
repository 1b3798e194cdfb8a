from argparse import ArgumentParser, Namespace
from pathlib import PurePath

from msgspec.structs import replace

from turnscore.core.actions import running
from turnscore.core.actions.choices import SetChoice, applying
from turnscore.core.actions.specs import plan_of
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.importing import add_mapping, import_files
from turnscore.core.cli.outcome import costs_in_words, finish
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.cli.run_flags import (
    add_bot,
    add_revision,
    add_simulation,
    bot_choice,
    business_of,
    revision_of,
    type_of,
)
from turnscore.core.tasks.costs import estimate
from turnscore.core.values.i18n import Message
from turnscore.core.values.plans import DEFAULT_TURNS
from turnscore.core.values.specs import Spec


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("set", action=ReadsFile, nargs="?", metavar="SET", help="a file, or a stored set's name or ID")
    parser.add_argument("--name", help="the task's name")
    parser.add_argument("--tag", type=flags.filled, help="only the cases that have this tag")
    parser.add_argument("--repeats", type=int, default=1, metavar="K", help="play each case K times (1)")
    add_revision(parser)
    add_bot(parser)
    add_simulation(parser)
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)
    add_mapping(parser)


def run(options: Namespace, console: Console) -> int:
    gates = Gates(console, options)
    asked = Spec(
        name=options.name or "",
        type=type_of(options),
        business=business_of(options),
        tag=options.tag,
        checks=flags.checks_of(console, options),
        revision=revision_of(console, options),
        off_trend=options.no_trend,
        simulator_model=options.simulator_model,
        max_turns=DEFAULT_TURNS if options.max_turns is None else options.max_turns,
        repeats=options.repeats,
        **flags.limits_of(options),
    )
    cases = None if asked.business else _set_choice(console, options)
    choices = replace(flags.method_choices(console, options), cases=cases, bot=bot_choice(console, options))
    store, keys, cluster = console.store, console.keys, flags.cluster_of(options)
    with applying(store, choices, asked) as spec:
        plan = plan_of(store, spec)
        gates.check_method(plan.rule, plan.judge)
        costs, (task_id,) = estimate(store, plan), running.run(store, [spec], keys, cluster)
    if any(version.endpoint.price for version in plan.parties.values()):
        console.note(Message("Estimated cost: {costs}", costs=costs_in_words(costs)))
    return finish(console, task_id, gates)


def _set_choice(console: Console, options: Namespace) -> SetChoice:
    if not console.is_file(options.set):
        return SetChoice(options.set)
    return SetChoice(PurePath(options.set).stem, import_files(console, [options.set], options).cases)
