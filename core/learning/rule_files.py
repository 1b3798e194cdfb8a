"""A rule as a TOML file, so that a repository and its CI can hold the team's rule."""

import tomllib
from pathlib import PurePath
from typing import Any

from msgspec import ValidationError, convert, to_builtins
from msgspec.structs import replace

from turnscore.core.files.reading import decode
from turnscore.core.judging.checks import canonical
from turnscore.core.store import rules
from turnscore.core.store.database import Store
from turnscore.core.store.names import LONGEST_NAME, tidy_name
from turnscore.core.tasks.choosing import rule_named
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleVersion
from turnscore.core.values.scores import Criteria

MOST_BYTES = 2**20
BESIDE = " (file)"

RuleChoice = str | tuple[str, bytes]  # a saved rule's name, or a file's name and content
Tables = list[dict[str, Any]]


def is_rule_file(reference: str) -> bool:
    return reference.lower().endswith(".toml")


def chosen_rule(store: Store, choice: RuleChoice) -> RuleVersion:
    """A file's rule gets saved, so this belongs in the transaction of the action that uses it."""
    return rule_named(store, choice) if isinstance(choice, str) else import_rule(store, *choice)


def export_rule(rule: RuleVersion) -> bytes:
    import tomli_w

    return tomli_w.dumps({"name": rule.name, **_filled(to_builtins(rule.criteria))}, multiline_strings=True).encode()


def import_rule(store: Store, file_name: str, content: bytes) -> RuleVersion:
    """The stored version with the file's name and criteria, which is saved if there is none.

    A file never changes a rule that the team keeps in the dashboard, since other runs go by its latest version.
    """
    try:
        name, criteria = _read(content, PurePath(file_name).stem)
    except UserError as error:
        raise UserError("“{name}” is not a rule file: {cause}", name=file_name, cause=error.message) from None
    with store.write():
        versions = rules.versions_named(store, name)
        if versions and versions[0].origin != "file" and all(each.criteria != criteria for each in versions):
            name = name[: LONGEST_NAME - len(BESIDE)] + BESIDE
            versions = rules.versions_named(store, name)
        same = next((each for each in versions if each.criteria == criteria), None)
        return same or rules.save_rule(store, versions[0].rule_id if versions else None, name, criteria, "file")


def _read(content: bytes, default_name: str) -> tuple[str, Criteria]:
    if len(content) > MOST_BYTES:
        raise UserError("It is larger than 1 MB.")
    try:
        fields = tomllib.loads(decode(content)[0])
        name = convert(fields.pop("name", default_name), str)
        if "examples" in fields:
            fields["examples"] = [_with_questions(each) for each in convert(fields["examples"], Tables)]
        criteria = convert(fields, Criteria)
    except (tomllib.TOMLDecodeError, UnicodeError, ValidationError, RecursionError) as error:
        raise UserError("{cause}", cause=str(error)) from None
    if unknown := _unknown(fields, to_builtins(criteria)):
        raise UserError("There is no field “{name}” in that place.", name=unknown)
    return tidy_name(name), rules.tidy_criteria(replace(criteria, checks=canonical(criteria.checks)))


def _with_questions(example: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null for the question of a turn where the bot speaks first."""
    return example | {"turns": [{"question": None} | turn for turn in convert(example.get("turns", []), Tables)]}


def _filled(value: Any) -> Any:
    """Without the fields that hold nothing. An empty reply stays, since a turn needs one."""
    if isinstance(value, dict):
        kept = {name: _filled(each) for name, each in value.items()}
        return {name: each for name, each in kept.items() if name == "reply" or each not in (None, "", [], {})}
    return [_filled(each) for each in value] if isinstance(value, list | tuple) else value


def _unknown(given: Any, read: Any) -> str | None:
    """A misspelt or misplaced `checks` must not let a bot pass unchecked."""
    if isinstance(given, dict) and isinstance(read, dict):
        found = [_unknown(each, read[name]) if name in read else name for name, each in given.items()]
    else:
        found = list(map(_unknown, given, read)) if isinstance(given, list) else []
    return next(filter(None, found), None)
