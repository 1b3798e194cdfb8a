"""have a model name what is new, and sort the rest"""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from turnscore.core.actions.topics import find_topics
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.cli.topics import add_set, await_sorting, set_id_of, show_topics
from turnscore.core.topics.editing import keep_up


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, where=False)
    add_set(parser)
    parser.add_argument("--sample", type=flags.count, metavar="N", help="a random N of each day (5,000 in all)")
    parser.add_argument("--budget", type=flags.count, metavar="N", help="make at most N calls")
    parser.add_argument("--estimate", action="store_true", help="only say what it would take")
    parser.add_argument("--keep-up", action=BooleanOptionalAction, help="sort whenever the log is scored, from now on")
    flags.add_judge(parser)
    flags.add_json(parser)


def run(options: Namespace, console: Console) -> int:
    (log, days), set_id = selection_of(console, options), set_id_of(console, options)
    judge, starts = flags.judge_choice(options), not options.estimate
    planned, _ = find_topics(
        console.store, log, days, set_id, judge, options.sample, options.budget, console.keys, starts
    )
    if options.estimate:
        console.show(planned.record, planned.sentence)
        return 0
    if options.keep_up is not None:
        keep_up(console.store, log, options.keep_up)
    console.remark(planned.sentence)
    complete = await_sorting(console, log)
    show_topics(console, log, days, set_id)
    return 0 if complete else 1
