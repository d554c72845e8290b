"""Chunks of rows to CSV, TSV, JSON Lines, Parquet or xlsx."""

import codecs
import csv
import datetime
import io
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from hf_sentiment.data.cells import cell_text, column_texts, is_sheet_number, python_values
from hf_sentiment.data.survey import as_array
from hf_sentiment.data.table import Chunk
from hf_sentiment.errors import UserError

_SHEET_ROWS, _SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_DATE_FORMATS: dict[type, str] = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}

# A sign starts a formula unless a plain number, or only more dashes, follow it.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]+(?:[eE][+-]?\d+)?%?\s*\Z|-*\s*\Z))\s*\S")
_encode_json = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode


def write_delimited(
    file: BinaryIO, schema: pa.Schema, chunks: Iterable[Chunk], *, separator: str = ",", for_excel: bool = True
) -> None:
    def write(rows: Iterable[Sequence[str]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(rows)
        file.write(text.getvalue().encode())

    if for_excel:
        file.write(codecs.BOM_UTF8)  # without it, Excel garbles Chinese
    write([_without_formulas(schema.names)])
    for chunk in chunks:
        write(zip(*(_without_formulas(column_texts(chunk.column(name))) for name in schema.names), strict=True))


def _without_formulas(texts: Iterable[str]) -> list[str]:
    return ["'" + text if _FORMULA.match(text) else text for text in texts]


def write_json_lines(file: BinaryIO, schema: pa.Schema, chunks: Iterable[Chunk]) -> None:
    for chunk in chunks:
        if chunk.json_objects is None:
            lines = _json_objects(chunk, schema.names)
        else:  # keep the source's own spelling, down to its missing keys and its digits
            pairs = zip(chunk.json_objects, _json_objects(chunk, chunk.added), strict=True)
            lines = (f"{old[:-1]}, {new[1:]}" if old[1:-1].strip() else new for old, new in pairs)
        file.write("".join(f"{line}\n" for line in lines).encode())


def _json_objects(chunk: Chunk, names: Sequence[str]) -> Iterator[str]:
    for row in _rows(chunk, names):
        # JSON has no NaN or infinity.
        values = [cell_text(cell) or None if type(cell) is float and not math.isfinite(cell) else cell for cell in row]
        yield _encode_json(dict(zip(names, values, strict=True)))


def _rows(chunk: Chunk, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*(python_values(chunk.column(name)) for name in names), strict=True)


def write_parquet(file: BinaryIO, schema: pa.Schema, chunks: Iterable[Chunk]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for chunk in chunks:
            arrays = [as_array(chunk.column(column.name), column.type) for column in schema]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def fitting_a_sheet(chunks: Iterable[Chunk], added_columns: int = 0) -> Iterator[Chunk]:
    """Pass the chunks on, and refuse what a workbook would cut short."""
    remedy = "Write a .csv, .jsonl or .parquet file instead."
    rows = 1
    for chunk in chunks:
        rows += len(chunk)
        if rows > _SHEET_ROWS or len(chunk.columns) + added_columns > _SHEET_COLUMNS:
            raise UserError(f"A workbook holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. {remedy}")
        for column in chunk.columns.values():
            for place, text in zip(chunk.places, column_texts(column), strict=True):
                if len(text) > CELL_CHARACTERS:
                    raise UserError(
                        f"Row {place} has a cell of {len(text):,} characters, "
                        f"and a workbook's cell holds {CELL_CHARACTERS:,}. {remedy}"
                    )
        yield chunk


def write_workbook(file: BinaryIO, schema: pa.Schema, chunks: Iterable[Chunk]) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        workbook = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        formats = {kind: workbook.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(schema) - 1, 20)  # a date in a narrow column shows as ####
        try:
            for column, name in enumerate(schema.names):
                write_cell(sheet, 0, column, name, formats)
            rows = (row for chunk in fitting_a_sheet(chunks) for row in _rows(chunk, schema.names))
            for number, row in enumerate(rows, 1):
                for column, value in enumerate(row):
                    write_cell(sheet, number, column, value, formats)
        except BaseException:
            sheet.row_data_fh.close()  # `close` would pack all the rows first
            raise
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error  # the OSError that it wraps


def write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif is_sheet_number(value):
        sheet.write_number(row, column, value)
    elif (kind := _date_kind(value)) is not None:
        sheet.write_datetime(row, column, value, formats[kind])
    elif (text := cell_text(value)).startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])  # `write_string` would take it for XML
    elif text:
        sheet.write_string(row, column, text)


def _date_kind(value: Any) -> type | None:
    """A sheet has no time zones, and no dates before 1900."""
    if isinstance(value, str) or getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next((kind for kind in _DATE_FORMATS if isinstance(value, kind)), None)


WRITERS: dict[str, Callable[[BinaryIO, pa.Schema, Iterable[Chunk]], None]] = {
    ".csv": write_delimited,
    ".tsv": partial(write_delimited, separator="\t"),
    ".jsonl": write_json_lines,
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}
