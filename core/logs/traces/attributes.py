"""Finding values in a span's attributes, where they may be JSON text or flattened into dotted names."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

Record = dict[str, Any]


def first(record: Record, *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) is not None), None)


def parsed(value: Any) -> Any:
    """JSON text as its list, object or string. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def as_record(value: Any) -> Record:
    return found if isinstance(found := parsed(value), dict) else {}


def records(value: Any) -> list[Record]:
    value = parsed(value)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def under(attributes: Record, prefix: str) -> Record:
    """Those named PREFIX.KEY, by their keys."""
    return {key[len(prefix) + 1 :]: value for key, value in attributes.items() if key.startswith(f"{prefix}.")}


def listed(attributes: Record, name: str, inner: str = "") -> list[Record]:
    """A list that was flattened into NAME.0.INNER.KEY, NAME.1.INNER.KEY and so on."""
    pattern, items = re.compile(rf"(\d{{1,6}})\.(?:{inner}\.)?(.+)"), defaultdict[int, Record](dict)
    for key, value in under(attributes, name).items():
        if found := pattern.fullmatch(key):
            items[int(found[1])][found[2]] = value
    return [items[index] for index in sorted(items)]
