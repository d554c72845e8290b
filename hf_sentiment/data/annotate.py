"""Copy a file of reviews row for row, with columns added."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment.data.cells import free_name
from hf_sentiment.data.columns import Request
from hf_sentiment.data.options import DEFAULT_OPTIONS, ReadOptions
from hf_sentiment.data.readers.arrow import arrow_chunks
from hf_sentiment.data.readers.files import open_table
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.data.survey import survey
from hf_sentiment.data.table import CHUNK_ROWS, Chunk, Table
from hf_sentiment.data.wording import counted
from hf_sentiment.data.writers import WRITERS, fitting_a_sheet, write_delimited
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Annotate = Callable[[list[str]], Mapping[str, Sequence[Any]]]

STDIN = "-"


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
    with _open(source, Request(options, labelled=False)) as table:
        to_workbook = output is not None and Path(output).suffix.lower() == ".xlsx"
        found = survey(fitting_a_sheet(table.chunks(), len(columns)) if to_workbook else table.chunks())
        if check:
            texts = []
            for chunk in table.chunks():
                reviews, faults = chunk.reviews(table.text_column)
                texts += [text for at, text in enumerate(reviews) if at not in faults][:: found.rows // 2_000 + 1]
            check(texts[:2_000])
        if table.title_rows:
            logger.warning("The output leaves out %s above the header.", counted(table.title_rows, "title row"))
        schema, added = found.schema, {}
        for column in columns:
            added[column.name] = renamed = column.with_name(free_name(column.name, schema.names)).with_nullable(True)
            schema = schema.append(renamed)
            if renamed.name != column.name:
                logger.warning("The input has a column %s, so the new one is %s.", column.name, renamed.name)
        blanks = Skipped()

        def annotated_chunks() -> Iterator[Chunk]:
            done = 0
            for chunk in table.chunks():
                if on_progress:
                    on_progress(done, found.rows)
                yield _annotated(chunk, table.text_column, annotate, added, blanks)
                done += len(chunk)

        _write(output, schema, annotated_chunks())
    for line in blanks.describe():
        logger.warning("Left blank %s.", line)
    return Annotated(found.rows, blanks)


def write_table(table: pa.Table, path: PathLike, overwrite: bool = False) -> None:
    """Write a table in the format that the extension of `path` names."""
    check_output(path, overwrite=overwrite)
    _write(path, table.schema, arrow_chunks(table.to_batches(CHUNK_ROWS)))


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


@contextmanager
def _open(source: PathLike, request: Request) -> Iterator[Table]:
    path, from_stdin = Path(source).expanduser(), os.fspath(source) == STDIN
    if not from_stdin and path.is_dir():
        raise UserError(f"{path} is a folder. Give one file of reviews.")
    if not from_stdin and not path.is_fifo():
        yield open_table(path, request)
        return
    # A pipe can be read only once, and a table is read several times.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "piped")
        with copy.open("wb") as file, nullcontext(sys.stdin.buffer) if from_stdin else path.open("rb") as pipe:
            shutil.copyfileobj(pipe, file)
        yield open_table(copy, request, name="the input")


def _annotated(
    chunk: Chunk, text_column: str, annotate: Annotate, added: dict[str, pa.Field], blanks: Skipped
) -> Chunk:
    texts, faults = chunk.reviews(text_column)
    for position in sorted(faults):
        blanks.add(faults[position], chunk.places[position])
    usable = [text for position, text in enumerate(texts) if position not in faults]
    values = annotate(usable) if usable else dict.fromkeys(added, ())
    answers = count()
    order = pa.array([None if position in faults else next(answers) for position in range(len(chunk))], pa.int64())
    new = {column.name: pa.array(values[name], column.type).take(order) for name, column in added.items()}
    return replace(chunk, columns=chunk.columns | new, added=list(new))


def _write(output: PathLike | None, schema: pa.Schema, chunks: Iterable[Chunk]) -> None:
    if output is None:
        sys.stdout.flush()
        write_delimited(sys.stdout.buffer, schema, chunks, for_excel=False)
        sys.stdout.buffer.flush()
        return
    path = Path(output).expanduser()
    try:
        with atomic_file(path) as file:
            WRITERS[path.suffix.lower()](file, schema, chunks)
    except OSError as error:
        raise _unwritable(path, error) from error
