"""Saving a bot or a judge model together with its key."""

from core.llm.settings import tidy_endpoint, tidy_key
from core.store import endpoints
from core.store.database import Store
from core.store.keys import set_key
from core.values import Endpoint
from core.workspace import set_default_judge


def save_bot(store: Store, own_id: int | None, name: str, draft: Endpoint, key: str) -> int:
    return _save(store, "bot", own_id, name, draft, key)


def save_judge(store: Store, own_id: int | None, name: str, draft: Endpoint, key: str) -> int:
    """Every save is published at once. A team's first judge model becomes its default."""
    with store.write():
        first = not endpoints.list_profiles(store, "judge")
        judge_id = _save(store, "judge", own_id, name, draft, key)
        endpoints.publish(store, judge_id)
        if first:
            set_default_judge(store, judge_id)
        return judge_id


def _save(store: Store, role: endpoints.Role, own_id: int | None, name: str, draft: Endpoint, key: str) -> int:
    """An empty key keeps the one stored for that address."""
    draft = tidy_endpoint(draft)
    with store.write():
        saved = endpoints.save_draft(store, role, own_id, name, draft)
        if key := tidy_key(key):
            set_key(store, saved, draft.url, key)
        return saved
