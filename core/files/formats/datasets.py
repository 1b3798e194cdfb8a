"""The test cases of other evaluation tools. Those that are plain tables need no reader."""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

from turnscore.core.files.fields import Field, field_of, plain
from turnscore.core.files.formats.model_calls import ANSWERED_IN, ASKED_IN, text_under
from turnscore.core.files.formats.reader import Numbered, Reader, one_by_one, without
from turnscore.core.files.records import Record, json_text, key_of
from turnscore.core.values.i18n import UserError

ITEM_ANSWERS = ("expectedOutput", "expected_output", "outputs", "output")


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _alpaca(record: Record) -> Record:
    question = "\n".join(str(part) for part in (record["instruction"], record.get("input")) if part)
    turn, history = {"question": question, "expected": record["output"]}, record.get("history")
    pairs = [pair for pair in history if isinstance(pair, list)] if isinstance(history, list) else []
    earlier = [dict(zip(turn, pair, strict=False)) for pair in pairs]
    rest = without(record, "instruction", "input", "output", "history")
    return rest | ({"turns": [*earlier, turn]} if earlier else turn)


def _multiple_choice(record: Record) -> Record:
    lines = (f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, record["choices"], strict=False))
    return without(record, "choices") | {"input": "\n".join([record["input"], *lines])}


def _promptfoo(test: Record) -> Record:
    own = {"checks" if key == "assert" else key: value for key, value in without(test, "vars").items()}
    return {**own, **test["vars"]}


def _mt_bench(record: Record) -> Record:
    return record | {"turns": [{"question": question} for question in record["turns"]]}


def _deepeval(case: Record) -> Record:
    """Each expected tool is a check."""
    tools = [each if isinstance(each, dict) else {"name": each} for each in case["expected_tools"]]
    wanted = ((tool["name"], tool.get("input_parameters") or tool.get("inputParameters")) for tool in tools)
    checks = [f"tool: {name} {json_text(arguments) if arguments else ''}".strip() for name, arguments in wanted]
    own = case.get("checks") or []
    return without(case, "expected_tools") | {"checks": [*(own if isinstance(own, list) else [own]), *checks]}


def _is_item(record: Record) -> bool:
    if (key := key_of(record, Field.QUESTION)) not in ("input", "inputs"):
        return False
    return "expectedOutput" in record or isinstance(record[key], dict)


def _item(item: Record) -> Record:
    """Its question and its answer may each be inside an object, whose other keys become fields."""
    whole = item | ({"enabled": False} if item.get("status") == "ARCHIVED" else {})
    for key in item.keys() & {"input", "inputs", *ITEM_ANSWERS}:
        text = text_under(item[key], ANSWERED_IN if key in ITEM_ANSWERS else ASKED_IN)
        if text is not None and isinstance(item[key], dict):
            whole |= {key: text} | {f"{key}.{name}": part for name, part in item[key].items()}
    return whole


def _places(record: Record) -> list[Any]:
    """The keys or indexes of a column of questions. pandas and LlamaIndex write one as an object."""
    value = record.get(key := key_of(record, Field.QUESTION) or "")
    if isinstance(value, list) and all(item is None or isinstance(item, str) for item in value):
        return list(range(len(value)))
    if isinstance(value, dict) and (plain(key) in ("queries", "questions") or all(map(str.isdecimal, value))):
        return list(value)
    return []


def _transposed(records: Numbered) -> Iterator[tuple[int, Record]]:
    for place, record in records:
        places = _places(record)
        columns = {key: _cells(key, column, places) for key, column in record.items()}
        yield from ((place, dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))


def _cells(key: str, column: Any, places: list[Any]) -> list[Any]:
    if isinstance(column, list) and len(column) == len(places):
        return column
    if isinstance(column, dict) and column.keys() & places:
        return [column.get(place) for place in places]
    if isinstance(column, list) and len(places) > 1 and field_of(key) in (Field.EXPECTED, Field.HISTORICAL_REPLY):
        raise UserError("the list “{name}” is not as long as the list of questions", name=key)
    return [column] * len(places)


READERS = (
    Reader("Ragas, LlamaIndex, pandas", _places, _transposed),
    Reader("Alpaca", lambda r: isinstance(r.get("instruction"), str) and "output" in r, one_by_one(_alpaca)),
    Reader("Inspect", lambda r: _is_texts(r.get("choices")) and "input" in r, one_by_one(_multiple_choice)),
    Reader("promptfoo", lambda r: isinstance(r.get("vars"), dict), one_by_one(_promptfoo)),
    Reader("MT-Bench", lambda r: _is_texts(r.get("turns")), one_by_one(_mt_bench)),
    Reader("DeepEval", lambda r: isinstance(r.get("expected_tools"), list), one_by_one(_deepeval)),
    Reader("Langfuse, LangSmith", _is_item, one_by_one(_item)),
)
