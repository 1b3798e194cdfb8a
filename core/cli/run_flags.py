"""The flags that name the bot under test, and those with which a model plays the user."""

import threading
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from turnscore.core.actions.choices import BotChoice
from turnscore.core.bots import KINDS, platform_of, tidy_bot
from turnscore.core.calls.settings import read_parameters, read_price
from turnscore.core.cli.console import Console
from turnscore.core.cli.flags import about, filled, tidied
from turnscore.core.cli.parsing import MayNameCode, NeedsAdmin
from turnscore.core.functions.naming import NAMED
from turnscore.core.store.names import tidy_name
from turnscore.core.values.base import storable
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import DEFAULT_DRAWN, DEFAULT_TURNS, MOST_DRAWN, Business
from turnscore.core.values.records import Revision, TaskType

# By the name of the platform's field: its flag, what the flag takes, and its help.
FIELD_FLAGS = {
    "id": ("--bot-id", "ID", "coze, ragflow and maiagent need it; fastgpt may"),
    "variables": ("--bot-variables", "JSON", "dify, coze, fastgpt: the bot's input variables"),
    "headers": ("--bot-header", "'NAME: VALUE'", "http: repeatable (Authorization: Bearer {{key}})"),
    "body": ("--bot-body", "JSON", "http: with {{question}}, {{conversation_id}}, {{messages}} or {{user_id}}"),
    "reply_path": ("--bot-reply-path", "PATH", "http: where the reply is in the response (answer)"),
    "reply_event": ("--bot-reply-event", "MARK", "http: the name of the events that hold the reply, or PATH=VALUE"),
    "error_event": ("--bot-error-event", "MARK", "http: the name of an event that means failure, or PATH=VALUE"),
    "conversation_path": ("--bot-conversation-path", "PATH", "http: where the ID is, if the bot makes it"),
    "stream_end": ("--bot-stream-end", "MARK", "http: the last event's data or name, PATH=VALUE, or close ([DONE])"),
    "passages_path": ("--bot-passages-path", "PATH", "http: where the retrieved passages are"),
    "tools_path": ("--bot-tools-path", "PATH", "http: where the tool calls are"),
    "usage_path": ("--bot-usage-path", "PATH", "http: where the token counts are"),
    "hand_over_path": ("--bot-hand-over-path", "PATH", "http: what is true at a hand-over, or PATH=VALUE"),
    "hand_over_tool": ("--bot-hand-over-tool", "NAME", "the tool that passes the user to a person"),
    "tools": ("--bot-tools", "JSON", "openai: the tools that it may call"),
    "tool_results": ("--bot-tool-results", "JSON", "openai: what each tool returns, by its name"),
}


def add_bot(parser: ArgumentParser, always: bool = True) -> None:
    """Where one is `always` needed, the historical replies may stand in for it."""
    which = parser.add_mutually_exclusive_group(required=always)
    if always:
        which.add_argument("--recorded", action="store_true", help="score the historical replies and call no bot")
    which.add_argument(
        "--bot", action=MayNameCode, metavar="NAME", help="a stored bot, NAME@2 for a version, or FILE.py:FUNCTION"
    )
    which.add_argument("--bot-url", action=NeedsAdmin, metavar="URL", help="its key comes from TURNSCORE_BOT_KEY")
    parser.add_argument("--bot-price", metavar="IN,OUT", help="of a million tokens")
    group = parser.add_argument_group("a bot given by URL")
    group.add_argument("--bot-name", type=filled, metavar="NAME", help="changed settings make this bot's next version")
    group.add_argument("--bot-kind", type=str.lower, choices=KINDS, help="its platform (openai)")
    group.add_argument("--bot-model", metavar="M")
    group.add_argument("--bot-prompt", metavar="TEXT", help="openai: its system prompt")
    group.add_argument("--bot-parameters", metavar="JSON", help="openai: such as its temperature")
    group.add_argument("--stream", action="store_true", help="openai: stream replies, and time the first token")
    for name, (flag, takes, words) in FIELD_FLAGS.items():
        group.add_argument(flag, dest=f"bot_{name}", action="append", metavar=takes, help=words)


