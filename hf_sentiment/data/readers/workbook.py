"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from hf_sentiment.data.cells import find_name, free_name, name_key
from hf_sentiment.data.columns import choice, text_candidates
from hf_sentiment.data.names import UNNAMED, text_rank
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.grid import Row, grid_table
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.table import Chunk, Table
from hf_sentiment.data.xlsx import check_size

_ABOUT = re.compile(r"(?i)info(rmation)?|read ?me|notes?|about|legend|meta(data)?|instructions|.*[说說]明|[备備][注註]")


def read_workbook(name: str, path: Path, options: ReadOptions) -> Table:
    """The sheet that the user names, or else the only one that holds reviews, with all that have its columns."""
    try:
        check_size(name, path)
        # Given a path, calamine would trust its extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = {sheet.name: sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet}
            shown = [title for title, sheet in sheets.items() if sheet.visible == SheetVisibleEnum.Visible]
            if options.sheet is not None:
                if (wanted := find_name(options.sheet, workbook.sheet_names)) is None:
                    raise choice(f"{name} has no sheet '{options.sheet}'.", "no_such_sheet", options, "sheet", sheets)
                shown = [wanted]
            rows = {title: _rows(workbook, title) for title in shown}
    except (CalamineError, zipfile.BadZipFile) as error:
        remedy = "If it is damaged or has a password, save a plain copy from Excel."
        raise ReadError(f"Cannot open {name} as a workbook ({error}). {remedy}", "damaged") from error

    groups: dict[object, list[Table]] = {}
    for title in [title for title in shown if rows[title]] or shown[:1]:
        table, header = grid_table(name, "workbook", partial(iter, rows[title]), options)
        key = *sorted(map(name_key, table.columns)), bool(_ABOUT.fullmatch(title))
        groups.setdefault(key, []).append(replace(table, sheets={title: header}))
    tables = [_joined(group) for group in groups.values()]
    if not tables:
        raise choice(f"Every sheet of {name} is hidden.", "several_sheets", options, "sheet", sheets)
    chosen = tables[0] if len(tables) == 1 else _choose(name, tables, options)
    return replace(chosen, path=path, all_sheets=[title for title in sheets if rows.get(title, True)])


def _choose(name: str, tables: list[Table], options: ReadOptions) -> Table:
    """Names choose among the sheets that hold prose, but never a smaller one over a larger."""
    wanted = str(options.text_column or "0")
    rivals = [table for table in tables if not wanted.isdigit() and find_name(wanted, table.columns)]
    rivals = rivals or [table for table in tables if text_candidates(table)]
    rivals = [table for table in rivals if not all(map(_ABOUT.fullmatch, table.sheets))] or rivals
    named = [table for table in rivals if _is_named(table)]
    if len(named) == 1 and named[0].sampled_rows == max(table.sampled_rows for table in rivals):
        rivals = named
    if len(rivals) == 1:
        return rivals[0]
    titles = [title for table in rivals or tables for title in table.sheets]
    problem = f"Several sheets of {name} could hold the reviews." if rivals else f"No sheet of {name} holds reviews."
    raise choice(problem, "several_sheets" if rivals else "no_reviews", options, "sheet", titles)


def _is_named(table: Table) -> bool:
    names = [*table.sheets, *(text_candidates(table) if table.has_header else ())]
    return any(text_rank(name) in range(UNNAMED) for name in names)


def _joined(tables: list[Table]) -> Table:
    """Sheets with the same columns as one table, with one more column that holds each row's sheet."""
    sheets = {title: header for table in tables for title, header in table.sheets.items()}
    first = tables[0]
    column = free_name("sheet", first.columns)

    def renamed(table: Table, columns: dict[str, Any], titles: list[Any]) -> dict[str, Any]:
        ours = dict(zip(sorted(table.columns, key=name_key), sorted(first.columns, key=name_key), strict=True))
        return {ours[name]: cells for name, cells in columns.items()} | {column: titles}

    def chunks() -> Iterator[Chunk]:
        for title, table in zip(sheets, tables, strict=True):
            for chunk in table.chunks():
                if len(tables) > 1:
                    blank = chunk.empty_rows(range(len(chunk)))
                    titles = [None if at in blank else title for at in range(len(chunk))]
                    chunk.columns = renamed(table, chunk.columns, titles)
                yield replace(chunk, sheet=title)

    if len(tables) == 1:
        return replace(first, chunks=chunks)
    samples = [renamed(table, table.sample, [*table.sheets] * table.sampled_rows) for table in tables]
    sample = {name: [cell for part in samples for cell in part[name]] for name in samples[0]}
    titles = sum(table.title_rows for table in tables)
    return replace(first, sample=sample, chunks=chunks, sheets=sheets, title_rows=titles)


def _rows(workbook: CalamineWorkbook, name: str) -> list[Row]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    first_line = sheet.start[0] + 1 if sheet.start else 1
    return list(enumerate(([cell if type(cell) is str else _value(cell) for cell in row] for row in rows), first_line))


def _value(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return cell.value
    # A workbook stores every number as a float.
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18 else cell
