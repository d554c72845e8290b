"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from hf_sentiment.data.cells import free_name, without_surrogates
from hf_sentiment.data.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_LINE_BYTES
from hf_sentiment.data.names import text_rank
from hf_sentiment.data.refusals import ReadError, too_large
from hf_sentiment.data.table import SAMPLE_ROWS, UNREAD_COLUMN, Chunk, Table, batched, sample_of

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_WRAPPER = re.compile(
    r"data|records|rows|items|results?|.*(reviews|comments|(^|rate|review|comment)_?list)", re.IGNORECASE
)
_TOO_DEEP = f"JSON nested over {MAX_JSON_DEPTH} deep"
_decode = json.JSONDecoder().raw_decode  # faster than `json.loads` on short lines


def read_json(name: str, lines: Callable[[], Iterator[str]], size: int) -> Table:
    """The content tells the two formats apart, since either is found under the other's extension."""
    if _is_json_lines(lines()):
        format, objects = "JSON Lines", lambda: _numbered(lines())
    else:
        if size > MAX_JSON_BYTES:
            raise too_large(name, "bytes in one JSON document", MAX_JSON_BYTES, "Save it as JSON Lines.")
        records = [json.dumps(record, ensure_ascii=False) for record in _records(name, "".join(lines()))]
        if any(len(record) > MAX_LINE_BYTES for record in records):
            raise too_large(name, "characters in one record", MAX_LINE_BYTES, "Give each review a record of its own.")
        format, objects = "JSON", lambda: _numbered(map(without_surrogates, records))

    def chunks(most: int | None = None) -> Iterator[Chunk]:
        return map(_chunk, batched(objects(), lambda item: len(item[1]), most))

    return Table(name, format, sample_of(chunks(SAMPLE_ROWS)), chunks)


def _is_json_lines(lines: Iterator[str]) -> bool:
    start = [line for _, line in islice(_numbered(lines), 5)]
    if len(start) < 2 or start[0][0] == "[" or start[0] == "{":
        return False
    return any(isinstance(_parse(line), dict) for line in start)


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, padded in enumerate(lines, 1) if (line := padded.strip().removesuffix(",")))


def _load(text: str) -> Any:
    """Raises RecursionError well before Python's own limit, which later steps would meet."""
    document, end = _decode(text)
    if end < len(text) and not text[end:].isspace():
        raise json.JSONDecodeError("Extra data", text, end)
    if end > MAX_JSON_DEPTH * 2 and isinstance(document, dict | list) and sum(map(text.count, "[{")) > MAX_JSON_DEPTH:
        level = [document]
        for _ in range(MAX_JSON_DEPTH):
            members = chain.from_iterable(item.values() if isinstance(item, dict) else item for item in level)
            level = [member for member in members if isinstance(member, dict | list)]
        if level:
            raise RecursionError
    return document


def _parse(line: str) -> dict[str, Any] | str:
    """An object, or the reason why the line is none."""
    try:
        record = _load(line)
    except RecursionError:
        return _TOO_DEEP
    except ValueError:
        record = None
    if _SURROGATE_ESCAPE.search(line):
        record = json.loads(without_surrogates(json.dumps(record, ensure_ascii=False)))
    return record if isinstance(record, dict) else "not a JSON object"


def _chunk(batch: list[tuple[int, str]]) -> Chunk:
    lines = [line for _, line in batch]
    parsed = list(map(_parse, lines))
    records = [record if isinstance(record, dict) else {} for record in parsed]
    keys = dict.fromkeys(chain.from_iterable(records))
    faults = {position: reason for position, reason in enumerate(parsed) if isinstance(reason, str)}
    unread = free_name(UNREAD_COLUMN, keys)
    for position in faults:
        keys[unread] = None
        records[position] = {unread: lines[position]}
        lines[position] = json.dumps(records[position], ensure_ascii=False)
    columns = {key: [record.get(key) for record in records] for key in keys}
    return Chunk(dict(columns), [number for number, _ in batch], faults, json_objects=lines)


def _records(name: str, content: str) -> list[Any]:
    try:
        document = _load(content.lstrip() or "[]")
    except RecursionError:
        raise too_large(name, "levels of nested JSON", MAX_JSON_DEPTH, "Export the reviews as a flat list.") from None
    except ValueError as error:
        raise ReadError(f"{name} is not valid JSON ({error}). Mend it there, or export it again.", "damaged") from error
    if isinstance(document, dict):
        document = _unwrap(document)
    if not isinstance(document, list):
        problem = f'{name} is not one list of reviews. Save it as [{{"text": "...", "label": "..."}}, ...].'
        raise ReadError(problem, "not_a_table")
    return [{"text": item} if isinstance(item, str) else item for item in document]


def _unwrap(document: dict[str, Any]) -> list[Any] | None:
    """The records of `{"data": [...]}`, of pandas' object of columns, or of a single review."""
    is_review = any(isinstance(value, str) and text_rank(key) == 0 for key, value in document.items())
    if is_review and not any(_WRAPPER.fullmatch(key) and isinstance(document[key], list) for key in document):
        return [document]  # any list in it holds its replies or its pictures
    if lists := list(_lists_of_objects(document)):
        lists = [(key, records) for key, records in lists if _WRAPPER.fullmatch(key)] or lists
        return lists[0][1] if len(lists) == 1 else None
    values = list(document.values())
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{key: column[row] for key, column in document.items()} for row in values[0]]
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _lists_of_objects(document: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value
        elif isinstance(value, dict) and not any(map(str.isdigit, value)):  # numbers are the rows of a pandas column
            yield from _lists_of_objects(value)
