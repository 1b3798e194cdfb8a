import pytest

from tests.pages.support import Tab
from turnscore.core import workspace


@pytest.fixture
def tab(store, monkeypatch):
    """Opens a view on the test's store: `tab("task", id=3)`. Each call is another person's browser."""
    monkeypatch.setattr(workspace, "open_store", lambda _: store)
    workspace.shared_store.cache_clear()
    yield Tab
    workspace.shared_store.cache_clear()
