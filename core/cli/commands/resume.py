from argparse import ArgumentParser, Namespace

from turnscore.core.actions import rescoring
from turnscore.core.calls.settings import read_price
from turnscore.core.cli import flags
from turnscore.core.cli.commands.rescore import finish_rescore
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.parsing import MayNameCode
from turnscore.core.store.tasks import get_task, list_tasks
from turnscore.core.tasks import control
from turnscore.core.values.i18n import UserError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", type=flags.filled, metavar="TASK", help="its ID or name (the latest task)")
    parser.add_argument("--bot", action=MayNameCode, metavar="FILE.py:FUNCTION", help="the task's bot, if it is one")
    parser.add_argument("--against", action=MayNameCode, metavar="FILE.py:FUNCTION", help="likewise, of a forecast")
    flags.add_checks(parser, "each of the task's checks that is a function")
    for party in ("bot", "judge"):
        parser.add_argument(f"--{party}-price", metavar="IN,OUT", help="a corrected price of a million tokens")
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    gates = Gates(console, options)
    for function in filter(None, (options.bot, options.against)):
        console.function_bot(function)
    flags.checks_of(console, options)
    task = get_task(console.store, options.task) if options.task else next(iter(list_tasks(console.store)), None)
    if task is None:
        raise UserError("There is no task to resume.")
    if options.bot_price or options.judge_price:
        bot, judge = (text and read_price(text) for text in (options.bot_price, options.judge_price))
        control.set_prices(console.store, task.id, bot, judge)
    if not control.work_on(console.store, task.id):  # a server may be running it already
        rescoring.resume(console.store, task.id, console.keys, flags.limits_of(options), flags.cluster_of(options))
    elif options.max_cost is not None:
        raise UserError("The task is running, so its spending cap cannot change. Stop it first.")
    if task.scope == "forecast" and not get_task(console.store, task.id).rescoring:
        from turnscore.core.cli.forecast_outcome import finish_forecast

        return finish_forecast(console, task.id, gates, markdown="in_json")
    return finish_rescore(console, task.id, gates)
