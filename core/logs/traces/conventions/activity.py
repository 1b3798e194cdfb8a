"""What every convention is read into."""

from typing import Any, Literal

from turnscore.core.values.base import Value

# An "outer" span is an agent, a chain or a workflow: code around the calls, which may have seen what the user saw.
Kind = Literal["model", "outer", "tool", "retriever", "guardrail", "other"]


class Activity(Value, frozen=True):
    """What a span says that it did. Its input and output are still in the library's own shape."""

    kind: Kind | None = None  # None where the convention only adds metadata to another's span
    input: Any = None
    output: Any = None
    name: str | None = None  # of the tool, or a better one than the span's
    metadata: dict[str, Any] = {}  # with `session_id`, `user_id` and `model` where it has names of its own for those
    tags: Any = None
