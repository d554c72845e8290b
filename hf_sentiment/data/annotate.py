"""Copy a file of reviews row for row, with columns added."""

import logging
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment.data.cells import free_name, python_values
from hf_sentiment.data.columns import choose_columns
from hf_sentiment.data.options import DEFAULT_OPTIONS, ReadOptions
from hf_sentiment.data.readers.arrow import STEP_ROWS, arrow_chunks
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.data.sources import PathLike, open_file
from hf_sentiment.data.survey import survey
from hf_sentiment.data.table import Chunk, Table, announce
from hf_sentiment.data.writers import WRITERS, fitting_a_sheet, write_delimited
from hf_sentiment.data.xlsx import can_extend, extend_workbook
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

Annotate = Callable[[list[str]], Mapping[str, Sequence[Any]]]


@dataclass(frozen=True)
class Annotated:
    rows: int  # all that were written, the blank ones included
    blanks: Skipped


def annotate_file(
    source: PathLike,
    output: PathLike | None,
    annotate: Annotate,
    columns: pa.Schema,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    overwrite: bool = False,
    on_progress: Callable[[int, int], object] | None = None,
    check: Callable[[list[str]], object] | None = None,
) -> Annotated:
    """Write the rows of `source` (`-` for stdin) to `output` (None for CSV on stdout), with `columns` added.

    `annotate` gets the usable texts of each chunk, and returns their values for each of `columns`.
    A value of None leaves its cell blank. `check` first gets up to 2,000 usable texts from all over the file.
    Before each chunk, `on_progress` gets the number of rows done, and of all rows. Every refusal comes before both.
    """
    if output is not None:
        check_output(output, overwrite=overwrite, source=source)
    with open_file(source, options, labelled=False) as opened:
        table = choose_columns(opened, options, labelled=False)
        to_workbook = output is not None and _suffix(output) == ".xlsx"
        found = survey(
            fitting_a_sheet(table.chunks(), len(columns)) if to_workbook else table.chunks(), table.text_column
        )
        announce(table.name, [table], found.rows, options)
        if check:
            check(found.texts)
        schema, added = found.schema, {}
        for column in columns:
            renamed = column.with_name(free_name(column.name, schema.names)).with_nullable(True)
            added[column.name] = renamed.name
            schema = schema.append(renamed)
            if renamed.name != column.name:
                logger.warning("The input has a column %s, so the new one is %s.", column.name, renamed.name)
        blanks = Skipped()

        def annotated_chunks() -> Iterator[Chunk]:
            done = 0
            for chunk in table.chunks():
                if on_progress:
                    on_progress(done, found.rows)
                yield _annotated(table, chunk, annotate, added, blanks)
                done += len(chunk)

        if output is None:
            sys.stdout.flush()
            write_delimited(sys.stdout.buffer, schema, annotated_chunks(), for_excel=False)
            sys.stdout.buffer.flush()
        elif to_workbook and can_extend(table):
            _write(output, overwrite, partial(extend_workbook, table, list(added.values()), annotated_chunks()))
        else:
            _write(output, overwrite, lambda file: WRITERS[_suffix(output)](file, schema, annotated_chunks()))
    for line in blanks.describe():
        logger.warning("Left blank %s.", line)
    return Annotated(found.rows, blanks)


def write_table(table: pa.Table, path: PathLike, overwrite: bool = False) -> None:
    """Write a table in the format that the extension of `path` names."""
    check_output(path, overwrite=overwrite)
    chunks = arrow_chunks(table.to_batches(STEP_ROWS))
    _write(path, overwrite, lambda file: WRITERS[_suffix(path)](file, table.schema, chunks))


def check_output(
    path: PathLike, overwrite: bool = False, source: PathLike | None = None, formats: Collection[str] = WRITERS
) -> None:
    """Refuse, before any work, an output that could not be written or would destroy something."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in formats:
        raise UserError(f"The extension of {path} names no format. End it in one of {', '.join(formats)}.")
    try:
        if not path.parent.is_dir():
            raise UserError(f"There is no folder {path.parent} to write {path.name} in. Create it, or choose another.")
        if path.exists():
            if source is not None and (origin := Path(source).expanduser()).exists() and path.samefile(origin):
                raise UserError(f"The output {path} is the input itself. Choose another name.")
            if not path.is_file():
                raise UserError(f"The output {path} exists and is not a file. Choose another name.")
            if not overwrite:
                raise UserError(f"{path} already exists. Choose another name, or replace it with --overwrite.")
            path.open("r+b").close()  # fails while Excel has it open
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> UserError:
    return UserError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Close it if a spreadsheet has it open, or choose a writable folder with free space."
    )


def _annotated(table: Table, chunk: Chunk, annotate: Annotate, added: dict[str, str], blanks: Skipped) -> Chunk:
    texts, faults = chunk.reviews(table.text_column)
    for position in sorted(faults):
        blanks.add(faults[position], table.place(chunk, chunk.places[position]))
    usable = [text for position, text in enumerate(texts) if position not in faults]
    values = annotate(usable) if usable else dict.fromkeys(added, ())
    columns = dict(chunk.columns)
    for name, renamed in added.items():  # as lists, since building an Arrow array imports pandas
        answers = iter(python_values(values[name]))
        columns[renamed] = [None if position in faults else next(answers) for position in range(len(chunk))]
    return replace(chunk, columns=columns, added=list(added.values()))


def _suffix(path: PathLike) -> str:
    return Path(path).suffix.lower()


def _write(output: PathLike, overwrite: bool, write: Callable[[BinaryIO], None]) -> None:
    path = Path(output).expanduser()
    try:
        with atomic_file(path, overwrite=overwrite) as file:
            write(file)
    except OSError as error:
        raise _unwritable(path, error) from error
