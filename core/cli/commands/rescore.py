from argparse import ArgumentParser, Namespace

from turnscore.core.actions import rescoring
from turnscore.core.actions.choices import applying
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.outcome import finish
from turnscore.core.store.tasks import get_scoring, get_task, scoring_to_resume
from turnscore.core.tasks import control
from turnscore.core.tasks.rescoring import live_history_warning, why_unfinished
from turnscore.core.values.i18n import Message, UserError

CHOOSING = ("rule", "check", "judge", "judge_url")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="its ID or name; it keeps its rule and judge unless given others")
    ended = parser.add_argument_group("after a re-score that failed or was stopped").add_mutually_exclusive_group()
    ended.add_argument("--accept", action="store_true", help="let its figures stand, with their gaps")
    ended.add_argument("--discard", action="store_true", help="delete it")
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    if (options.accept or options.discard) and any(getattr(options, name) for name in CHOOSING):
        raise UserError("--accept and --discard score nothing, so they take no rule, check or judge.")
    gates = Gates(console, options)
    store, keys, cluster = console.store, console.keys, flags.cluster_of(options)
    task = get_task(store, options.task)
    if not options.discard and (warning := live_history_warning([task])):
        console.warn(warning)
    if options.discard:
        control.discard_rescore(store, task.id)
    elif options.accept:
        control.accept_rescore(store, task.id)
    else:
        current, checks = get_scoring(store, task.scoring_id), flags.checks_of(console, options)
        with applying(store, flags.method_choices(console, options), judge=current.judge) as spec:
            method = rescoring.Method(spec.rule, spec.judge, checks or None)
            gates.check_method(*rescoring.rule_and_judge(store, task.id, method))
            rescoring.rescore(store, task.id, method, keys, flags.limits_of(options), cluster)
    return finish_rescore(console, task.id, gates)


def finish_rescore(console: Console, task_id: int, gates: Gates) -> int:
    """As `finish`, and says what can be done about a re-score that does not stand."""
    code = finish(console, task_id, gates)
    task = get_task(console.store, task_id)
    if (scoring := scoring_to_resume(console.store, task)).id != task.scoring_id:
        console.warn(why_unfinished(console.store, task, scoring))
        console.note(
            Message(
                "Retry it with `turnscore resume {id}`, or `turnscore rescore {id}` with --accept or --discard.",
                id=task_id,
            )
        )
    return code
