"""score the conversations that have no score yet, or a daily sample of them"""

from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from turnscore.core.actions import running
from turnscore.core.actions.choices import applying
from turnscore.core.actions.specs import plan_of
from turnscore.core.analysis.comparing.gate_results import UsableGate
from turnscore.core.analysis.summary import judge_name
from turnscore.core.cli import flags
from turnscore.core.cli.console import Console
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.log_flags import add_selection, selection_of
from turnscore.core.cli.outcome import finish
from turnscore.core.cli.topics import await_sorting
from turnscore.core.logs.gates import usable_gate
from turnscore.core.logs.scoring import today
from turnscore.core.logs.silence import Silence, last_due, silence_in
from turnscore.core.logs.trend import period_of
from turnscore.core.logs.wording import caveats, traffic_rates
from turnscore.core.store.database import Store
from turnscore.core.store.log_scores import day_range, latest_task
from turnscore.core.store.tasks import get_scoring, get_task, scorings_of
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.logs import Log, Selection
from turnscore.core.values.plans import Plan
from turnscore.core.values.records import Scoring
from turnscore.core.values.specs import Spec
from turnscore.core.workspace import team_zone


def configure(parser: ArgumentParser) -> None:
    add_selection(parser, where=False)
    parser.add_argument("--sample", type=flags.count, metavar="N", help="bring each day up to a random N")
    parser.add_argument("--name", default="", help="the task's name")
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)


def run(options: Namespace, console: Console) -> int:
    def weighted(limit: float) -> UsableGate:
        gate = usable_gate(store, log, task_id, limit, days)
        return replace(gate, passed=False, message=silence.message, silence=silence.kind) if silence else gate

    gates, store, cluster = Gates(console, options, weighted), console.store, flags.cluster_of(options)
    log, days = selection_of(console, options)
    asked = Spec(
        name=options.name,
        type="recorded",
        log_id=log.bot_id,
        sample=options.sample,
        checks=flags.checks_of(console, options),
        **flags.limits_of(options),
    )
    with applying(store, flags.method_choices(console, options), asked) as spec:
        plan = plan_of(store, spec)
        gates.check_method(plan.rule, plan.judge)
        started = running.score_log(store, spec, days, console.keys, cluster)
        # With nothing new it gives the last task's result, so that a gate that failed does not pass on a second try.
        if not (task_id := started or latest_task(store, log, days)):
            raise UserError("The log has no answered conversations on those days.")
        if not started:
            if not any(_is_as_named(each, options, plan) for each in scorings_of(store, task_id)):
                raise UserError(
                    "Those days are already scored, by another rule, checks or judge. "
                    "To score them this way, give those flags to: turnscore rescore {task}",
                    task=task_id,
                )
            last = get_scoring(store, get_task(store, task_id).scoring_id)
            console.note(
                Message(
                    "Nothing is left to score. This is task {task}, which scored those days last, "
                    "by {rule} and {judge}.",
                    task=task_id,
                    rule=last.rule.label,
                    judge=judge_name(last.judge),
                )
            )
    silence = _silence(store, log, days, task_id)
    status = finish(console, task_id, gates)
    if log.keeps_topics:
        await_sorting(console, log)
    period = period_of(store, log, day_range(store, log, task_id) if days == Selection() else days)
    if period and period.usable:
        console.note(traffic_rates(period))
    for caveat in caveats(period) if period else ():
        console.note(caveat)
    if silence and options.min_usable is None:
        console.note(silence.message)
    return status


def _is_as_named(scoring: Scoring, options: Namespace, plan: Plan) -> bool:
    """In any version, so that a nightly job is not refused because its rule or judge has been edited since."""
    same_rule = scoring.rule.rule_id == plan.rule.rule_id or scoring.rule.criteria.key == plan.rule.criteria.key
    same_checks = set(plan.rule.added_checks) <= set(scoring.rule.criteria.checks)
    same_judge = scoring.judge.endpoint_id == plan.judge.endpoint_id or judge_name(scoring.judge) == judge_name(
        plan.judge
    )
    return (same_rule or not options.rule) and same_checks and (same_judge or not (options.judge or options.judge_url))


def _silence(store: Store, log: Log, days: Selection, task_id: int) -> Silence | None:
    """A file may well be old, so empty days count only against a task of an earlier day, and with no --to."""
    now, scored_on = today(log), get_task(store, task_id).created_at.astimezone(team_zone(store)).date()
    due = last_due(now) if scored_on < now and not days.last else None
    return silence_in(store, log, days.last or now, due)
