"""One run of a task: play and score whatever has no result yet. Start, resume, retry and re-score are all this."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import TypeVar
from urllib.parse import urlsplit

from turnscore.core.background.cluster import executor_for, get_cluster
from turnscore.core.background.lifecycle import Kind
from turnscore.core.background.window import POOL, Window
from turnscore.core.background.work import Work
from turnscore.core.endpoints.keys import Keys, target_of
from turnscore.core.functions.caller import Caller, current_caller
from turnscore.core.judging.checks.enforcing import as_judged
from turnscore.core.judging.code_checks import JudgeWithCode, code_checks
from turnscore.core.judging.judges import Judge, judge_at, reuse, score
from turnscore.core.log import log
from turnscore.core.store import queue
from turnscore.core.store.database import Store
from turnscore.core.store.forecasts import forecast_of
from turnscore.core.store.planning import count_sessions
from turnscore.core.store.results import State
from turnscore.core.store.sessions import Filter, Session, get_sessions, session_numbers
from turnscore.core.store.tasks import get_scoring, get_task, record_status
from turnscore.core.tasks import jobs, rescoring
from turnscore.core.tasks.costs import Spending, spending_on
from turnscore.core.tasks.refusals import Refusals
from turnscore.core.tasks.reusing import EarlierVerdicts, VerdictsOfRun
from turnscore.core.values.endpoints import Target
from turnscore.core.values.failures import Cause, Failure, Party
from turnscore.core.values.plans import DEFAULT_CONCURRENCY, calls_at_once
from turnscore.core.values.records import Scoring, Status, Task, Version
from turnscore.core.values.scores import Verdict
from turnscore.core.values.sessions import Transcript, Usage

T = TypeVar("T")

BATCH = 500
BACKLOG = 256  # played sessions that may wait in memory for the judge. Past that, the bot waits too


def prepare(store: Store, task_id: int, keys: Keys = Keys(), cluster: str | None = None) -> Callable[[Work], bool]:
    tasks = run_with(store, get_task(store, task_id))
    scorings = [get_scoring(store, task.last_run_scoring_id) for task in tasks]
    own, judge_version, caller = tasks[-1], scorings[-1].judge, current_caller()
    functions = [
        name
        for task, scoring in zip(tasks, scorings, strict=True)
        for name in caller.require(task.bot if scoring.plays else None, scoring.rule.added_checks)
    ]

    def model(version: Version) -> Target:
        """A command's judge key goes to the judge's address alone."""
        return target_of(store, version, keys.judge if judge_version.endpoint.url == version.endpoint.url else "")

    def bot(version: Version) -> Target:
        """Its bot key goes to the candidate's server alone."""
        if version.is_function:
            return Target(version.endpoint, function=partial(caller.reply, version.endpoint))
        same_server = own.bot and urlsplit(own.bot.endpoint.url)[:2] == urlsplit(version.endpoint.url)[:2]
        return target_of(store, version, keys.bot if same_server else "")

    participants = [
        jobs.Participants(
            bot(task.bot) if task.bot else None,
            model(task.simulator) if task.simulator else None,
            task.scope == "forecast",
        )
        for task in tasks
    ]
    judge, address = judge_at(model(judge_version)), get_cluster(store) if cluster is None else cluster

    def run(work: Work) -> bool:
        if functions:
            caller.when_gone(work.cancel)
        present = [rescoring.up_to_date(store, scoring) for scoring in scorings]
        limit = calls_at_once(judge_version, own.concurrency, own.judge_concurrency)
        verdicts = VerdictsOfRun() if len(tasks) > 1 and judge_version.is_model else None
        shared = Shared(work, judge, caller, Stage(("judge",), limit, ("scored",)), verdicts)
        shared.runs = [Run(store, shared, *each) for each in zip(tasks, present, participants, strict=True)]
        return _run_together(store, shared, "" if functions else address)  # a worker cannot reach the caller

    return run


