"""What a result has to meet."""

from turnscore.core.values.base import Value


class Gates(Value, frozen=True):
    """The gates on checks and must-pass cases apply wherever a task has any."""

    min_usable: float | None = None
    max_missing: int = 0
    max_failed_checks: int = 0
