"""The judge that needs no model: does a reply hold the key content of the expected answer?"""

from turnscore.core.calls.stopping import Signal
from turnscore.core.judging.checks import CheckName
from turnscore.core.judging.checks.enforcing import for_judge, has_checks
from turnscore.core.judging.key_content.matching import Match, alternatives, best_match
from turnscore.core.values.base import Value
from turnscore.core.values.evidence import as_text
from turnscore.core.values.failures import CallError, Cause, Failure
from turnscore.core.values.i18n import Language, Message
from turnscore.core.values.records import KEY_CONTENT, Fingerprint
from turnscore.core.values.scores import Criteria, Grade, Thresholds, Verdict
from turnscore.core.values.sessions import Transcript, Turn

REVISION = 4  # raise it with any change that can alter a verdict
LISTED = 8  # phrases in a reason


def coverage(question: str | None, expected: str, reply: str) -> float:
    """The share of the key content in the reply, from 0 to 1; 0 for a wrong number or a reversed yes or no."""
    return best_match(question, expected, reply).coverage


class KeyContentJudge(Value, frozen=True):
    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(KEY_CONTENT, REVISION)

    def score(self, criteria: Criteria, transcript: Transcript, stop: Signal) -> Verdict:
        if rubrics := [check for checks in for_judge(criteria, transcript) for check in checks]:
            why = Message("“{check}” needs a model as the judge", check=CheckName(str(rubrics[0])))
            return Verdict(failure=CallError(Cause.UNDECIDED, why).blame("judge"))
        verdict = judge(transcript, criteria.thresholds)
        if verdict.failure and has_checks(criteria, transcript):  # the checks alone will score it
            return Verdict(replies=(Grade(None),) * len(transcript.turns))
        return verdict


def judge(transcript: Transcript, thresholds: Thresholds) -> Verdict:
    turns, language = transcript.turns, transcript.language
    matches = [_match(turn) for turn in turns]
    replies = tuple(_grade(match, thresholds, language) if match else Grade(None) for match in matches)
    scored = [(grade.score, number) for number, grade in enumerate(replies, 1) if grade.score is not None]
    if not scored:
        return Verdict(failure=Failure("judge", Cause.NO_EXPECTED))
    score, number = min(scored)
    reason = replies[number - 1].reason
    if len(turns) > 1 and score == 2:
        reason = Message("Every reply with an expected answer holds its key content.").text(language)
    elif len(turns) > 1:
        reason = Message("Turn {turn} scores lowest. {reason}", turn=number, reason=reason).text(language)
    return Verdict(Grade(score, reason), replies, coverage=min(match.coverage for match in matches if match))


def _match(turn: Turn) -> Match | None:
    if not turn.expected or not alternatives(turn.expected):
        return None
    if not turn.reply.strip() and turn.evidence.handed_over:
        return Match(0, fault=Message("The bot handed over to a person in place of an answer."))
    if not turn.reply.strip() and turn.evidence.tools:
        calls = (f"{call.name} {as_text(call.arguments)}" for call in turn.evidence.tools)
        return best_match(turn.question, turn.expected, "\n".join(calls))
    passages = "\n".join(passage.text for passage in turn.evidence.passages or ())
    return best_match(turn.question, turn.expected, turn.reply, passages)


def _grade(match: Match, thresholds: Thresholds, language: Language) -> Grade:
    score = 2 if match.coverage >= thresholds.usable else 1 if match.coverage >= thresholds.basic else 0
    # Rounded down, so that a reply just under a threshold never shows the threshold's own figure.
    parts = [match.fault or Message("Key content covered: {percent}%.", percent=int(match.coverage * 100 + 1e-9))]
    if match.missing:
        parts.append(Message("Missing: {phrases}.", phrases=_listed(match.missing, language)))
    reason = (" " if language == "en" else "").join(part.text(language) for part in parts)
    return Grade(score if match.coverage else 0, reason)


def _listed(phrases: tuple[str, ...], language: Language) -> str:
    shown = [*phrases[:LISTED], *(["…"] if len(phrases) > LISTED else [])]
    return (", " if language == "en" else "、").join(shown)