def run_with(store: Store, task: Task) -> list[Task]:
    """The tasks that its run takes in, itself last. A forecast's sides are played and scored together."""
    forecast = forecast_of(store, task.id) if task.scope == "forecast" and not task.rescoring else None
    return [get_task(store, forecast.baseline_task_id), task] if forecast else [task]


def _record(store: Store, task_id: int, status: Status, failure: Failure | None) -> None:
    """The other side is never marked as running, since a restart would then run it on its own."""
    with store.write():
        *others, _ = run_with(store, get_task(store, task_id))
        record_status(store, task_id, status, failure)
        for other in others:
            record_status(store, other.id, "ready" if status == "running" else status, failure)


def taking_in_task(task_id: int) -> object:
    """The group of the run that works on this task beside its own."""
    return "run that takes in task", task_id


def _group(store: Store, task_id: int) -> object:
    *others, _ = run_with(store, get_task(store, task_id))
    return taking_in_task(others[0].id) if others else None


KIND = Kind("Task", "scorings", prepare, _record, _group, id_column="task_id")


class Stage:
    """Playing or scoring. Each has its own limit, so that a slow judge does not hold the bot's places."""

    def __init__(self, parties: tuple[Party, ...], limit: int, passed: tuple[State, ...]) -> None:
        self.parties, self.limit, self.in_flight, self.refusals = parties, limit, 0, Refusals()
        self.passed = passed  # the states of the sessions that got through it


@dataclass
class Shared:
    """What the scorings of one run have in common: its progress, the judge's places, its verdicts and the cap."""

    work: Work
    judge: Judge
    caller: Caller
    judging: Stage
    verdicts: VerdictsOfRun | None  # None with one scoring, or a judge that costs nothing
    runs: list["Run"] = field(default_factory=list)
    spending: Spending | None = None


def _run_together(store: Store, shared: Shared, cluster: str) -> bool:
    """Whether nothing is left to do."""
    work, runs, own = shared.work, shared.runs, shared.runs[-1]
    if cluster:
        log.info("Task %s runs on %s", own.task.id, cluster)
    done, total = zip(*(run.begin() for run in runs), strict=True)
    work.begin(sum(done), sum(total))
    shared.spending = spending_on(store, [(run.task, run.scoring) for run in runs])
    with ExitStack() as stack:
        executor = stack.enter_context(executor_for(cluster, work.stop))
        window = Window(shared.judging.limit + sum(run.playing.limit for run in runs), work.stop, executor)
        for run in runs:
            run.recorder, run.window = stack.enter_context(queue.Recorder(store, run.scoring)), window
        stack.enter_context(window)
        for run in runs:
            run.fill()
        if own.scoring.judge.is_model and not cluster:  # the SDK takes a second to import, while the bot answers
            POOL.submit(import_module, "turnscore.core.calls.chat")
        while window.settle():
            for run in runs:
                run.fill()
    if work.done < work.total:  # with no stop, only the cap leaves sessions undone
        work.fail(Failure("turnscore", Cause.SPENDING_CAP))
        return False
    return all(run.conclude() for run in runs)


