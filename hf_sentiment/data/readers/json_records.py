"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from hf_sentiment.data.cells import column_texts, free_name
from hf_sentiment.data.columns import Request
from hf_sentiment.data.table import SAMPLE_ROWS, UNREAD_COLUMN, Chunk, Table, batched
from hf_sentiment.errors import UserError

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_decode = json.JSONDecoder().decode


def is_json_object(line: str) -> bool:
    return _parse_object(line) is not None


def read_json(name: str, lines: Callable[[], Iterator[str]], suffix: str, request: Request) -> Table:
    """The content tells the two formats apart, since either is found under the other's extension."""
    start = [line for _, line in islice(_numbered(lines()), 5)]
    is_one_document = len(start) == 1 and suffix == ".json"
    if not is_one_document and any(map(is_json_object, start)) and start[0][0] != "[" and start[0] != "{":
        format, objects = "JSON Lines", lambda: _numbered(lines())
    else:
        records = [json.dumps(record, ensure_ascii=False) for record in _records(name, "".join(lines()))]
        format, objects = "JSON", lambda: _numbered(map(_without_surrogates, records))
    head = _chunk(list(islice(objects(), SAMPLE_ROWS)))
    sample = {key: column_texts(column) for key, column in head.columns.items()}
    text, label = request.choose_columns(name, sample)
    return Table(name, format, list(sample), text, label, lambda: map(_chunk, batched(objects())))


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, padded in enumerate(lines, 1) if (line := padded.strip().removesuffix(",")))


def _without_surrogates(text: str) -> str:
    """Crawlers cut emoji in half, and no Unicode file can hold the half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _parse_object(line: str) -> dict[str, Any] | None:
    try:
        record = _decode(line)
    except (ValueError, RecursionError):
        return None
    if _SURROGATE_ESCAPE.search(line):
        record = _decode(_without_surrogates(json.dumps(record, ensure_ascii=False)))
    return record if isinstance(record, dict) else None


def _chunk(batch: list[tuple[int, str]]) -> Chunk:
    lines = [line for _, line in batch]
    parsed = list(map(_parse_object, lines))
    records = [record or {} for record in parsed]
    keys = dict.fromkeys(chain.from_iterable(records))
    faults = {position: "not a JSON object" for position, record in enumerate(parsed) if record is None}
    unread = free_name(UNREAD_COLUMN, keys)
    for position in faults:
        keys[unread] = None
        records[position] = {unread: lines[position]}
        lines[position] = json.dumps(records[position], ensure_ascii=False)
    columns = {key: [record.get(key) for record in records] for key in keys}
    return Chunk(dict(columns), [number for number, _ in batch], faults, json_objects=lines)


def _records(name: str, content: str) -> list[Any]:
    try:
        document = json.loads((content.strip() and content) or "[]")
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid JSON ({error}). Mend it there, or export it again.") from error
    if isinstance(document, dict):
        document = _unwrap(name, document)
    if not isinstance(document, list):
        raise _no_records(name)
    return [{"text": item} if isinstance(item, str) else item for item in document]


def _unwrap(name: str, document: dict[str, Any]) -> list[Any]:
    """The records of `{"data": [...]}`, of pandas' object of columns, or of a single review."""
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        return [{key: column[row] for key, column in document.items()} for row in values[0]]
    if not lists and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not lists and any(isinstance(value, str) for value in values):
        return [document]
    raise _no_records(name)


def _no_records(name: str) -> UserError:
    return UserError(f'{name} is not one list of reviews. Save it as [{{"text": "...", "label": "..."}}, ...].')
