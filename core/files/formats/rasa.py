"""Rasa's trackers, and the single events that its brokers and tracker stores keep."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from turnscore.core.files.formats.reader import Numbered, Reader, has, inside, moment
from turnscore.core.files.records import Record

# Rasa has no fields for evidence, so these are the names that teams give it in a `custom` payload.
PASSAGES = ("passages", "contexts", "sources", "documents", "citations")
COMMANDS = ("/session_start", "/restart")


def _recognises(record: Record) -> bool:
    return "sender_id" in record and (isinstance(record.get("events"), list) or has(record, "event", "timestamp"))


def _conversations(records: Numbered) -> Iterator[tuple[int, Record]]:
    places: dict[Any, int] = {}
    events: dict[Any, list[Record]] = defaultdict(list)
    slots: dict[Any, Record] = defaultdict(dict)
    for place, record in records:
        places.setdefault(sender := record["sender_id"], place)
        events[sender] += record.get("events", [record])
        slots[sender] |= record.get("slots") or {}
    for sender, own in events.items():
        own = list({(e.get("timestamp"), e["event"], e.get("text"), e.get("name")): e for e in own}.values())
        own.sort(key=lambda event: moment(event.get("timestamp")))
        fields = slots[sender] | {str(event["name"]): event.get("value") for event in own if event["event"] == "slot"}
        fields = {name: value for name, value in fields.items() if isinstance(value, str | bool)}
        fields["channel"] = next((event["input_channel"] for event in own if event.get("input_channel")), None)
        rows = [row for event in own if (row := _row(event))]
        yield places[sender], {"session_id": sender, "fields": fields, "messages": rows}


def _row(event: Record) -> Record | None:
    match event["event"]:
        case "user" if event.get("text") not in COMMANDS:
            return {"role": "user", "content": event.get("text"), "time": event.get("timestamp")}
        case "bot":
            buttons = " ".join(f"[{button['title']}]" for button in inside(event, "data", "buttons") or ())
            text = "\n".join(filter(None, (event.get("text"), buttons, inside(event, "data", "image"))))
            passages = next(filter(None, (inside(event, "data", "custom", name) for name in PASSAGES)), None)
            return {"role": "assistant", "content": text, "passages": passages}
        case "pause":  # for a person to take over
            return {"role": "assistant", "content": "", "handed_over": True}
    return None


READER = Reader("Rasa", _recognises, _conversations)
