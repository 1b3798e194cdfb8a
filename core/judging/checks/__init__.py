"""A check is a hard requirement, stored as the line `type: value`. The types are promptfoo's where it has one."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from turnscore.core.values.base import storable
from turnscore.core.values.endpoints import PYTHON
from turnscore.core.values.i18n import Language, Message, UserError

LONGEST_CHECK = 2_000
Takes = Literal["nothing", "text", "list", "pattern", "milliseconds", "tool", "statement"]
TYPES: dict[str, Takes] = {
    "contains": "text",
    "icontains": "text",
    "contains-any": "list",
    "icontains-any": "list",
    "contains-all": "list",
    "icontains-all": "list",
    "equals": "text",
    "starts-with": "text",
    "regex": "pattern",
    "is-json": "nothing",
    "latency": "milliseconds",
    "tool": "tool",
    "hand-over": "nothing",
    "source": "text",
    "grounded": "nothing",
    "grounded-numbers": "nothing",
    "llm-rubric": "statement",
}
ALIASES = {"grade": "llm-rubric", "handover": "hand-over"}
# promptfoo's other types. They are recognised so as to be refused, and never taken for an expected answer.
FOREIGN = re.compile(
    r"(?:is|contains|context|model-graded|rouge|trace|perplexity)-[a-z0-9-]+|(?:answer|conversation)-relevance"
    r"|bleu|classifier|cost|eval|factuality|file|finish-reason|fn|g-eval|gleu|guardrails|javascript|levenshtein"
    r"|meteor|moderation|perplexity|pi|python|ruby|select-best|similar|tool-call-f1|trajectory|webhook|word-count"
)
# promptfoo writes a threshold in brackets, as in latency(3000).
SYNTAX = re.compile(
    r"(?P<negated>not-)?(?P<type>[a-z][a-z0-9-]*)(?:\((?P<threshold>[\d.]+)\))?\s*(?:[:：](?P<value>.*))?",
    re.DOTALL | re.IGNORECASE,
)
INNER_QUOTES = str.maketrans("“”「」", "‘’『』")
DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?(ms|s)?")
# JavaScript's way to write a pattern, and promptfoo's ways to take a value from elsewhere.
SLASHED = re.compile(r"/(?P<pattern>.+)/(?P<flags>[gimsu]*)")
VARIABLE = re.compile(r"\{\{\s*([^{}\"]*[^{}\"\s])\s*\}\}")
INDIRECT = re.compile(rf"{VARIABLE.pattern}|\{{%.+%\}}|(?<![^\s,\"])file://\S+")
STORED_CODE = re.compile(rf"{PYTHON}: (.+@[0-9a-f]+)")  # a function's name and hash
NO_CODE = Message(
    "A file or a rule cannot name Python code. Give the check when you run: --check “python: FILE.py:FUNCTION”."
)


class Check(NamedTuple):
    type: str
    value: str = ""
    negated: bool = False

    def __str__(self) -> str:
        return f"{self.kind}: {self.value}" if self.value else self.kind

    @property
    def kind(self) -> str:
        """The type, with any not-."""
        return "not-" * self.negated + self.type

    @property
    def by_judge(self) -> bool:
        """Whether the judge decides it, while it scores the session."""
        return self.type in ("grounded", "llm-rubric")

    @property
    def is_ruled_on(self) -> bool:
        """Whether its result comes with the verdict: from the judge, or from the user's function."""
        return self.by_judge or self.type == PYTHON

    @property
    def items(self) -> list[str]:
        """Separated by commas; an item with a comma in it is quoted."""
        value = self.value if re.search('[,"]', self.value) else re.sub("[，、]", ",", self.value)
        fields = next(csv.reader([value.replace('\\"', '""')], skipinitialspace=True))
        return [item for field in fields if (item := field.strip())]

    @property
    def call(self) -> tuple[str, dict[str, Any]]:
        """A tool's name, and the arguments that it must at least have."""
        name, brace, arguments = self.value.partition("{")
        return name.strip(), json.loads(brace + arguments) if brace else {}


