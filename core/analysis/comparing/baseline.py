"""What a run is held against: an earlier task, or its export, since CI starts with an empty store."""

from collections.abc import Sequence
from json import detect_encoding
from typing import Literal

from msgspec import DecodeError, Raw, json
from msgspec.structs import replace

from turnscore.core.analysis.comparing.changed_cases import ChangedCase, changed_cases
from turnscore.core.analysis.comparing.comparison import Comparison, compare, compare_results
from turnscore.core.analysis.comparing.sides import standing_scorings
from turnscore.core.analysis.summary import judge_name, portable_method
from turnscore.core.analysis.trends import subject_of
from turnscore.core.judging.judges import fingerprint_of
from turnscore.core.store.database import Store
from turnscore.core.store.score_pairs import SessionResult, session_results
from turnscore.core.store.sessions import iter_sessions
from turnscore.core.store.tasks import get_scoring, list_tasks
from turnscore.core.values.base import Value, digest
from turnscore.core.values.i18n import UserError
from turnscore.core.values.records import RuleVersion, Scoring, Task, Version
from turnscore.core.values.scores import CheckResult, Thresholds

MOST_MEGABYTES = 500


class BaselineComparison(Value, frozen=True):
    comparison: Comparison
    mismatch: UserError | None
    itself: bool = False
    by_name: bool = False  # the file does not say what its rule's criteria were
    judge_changed: bool = False  # the same model, with other settings or in another release of turnscore
    changed_cases: Sequence[ChangedCase] = ()  # where the baseline is a task


class TaskBaseline:
    def __init__(self, store: Store, task: Task) -> None:
        # Read now, so that a task that is re-scored against itself meets its earlier scoring.
        self._scorings = standing_scorings(store, task)
        if all(each.score is each.verified_score is None for each in session_results(store, self._scorings[0])):
            raise _scoreless(task.name)

    def mismatch(self, rule: RuleVersion, judge: Version) -> UserError | None:
        """Why a run by this rule and judge cannot be held against it."""
        current = self._scorings[0]
        return None if self._alike(rule, judge) else _scored_otherwise(current.rule.label, judge_name(current.judge))

    def measure(self, store: Store, scoring: Scoring) -> BaselineComparison:
        method = scoring.rule, scoring.judge
        chosen = max(self._alike(*method) or self._scorings, key=lambda each: each.method == scoring.method)
        changed = replace(chosen.fingerprint, url="") != replace(scoring.fingerprint, url="")
        comparison = compare(store, chosen, scoring)
        return BaselineComparison(
            comparison,
            self.mismatch(*method),
            itself=chosen.id == scoring.id,
            judge_changed=changed,
            changed_cases=changed_cases(store, chosen, scoring, comparison),
        )

    def _alike(self, rule: RuleVersion, judge: Version) -> list[Scoring]:
        wanted = rule.criteria, fingerprint_of(judge).model
        return [each for each in self._scorings if (each.rule.criteria, each.fingerprint.model) == wanted]


class _Turn(Value, frozen=True):
    question: str | None
    checks: list[CheckResult] | None = None


class _Line(Value, frozen=True):
    """Of `summary.session_record`. The keys with a default can be absent from a file that another tool passed on."""

    session_id: str
    judge_score: Literal[0, 1, 2] | None
    excluded: bool
    flaky: bool
    rule: str
    judge: str
    turns: list[_Turn]
    verified_score: Literal[0, 1, 2] | None = None
    case: str | None = None
    method: str | None = None
    attempt: int = 1
    must_pass: bool = False
    checks: list[CheckResult] | None = None

    def result(self, key: str, number: int) -> SessionResult:
        results = [each for part in (self.checks, *(turn.checks for turn in self.turns)) for each in part or ()]
        passed, failed = ([each.check for each in results if each.passed == wanted] for wanted in (True, False))
        left_out = self.excluded or self.flaky
        return SessionResult(
            key,
            number,
            self.session_id,
            self.judge_score,
            [],
            left_out,
            self.attempt,
            self.must_pass,
            passed,
            failed,
            self.verified_score,
        )

    @property
    def choice(self) -> str:
        """The part of the method that tells the rule and the model."""
        return (self.method or "").partition(".")[0]


