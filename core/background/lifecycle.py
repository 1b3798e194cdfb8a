"""How all background work starts, stops, fails and resumes. Each piece has its own thread.

A feature declares its kind as `KIND` in its `runner.py`.
"""

import threading
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import takewhile

from turnscore.core.background.cluster import ClusterError
from turnscore.core.background.work import Work
from turnscore.core.log import log, where
from turnscore.core.paths import ROOT
from turnscore.core.store.database import Store, StoreError
from turnscore.core.store.work import set_status, unfinished
from turnscore.core.values.authors import acting_as, current_person
from turnscore.core.values.failures import Cause, Failure
from turnscore.core.values.i18n import Message, UserError
from turnscore.core.values.records import Status

Run = Callable[[Work], bool]  # returns whether it got to the end

_running: dict[tuple[Store, "Kind", int], Work] = {}  # in the order of their starts
_changed = threading.Condition()


@dataclass(frozen=True)
class Kind:
    name: str  # for the log
    table: str  # which holds its status
    prepare: Callable[..., Run]  # given the store, the ID and the options of `start`. It may refuse
    record: Callable[[Store, int, Status, Failure | None], None] | None = None  # where the status is not all
    group: Callable[[Store, int], object] = lambda store, work_id: None  # the work of one group takes turns
    id_column: str = "id"

    def work_on(self, store: Store, work_id: int) -> Work | None:
        return _running.get((store, self, work_id))

    def start(self, store: Store, work_id: int, **options: object) -> Work:
        """Joins the caller's transaction, so a refusal undoes whatever was stored for the work."""
        with store.write():
            if self.work_on(store, work_id):
                raise UserError("It is still running.")
            run, work = self.prepare(store, work_id, **options), Work(self.group(store, work_id))
            self._record(store, work_id, "running")
            store.after_commit(partial(self._launch, store, work_id, run, work))
        return work

    def stop(self, store: Store, work_id: int, wait: bool = False) -> None:
        """Stops the work, and keeps what it has done."""

        def mark() -> None:
            if work and work is self.work_on(store, work_id):
                self._record(store, work_id, "stopped")

        if work := self.work_on(store, work_id):
            work.cancel()
            store.write_or_keep(mark)
            _notify()
            if wait:
                work.finished.wait()

    def resume_interrupted(self, store: Store) -> None:
        """It writes nothing where all is well, so the server starts on a full disk too."""
        for work_id in unfinished(store, self.table, self.id_column):
            try:
                if not self.work_on(store, work_id):
                    self._launch(store, work_id, self.prepare(store, work_id), Work(self.group(store, work_id)))
            except UserError:  # such as a malformed key. Starting it by hand names the cause
                store.write_or_keep(partial(self._record, store, work_id, "stopped"))

    def _record(self, store: Store, work_id: int, status: Status, failure: Failure | None = None) -> None:
        if self.record:
            self.record(store, work_id, status, failure)
        else:
            set_status(store, self.table, work_id, status, failure)

    def _launch(self, store: Store, work_id: int, run: Run, work: Work) -> None:
        key, person, title = (store, self, work_id), current_person(), f"{self.name} {work_id}"

        def forget() -> None:
            if _running.get(key) is work:
                del _running[key]

        def end(status: Status) -> None:
            self._record(store, work_id, status, work.failure)
            store.after_commit(forget)  # so whoever sees the status can start it again

        def body() -> None:
            try:
                with acting_as(person):
                    if status := _attempt(store, title, run, work):
                        store.write_or_keep(partial(end, status))
            finally:
                forget()
                work.finished.set()
                _notify()

        _running[key] = work
        threading.Thread(target=copy_context().run, args=(body,), name=title, daemon=True).start()


def all_running(store: Store) -> list[Work]:
    return [work for (owner, *_), work in _running.copy().items() if owner is store]


def stop_group(store: Store, group: object) -> None:
    for (owner, kind, work_id), work in _running.copy().items():
        if owner is store and work.group == group:
            kind.stop(store, work_id)


def resume_all(store: Store) -> None:
    """Goes on with the work that was running when the process ended."""
    for runner in sorted(ROOT.glob("core/*/runner.py")):
        import_module(f"turnscore.core.{runner.parent.name}.runner").KIND.resume_interrupted(store)


def interrupt_all(store: Store) -> None:
    """Stops everything without marking it as stopped, so that the next start picks it up."""
    works = all_running(store)
    for work in works:
        work.stop.set()
    for work in works:
        work.finished.wait()


def _attempt(store: Store, title: str, run: Run, work: Work) -> Status | None:
    """How it ended, or None if it is to be resumed."""
    log.info("%s started", title)
    complete = False
    try:
        complete = _await_turn(store, work) and run(work)
    except StoreError:
        work.failure = Failure("turnscore", Cause.STORE)
    except ClusterError as error:
        work.failure = error.failure
    except Exception as error:
        work.failure = Failure("turnscore", Cause.INTERNAL, type(error).__name__)
        log.error("%s met an error: %s", title, where(error))
    if work.failure:  # its detail is the other side's words, which can quote a conversation
        log.info("%s failed (%s: %s) at %s of %s", title, work.failure.party, work.failure.cause, work.done, work.total)
        return "failed"
    log.info("%s %s at %s of %s", title, "finished" if complete else "stopped", work.done, work.total)
    return "done" if complete else None if work.stop.is_set() and not work.cancelled else "stopped"


def _await_turn(store: Store, work: Work) -> bool:
    """False if it was stopped meanwhile."""
    earlier = takewhile(lambda other: other is not work, all_running(store))
    if ahead := [other for other in earlier if work.group and other.group == work.group]:
        work.begin(0, 0, Message("Waiting"))
        with _changed:
            _changed.wait_for(lambda: work.stop.is_set() or all(other.finished.is_set() for other in ahead))
    return not work.stop.is_set()


def _notify() -> None:
    with _changed:
        _changed.notify_all()
