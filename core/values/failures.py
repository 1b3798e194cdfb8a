"""Why a session has no reply or no verdict. A failure is stored as a fact and never becomes a score."""

import re
from enum import StrEnum
from typing import Literal, Self

from msgspec import Struct

from turnscore.core.values.i18n import Language, Message

Party = Literal["bot", "judge", "simulator", "model", "cluster", "turnscore"]


class Cause(StrEnum):
    KEY = "key"
    MODEL = "model"
    QUOTA = "quota"
    ADDRESS = "address"
    FORBIDDEN = "forbidden"
    UNREACHABLE = "unreachable"
    UNAVAILABLE = "unavailable"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    DROPPED = "dropped"
    SERVER = "server"
    REJECTED = "rejected"
    TOO_LONG = "too_long"
    TOO_LARGE = "too_large"
    MALFORMED = "malformed"
    CUT_OFF = "cut_off"
    UNREADABLE = "unreadable"
    NO_EXPECTED = "no_expected"
    NO_HISTORY = "no_history"
    UNDECIDED = "undecided"
    RAISED = "raised"
    DELETED = "deleted"
    KEY_LOST = "key_lost"
    NO_DASK = "no_dask"
    NO_CERTIFICATE = "no_certificate"
    UNENCRYPTED = "unencrypted"
    NO_SCHEDULER = "no_scheduler"
    NO_WORKERS = "no_workers"
    JOB_LOST = "job_lost"
    BUDGET = "budget"
    SPENDING_CAP = "spending_cap"
    STORE = "store"
    INTERNAL = "internal"


CAUSES = {
    Cause.KEY: Message("the API key is wrong or missing"),
    Cause.MODEL: Message("the model or bot is unknown"),
    Cause.QUOTA: Message("the quota is spent"),
    Cause.ADDRESS: Message("the address is wrong"),
    Cause.FORBIDDEN: Message("access was denied; check the API key, and any firewall or content filter"),
    Cause.UNREACHABLE: Message("the server cannot be reached"),
    Cause.UNAVAILABLE: Message("the server is down or overloaded"),
    Cause.RATE_LIMITED: Message("the server keeps refusing calls as too many"),
    Cause.TIMEOUT: Message("the call timed out"),
    Cause.DROPPED: Message("the connection dropped"),
    Cause.SERVER: Message("the server reported an error"),
    Cause.REJECTED: Message("the request was refused"),
    Cause.TOO_LONG: Message("the conversation is too long for the model"),
    Cause.TOO_LARGE: Message("the response is too large"),
    Cause.MALFORMED: Message("the response is not in the expected format"),
    Cause.CUT_OFF: Message("the answer was cut off"),
    Cause.UNREADABLE: Message("the answer could not be read"),
    Cause.NO_EXPECTED: Message("the case has no expected answer, which the key-content judge needs"),
    Cause.NO_HISTORY: Message("the case has no historical reply"),
    Cause.UNDECIDED: Message("a check could not be decided"),
    Cause.RAISED: Message("its function raised an exception"),
    Cause.DELETED: Message("it has been deleted, and its API key with it"),
    Cause.KEY_LOST: Message("its API key cannot be read, since secret.key is lost or damaged; enter the key again"),
    Cause.NO_DASK: Message("turnscore's cluster extra is missing; add it with pip install '.[cluster]'"),
    Cause.NO_CERTIFICATE: Message("TURNSCORE_CLUSTER_PEM must name a readable file with its key and certificate"),
    Cause.UNENCRYPTED: Message("the address is not encrypted; API keys travel there, so all but loopback need tls://"),
    Cause.NO_SCHEDULER: Message("the scheduler does not answer; check that it runs, with the same TLS certificate"),
    Cause.NO_WORKERS: Message("there are no workers; start one with turnscore cluster worker ADDRESS"),
    Cause.JOB_LOST: Message("a job could not be run; check that the workers stay up and have the same turnscore"),
    Cause.BUDGET: Message("its budget of calls is spent"),
    Cause.SPENDING_CAP: Message("the spending cap is reached; raise it to go on"),
    Cause.STORE: Message("results could not be stored; check the free disk space"),
    Cause.INTERNAL: Message("an internal error occurred"),
}
PARTIES: dict[Party, Message] = {
    "bot": Message("Bot"),
    "judge": Message("Judge"),
    "simulator": Message("Simulated user"),
    "model": Message("Model"),
    "cluster": Message("Cluster"),
    "turnscore": Message("turnscore"),
}
# A firewall or content filter answers like this too, to one question alone.
DOUBTFUL = {Cause.ADDRESS, Cause.FORBIDDEN}
# Every other session would fail the same way, so these stop the task.
FATAL = {Cause.KEY, Cause.MODEL, Cause.QUOTA, Cause.UNREACHABLE, Cause.RATE_LIMITED, Cause.STORE, *DOUBTFUL}
FATAL |= {Cause.DELETED, Cause.KEY_LOST, Cause.SPENDING_CAP}
WITH_A_DIGIT = re.compile(r"(?<![\w-])[a-zA-Z_-]*\d[\w-]*", re.ASCII)


class Failure(Struct, frozen=True):
    party: Party
    cause: Cause
    detail: str = ""  # the other side's own words, with any key removed, or ours in English
    chinese: tuple[str, str] | None = None  # ours, Simplified and Traditional; `CallError.blame` fills it in
    by_wording: bool = False  # only the other side's prose suggests the cause

    @property
    def doubtful(self) -> bool:
        """It may be about one session alone, so a task stops only for many alike."""
        return self.by_wording or self.cause in DOUBTFUL

    @property
    def kind(self) -> tuple[Party, Cause, str]:
        """Equal for failures in the same words. Request IDs, times and counts differ from call to call."""
        return self.party, self.cause, WITH_A_DIGIT.sub("", self.detail)

    @property
    def fatal(self) -> bool:
        return self.cause in FATAL

    @property
    def message(self) -> Message:
        party, cause = PARTIES[self.party], CAUSES[self.cause]
        if self.detail:
            return Message("{party}: {cause} ({detail})", party=party, cause=cause, detail=_Detail(self))
        return Message("{party}: {cause}", party=party, cause=cause)


class _Detail(Message):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.detail)
        self._chinese = failure.chinese

    def text(self, language: Language = "en") -> str:
        return self._chinese[language == "zh-TW"] if self._chinese and language != "en" else self.english


class CallError(Exception):
    """Raised inside a job, which turns it into a `Failure` before it returns. Our own detail is a `Message`."""

    by_wording = False

    def __init__(self, cause: Cause, detail: str | Message = "", retry_after: float | None = None) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail, self.retry_after = cause, str(detail), retry_after
        self.wording = detail

    def like(self, other: "CallError") -> Self:
        """As sure of its cause as the error that it stands for."""
        self.by_wording = other.by_wording
        return self

    def blame(self, party: Party) -> Failure:
        ours = self.wording
        chinese = (ours.text("zh-CN"), ours.text("zh-TW")) if isinstance(ours, Message) else None
        return Failure(party, self.cause, self.detail, chinese, self.by_wording)
