from argparse import ArgumentParser, Namespace
from typing import Literal

from msgspec.structs import replace

from turnscore.core.actions import forecasting
from turnscore.core.actions.choices import BotChoice, applying
from turnscore.core.cli import flags
from turnscore.core.cli.commands.export import add_language
from turnscore.core.cli.console import Console
from turnscore.core.cli.forecast_outcome import finish_forecast
from turnscore.core.cli.gates import Gates, add_gates
from turnscore.core.cli.log_flags import add_days, add_where
from turnscore.core.cli.parsing import MayNameCode
from turnscore.core.cli.run_flags import add_bot, add_revision, bot_choice, revision_of
from turnscore.core.forecasts.planning import Draft
from turnscore.core.forecasts.result import result_of
from turnscore.core.functions.naming import NAMED
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.reading import days_between, label_of
from turnscore.core.values.forecasts import DEFAULT_SAMPLE
from turnscore.core.values.i18n import Joined, UserError
from turnscore.core.values.specs import Spec

# An extension keeps all that these say.
FIXED = ("first", "last", "where", "name", "version", "bot_url", "judge", "judge_url", "rule")


class _OnlyEstimatedError(Exception):
    """Undoes the saving of the bot, judge and rule that the command brought."""


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(creates_store=False)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--log", type=flags.filled, metavar="NAME", help="the bot whose traffic is replayed")
    source.add_argument("--extend", type=flags.filled, metavar="TASK", help="add to that forecast's sample, once")
    add_days(parser)
    add_where(parser)
    parser.add_argument("--sample", type=flags.count, metavar="N", help=f"conversations in all ({DEFAULT_SAMPLE})")
    parser.add_argument(
        "--against", action=MayNameCode, type=flags.filled, metavar="BOT", help="replay this bot too, as side A"
    )
    parser.add_argument("--test-system", action="store_true", help="confirm that the bot may run its own tools")
    parser.add_argument("--estimate", action="store_true", help="only say what it would take")
    parser.add_argument("--name", help="the task's name")
    parser.add_argument("--version", help="what the candidate will be called once it is released")
    add_revision(parser)
    add_bot(parser, always=False)
    flags.add_judge(parser)
    flags.add_rule(parser)
    flags.add_running(parser)
    flags.add_cluster(parser)
    add_gates(parser)
    flags.add_output(parser, "also write a report, as .html, or as .md for a pull request")
    parser.add_argument("--markdown", action="store_true", help="print the Markdown; with --json, add it as a key")
    add_language(parser, "of the answer and the report")


def run(options: Namespace, console: Console) -> int:
    flags.format_of(options.output, ("html", "md"))
    gates = Gates(console, options)
    try:
        task_id = _extend(options, console) if options.extend else _start(options, console, gates)
    except _OnlyEstimatedError:
        return 0
    form: Literal["alone", "in_json"] = "in_json" if options.json else "alone"
    return finish_forecast(
        console, task_id, gates, options.language, options.output, form if options.markdown else None
    )


def _start(options: Namespace, console: Console, gates: Gates) -> int:
    store, cluster = console.store, flags.cluster_of(options)
    log, days = find_log(store, options.log), days_between(options.first, options.last)
    asked = Spec(
        name=options.name or "",
        log_id=log.bot_id,
        sample=options.sample,
        where=tuple(label_of(log, each) for each in options.where or ()),
        checks=flags.checks_of(console, options),
        revision=revision_of(console, options),
        test_system=options.test_system,
        version=options.version or "",
        **flags.limits_of(options),
    )
    bots = {"bot": bot_choice(console, options), "against": _against(options, console)}
    choices = replace(flags.method_choices(console, options), **bots)
    with applying(store, choices, asked, forecasting.usual_judge(store, log)) as spec:
        draft = forecasting.draft_of(store, spec, days)
        gates.check_method(draft.plan.rule, draft.plan.judge)
        _announce(options, console, draft)
        return forecasting.start(store, draft, spec, console.keys, cluster)


def _extend(options: Namespace, console: Console) -> int:
    lent = [each for each in (options.bot, options.against) if each]
    if any(getattr(options, name) for name in FIXED) or not all(map(NAMED.fullmatch, lent)):
        raise UserError("An extension keeps the forecast's days, bots, rule and judge. Give only its functions again.")
    for function in lent:
        console.function_bot(function)
    flags.checks_of(console, options)
    store, limits, cluster = console.store, flags.limits_of(options), flags.cluster_of(options)
    result = result_of(store, options.extend)
    _announce(options, console, forecasting.extension_of(store, result, options.sample))
    task_id = result.forecast.task_id
    forecasting.extend(store, task_id, options.sample, options.test_system, console.keys, limits, cluster)
    return task_id


def _against(options: Namespace, console: Console) -> BotChoice | None:
    if options.against and NAMED.fullmatch(options.against):
        return BotChoice(None, console.function_bot(options.against))
    return BotChoice(options.against) if options.against else None


def _announce(options: Namespace, console: Console, draft: Draft) -> None:
    said = draft.outlay.sentences
    if options.estimate:
        console.show(draft.record, *said, *filter(None, [draft.risk]))
        raise _OnlyEstimatedError
    draft.check_confirmed(options.test_system)
    console.remark(Joined("\n", said))
