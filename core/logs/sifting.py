"""Finding the bad items of a batch, so that each costs only itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from turnscore.core.values.i18n import UserError

T = TypeVar("T")


def refused_among(items: Sequence[T], attempt: Callable[[Sequence[T]], object]) -> Iterator[tuple[T, UserError]]:
    """Attempts them together, and each half where that is refused. An attempt that is refused must change nothing."""
    try:
        attempt(items)
    except UserError as error:
        if half := len(items) // 2:
            yield from refused_among(items[:half], attempt)
            yield from refused_among(items[half:], attempt)
        else:
            yield from ((item, error) for item in items)
