"""Having a model name groups from a sample, and then sort any number of items into them, in batches."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from turnscore.core.background.window import Window
from turnscore.core.background.work import Work
from turnscore.core.calls.json_replies import UnreadableError, entries, text_in
from turnscore.core.calls.model import Model, as_data, prompt_chars
from turnscore.core.values.base import Value
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.i18n import LANGUAGES, Language, Message

K = TypeVar("K")
T = TypeVar("T")

NAME_CHARS, DESCRIPTION_CHARS = 80, 500
AT_ONCE = 8
NAMING = """\
Give at most {most} groups, no catch-all such as "other", and no counts. Write them in {language}, whatever language \
the items are in.
Reply with JSON alone: {{"groups":[{{"name":"…","description":"…"}}]}}"""
SORTING = """\
For each item's number, in order, give the number of the one of the "groups" that fits it best, or 0 where none fits.
Reply with JSON alone: {"sorted":{"1":2,"2":0}}"""


class Group(Value, frozen=True):
    name: str
    description: str = ""


class Subject(Value, frozen=True):
    """What is grouped, and by what."""

    items: str  # tells the model what the items are
    naming: str  # and how to group them
    most_groups: int
    most_shown: int  # items, to name the groups from
    largest_batch: int


class Grouper:
    """For one piece of background work. A call that fails leaves its items out, and the work goes on."""

    def __init__(self, target: Target, work: Work) -> None:
        self._target, self._work = target, work
        self._failure: Failure | None = None
        self._left_out = False

    def name(
        self, subject: Subject, items: Sequence[object], language: Language, known: Sequence[Group] = ()
    ) -> list[Group]:
        """Groups for the items, beside the known ones."""
        named: list[list[Group]] = []
        closing = NAMING.format(most=subject.most_groups, language=LANGUAGES[language])
        instructions = f"{subject.items}\n{subject.naming}\n{closing}"
        data: dict[str, object] = {"known": _listed(known)} if known else {}
        shuffled = random.Random(0).sample(items, min(len(items), subject.most_shown))
        shown = next(self._batches(shuffled, prompt_chars(instructions, data), subject.most_shown), slice(0))
        read = partial(_read_groups, most=subject.most_groups, known=known)
        with Window(1, self._work.stop) as window:
            self._ask(window, instructions, data | {"items": shuffled[shown]}, read, named.append)
        self._left_out |= not named
        return named[0] if named else []

    def sort(
        self,
        subject: Subject,
        groups: Sequence[Group],
        items: Mapping[K, object],
        record: Callable[[dict[K, int]], None],
    ) -> None:
        """Gives `record` each batch's groups by their numbers, which count from 1. 0 is none."""
        keys, texts, done = list(items), list(items.values()), self._work.done
        instructions, listed = f"{subject.items}\n{SORTING}", _listed(groups)

        def sorted_(batch: list[K], choices: list[int]) -> None:
            record(dict(zip(batch, choices, strict=True)))
            self._work.done += len(batch)

        with Window(AT_ONCE, self._work.stop) as window:
            for batch in self._batches(texts, prompt_chars(instructions, listed), subject.largest_batch):
                if not (groups and window.wait_for_room()):
                    break
                data = {"groups": listed, "items": dict(enumerate(texts[batch], 1))}
                read = partial(_read_choices, items=len(texts[batch]), groups=len(groups))
                self._ask(window, instructions, data, read, partial(sorted_, keys[batch]))
        self._left_out |= self._work.done - done < len(keys)

    def finish(self) -> bool:
        """Whether it got to the end. If anything was left out, the work has failed."""
        if self._left_out:
            self._work.fail(self._failure or Failure("turnscore", Cause.BUDGET))
        return not self._work.stop.is_set()

    def _batches(self, items: Sequence[object], fixed_chars: int, most: int) -> Iterator[slice]:
        room, start, used = self._target.endpoint.room - fixed_chars, 0, 0
        for place, item in enumerate(items):
            size = len(as_data(item))
            if place > start and (place - start == most or used + size > room):
                yield slice(start, place)
                start, used = place, 0
            used += size
        if items:
            yield slice(start, len(items))

    def _ask(
        self, window: Window, instructions: str, data: object, read: Callable[[Any], T], then: Callable[[T], None]
    ) -> None:
        def job() -> T | Failure:
            try:
                return Model(self._target, self._work.stop).ask(instructions, data, read)
            except CallError as error:
                return error.blame("model")

        def settle(result: T | Failure) -> None:
            if isinstance(result, Failure):
                self._failure = result
                self._work.fail_if_fatal(result)
            else:
                then(result)

        window.submit(job, settle)


def _listed(groups: Sequence[Group]) -> dict[int, str]:
    return {n: f"{each.name}: {each.description}".removesuffix(": ") for n, each in enumerate(groups, 1)}


def _read_groups(answer: dict[str, Any], most: int, known: Sequence[Group]) -> list[Group]:
    """Beside known groups, there may be nothing to add."""
    found = [
        Group(" ".join(text_in(each, "name")[:NAME_CHARS].split()), text_in(each, "description")[:DESCRIPTION_CHARS])
        for each in entries(answer, "groups")
    ]
    is_complete = isinstance(answer.get("groups"), list) and all(each.name and each.description for each in found)
    if not (is_complete and (found or known) and len(found) <= most):
        raise UnreadableError(Message("it needs 1 to {most} groups, each with a name and a description", most=most))
    taken = {each.name.casefold() for each in known}
    return [each for name, each in {each.name.casefold(): each for each in found}.items() if name not in taken]


def _read_choices(answer: dict[str, Any], items: int, groups: int) -> list[int]:
    given = answer.get("sorted")
    chosen = given if isinstance(given, dict) else {}
    choices = [str(chosen.get(str(n))) for n in range(1, items + 1)]
    if len(chosen) != items or not set(choices) <= set(map(str, range(groups + 1))):
        raise UnreadableError(
            Message("each item from 1 to {last} needs exactly one group from 0 to {most}", last=items, most=groups)
        )
    return list(map(int, choices))
