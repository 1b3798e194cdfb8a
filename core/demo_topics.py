"""The demo's topics, among them a new product that its FAQ lacks. They are written out, so no model is needed."""

import tomllib
from collections.abc import Sequence

from msgspec import Struct, convert

from turnscore.core.logs.identity import key_of
from turnscore.core.paths import DATA
from turnscore.core.store.database import Store
from turnscore.core.store.sortings import record_case_topics
from turnscore.core.store.topics import add_problems, save_topics
from turnscore.core.topics.ranking import usual_days
from turnscore.core.values.cases import Case, ScriptTurn
from turnscore.core.values.i18n import Language
from turnscore.core.values.logs import Conversation, Log
from turnscore.core.values.topics import TOPIC, Topic, TopicProblem


class DemoTopics(Struct, frozen=True):
    topics: list[tuple[str, str, str]]  # a tag, a name and a description. The last is the new one
    newest: list[tuple[str, str]]
    no_article: tuple[str, str]
    outdated: tuple[str, str]

    @property
    def new_cases(self) -> list[Case]:
        return [Case((ScriptTurn(*pair),), tags=self.topics[-1][:1]) for pair in self.newest]

    def name_of(self, case: Case) -> str:
        return next(name for tag, name, _ in self.topics if tag == case.tags[0])

    def add(self, store: Store, log: Log, cases: Sequence[Case], traffic: Sequence[Conversation]) -> None:
        """The list, the cases' topics, and the problems of the traffic, which has its topics as a field."""
        save_topics(store, log, [Topic(name, description) for _, name, description in self.topics])
        record_case_topics(store, log, {case.key: self.name_of(case) for case in cases})
        days = usual_days(store, log)
        for _, name, _ in self.topics:
            own = [each for each in traffic if each.fields[TOPIC] == name]
            lacking = [each for each in own if any(turn.said.evidence.passages == () for turn in each.turns)]
            old = [each for each in own if each.fields["channel"] == "app" and each not in lacking]
            problems = tuple(
                TopicProblem(*words, tuple(key_of(log, each.id) for each in talks))
                for words, talks in ((self.no_article, lacking), (self.outdated, old))
            )
            add_problems(store, log, name, days, status="done", problems=problems)


def demo_topics(language: Language) -> DemoTopics:
    return convert(tomllib.loads((DATA / "demo" / f"topics.{language}.toml").read_text("utf-8")), DemoTopics)
