"""A case, or what became of added ones, in a line of Markdown."""

from turnscore.core.store.cases import Origin, StoredCase
from turnscore.core.testsets.appending import Addition
from turnscore.core.values.cases import Case
from turnscore.core.values.i18n import Message
from turnscore.pages.widgets.text import escape, one_line, say, t, when

ORIGINS: dict[Origin, Message] = {
    "typed": Message("Typed"),
    "imported": Message("Imported"),
    "generated": Message("Generated"),
    "session": Message("From a session"),
}
TAGS_SHOWN = 5


def title(stored: StoredCase) -> str:
    case = stored.content
    text = case.scenario.situation if case.scenario else next((s.question for s in case.turns if s.question), "")
    words = escape(one_line(text, 90))
    number = escape(one_line(f"#{stored.position} · {case.session_id or ''}".removesuffix(" · "), 32))
    return f":gray[{number}]&ensp;{words if case.enabled else f':gray[{words}]'}&ensp;{badges(case)}"


def badges(case: Case) -> str:
    checks = len(case.checks) + sum(len(turn.checks) for turn in case.turns)
    marks = (
        (len(case.turns) > 1, "blue", t("{n} {n:turn|turns}", n=len(case.turns))),
        (not case.enabled, "red", t("Disabled")),
        (case.flaky, "orange", t("Flaky")),
        (case.must_pass, "green", t("Must pass")),
        (checks, "blue", t("{n} {n:check|checks}", n=checks)),
        (any(turn.draft for turn in case.turns), "violet", t("Draft answer")),
        *((True, "gray", escape(one_line(tag, 24))) for tag in case.tags[:TAGS_SHOWN]),
        (len(case.tags) > TAGS_SHOWN, "gray", "…"),
    )
    return " ".join(f":{colour}-badge[{text}]" for wanted, colour, text in marks if wanted)


def provenance(stored: StoredCase) -> str:
    changed = t("last changed by {author}, {time}", author=stored.author, time=when(stored.updated_at))
    return f"{say(ORIGINS[stored.origin])} · {changed}"


def outcome(addition: Addition) -> str:
    parts = (
        (True, t("Cases added: {n:,}.", n=len(addition.new))),
        (addition.known, t("Already in the set: {n:,}.", n=len(addition.known))),
        (addition.updated, t("Of those, updated: {n:,}.", n=len(addition.updated))),
        (addition.scored, t("Given people's scores: {n:,}.", n=addition.scored)),
    )
    return " ".join(text for wanted, text in parts if wanted)
