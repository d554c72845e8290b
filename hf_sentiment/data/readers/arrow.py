"""Typed tables: Parquet files, `datasets` and pandas."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hf_sentiment.data.cells import cell_text, column_texts, distinct_names, without_surrogates
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.table import CHUNK_ROWS, Chunk, Table, batched, sample_of

Batches = Callable[[], Iterable[pa.RecordBatch]]

STEP_ROWS = 500  # few enough for memory even if every text is at the limit


def read_parquet(name: str, path: Path) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        try:
            # With a buffer, a huge row group is read in pieces.
            with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield from file.iter_batches(STEP_ROWS, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise ReadError(f"Cannot read {name} as Parquet ({error}). Copy or export it again.", "damaged") from error

    first = next(batches(), pa.table({}))
    return _table(name, "Parquet", batches, first.schema)


def read_dataset(name: str, dataset: Any) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        return (part for table in dataset.with_format("arrow").iter(CHUNK_ROWS) for part in table.to_batches(STEP_ROWS))

    return _table(name, "Dataset", batches, dataset.features.arrow_schema)


def read_data_frame(frame: Any) -> Table:
    # Through text, since a column of objects can mix types that Arrow cannot.
    cells = frame.astype(object).where(frame.notna(), None)
    columns = [_strings(column_texts(column.tolist())) for _, column in cells.items()]
    rows = pa.table(columns, names=[without_surrogates(cell_text(name)) for name in frame.columns])
    table = _table("the DataFrame", "DataFrame", lambda: rows.to_batches(STEP_ROWS), rows.schema)
    table.has_header = not all(name.isdigit() for name in table.columns)
    return table


def arrow_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[Chunk]:
    first = 1
    for parts in batched(batches, lambda part: part.nbytes, CHUNK_ROWS // STEP_ROWS):
        batch = pa.concat_batches(parts)
        columns = dict(zip(distinct_names(batch.schema.names), batch.columns, strict=True))
        yield Chunk(columns, range(first, first + len(batch)))
        first += len(batch)


def _strings(texts: list[str]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeError:
        return pa.array(map(without_surrogates, texts), pa.large_string())


def _table(name: str, format: str, batches: Batches, schema: pa.Schema) -> Table:
    # `datasets` keeps the names of a `ClassLabel` in the schema, in Parquet files too.
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    classes = {column: kind["names"] for column, kind in features.items() if isinstance(kind, dict) and "names" in kind}
    return Table(name, format, sample_of(arrow_chunks(batches())), lambda: arrow_chunks(batches()), class_names=classes)
