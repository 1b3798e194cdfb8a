"""Flags that several commands share, and what they resolve to."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import TypeVar, cast

from msgspec.structs import replace

from turnscore.core.actions.choices import Choices
from turnscore.core.background.cluster import tried
from turnscore.core.calls.settings import read_parameters, read_price, tidy_endpoint
from turnscore.core.cli.console import Console
from turnscore.core.cli.parsing import EachMayNameCode, NeedsAdmin, ReadsFile, WritesFile
from turnscore.core.functions.naming import NAMED, is_code_check
from turnscore.core.learning.rule_files import MOST_BYTES, RuleChoice, is_rule_file
from turnscore.core.store.endpoints import Role
from turnscore.core.tasks.choosing import JudgeChoice
from turnscore.core.values.endpoints import Endpoint
from turnscore.core.values.failures import PARTIES
from turnscore.core.values.i18n import UserError
from turnscore.core.values.plans import DEFAULT_CONCURRENCY, JUDGE_CONCURRENCY, Limits

F = TypeVar("F", bound=str)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value on standard output")
    parser.add_argument("--with-text", action="store_true", help=SUPPRESS)  # the Python package wants both


def add_output(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("-o", "--output", action=WritesFile, metavar="FILE", help=meaning)


def add_running(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"sessions at the bot at once ({DEFAULT_CONCURRENCY}); given alone, it limits the judge too",
    )
    parser.add_argument(
        "--judge-concurrency",
        type=int,
        metavar="N",
        help=f"the judge's calls at once (its saved limit, or {JUDGE_CONCURRENCY})",
    )
    parser.add_argument("--max-cost", type=float, metavar="AMOUNT", help="stop, resumably, once this much is spent")
    add_json(parser)


def add_cluster(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", action=NeedsAdmin, metavar="ADDRESS", help='a Dask scheduler, or "" for none (as in Settings)'
    )


def add_judge(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--judge", type=filled, metavar="NAME", help="a stored judge model, or key-content")
    which.add_argument(
        "--judge-url", action=NeedsAdmin, type=filled, metavar="URL", help="its key comes from TURNSCORE_JUDGE_KEY"
    )
    parser.add_argument("--judge-model", type=filled, metavar="M")
    parser.add_argument("--judge-parameters", metavar="JSON", help="added to each request to a judge given by URL")
    parser.add_argument("--judge-price", metavar="IN,OUT", help="of a million tokens in and out")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for a call to a function or a URL (120)")
    parser.add_argument("--retries", type=count, metavar="N", help="of a failed call to an endpoint given by URL (6)")


def add_rule(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rule", action=ReadsFile, type=filled, metavar="NAME", help="a stored rule, NAME@2, or an exported FILE.toml"
    )
    add_checks(parser, "on every reply, beside the rule's; repeatable. Yours is 'python: FILE.py:FUNCTION'")


def add_checks(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--check", action=EachMayNameCode, type=filled, metavar="'TYPE: VALUE'", help=meaning)


def checks_of(console: Console, options: Namespace) -> tuple[str, ...]:
    return tuple(console.code_check(line) if is_code_check(line) else line for line in options.check or ())


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def filled(text: str) -> str:
    """An unset variable in a script must not choose the default, such as another judge, unnoticed."""
    if not text.strip():
        raise ArgumentTypeError("it is empty")
    return text


def limits_of(options: Namespace) -> Limits:
    given = {name: getattr(options, name) for name in Limits.__annotations__}
    return cast(Limits, {name: limit for name, limit in given.items() if limit is not None})


def rule_choice(console: Console, reference: str) -> RuleChoice:
    """The argument needs `action=ReadsFile`."""
    return console.read(reference, MOST_BYTES) if is_rule_file(reference) else reference


def method_choices(console: Console, options: Namespace) -> Choices:
    """What the flags of `add_judge` and `add_rule` say."""
    return Choices(judge=judge_choice(options), rule=rule_choice(console, options.rule) if options.rule else None)


def cluster_of(options: Namespace) -> str | None:
    """None leaves it to the setting. Call it before anything is stored, since it may refuse."""
    return options.cluster and tried(options.cluster)


def judge_choice(options: Namespace) -> JudgeChoice:
    price = None if options.judge_price is None else read_price(options.judge_price)
    if bool(options.judge_url) != bool(options.judge_model):
        raise UserError("--judge-url and --judge-model go together.")
    if options.judge_url:
        parameters = read_parameters(options.judge_parameters or "")
        endpoint = Endpoint(url=options.judge_url, model=options.judge_model, parameters=parameters)
        return JudgeChoice(endpoint=tidied("judge", endpoint, options), price=price)
    if options.judge_parameters is not None:
        raise UserError("--{flag} is for an endpoint given by URL. A stored one has its own.", flag="judge-parameters")
    takes_limits = getattr(options, "bot_url", None) or NAMED.fullmatch(getattr(options, "bot", None) or "")
    if (limits := _limits(options)) and not takes_limits:
        raise UserError("--{flag} is for an endpoint given by URL. A stored one has its own.", flag=next(iter(limits)))
    return JudgeChoice(options.judge, price=price)


def tidied(role: Role, endpoint: Endpoint, options: Namespace) -> Endpoint:
    with about(role):
        return tidy_endpoint(replace(endpoint, **_limits(options)))


@contextmanager
def about(role: Role) -> Iterator[None]:
    """A command can give two addresses, so a refusal says whose it is."""
    try:
        yield
    except UserError as error:
        raise UserError("{party}: {cause}", party=PARTIES[role], cause=error.message) from None


def _limits(options: Namespace) -> dict[str, float]:
    return {name: getattr(options, name) for name in ("timeout", "retries") if getattr(options, name) is not None}


def format_of(path: str | None, known: tuple[F, ...]) -> F:
    """By the file's ending. Standard output takes the first."""
    ending = PurePath(path).suffix[1:].lower() if path is not None else known[0]
    if ending not in known:
        raise UserError("The output file must end in one of: {endings}", endings=", ".join(f".{e}" for e in known))
    return known[known.index(ending)]
