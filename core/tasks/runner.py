"""One run of a task: play and score whatever has no result yet. Start, resume, retry and re-score are all this."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import TypeVar

from turnscore.core.background.cluster import executor_for, get_cluster
from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.window import POOL, Window
from turnscore.core.background.work import Work
from turnscore.core.endpoints.keys import Keys, target_of
from turnscore.core.judging.checks.enforcing import as_judged
from turnscore.core.judging.judges import Judge, judge_at, reuse, score
from turnscore.core.log import log
from turnscore.core.store import queue
from turnscore.core.store.database import Store
from turnscore.core.store.planning import count_sessions
from turnscore.core.store.results import State
from turnscore.core.store.sessions import Filter, Session, get_sessions, session_numbers
from turnscore.core.store.tasks import get_scoring, get_task, record_status
from turnscore.core.tasks import jobs, rescoring
from turnscore.core.tasks.costs import spending_on
from turnscore.core.tasks.refusals import Refusals
from turnscore.core.tasks.reusing import EarlierVerdicts
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import DOUBTFUL, Cause, Failure, Party
from turnscore.core.values.plans import DEFAULT_CONCURRENCY, calls_at_once
from turnscore.core.values.records import Scoring, Task, Version
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript, Usage

T = TypeVar("T")

BATCH = 500
BACKLOG = 256  # played sessions that may wait in memory for the judge. Past that, the bot waits too


def prepare(store: Store, task_id: int, keys: Keys = Keys(), cluster: str | None = None) -> Callable[[Work], bool]:
    task = get_task(store, task_id)
    scoring = get_scoring(store, task.last_run_scoring_id)

    def model(version: Version) -> Target:
        """A command's judge key goes to the judge's address alone."""
        return target_of(store, version, keys.judge if scoring.judge.endpoint.url == version.endpoint.url else "")

    bot = target_of(store, task.bot, keys.bot) if task.bot else None
    participants = jobs.Participants(bot, model(task.simulator) if task.simulator else None)
    judge, address = judge_at(model(scoring.judge)), get_cluster(store) if cluster is None else cluster
    return lambda work: Run(store, work, task, rescoring.up_to_date(store, scoring), participants, judge).on(address)


KIND = Kind("Task", "scorings", prepare, record_status, id_column="task_id")


class Stage:
    """Playing or scoring. Each has its own limit, so that a slow judge does not hold the bot's places."""

    def __init__(self, parties: tuple[Party, ...], limit: int, passed: tuple[State, ...]) -> None:
        self.parties, self.limit, self.in_flight, self.refusals = parties, limit, 0, Refusals()
        self.passed = passed  # the states of the sessions that got through it


