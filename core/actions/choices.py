"""What a command names or brings along: cases in a file, a bot or a judge at an address, a rule in a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

from msgspec.structs import replace

from turnscore.core.actions.references import reference_to
from turnscore.core.endpoints.profiles import default_judge, function_version, version_for
from turnscore.core.learning.rule_files import RuleChoice, chosen_rule
from turnscore.core.store.database import Store
from turnscore.core.store.sets import find_set, set_for
from turnscore.core.tasks.choosing import JudgeChoice, bot_named, chosen_judge
from turnscore.core.tasks.planning import task_name
from turnscore.core.values.base import Value
from turnscore.core.values.cases import Case
from turnscore.core.values.endpoints import PYTHON, Endpoint, Price
from turnscore.core.values.records import Version
from turnscore.core.values.specs import Spec, pinned


class SetChoice(Value, frozen=True):
    """A saved set by its name or ID, or a file's name and cases."""

    name: str
    cases: Sequence[Case] = ()


class BotChoice(Value, frozen=True):
    """A saved bot by its name, or one by its settings, which `name` may give a name."""

    name: str | None = None
    endpoint: Endpoint | None = None
    price: Price | None = None  # in place of the saved one


class Choices(Value, frozen=True, kw_only=True):
    cases: SetChoice | None = None
    bot: BotChoice | None = None
    against: BotChoice | None = None
    judge: JudgeChoice = JudgeChoice()
    rule: RuleChoice | None = None


@contextmanager
def applying(store: Store, choices: Choices, spec: Spec = Spec(), judge: Version | None = None) -> Iterator[Spec]:
    """The spec, with references to the choices. What they bring is saved, unless the block is refused.

    A price with no judge named is for `judge`, or else for the default one.
    """
    with store.write():
        if choices.against:  # first, since the candidate may become that bot's next version
            spec = replace(spec, against=reference_to(store, chosen_bot(store, choices.against)))
        bot = chosen_bot(store, choices.bot) if choices.bot else None
        if bot:
            spec = replace(spec, bot=reference_to(store, bot))
        if choices.cases and choices.cases.cases:
            name = spec.name or task_name(choices.cases.name, bot)
            spec = replace(spec, name=name, set_id=set_for(store, choices.cases.name, choices.cases.cases))
        elif choices.cases:
            spec = replace(spec, set_id=find_set(store, choices.cases.name).id)
        if choices.judge != JudgeChoice():
            chosen = chosen_judge(store, choices.judge, judge or default_judge(store))
            spec = replace(spec, judge=reference_to(store, chosen))
        if choices.rule:
            spec = replace(spec, rule=pinned(chosen_rule(store, choices.rule)))
        yield spec


def chosen_bot(store: Store, choice: BotChoice) -> Version:
    """One by its settings is saved without its key, by default under its model's name, so the dashboard knows it."""
    if choice.endpoint and choice.endpoint.kind == PYTHON:
        return function_version(store, replace(choice.endpoint, price=choice.price), choice.name)
    if endpoint := choice.endpoint:
        name = endpoint.model or urlsplit(endpoint.url).netloc
        return version_for(store, "bot", replace(endpoint, price=choice.price), name, given_name=choice.name)
    bot = bot_named(store, choice.name or "")
    return replace(bot, endpoint=replace(bot.endpoint, price=choice.price)) if choice.price else bot