def bot_choice(console: Console, options: Namespace) -> BotChoice | None:
    given = {name: "\n".join(lines) for name in FIELD_FLAGS if (lines := getattr(options, f"bot_{name}"))}
    with about("bot"):
        price = None if options.bot_price is None else read_price(options.bot_price)
    if options.bot_url is not None:
        return BotChoice(options.bot_name, tidied("bot", _endpoint(options, given), options), price)
    is_function = bool(options.bot and NAMED.fullmatch(options.bot))
    others = _flags_set(options, "bot_kind", "bot_model", "bot_prompt", "bot_parameters", "stream")
    others += [] if is_function else _flags_set(options, "bot_name")
    if stray := others + [FIELD_FLAGS[name][0] for name in given]:
        raise UserError("{flag} goes with --bot-url.", flag=stray[0])
    if is_function:
        endpoint = console.function_bot(options.bot)
        return BotChoice(options.bot_name, _timed(endpoint, options.timeout), price)
    return None if options.bot is None else BotChoice(options.bot, price=price)


def _timed(function: Endpoint, seconds: float | None) -> Endpoint:
    if seconds is not None and not 0 < seconds < threading.TIMEOUT_MAX:
        raise UserError("--timeout must be above 0.")
    return replace(function, timeout=seconds or function.timeout)


def add_revision(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--label", action="append", type=filled, metavar="TEXT", help="shown beside the git commit; repeatable"
    )
    parser.add_argument("--no-trend", action="store_true", help="keep the task off the team's trends")


def revision_of(console: Console, options: Namespace) -> Revision:
    commit, dirty = console.commit()
    return Revision(commit, dirty, tuple(dict.fromkeys(map(tidy_name, options.label or ()))))


def _flags_set(options: Namespace, *names: str) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name in names if getattr(options, name)]


def _endpoint(options: Namespace, given: dict[str, str]) -> Endpoint:
    from turnscore.core.bots.kit.platform import ON

    kind = options.bot_kind or KINDS[0]
    fields = {field.name: field for field in platform_of(kind).fields}
    for name, (flag, _, _) in FIELD_FLAGS.items():
        needless_id = name == "id" and options.bot_kind  # a Dify app has an ID too, but its key is enough
        if name in given and name not in fields and not needless_id:
            raise UserError("{flag} does not go with --bot-kind {kind}.", flag=flag, kind=kind)
        if name in fields and fields[name].required and name not in given:
            raise UserError("--bot-kind {kind} needs {flag}.", flag=flag, kind=kind)
    if not platform_of(kind).is_model and (stray := _flags_set(options, "bot_prompt", "bot_parameters")):
        raise UserError("{flag} does not go with --bot-kind {kind}.", flag=stray[0], kind=kind)
    given = given | {"stream": ON if options.stream else ""}
    with about("bot"):
        prompt, parameters = storable(options.bot_prompt or ""), read_parameters(options.bot_parameters or "")
        return tidy_bot(Endpoint(kind, options.bot_url, options.bot_model or "", prompt, parameters, given))


def add_simulation(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("AI simulation")
    group.add_argument("--simulate", action="store_true", help="a model plays the user of each scenario")
    group.add_argument(
        "--simulator-model",
        action=NeedsAdmin,
        metavar="M",
        help="at the judge's address, with its key (the judge's model)",
    )
    group.add_argument("--max-turns", type=int, metavar="N", help=f"the turn limit of a session ({DEFAULT_TURNS})")
    group.add_argument("--business", metavar="TEXT", help="in place of SET: draw up scenarios from this description")
    group.add_argument(
        "--sessions", type=int, metavar="N", help=f"how many to draw up, 1 to {MOST_DRAWN} ({DEFAULT_DRAWN})"
    )


def type_of(options: Namespace) -> TaskType:
    if options.simulate and options.recorded:
        raise UserError("--simulate needs a bot, so it does not go with --recorded.")
    if options.simulate:
        return "simulation"
    for name in ("simulator_model", "max_turns", "business"):
        if getattr(options, name) is not None:
            raise UserError("{flag} goes with --simulate.", flag=f"--{name.replace('_', '-')}")
    return "recorded" if options.recorded else "replay"


def business_of(options: Namespace) -> Business | None:
    if (options.set is None) == (options.business is None):
        raise UserError("Give either a test set, or --simulate with --business.")
    if options.business is not None:
        return Business(options.business, DEFAULT_DRAWN if options.sessions is None else options.sessions)
    if options.sessions is not None:
        raise UserError("--sessions goes with --business.")
    return None
