"""The XML inside an xlsx file: measured before it is loaded, and extended in place so that all else is kept."""

import posixpath
import re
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


def can_extend(table: Table) -> bool:
    """Whether a table is from plain xlsx, as one with macros is not. A bare list is better off with a new header."""
    is_bare_list = not table.has_header and len(table.columns) == len(table.all_sheets) == 1
    if table.path is None or is_bare_list or not zipfile.is_zipfile(table.path):
        return False
    with zipfile.ZipFile(table.path) as archive:
        types = zipfile.Path(archive, "[Content_Types].xml")
        return types.exists() and b"spreadsheetml.sheet.main+xml" in types.read_bytes()


def extend_workbook(table: Table, names: Sequence[str], chunks: Iterable[Chunk], file: BinaryIO) -> None:
    """Copy the workbook of `table`, with the columns `names` of `chunks` to the right of each sheet that was read."""
    added: dict[str | None, dict[Any, Sequence[Any]]] = defaultdict(dict)
    for chunk in chunks:
        added[chunk.sheet].update(zip(chunk.places, zip(*map(chunk.column, names), strict=True), strict=True))
    with zipfile.ZipFile(str(table.path)) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        parts, changed = _sheet_parts(source), dict[str, Iterable[bytes]]()
        for title, header in table.sheets.items():
            # Where cells have no addresses, the table's own size has to serve.
            rows, columns = _extent(source, parts[title])
            rows = max([rows, 1, *added[title]])
            columns = max(columns, len(table.columns) - (len(table.sheets) > 1))
            blocks = _blocks(source.open(parts[title]))
            changed[parts[title]] = _extended(blocks, added[title] | {header: names}, rows, columns, len(names))
            for part in _links(source, parts[title]).values():
                if part.startswith("xl/tables/"):
                    changed[part] = [_extended_list(source.read(part), header, columns, names)]
        for item in source.infolist():
            with copy.open(item.filename, "w") as new:
                new.writelines(changed.get(item.filename) or [source.read(item)])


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


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that one refers to, by id."""
    folder, name = posixpath.split(part)
    listed = f"{folder}/_rels/{name}.rels"
    links = list(ElementTree.fromstring(archive.read(listed))) if listed in archive.namelist() else []
    paths = {link.attrib["Id"]: posixpath.join(folder, link.get("Target", "")) for link in links}
    return {key: posixpath.normpath(path).lstrip("/") for key, path in paths.items()}


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = _links(archive, "xl/workbook.xml")
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {
        sheet.attrib["name"]: links.get(link, "")
        for sheet in sheets
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _widened(xml: bytes, columns: int, added: int) -> bytes:
    """Stretch filters and tables over the new columns, or sorting would part the reviews from their answers."""
    old, new = xl_col_to_name(columns - 1), xl_col_to_name(columns + added - 1)
    return re.sub(rf'([<:](?:autoFilter|table)\b[^>]*\sref="\w+:){old}(?=\d)'.encode(), rf"\1{new}".encode(), xml)


def _extended_list(xml: bytes, header: int | None, columns: int, names: Sequence[str]) -> bytes:
    """A range that was formatted as a table, with the new columns if it is the one that they adjoin."""
    adjoins = re.search(rf'<table\s[^>]*ref="[A-Z]+{header}:{xl_col_to_name(columns - 1)}\d'.encode(), xml)
    if not adjoins or b'tableType="' in xml or b'headerRowCount="0"' in xml:
        return xml
    ids = [int(found) for found in re.findall(rb'<tableColumn\b[^>]*?\sid="(\d+)', xml)]
    new = "".join(f'<tableColumn id="{at}" name="{escape(name)}"/>' for at, name in enumerate(names, max(ids) + 1))
    xml = re.sub(rb"<tableColumns[^>]*>", b'<tableColumns count="%d">' % (len(ids) + len(names)), xml)
    return _widened(xml, columns, len(names)).replace(b"</tableColumns>", new.encode() + b"</tableColumns>")


def _extended(
    blocks: Iterable[bytes], values: Mapping[Any, Sequence[Any]], rows: int, columns: int, added: int
) -> Iterator[bytes]:
    number, letters = 0, [xl_col_to_name(columns + at) for at in range(added)]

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
        cells = _EMPTY_CELL.sub(lambda cell: cell[0] * (_column_number(cell[1]) <= columns), cells)
        return b"<%brow%b>%b%b</%brow>" % (prefix, _EXTENTS.sub(b"", attributes), cells, new.encode(), prefix)

    for block in blocks:
        block = _DIMENSION.sub(rf"\1:{letters[-1]}{rows}".encode(), block, count=1)
        yield _ROW.sub(extend, _widened(block, columns, added) if b"autoFilter" in block else block)


def _cell(prefix: str, reference: str, value: Any) -> str:
    if is_sheet_number(value) and not isinstance(value, bool):
        return f'<{prefix}c r="{reference}"><{prefix}v>{value}</{prefix}v></{prefix}c>'
    text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", cell_text(value)), quote=False)
    inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'<{prefix}c r="{reference}" t="inlineStr">{inner}</{prefix}c>'
