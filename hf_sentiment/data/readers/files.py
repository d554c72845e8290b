"""One file as a table. Its content picks the reader, since exports often carry the wrong extension."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from hf_sentiment.data.columns import Request
from hf_sentiment.data.readers.arrow import read_parquet
from hf_sentiment.data.readers.decoding import find_decoder
from hf_sentiment.data.readers.delimited import read_delimited
from hf_sentiment.data.readers.json_records import is_json_object, read_json
from hf_sentiment.data.readers.workbook import read_workbook
from hf_sentiment.data.table import Table
from hf_sentiment.errors import UserError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", *JSON_SUFFIXES)

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARCHIVE_SIGNATURES = (b"\x1f\x8b", b"Rar!\x1a", b"7z\xbc\xaf", b"\xfd7zX", b"BZh91AY")


def open_table(path: Path, request: Request, name: str | None = None) -> Table:
    """`name` stands for the path in messages."""
    name, suffix = name or str(path), path.suffix.lower()
    try:
        with path.open("rb") as file:
            signature = file.read(8)
    except OSError as error:
        raise unreadable(error) from error
    if signature.startswith(b"PAR1"):
        return read_parquet(name, path, request)
    if signature.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(name, path, request)
    if signature.startswith(_ARCHIVE_SIGNATURES):
        raise UserError(f"{name} is compressed. Unpack it first.")

    decoder = find_decoder(name, [path], request.options.encoding)
    lines = partial(decoder.lines, path)
    first_line = next((line.strip() for line in lines() if line.strip()), "")
    if suffix == ".parquet" or (suffix in (".xls", ".xlsx") and first_line.startswith("<")):
        raise UserError(f"{name} is not a real {suffix} file. Download it again, or open it and save it as CSV.")
    is_json = suffix in JSON_SUFFIXES or is_json_object(first_line) or first_line == "[" or first_line[:3] == '[{"'
    table = (read_json if is_json else read_delimited)(name, lines, suffix, request)
    return replace(table, encoding=decoder.encoding)


def unreadable(error: OSError) -> UserError:
    return UserError(f"Cannot read {error.filename}: {error.strerror}. Check the path, and close programs that use it.")
