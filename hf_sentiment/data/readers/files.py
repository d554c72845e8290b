"""One file as a table. Its content picks the reader, since exports often carry the wrong extension."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hf_sentiment.data.columns import choose_columns
from hf_sentiment.data.limits import MAX_JSON_BYTES, MAX_LINE_BYTES
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.archives import Scratch
from hf_sentiment.data.readers.arrow import read_parquet
from hf_sentiment.data.readers.decoding import find_decoder
from hf_sentiment.data.readers.delimited import read_delimited
from hf_sentiment.data.readers.json_records import read_json
from hf_sentiment.data.readers.workbook import read_workbook
from hf_sentiment.data.refusals import not_a_table, too_large
from hf_sentiment.data.table import Table

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", *JSON_SUFFIXES)

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:|[\[{]$')
_MARKUP = re.compile(r"<(\?xml|!doctype|html|head|meta|table|svg)\b|\{\\rtf", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """What a reader is asked to find."""

    options: ReadOptions
    labelled: bool
    scratch: Scratch


def read_table(path: Path, request: Request) -> Table:
    return choose_columns(open_table(path, request), request.options, request.labelled)


def open_table(path: Path, request: Request) -> Table:
    """The rows and columns of a file, with no roles yet."""
    name, suffix, options = request.scratch.name(path), path.suffix.lower(), request.options
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == b"PAR1" or suffix == ".parquet":
        return read_parquet(name, path)
    if signature in _WORKBOOK_SIGNATURES:
        return read_workbook(name, path, options)

    size = path.stat().st_size
    is_json_document = suffix == ".json" or signature.startswith(b"[{")  # which can well be one line
    if not (is_json_document and size <= MAX_JSON_BYTES) and _has_long_line(path):
        raise too_large(name, "bytes in one line", MAX_LINE_BYTES, "Put each review on a line of its own.")
    decoder = find_decoder(name, [path], options.encoding, options.flag("encoding"))
    lines = partial(decoder.lines, path)
    start = next((line[:1000].strip() for line in lines() if line.strip()), "")
    if _MARKUP.match(start):
        raise not_a_table(name, "a web page or other markup")
    if suffix in JSON_SUFFIXES or _JSON.match(start):
        return replace(read_json(name, lines, size), encoding=decoder.encoding)
    return replace(read_delimited(name, lines, suffix, options, request.labelled), encoding=decoder.encoding)


def _has_long_line(path: Path) -> bool:
    with path.open("rb") as file:
        while len(block := file.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
            if (end := max(block.rfind(b"\n"), block.rfind(b"\r"))) < 0:
                return True
            file.seek(end + 1 - len(block), 1)
    return False
