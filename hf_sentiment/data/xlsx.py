"""The XML inside an xlsx file: measured before it is loaded, and extended in place so that all else is kept."""

import re
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import IO, Any, BinaryIO
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from hf_sentiment.data.cells import cell_text, is_sheet_number
from hf_sentiment.data.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from hf_sentiment.data.refusals import not_a_table, too_large
from hf_sentiment.data.table import Chunk, Table

# Tags can have a namespace prefix.
_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^>]*?\s)??r=["']([A-Z]{1,3})(\d+)[^>]*(?<!/)>""")
_EMPTY_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)??r=["']([A-Z]{1,3})\d+[^>]*/>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")
_ROW = re.compile(rb"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d+)""")
_EXTENTS = re.compile(rb"""\sspans=["'][^"']*["']""")
_DIMENSION = re.compile(rb"""(dimension ref=["'][A-Z]+\d+)(?::[A-Z]+\d+)?""")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_size(name: str, path: Path) -> None:
    """calamine holds every cell up to the last filled one, and a copy of a shared text for each cell that shows it."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        if any(part.startswith(("word/", "ppt/")) for part in parts):
            raise not_a_table(name, "an Office document")
        size = sum(member.file_size for member in archive.infolist())
        lengths: list[int] = []
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.lower()):
            if size > MAX_WORKBOOK_BYTES or not part.endswith(".xml"):
                continue
            if "sharedstrings" in part.lower():
                lengths = list(map(len, re.split(rb"[<:]si(?:/>|>(?=\s*<[^/]))", archive.read(part))[1:]))
            elif "sheet" in part.lower():
                for block in _blocks(archive.open(part)):
                    uses = Counter(map(int, _SHARED_TEXT.findall(block)))
                    size += sum(lengths[index] * count for index, count in uses.items() if index < len(lengths))
                rows, columns = _extent(archive, part)
                if rows * columns > MAX_SHEET_CELLS:
                    remedy = (
                        f"One reaches {xl_col_to_name(columns - 1)}{rows}: delete any stray cells, or save it as CSV."
                    )
                    raise too_large(name, "cells in a sheet", MAX_SHEET_CELLS, remedy)
    if size > MAX_WORKBOOK_BYTES:
        raise too_large(name, "bytes in an unpacked workbook", MAX_WORKBOOK_BYTES, "Save it as CSV.")


def can_extend(path: Path | None) -> bool:
    """Whether a workbook is plain xlsx. One with macros would not open under that extension."""
    if path is None or not zipfile.is_zipfile(path):
        return False
    types = zipfile.Path(path, "[Content_Types].xml")
    return types.exists() and b"spreadsheetml.sheet.main+xml" in types.read_bytes()


def extend_workbook(table: Table, names: Sequence[str], chunks: Iterable[Chunk], file: BinaryIO) -> None:
    """Copy the workbook of `table`, with the columns `names` of `chunks` to the right of each sheet that was read."""
    added: dict[str | None, dict[Any, Sequence[Any]]] = defaultdict(dict)
    for chunk in chunks:
        added[chunk.sheet].update(zip(chunk.places, zip(*map(chunk.column, names), strict=True), strict=True))
    with zipfile.ZipFile(str(table.path)) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        titles = _sheet_titles(source)
        for part in source.namelist():
            with source.open(part) as old, copy.open(part, "w") as new:
                if (title := titles.get(part)) is not None and title in table.sheets:
                    values = added[title] | {table.sheets[title]: names}
                    rows, columns = _extent(source, part)
                    first = max(columns, len(table.columns) - (len(table.sheets) > 1))
                    letters = [xl_col_to_name(first + at) for at in range(len(names))]
                    new.writelines(_extended(_blocks(old), values, letters, rows or max(added[title], default=1)))
                else:
                    shutil.copyfileobj(old, new)


def _blocks(part: IO[bytes]) -> Iterator[bytes]:
    """The XML of a sheet in pieces that end with a row."""
    rest = b""
    while block := part.read(1 << 22):
        rows, end, rest = (rest + block).rpartition(b"row>")
        if end and not re.search(rb"</(\w+:)?\Z", rows[-20:]):  # that was an opening tag
            rows, end, rest = b"", b"", rows + end + rest
        yield rows + end
    yield rest


def _extent(archive: zipfile.ZipFile, part: str) -> tuple[int, int]:
    """The last row and the last column that hold anything."""
    row, letters = 0, {b"A"}
    for block in _blocks(archive.open(part)):
        if cells := _FILLED_CELL.findall(block):
            row = max(row, int(cells[-1][1]))
            letters.update(column for column, _ in cells)
    return row, max(map(_column_number, letters))


def _column_number(letters: bytes) -> int:
    return xl_cell_to_rowcol(f"{letters.decode()}1")[1] + 1


def _sheet_titles(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {
        parts[link]: sheet.get("name", "") for sheet in sheets for key, link in sheet.items() if key.endswith("}id")
    }


def _extended(
    blocks: Iterable[bytes], values: Mapping[Any, Sequence[Any]], letters: list[str], last_row: int
) -> Iterator[bytes]:
    number, first = 0, _column_number(letters[0].encode())

    def extend(row: re.Match[bytes]) -> bytes:
        nonlocal number
        prefix, attributes, cells = row.groups(b"")
        number = int(given[1]) if (given := _ROW_NUMBER.search(attributes)) else number + 1
        pairs = zip(letters, values.get(number, ()), strict=False)
        new = "".join(
            _cell(prefix.decode(), f"{letter}{number}", value) for letter, value in pairs if value is not None
        )
        if not new:
            return row[0]
        # Cells must be in order, so those that hold only a format make way.
        cells = _EMPTY_CELL.sub(lambda cell: cell[0] * (_column_number(cell[1]) < first), cells)
        return b"<%brow%b>%b%b</%brow>" % (prefix, _EXTENTS.sub(b"", attributes), cells, new.encode(), prefix)

    for block in blocks:
        yield _ROW.sub(extend, _DIMENSION.sub(rf"\1:{letters[-1]}{last_row}".encode(), block, count=1))


def _cell(prefix: str, reference: str, value: Any) -> str:
    if is_sheet_number(value) and not isinstance(value, bool):
        return f'<{prefix}c r="{reference}"><{prefix}v>{value}</{prefix}v></{prefix}c>'
    text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value)), quote=False)
    inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'<{prefix}c r="{reference}" t="inlineStr">{inner}</{prefix}c>'
