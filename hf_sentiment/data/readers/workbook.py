"""Excel and OpenDocument workbooks."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from hf_sentiment.data.cells import find_name
from hf_sentiment.data.columns import Request
from hf_sentiment.data.limits import MAX_WORKBOOK_BYTES
from hf_sentiment.data.readers.grid import Row, grid_table
from hf_sentiment.data.table import Table
from hf_sentiment.data.wording import listing, printable
from hf_sentiment.errors import UserError


def read_workbook(name: str, path: Path, request: Request) -> Table:
    """The sheet that the user names, or else the only one that holds reviews."""
    try:
        _check_size(name, path)
        # Given a path, calamine would trust its extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = {sheet: _rows(workbook, sheet) for sheet in _candidates(name, workbook, request.options.sheet)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"Cannot open {name} as a workbook ({error}). If it is an archive, unpack it. "
            "If it is damaged or has a password, save a plain copy from Excel."
        ) from error

    def table(sheet: str) -> Table:
        format = f"workbook (sheet {printable(sheet)})"
        return grid_table(name, format, lambda: iter(sheets.get(sheet, [])), request)

    used = [sheet for sheet, rows in sheets.items() if rows]
    if len(used) <= 1:
        return table(used[0] if used else "")
    readable = {}
    for sheet in used:
        with suppress(UserError):
            readable[sheet] = table(sheet)
    # Read without labels, a column of notes would pass for reviews.
    likely = [sheet for sheet, found in readable.items() if len(found.columns) > 1] or list(readable)
    if len(likely) != 1:
        raise UserError(f"{name} has several sheets: {listing(likely or used)}. Choose one with --sheet.")
    return readable[likely[0]]


def _check_size(name: str, path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise UserError(f"{name} unpacks to {size:,} bytes, over the limit of {MAX_WORKBOOK_BYTES:,}. Save it as CSV.")


def _candidates(name: str, workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        return [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    if (sheet := find_name(wanted, workbook.sheet_names)) is None:
        raise UserError(f"{name} has no sheet '{wanted}'. Give --sheet one of {listing(workbook.sheet_names)}.")
    return [sheet]


def _rows(workbook: CalamineWorkbook, name: str) -> list[Row]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    first_line = sheet.start[0] + 1 if sheet.start else 1
    return list(enumerate(([_value(cell) for cell in row] for row in rows), first_line))


def _value(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return cell.value
    # A workbook stores every number as a float.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell
