"""Spans in OTLP's JSON, written short."""

import json
from itertools import count

from tests.logs.support import stored
from turnscore.core.logs.intake import find_log
from turnscore.core.logs.traces.otlp import read_spans
from turnscore.core.logs.traces.receiving import receive

_ids = count(1)


def span(name, attributes, *children, error=None):
    return {"name": name, "attributes": attributes, "children": children, "error": error}


def trace(root):
    """The spans as they would end, each after its children. Every trace is later than the one before."""
    trace_id = f"{next(_ids):032x}"

    def flattened(node, parent):
        own = next(_ids)
        for child in node["children"]:
            yield from flattened(child, f"{own:016x}")
        start, end = (str((1797833100 + second) * 10**9) for second in (own, next(_ids)))
        yield {
            **{"traceId": trace_id, "spanId": f"{own:016x}", "parentSpanId": parent, "name": node["name"]},
            **{"startTimeUnixNano": start, "endTimeUnixNano": end, "attributes": pairs(node["attributes"])},
            "status": {"code": 2, "message": node["error"]} if node["error"] else {},
        }

    return list(flattened(root, ""))


def pairs(attributes):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()}
    return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]


def request(spans, resource=None):
    resource = {"attributes": pairs({"service.name": "Shop"} if resource is None else resource)}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def deliver(store, spans, resource=None):
    """Returns the notices."""
    return receive(store, read_spans(json.dumps(request(spans, resource)).encode(), True))


def said(store):
    """Each conversation's questions and replies."""
    found = sorted(stored(store, find_log(store, "Shop")), key=lambda each: each.time)
    return [[(turn.said.question, turn.said.historical_reply) for turn in each.turns] for each in found]


def call(*texts, name="chat", error=None, **attributes):
    """A model's call: the user's and the bot's messages in turn. The last is its reply, or None."""
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    told = {"gen_ai.input.messages": messages[:-1], "gen_ai.output.messages": messages[-1:] if texts[-1] else []}
    return span(name, {"gen_ai.operation.name": "chat", **told, **attributes}, error=error)


def chain(given, returned, *children, name="chain", kind="CHAIN", error=None, **attributes):
    told = {key: value for key, value in (("input.value", given), ("output.value", returned)) if value is not None}
    return span(name, {"openinference.span.kind": kind, **told, **attributes}, *children, error=error)


def tool(arguments, result, *children, error=None):
    return chain(arguments, result, *children, name="get_order", kind="TOOL", error=error)


def plain(*children, name="POST /chat", **attributes):
    return span(name, attributes, *children)
