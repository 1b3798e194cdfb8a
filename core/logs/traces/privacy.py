"""Masking traces, whose spans come in any order."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from turnscore.core.logs.masking import blanked, masked, secrets_of, with_pseudonyms
from turnscore.core.store.database import Store
from turnscore.core.store.traces import StoredTrace
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.logs import Log
from turnscore.core.values.traces import Step, Trace

# Until its question comes, nobody knows which of a trace's numbers the user typed. So it is stored with all of them
# blanked, and the latest such traces wait here as they came.
_waiting: OrderedDict[tuple[Path, int], Trace] = OrderedDict()
MOST_WAITING = 5_000


def as_it_came(store: Store, kept: StoredTrace) -> StoredTrace:
    return replace(kept, content=_waiting.get((store.home, kept.own_key), kept.content))


def masked_together(
    log: Log, family: Sequence[StoredTrace], known: set[int], mask: bool
) -> tuple[list[StoredTrace], set[int]]:
    """A conversation's traces without the secrets that any holds or that were `known`, and all those secrets."""
    secrets = set(known)
    for step in (step for each in family for step in each.content.steps.values() if mask):
        notes = (step.name, step.error or "", *step.tags)
        secrets |= secrets_of([*step.turns, ScriptTurn(None, evidence=step.evidence)], step.fields, notes)

    def hide(step: Step) -> Step:
        return masked(replace(step, fields=with_pseudonyms(log, step.fields)) if mask else step, secrets)

    return [_hidden(each, hide, masked(each.content.conversation, secrets)) for each in family], secrets


def fit_to_store(store: Store, kept: StoredTrace) -> StoredTrace:
    name, waits = (store.home, kept.own_key), not kept.content.has_question
    store.after_commit(lambda: _hold(name, kept.content if waits else None))
    return _hidden(kept, blanked, blanked(kept.content.conversation)) if waits else kept


def _hidden(kept: StoredTrace, hide: Callable[[Step], Step], conversation: str) -> StoredTrace:
    """IDs and keys look like numbers, and are left as they are."""
    steps = {
        span: replace(
            hide(replace(step, parent=None, conversation_key=None)),
            parent=step.parent,
            conversation_key=step.conversation_key,
        )
        for span, step in kept.content.steps.items()
    }
    return replace(kept, content=Trace(kept.content.id, conversation, steps))


def _hold(name: tuple[Path, int], trace: Trace | None) -> None:
    _waiting.pop(name, None)
    if trace:
        _waiting[name] = trace
    if len(_waiting) > MOST_WAITING:
        _waiting.popitem(last=False)