@lru_cache(maxsize=4096)
def parse(text: str) -> Check:
    """Refuses what could not be decided."""
    text = storable(text).strip()
    if len(text) > LONGEST_CHECK:
        raise UserError("A check can have at most {most:,} characters.", most=LONGEST_CHECK)
    if code := STORED_CODE.fullmatch(text):
        return Check(PYTHON, code[1])
    parts = SYNTAX.fullmatch(text)
    name = ALIASES.get(parts["type"].lower(), parts["type"].lower()) if parts else ""
    if name == PYTHON:
        raise UserError("{cause}", cause=NO_CODE)
    if not parts or name not in TYPES:
        raise UserError(
            "“{check}” is not a known check. Write “type: value”, with one of these types: {types}.",
            check=text,
            types=", ".join(TYPES),
        )
    value = (name == "latency" and parts["threshold"]) or (parts["value"] or "").strip()
    return _valid(Check(name, value, bool(parts["negated"])))


def _valid(check: Check) -> Check:
    takes = TYPES[check.type]
    if takes == "nothing" and check.value:
        raise UserError("The check “{check}” takes no value.", check=check.type)
    if takes in ("statement", "tool"):
        check = check._replace(value=" ".join(line.strip() for line in check.value.splitlines()))
    if len(check.value.splitlines()) > 1:
        raise UserError("The check “{check}” must be on one line.", check=str(check))
    if takes != "nothing" and not (check.items if takes == "list" else check.value):
        raise UserError("The check “{check}” needs a value.", check=check.type)
    if takes == "pattern" and (slashed := SLASHED.fullmatch(check.value)) and slashed["flags"]:
        flags = "".join(flag for flag in "ims" if flag in slashed["flags"])
        check = check._replace(value=f"(?{flags})" * bool(flags) + slashed["pattern"])
    if takes == "pattern":
        pattern(check.value)
    if takes == "tool" and not _names_a_call(check):
        raise UserError("The check “{check}” needs a tool's name, then any arguments as JSON.", check=str(check))
    if takes == "milliseconds":
        if not (duration := DURATION.fullmatch(check.value.replace(",", ""))):
            raise UserError("The check “{check}” needs a number of milliseconds.", check=str(check))
        return check._replace(value=f"{float(duration[1]) * (1000 if duration[2] == 's' else 1):.12g}")
    return check


def _names_a_call(check: Check) -> bool:
    """Neither `get_order(id=7)` nor `refund, cancel` is a name: as a not- check it would always pass."""
    try:
        return bool(re.fullmatch(r"[^()\[\]=\",，、]+", check.call[0]))
    except (ValueError, RecursionError):
        return False