class FileBaseline:
    def __init__(self, name: str, data: bytes) -> None:
        self._lines = _read(name, data)
        if all(line.judge_score is line.verified_score is None for line in self._lines):
            raise _scoreless(name)

    def measure(self, store: Store, scoring: Scoring) -> BaselineComparison:
        if all(line.case for line in self._lines):
            keys, own = [str(line.case) for line in self._lines], session_results(store, scoring)
        else:
            keys, own = _by_questions(store, scoring, self._lines)
        earlier = [
            line.result(key, number) for number, (key, line) in enumerate(zip(keys, self._lines, strict=True), 1)
        ]
        mismatch, by_name = self.mismatch(scoring.rule, scoring.judge), not all(line.method for line in self._lines)
        method = portable_method(scoring.rule.criteria, scoring.fingerprint)
        changed = any(line.method not in (None, method) for line in self._lines)
        return BaselineComparison(compare_results(earlier, own), mismatch, by_name=by_name, judge_changed=changed)

    def mismatch(self, rule: RuleVersion, judge: Version) -> UserError | None:
        methods = {portable_method(rule.criteria, fingerprint_of(judge)).split(".")[0], *_format_1_methods(rule, judge)}
        names = rule.label, judge_name(judge)
        unlike = (e for e in self._lines if (e.choice not in methods if e.method else (e.rule, e.judge) != names))
        return next((_scored_otherwise(line.rule, line.judge) for line in unlike), None)


Baseline = TaskBaseline | FileBaseline


def previous_run(store: Store, task: Task) -> Task | None:
    """The last finished run of that bot on that set, with scores. Someone's own test counts only for another such."""

    def kind(each: Task) -> object:
        return subject_of(each), each.scope, each.tag, each.log_bot_id

    earlier = (each for each in list_tasks(store) if each.id < task.id and kind(each) == kind(task))
    finished = (each for each in earlier if each.status == "done" and (task.off_trend or not each.off_trend))
    return next((each for each in finished if get_scoring(store, each.scoring_id).completed_at), None)


def _format_1_methods(rule: RuleVersion, judge: Version) -> list[str]:
    """As files of that release have it, which wrote the default thresholds for some rules and not for others."""
    criteria = rule.criteria
    texts = {"usable": criteria.usable, "basic": criteria.basic, "unusable": criteria.unusable}
    spellings = [texts | {"thresholds": criteria.thresholds}] + [texts] * (criteria.thresholds == Thresholds(0.8, 0.5))
    return [digest(Raw(json.encode(spelling)), judge_name(judge)) for spelling in spellings]


def _read(name: str, data: bytes) -> list[_Line]:
    if len(data) > MOST_MEGABYTES * 2**20:
        raise UserError("The baseline {name} is larger than {limit} MB.", name=name, limit=MOST_MEGABYTES)
    lines = []
    for number, text in enumerate(data.decode(detect_encoding(data), "replace").split("\n"), 1):
        try:
            lines += [json.decode(text, type=_Line)] if text.strip() else []
        except (DecodeError, RecursionError) as error:
            raise UserError(
                "The baseline {name} is not a task exported as JSON Lines (line {line}: {cause}).",
                name=name,
                line=number,
                cause=error,
            ) from None
    return lines


def _by_questions(store: Store, scoring: Scoring, lines: Sequence[_Line]) -> tuple[list[str], list[SessionResult]]:
    """Keys for lines that have none, and the task's results under keys of the same kind."""
    own, by_id = [], {}
    for session, result in zip(iter_sessions(store, scoring), session_results(store, scoring), strict=True):
        turns = session.transcript.turns if session.transcript and session.state != "failed" else session.case.turns
        key = by_id[session.session_id] = digest([turn.question for turn in turns if turn.question is not None])
        own.append(replace(result, case_key=key))
    # The line of a failed session lacks the questions that got no reply, so its ID has to do.
    keys = [
        by_id[line.session_id]
        if line.judge_score is None and line.session_id in by_id
        else digest([turn.question for turn in line.turns if turn.question is not None])
        for line in lines
    ]
    return keys, own


def _scored_otherwise(rule: str, judge: str) -> UserError:
    return UserError(
        "The baseline was scored by other criteria or another judge (its rule: {rule}; its judge: {judge}). Score both "
        "alike, or make a new baseline.",
        rule=rule,
        judge=judge,
    )


def _scoreless(name: str) -> UserError:
    return UserError("The baseline {name} has no scored session.", name=name)
