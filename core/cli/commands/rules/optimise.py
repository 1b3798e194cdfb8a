"""learn a rule's next version from verified sessions, and test it"""

from argparse import ArgumentParser, Namespace

from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.parsing import ReadsFile
from turnscore.core.learning import control
from turnscore.core.learning.editing import adopt_proposal
from turnscore.core.learning.proof import conclusion_of, describe, outcome_of
from turnscore.core.store.optimisations import get_optimisation
from turnscore.core.values.i18n import Message


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", action=ReadsFile, metavar="RULE", help="its name; the judge is the last that used it")
    parser.add_argument("--adopt", action="store_true", help="save the new version if the conclusion is better")
    parser.add_argument(
        "--budget",
        type=flags.count,
        default=control.DEFAULT_BUDGET,
        metavar="N",
        help="take only the sessions that N calls pay for, at three each (%(default)s)",
    )
    flags.add_judge(parser)
    flags.add_json(parser)
    parser.set_defaults(creates_store=False)


def run(options: Namespace, console: Console) -> int:
    store, rule = console.store, flags.rule_choice(console, options.rule)
    own = control.optimise(store, rule, flags.judge_choice(options), options.budget, console.keys.judge)
    if work := control.work_on(store, own.rule_id):
        try:
            console.follow(work, Message("Optimising"))
        except KeyboardInterrupt:
            control.stop(store, own)
            work.finished.wait()
    own = get_optimisation(store, own.id)
    lines = describe(own)
    if proof := own.proof:
        counts = Message(
            "Of {tested} tested, {before} agreed before and {now} now: {fixed} fixed, {broken} broken. Calls: {calls}.",
            tested=proof.pairs,
            before=proof.old_agreed,
            now=proof.new_agreed,
            fixed=proof.fixed,
            broken=proof.broken,
            calls=own.calls,
        )
        lines.insert(1, counts)
    if own.proposal and own.proof and conclusion_of(own.proof) == "better":
        saved = adopt_proposal(store, own.rule, own) if options.adopt else None
        lines.append(
            Message("Saved as {version}.", version=saved.label)
            if saved
            else Message("Nothing is saved. Use it on the rule's Optimise page.")
        )
    console.show(outcome_of(get_optimisation(store, own.id)), *lines)
    return 0 if own.status == "done" else 1
