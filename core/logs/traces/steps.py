"""What one span tells of a conversation, whichever convention it follows."""

from typing import Any

from msgspec.structs import replace

from turnscore.core.files.fields import plain
from turnscore.core.logs.traces.attributes import Record, as_record, first, parsed
from turnscore.core.logs.traces.conventions import CONVENTIONS
from turnscore.core.logs.traces.conventions.activity import Activity
from turnscore.core.logs.traces.messages import turns_of
from turnscore.core.logs.traces.otlp import Span
from turnscore.core.logs.traces.unwrapping import arguments_of, documents_of, messages_in, result_of
from turnscore.core.store.names import LONGEST_NAME
from turnscore.core.testsets.importing import field_name
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, as_text, check_depth, read_passages, tool_call
from turnscore.core.values.traces import Step

CONVERSATION_IDS = ("sessionid", "conversationid", "threadid", "chatid")  # in metadata, as `plain` spells them
FIELDS = {
    "user.id": "user",
    "enduser.id": "user",
    "service.version": "version",
    "deployment.environment": "environment",
    "deployment.environment.name": "environment",
}
LIBRARY_FIELDS = (
    "langgraph_",
    "ls_",
    "lc_",
    "checkpoint_",
    "model_id",
    "model_name",
    "model_request_",
    "agent_name",
    "final_result",
)
MOST_FIELDS, ERROR_CHARS = 30, 200  # of a span


def sender_of(resource: Record) -> str:
    """The bot's name. An SDK makes one up where it is given none, and Phoenix's senders name a project instead."""
    service, project = (as_text(resource.get(name)).strip() for name in ("service.name", "openinference.project.name"))
    name = project if project and service.startswith("unknown_service") else service or project
    return " ".join(name.split())[:LONGEST_NAME]


def activity_of(span: Span) -> Activity:
    """By the first convention that knows its kind. Those that do not, and the later ones, add their metadata."""
    found = [read(span) for read in CONVENTIONS]
    main = next((each for each in found if each.kind), Activity("other"))
    others = (each.metadata for each in found if each is main or each.kind is None or each is found[-1])
    metadata = {name: value for each in others for name, value in each.items() if value not in (None, "")}
    return replace(main, metadata=metadata, tags=next((each.tags for each in found if each.tags), None))


def step_of(span: Span, activity: Activity) -> Step:
    name = " ".join(as_text(activity.name or span.name).split())[:LONGEST_NAME]
    error = None if span.error is None else as_text(span.error).strip()[:ERROR_CHARS]
    named = {plain(key): value for key, value in activity.metadata.items()}
    conversation = as_text(span.attributes.get("session.id") or first(named, *CONVERSATION_IDS)).strip()
    step = Step(span.start, span.end, name=name, parent=span.parent_id, error=error, conversation=conversation)
    step = _with_content(step, activity)
    for evidence in (step.evidence, *(turn.evidence for turn in step.turns)):
        check_depth(evidence)
    if span.parent_id and not step.tells_anything:  # such as a database query, which is kept only for its place
        return step
    tags = tuple(map(as_text, tags)) if isinstance(tags := parsed(activity.tags), list) else ()
    return replace(step, fields=_fields(span, activity.metadata), tags=tags)


def _with_content(step: Step, activity: Activity) -> Step:
    match activity.kind:
        case "tool":
            result = result_of(activity.output) if step.error is None else f"Error: {step.error}"
            return replace(step, evidence=Evidence(tools=(tool_call(step.name, arguments_of(activity.input), result),)))
        case "retriever":
            return replace(step, evidence=Evidence(read_passages(documents_of(activity.output))))
        case "model":
            turns = turns_of([*messages_in(activity.input, "user"), *_model_replies(activity.output)])
            return replace(step, turns=turns or (() if step.error is None else (ScriptTurn(None),)))
        case "outer":
            return replace(step, turns=_outer_turns(activity), outer=True)
    return replace(step, guardrail=activity.kind == "guardrail")


def _replies(output: Any) -> list[Record]:
    """An output need not say whose it is."""
    found = messages_in(output, "assistant")
    return [each if "type" in each else {"role": "assistant"} | each for each in found]


def _model_replies(output: Any) -> list[Record]:
    """A model that writes JSON of its own has still replied."""
    return _replies(output) or ([{"role": "assistant", "content": output}] if as_record(output) else [])


def _outer_turns(activity: Activity) -> tuple[ScriptTurn, ...]:
    """An agent may give back its whole state, with the earlier turns and its notes to itself. The user gets the end."""
    given, returned = messages_in(activity.input, "user"), _replies(activity.output)
    asked = turns_of(given)
    if not (whole := turns_of(returned, last_reply_only=True)):
        whole = turns_of([*(given if asked else [{"role": "user", "content": "?"}]), *returned], last_reply_only=True)
    if not asked:
        reply = whole[-1].historical_reply
        return (ScriptTurn(None, None, reply),) if reply else ()
    question = asked[-1].question or ""
    places = [place for place, turn in enumerate(whole) if (turn.question or "").endswith(question)]
    return (*(whole[: places[-1]] if places else asked[:-1]), replace(whole[-1], question=question))


def _fields(span: Span, metadata: Record) -> dict[str, str]:
    """The usual attributes, the sender's metadata, and its own attributes, which have no namespace."""
    attributes = span.resource | span.attributes
    own = {key: value for key, value in attributes.items() if "." not in key.removeprefix("metadata.")}
    own.pop("metadata", None)
    found = {"user" if plain(name) == "userid" else name: value for name, value in (own | metadata).items()}
    found |= {name: attributes[key] for key, name in FIELDS.items() if key in attributes}
    texts = [
        (field_name(as_text(name)), as_text(value).strip())
        for name, value in found.items()
        if isinstance(value, str | int | float) and not name.startswith(LIBRARY_FIELDS)
    ]
    return {name: text for name, text in texts[:MOST_FIELDS] if name and text and plain(name) not in CONVERSATION_IDS}