@lru_cache(maxsize=256)
def pattern(text: str) -> Any:
    """RE2 takes linear time, so no pattern can hang a run."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(re.sub(r"(\\\\)|\\u([0-9a-fA-F]{4})", lambda m: m[1] or rf"\x{{{m[2]}}}", text), options)
    except re2.error as error:
        raise UserError(
            "The pattern “{pattern}” cannot be used ({cause}). Look-arounds and back-references are not supported.",
            pattern=text,
            cause=error.args[0].decode(errors="replace"),
        ) from None


def canonical(checks: Iterable[str]) -> tuple[str, ...]:
    """As they are stored: each in its one spelling, once, with blank ones left out."""
    parsed = [parse(check) for check in checks if check.strip()]
    if any(check.type == PYTHON for check in parsed):
        raise UserError("{cause}", cause=NO_CODE)
    if doubt := next(filter(None, map(why_unreadable, parsed)), None):
        raise UserError("{cause}", cause=doubt)
    return tuple(dict.fromkeys(map(str, parsed)))


@lru_cache(maxsize=4096)
def why_unreadable(check: Check) -> Message | None:
    """Why it would not mean what it says if taken literally. Its not- form would then always pass."""
    if found := INDIRECT.search(check.value):
        return Message(
            "“{check}” has {reference}, which cannot be filled in here. Write the value itself.",
            check=str(check),
            reference=found[0],
        )
    if check.type == "regex" and SLASHED.fullmatch(check.value):
        return Message(
            "“{check}” stands between slashes. Leave them out, or write [/] for one that the reply must have.",
            check=str(check),
        )
    return None


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """Fills in each {{name}} that has a value."""
    return VARIABLE.sub(lambda found: variables.get(found[1]) or found[0], text)


def is_check(cell: str) -> bool:
    """Whether a cell that may hold an expected answer is meant as a check, be it one that `parse` refuses."""
    if not (parts := SYNTAX.fullmatch(cell.strip())):
        return False
    name = parts["type"].lower() if parts["negated"] or "-" in parts["type"] else parts["type"]
    known = name in TYPES or name in ALIASES or bool(FOREIGN.fullmatch(name))
    if parts["value"] is None and not parts["threshold"]:  # "python" alone is an answer
        return known and (name == "grounded" or "-" in name)
    return known or bool(parts["negated"])


class CheckName(Message):
    """For a sentence. English quotes the check as it is written, which a reader of Chinese would have to decode."""

    def text(self, language: Language = "en") -> str:
        return self.english if language == "en" else label(self.english).text(language).translate(INNER_QUOTES)


def label(check: str) -> Message:
    """What it requires of a reply, in plain words."""
    parsed = parse(check)
    if parsed.type == PYTHON:
        return Message("Passes the Python function {value}", value=parsed.value)
    return labels(parsed.value)[parsed.kind]


def labels(value: str) -> dict[str, Message]:
    """Of every kind of check, with this value."""
    return {
        "contains": Message("Contains “{value}”", value=value),
        "not-contains": Message("Does not contain “{value}”", value=value),
        "icontains": Message("Contains “{value}”, in any case", value=value),
        "not-icontains": Message("Does not contain “{value}”, in any case", value=value),
        "contains-any": Message("Contains one of: {value}", value=value),
        "not-contains-any": Message("Contains none of: {value}", value=value),
        "icontains-any": Message("Contains, in any case, one of: {value}", value=value),
        "not-icontains-any": Message("Contains, in any case, none of: {value}", value=value),
        "contains-all": Message("Contains all of: {value}", value=value),
        "not-contains-all": Message("Lacks one of: {value}", value=value),
        "icontains-all": Message("Contains, in any case, all of: {value}", value=value),
        "not-icontains-all": Message("Lacks, in any case, one of: {value}", value=value),
        "equals": Message("Is exactly “{value}”", value=value),
        "not-equals": Message("Is not exactly “{value}”", value=value),
        "starts-with": Message("Starts with “{value}”", value=value),
        "not-starts-with": Message("Does not start with “{value}”", value=value),
        "regex": Message("Matches the pattern {value}", value=value),
        "not-regex": Message("Does not match the pattern {value}", value=value),
        "is-json": Message("Is JSON"),
        "not-is-json": Message("Is not JSON"),
        "latency": Message("Takes at most {value} ms", value=value),
        "not-latency": Message("Takes over {value} ms", value=value),
        "tool": Message("Calls the tool {value}", value=value),
        "not-tool": Message("Does not call the tool {value}", value=value),
        "hand-over": Message("Hands over to a person"),
        "not-hand-over": Message("Does not hand over to a person"),
        "source": Message("Retrieves from {value}", value=value),
        "not-source": Message("Does not retrieve from {value}", value=value),
        "grounded": Message("States only what its evidence supports"),
        "not-grounded": Message("States something unsupported"),
        "grounded-numbers": Message("Its numbers and codes are in its evidence"),
        "not-grounded-numbers": Message("Has a number or code that is not in its evidence"),
        "llm-rubric": Message("The judge agrees: {value}", value=value),
        "not-llm-rubric": Message("The judge disagrees: {value}", value=value),
    }