class Run:
    """One pass over the sessions of one scoring. All but the jobs happens on one thread."""

    def __init__(
        self, store: Store, work: Work, task: Task, scoring: Scoring, participants: jobs.Participants, judge: Judge
    ) -> None:
        self._store, self._work, self._task, self._scoring = store, work, task, scoring
        self._participants, self._judge = participants, judge
        at_bot = task.concurrency or DEFAULT_CONCURRENCY
        at_judge = calls_at_once(scoring.judge, task.concurrency, task.judge_concurrency)
        self._playing = Stage(("bot", "simulator"), at_bot, ("to_score", "unscored", "scored"))
        self._judging = Stage(("judge",), at_judge, ("scored",))
        self._backlog = deque[tuple[int, Transcript, EarlierVerdicts]]()

    def on(self, cluster: str) -> bool:
        """Whether the task has nothing left to do."""
        work = self._work
        if cluster:
            log.info("Task %s runs on %s", self._task.id, cluster)
        self._draw()
        unplayed, total = self._numbers("to_play"), count_sessions(self._store, self._task.id)
        unscored = self._numbers("to_score") if len(unplayed) < total else []
        to_play = unplayed if self._scoring.plays else []
        work.begin(total - len(to_play) - len(unscored), total)
        self._to_play, self._to_score = self._read(to_play), self._read(unscored)
        self._spending = spending_on(self._store, self._task, self._scoring)
        with (
            executor_for(cluster, work.stop) as executor,
            queue.Recorder(self._store, self._scoring) as self._recorder,
            Window(self._playing.limit + self._judging.limit, work.stop, executor) as self._window,
        ):
            self._fill()
            if self._scoring.judge.is_model and not cluster:  # the SDK takes a second to import, while the bot answers
                POOL.submit(import_module, "turnscore.core.calls.chat")
            while self._window.settle():
                self._fill()
        return self._conclude() and to_play == unplayed

    def _conclude(self) -> bool:
        work = self._work
        if work.done < work.total:  # with no stop, only the cap leaves sessions undone
            work.fail(Failure("turnscore", Cause.SPENDING_CAP))
            return False
        for stage in (self._playing, self._judging):
            refusal = stage.refusals.commonest
            if (
                refusal
                and (refusal.cause in DOUBTFUL or self._stopped_it_before(refusal))
                and not self._numbers(*stage.passed)
            ):
                work.fail(refusal)
        work.failure = work.failure or rescoring.conclude(self._store, self._scoring)
        return not work.failure

    def _draw(self) -> None:
        if self._task.business and self._participants.simulator and self._scoring.plays:
            from turnscore.core.tasks.simulating.scenarios import draw_missing

            self._work.fail_if_fatal(
                draw_missing(self._store, self._task, self._scoring, self._participants.simulator, self._work)
            )

    def _numbers(self, *states: State) -> list[int]:
        return session_numbers(self._store, self._scoring, Filter(states=states))

    def _read(self, numbers: list[int]) -> Iterator[tuple[Session, EarlierVerdicts]]:
        """A batch in memory at a time."""
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            earlier = EarlierVerdicts(self._store, self._scoring, batch)
            for session in get_sessions(self._store, self._scoring, batch):
                yield session, earlier

    def _fill(self) -> None:
        """Starts all that the limits allow."""
        playing, judging = self._playing, self._judging
        for stage in (playing, judging):
            if stage.refusals.suspicious and not stage.in_flight:
                self._test_refusals(stage)
        while self._has_room(judging) and (played := self._next_played()):
            self._score(*played)
        while len(self._backlog) < BACKLOG and self._has_room(playing) and (unplayed := next(self._to_play, None)):
            self._play(*unplayed)

    def _has_room(self, stage: Stage) -> bool:
        if self._work.stop.is_set() or stage.in_flight >= stage.limit or stage.refusals.suspicious:
            return False
        if self._spending is None:
            return True
        at_bot, at_judge = self._playing.in_flight, self._judging.in_flight
        if stage is self._playing:  # a session is played only if those before it can still be scored
            at_judge += at_bot + len(self._backlog)
        return self._spending.allows_more(stage.parties, {"bot": at_bot, "simulator": at_bot, "judge": at_judge})

    def _next_played(self) -> tuple[int, Transcript, EarlierVerdicts] | None:
        if self._backlog:
            return self._backlog.popleft()
        return next(
            ((each.number, each.transcript, earlier) for each, earlier in self._to_score if each.transcript), None
        )

    def _submit(self, stage: Stage, job: Callable[[], T], then: Callable[[T], None]) -> None:
        def landed(result: T) -> None:
            stage.in_flight -= 1
            then(result)

        stage.in_flight += 1
        self._window.submit(job, landed)

    def _play_job(self, session: Session) -> Callable[[], tuple[Transcript, Usage]]:
        return partial(jobs.play_session, self._participants, session.case, self._task.max_turns, self._work.stop)

    def _score_job(self, transcript: Transcript) -> Callable[[], Verdict]:
        return partial(score, self._judge, self._scoring.rule.criteria, transcript, self._work.stop)

    def _play(self, session: Session, earlier: EarlierVerdicts) -> None:
        self._submit(self._playing, self._play_job(session), partial(self._played, session.number, earlier))

    def _played(self, number: int, earlier: EarlierVerdicts, result: tuple[Transcript, Usage]) -> None:
        transcript, simulator_spent = result
        self._recorder.played(number, transcript)
        if simulator_spent.calls:
            self._recorder.simulator_spent(simulator_spent)
        self._note(self._playing, transcript.failure, {"bot": transcript.usage, "simulator": simulator_spent})
        if transcript.failure:
            self._work.done += 1
        else:
            self._backlog.append((number, transcript, earlier))

    def _score(self, number: int, transcript: Transcript, earlier: EarlierVerdicts) -> None:
        def judged(verdict: Verdict) -> None:
            self._scored(number, transcript, verdict)
            self._note(self._judging, verdict.failure, {"judge": verdict.usage})

        if verdict := earlier.find(number, transcript):
            self._scored(number, transcript, reuse(self._scoring.rule.criteria, transcript, verdict))
        else:
            self._submit(self._judging, self._score_job(transcript), judged)

    def _scored(self, number: int, transcript: Transcript, verdict: Verdict) -> None:
        judged_hash = as_judged(transcript).key if self._scoring.judge.is_model else None
        self._recorder.scored(number, transcript, verdict, judged_hash)
        self._work.done += 1

    def _note(self, stage: Stage, failure: Failure | None, spent: dict[Party, Usage]) -> None:
        stage.refusals.note(failure)
        if failure and failure.cause not in DOUBTFUL:
            self._work.fail_if_fatal(failure)
        for party, usage in spent.items():
            if self._spending and (unknown := self._spending.add(party, usage, succeeded=not failure)):
                self._work.fail(unknown)

    def _test_refusals(self, stage: Stage) -> None:
        """A content filter repeats its words too, so a session that got through is sent again to tell."""

        def decide(failure: Failure | None) -> None:
            if failure and refusal:
                self._work.fail(refusal)
            stage.refusals.excuse()

        self._recorder.flush()
        refusal = stage.refusals.commonest
        passed = next(iter(get_sessions(self._store, self._scoring, self._numbers(*stage.passed)[-1:])), None)
        if passed is None or passed.transcript is None:
            decide(None if refusal and self._stopped_it_before(refusal) else refusal)
        elif stage is self._playing:
            self._submit(stage, self._play_job(passed), lambda result: decide(result[0].failure))
        else:
            self._submit(stage, self._score_job(passed.transcript), lambda verdict: decide(verdict.failure))

    def _stopped_it_before(self, refusal: Failure) -> bool:
        """Whoever resumes a run that this refusal stopped has every session tried."""
        before = self._scoring.failure
        return before is not None and (before.party, before.cause) == (refusal.party, refusal.cause)
