"""Holding a judge's verdict to the checks of the rule, the turns and the scenario."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from turnscore.core.judging.checks import Check, CheckName, parse, why_unreadable
from turnscore.core.judging.checks.deciding import holds
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.scores import CheckResult, Criteria, Grade, Ruling, Verdict
from turnscore.core.values.sessions import Transcript, Turn

GROUNDED = ("grounded", "grounded-numbers")
NEEDS = {
    "latency": Message("a response time"),
    "tool": Message("tool calls with their arguments"),
    "hand-over": Message("word of hand-overs"),
    "source": Message("passages with their sources"),
    **dict.fromkeys(GROUNDED, Message("passages or tool results")),
}
LISTED = 8  # unsupported numbers in a reason


def _own_checks(criteria: Criteria, turn: Turn) -> list[str]:
    return list(dict.fromkeys((*criteria.checks, *turn.checks)))


def has_checks(criteria: Criteria, transcript: Transcript) -> bool:
    return bool(criteria.checks or transcript.checks or any(turn.checks for turn in transcript.turns))


def for_judge(criteria: Criteria, transcript: Transcript) -> list[list[Check]]:
    """For each reply, the checks that the judge must rule on, with any not- left aside."""
    lines = ([*_own_checks(criteria, turn), *transcript.checks] for turn in transcript.turns)
    return [list(dict.fromkeys(_plain(check) for check in map(parse, each) if check.by_judge)) for each in lines]


def judged_criteria(criteria: Criteria) -> Criteria:
    """Without the checks that the judge never sees."""
    return replace(criteria, checks=_by_judge(criteria.checks))


def as_judged(transcript: Transcript) -> Transcript:
    """Without the checks that the judge never sees."""
    return _with_checks(transcript, _by_judge)


def with_no_model(criteria: Criteria, transcript: Transcript) -> tuple[Criteria, Transcript]:
    """`grounded` becomes the part of it that needs no model, and is reported under that name."""
    return replace(criteria, checks=_numbers_only(criteria.checks)), _with_checks(transcript, _numbers_only)


def _with_checks(transcript: Transcript, change: Callable[[Sequence[str]], tuple[str, ...]]) -> Transcript:
    turns = tuple(replace(turn, checks=change(turn.checks)) for turn in transcript.turns)
    return replace(transcript, turns=turns, checks=change(transcript.checks))


def _numbers_only(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{line}-numbers" if parse(line).type == "grounded" else line for line in lines))


def _by_judge(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(line for line in lines if parse(line).by_judge)


def _plain(check: Check) -> Check:
    return check._replace(negated=False)


def undecidable(criteria: Criteria, transcript: Transcript) -> Failure | None:
    """Why the checks cannot be decided, where that is known before the judge is paid."""
    turns = transcript.turns
    withheld = any(turn.evidence.passages and not turn.shows_passages for turn in turns)
    has_results = any(call.result is not None for turn in turns for call in turn.evidence.tools or ())
    shows_grounds = not withheld and (has_results or any(turn.shows_passages for turn in turns))

    def unknown(line: str, among: Sequence[Turn]) -> bool:
        if (check := parse(line)).is_ruled_on or check.type in GROUNDED:
            return check.type in GROUNDED and not shows_grounds
        answers = {holds(check, turn) for turn in among}
        return None in answers and True not in answers

    asked = [(line, [turn]) for turn in turns for line in _own_checks(criteria, turn)]
    for line, among in (*asked, *((line, list(turns)) for line in transcript.checks)):
        if doubt := why_unreadable(parse(line)):  # it was stored before such checks were refused
            return CallError(Cause.UNDECIDED, doubt).blame("judge")
        if unknown(line, among):
            return lacking_evidence(line)
    return None


def lacking_evidence(line: str) -> Failure:
    what = NEEDS[parse(line).type]
    why = Message("“{check}” needs {what}, which the bot or file does not give", check=CheckName(line), what=what)
    return CallError(Cause.UNDECIDED, why).blame("judge")


def enforce(criteria: Criteria, transcript: Transcript, verdict: Verdict) -> Verdict:
    """`verdict` is the judge's own, and no check is undecidable."""
    turns = transcript.turns
    if not has_checks(criteria, transcript):
        return verdict
    findings = _Findings(transcript, verdict.rulings)
    replies, faults = [], []
    for n, (turn, grade) in enumerate(zip(turns, verdict.replies, strict=True)):
        results = [findings.result(line, [n]) for line in _own_checks(criteria, turn)]
        # A scenario's not- check is broken by one reply, whereas its other checks are missed by the whole session.
        broken = [findings.result(line, [n]) for line in transcript.checks if parse(line).negated]
        failed = [findings.fault(result.check, n) for result in dict.fromkeys(results + broken) if not result.passed]
        if grade.score is None and (results or transcript.checks) and _is_silent(turn):  # it passes any not- check
            failed.append(Message("The reply is empty."))
        replies.append(_overruled(grade, results, failed, findings.language))
        faults += [Message("Turn {turn}: {fault}", turn=n + 1, fault=f) if len(turns) > 1 else f for f in failed]
    results = [findings.result(line, range(len(turns))) for line in transcript.checks]
    missed = [result.check for result in results if not result.passed and not parse(result.check).negated]
    faults += [Message("No reply passed the check “{check}”.", check=CheckName(line)) for line in missed]
    session = _overruled(verdict.session, results, faults, findings.language)
    if session.score is None:
        session = Grade(2, Message("Every check holds.").text(findings.language))
    return replace(verdict, session=session, replies=tuple(replies))


def _is_silent(turn: Turn) -> bool:
    return not (turn.reply.strip() or turn.evidence.tools or turn.evidence.handed_over)


class _Findings:
    def __init__(self, transcript: Transcript, rulings: Sequence[Ruling]) -> None:
        self._transcript, self._turns, self.language = transcript, transcript.turns, transcript.language
        self._rulings = {(ruling.reply, parse(ruling.check)): ruling for ruling in rulings}

    def result(self, line: str, replies: Sequence[int]) -> CheckResult:
        """A check must hold in one of these replies, and a not- check in all."""
        check = parse(line)
        return CheckResult(line, any(self._holds(check, n) for n in replies) != check.negated)

    def _holds(self, check: Check, reply: int) -> bool | None:
        if check.type == "grounded-numbers":
            return not self._unsupported[reply]
        return self._rulings[reply, _plain(check)].holds if check.is_ruled_on else holds(check, self._turns[reply])

    @cached_property
    def _unsupported(self) -> list[tuple[str, ...]]:
        from turnscore.core.judging.checks.numbers import unsupported  # slow to load

        return list(unsupported(self._transcript))

    def fault(self, line: str, reply: int) -> Message:
        check = parse(line)
        why: Message | str = self._rulings[reply, _plain(check)].reason if check.is_ruled_on else ""
        if check.type == "latency":
            why = Message("It took {ms:,.0f} ms.", ms=1000 * (self._turns[reply].seconds or 0))
        if check.kind == "grounded-numbers":
            listed = (", " if self.language == "en" else "、").join(self._unsupported[reply][:LISTED])
            why = Message("Not in its evidence: {phrases}.", phrases=listed)
        return Message("Failed the check “{check}”. {why}", check=CheckName(line), why=why)


def _overruled(grade: Grade, results: list[CheckResult], faults: list[Message], language: Language) -> Grade:
    if faults:
        return Grade(0, " ".join(fault.text(language).strip() for fault in faults), tuple(results), own=grade)
    if grade.score is None and results:
        return Grade(2, Message("Every check holds.").text(language), tuple(results))
    return replace(grade, checks=tuple(results))
