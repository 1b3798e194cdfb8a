import pytest


@pytest.fixture(autouse=True)
def no_slow_pace(monkeypatch):
    """After one 429 a lone caller would wait a second or two. Pacing has its own tests."""
    monkeypatch.setattr("turnscore.core.calls.pacing.LEAST_RATE", 1000)
