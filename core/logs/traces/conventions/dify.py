"""Dify's export to Phoenix: OpenInference, in which Dify's own chores pass for tools and chains."""

from msgspec.structs import replace

from turnscore.core.logs.traces.conventions import openinference
from turnscore.core.logs.traces.conventions.activity import Activity
from turnscore.core.logs.traces.otlp import Span

CHORES = ("moderation", "suggested_question", "generate_conversation_name")


def read(span: Span) -> Activity:
    if "model_id" not in span.resource or "openinference.project.name" not in span.resource:
        return Activity()
    if span.name in CHORES:
        return Activity("other")
    activity = openinference.read(span)
    own = activity.metadata  # mostly IDs and counts, which would be useless fields
    name = own.get("app_name") if own.get("node_type") else activity.name  # a workflow node's title
    metadata = {"user_id": own.get("end_user_id") or own.get("user_id"), "model": own.get("model")}
    return replace(activity, kind=activity.kind or "other", name=name, metadata=metadata)