class Run:
    """One pass over the sessions of one scoring. All but the jobs happens on one thread."""

    recorder: queue.Recorder
    window: Window

    def __init__(
        self, store: Store, shared: Shared, task: Task, scoring: Scoring, participants: jobs.Participants
    ) -> None:
        self._store, self._shared, self._work, self._participants = store, shared, shared.work, participants
        self.task, self.scoring = task, scoring
        at_bot = task.concurrency or DEFAULT_CONCURRENCY
        self.playing = Stage(("bot", "simulator"), at_bot, ("to_score", "unscored", "scored"))
        self._fields: dict[int, Mapping[str, str]] = {}  # for the checks that are code, of the sessions under way
        self.backlog = deque[tuple[int, Transcript, EarlierVerdicts]]()

    def begin(self) -> tuple[int, int]:
        """How many of its sessions need nothing, and how many it has."""
        self._draw()
        unplayed, total = self._numbers("to_play"), count_sessions(self._store, self.task.id)
        unscored = self._numbers("to_score") if len(unplayed) < total else []
        to_play = unplayed if self.scoring.plays else []
        self._plays_all = to_play == unplayed
        self._to_play, self._to_score = self._read(to_play), self._read(unscored)
        return total - len(to_play) - len(unscored), total

    def conclude(self) -> bool:
        work = self._work
        for stage in (self.playing, self._shared.judging):
            refusal = stage.refusals.commonest
            if refusal and (refusal.doubtful or self._stopped_it_before(refusal)) and not self._numbers(*stage.passed):
                work.fail(refusal)
        work.failure = work.failure or rescoring.conclude(self._store, self.scoring)
        return not work.failure and self._plays_all

    def _draw(self) -> None:
        if self.task.business and self._participants.simulator and self.scoring.plays:
            from turnscore.core.tasks.simulating.scenarios import draw_missing

            self._work.fail_if_fatal(
                draw_missing(self._store, self.task, self.scoring, self._participants.simulator, self._work)
            )

    def _numbers(self, *states: State) -> list[int]:
        return session_numbers(self._store, self.scoring, Filter(states=states))

    def _read(self, numbers: list[int]) -> Iterator[tuple[Session, EarlierVerdicts]]:
        """A batch in memory at a time."""
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            earlier = EarlierVerdicts(self._store, self.scoring, batch)
            for session in get_sessions(self._store, self.scoring, batch):
                self._fields[session.number] = session.case.fields
                yield session, earlier

    def fill(self) -> None:
        """Starts all that the limits allow."""
        playing, judging = self.playing, self._shared.judging
        for stage in (playing, judging):
            if stage.refusals.suspicious and not stage.in_flight:
                self._test_refusals(stage)
        while self._has_room(judging) and (played := self._next_played()):
            self._score(*played)
        while len(self.backlog) < BACKLOG and self._has_room(playing) and (unplayed := next(self._to_play, None)):
            self._play(*unplayed)

    def _has_room(self, stage: Stage) -> bool:
        if self._work.stop.is_set() or stage.in_flight >= stage.limit or stage.refusals.suspicious:
            return False
        spending, runs = self._shared.spending, self._shared.runs
        if spending is None:
            return True
        at_bot, at_judge = sum(run.playing.in_flight for run in runs), self._shared.judging.in_flight
        if stage is self.playing:  # a session is played only if those before it can still be scored
            at_judge += at_bot + sum(len(run.backlog) for run in runs)
        return spending.allows_more(stage.parties, {"bot": at_bot, "simulator": at_bot, "judge": at_judge})

    def _next_played(self) -> tuple[int, Transcript, EarlierVerdicts] | None:
        if self.backlog:
            return self.backlog.popleft()
        return next(
            ((each.number, each.transcript, earlier) for each, earlier in self._to_score if each.transcript), None
        )

    def _submit(self, stage: Stage, job: Callable[[], T], then: Callable[[T], None]) -> None:
        def landed(result: T) -> None:
            stage.in_flight -= 1
            then(result)

        stage.in_flight += 1
        self.window.submit(job, landed, lambda stopped: self.recorder.discarded(stopped.spent))

    def _play_job(self, session: Session) -> Callable[[], tuple[Transcript, Usage]]:
        return partial(jobs.play_session, self._participants, session.case, self.task.max_turns, self._work.stop)

    def _score_job(
        self, transcript: Transcript, fields: Mapping[str, str], earlier: Verdict | None = None
    ) -> Callable[[], Verdict]:
        judge, criteria = self._shared.judge, self.scoring.rule.criteria
        if code_checks(criteria):
            judge = JudgeWithCode(judge, self._shared.caller, fields, earlier)
        return partial(score, judge, criteria, transcript, self._work.stop)

    def _play(self, session: Session, earlier: EarlierVerdicts) -> None:
        self._submit(self.playing, self._play_job(session), partial(self._played, session.number, earlier))

    def _played(self, number: int, earlier: EarlierVerdicts, result: tuple[Transcript, Usage]) -> None:
        transcript, simulator_spent = result
        self.recorder.played(number, transcript)
        if simulator_spent.calls:
            self.recorder.simulator_spent(simulator_spent)
        self._note(self.playing, transcript.failure, {"bot": transcript.usage, "simulator": simulator_spent})
        if transcript.failure:
            del self._fields[number]
            self._work.done += 1
        else:
            self.backlog.append((number, transcript, earlier))

    def _score(self, number: int, transcript: Transcript, earlier: EarlierVerdicts) -> None:
        def judged(verdict: Verdict) -> None:
            self._scored(number, transcript, verdict)
            self._note(self._shared.judging, verdict.failure, {"judge": verdict.usage})
            if asked:
                asked.answer(number, transcript, verdict)

        def look_again() -> None:
            self.backlog.append((number, transcript, earlier))

        asked = self._shared.verdicts
        verdict = earlier.find(number, transcript) or (asked.find(number, transcript) if asked else None)
        job = self._score_job(transcript, self._fields[number], verdict)
        if verdict and code_checks(self.scoring.rule.criteria):  # which may be slow, and so is a job
            self._submit(self._shared.judging, job, partial(self._scored, number, transcript))
        elif verdict:
            self._scored(number, transcript, reuse(self.scoring.rule.criteria, transcript, verdict))
        elif not asked or asked.is_first(number, transcript, else_then=look_again):
            self._submit(self._shared.judging, job, judged)

    def _scored(self, number: int, transcript: Transcript, verdict: Verdict) -> None:
        judged_hash = as_judged(transcript).key if self.scoring.judge.is_model else None
        self.recorder.scored(number, transcript, verdict, judged_hash)
        del self._fields[number]
        self._work.done += 1

    def _note(self, stage: Stage, failure: Failure | None, spent: dict[Party, Usage]) -> None:
        stage.refusals.note(failure)
        if failure and not failure.doubtful:
            self._work.fail_if_fatal(failure)
        self._charge(failure, spent)

    def _charge(self, failure: Failure | None, spent: dict[Party, Usage]) -> None:
        spending = self._shared.spending
        for party, usage in spent.items():
            if spending and (unknown := spending.add(party, usage, not failure, self.task)):
                self._work.fail(unknown)

    def _test_refusals(self, stage: Stage) -> None:
        """A content filter repeats its words too, so a session that got through is sent again to tell."""

        def decide(failure: Failure | None) -> None:
            if failure and refusal:
                self._work.fail(refusal)
            stage.refusals.excuse()

        def tested(failure: Failure | None, spent: dict[Party, Usage]) -> None:
            self.recorder.discarded(spent)
            self._charge(failure, spent)
            decide(failure)

        def played(result: tuple[Transcript, Usage]) -> None:
            tested(result[0].failure, {"bot": result[0].usage, "simulator": result[1]})

        self.recorder.flush()
        refusal = stage.refusals.commonest
        passed = next(iter(get_sessions(self._store, self.scoring, self._numbers(*stage.passed)[-1:])), None)
        if passed is None or passed.transcript is None:
            decide(None if refusal and self._stopped_it_before(refusal) else refusal)
        elif stage is self.playing:
            self._submit(stage, self._play_job(passed), played)
        else:
            job = self._score_job(passed.transcript, passed.case.fields)
            self._submit(stage, job, lambda it: tested(it.failure, {"judge": it.usage}))

    def _stopped_it_before(self, refusal: Failure) -> bool:
        """Whoever resumes a run that this refusal stopped has every session tried."""
        before = self.scoring.failure
        return before is not None and (before.party, before.cause) == (refusal.party, refusal.cause)
