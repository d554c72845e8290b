"""Typed tables: Parquet files, `datasets` and pandas."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hf_sentiment.data.cells import cell_text, column_texts, distinct_names
from hf_sentiment.data.columns import Request
from hf_sentiment.data.table import CHUNK_ROWS, SAMPLE_ROWS, Chunk, Table
from hf_sentiment.errors import UserError

Batches = Callable[[], Iterable[pa.RecordBatch | pa.Table]]


def read_parquet(name: str, path: Path, request: Request) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        try:
            # With a buffer, a huge row group is read in pieces.
            with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield from file.iter_batches(CHUNK_ROWS, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"Cannot read {name} as Parquet ({error}). Copy or export it again.") from error

    return _table(name, "Parquet", batches, request)


def read_dataset(name: str, dataset: Any, request: Request) -> Table:
    metadata = dataset.features.arrow_schema.metadata

    def batches() -> Iterator[pa.Table]:
        return (batch.replace_schema_metadata(metadata) for batch in dataset.with_format("arrow").iter(CHUNK_ROWS))

    return _table(name, "Dataset", batches, request)


def read_data_frame(frame: Any, request: Request) -> Table:
    # Through text, since a column of objects can mix types that Arrow cannot.
    cells = frame.astype(object).where(frame.notna(), None)
    columns = [pa.array(column_texts(column.tolist()), pa.large_string()) for _, column in cells.items()]
    table = pa.table(columns, names=[cell_text(name) for name in frame.columns])
    return _table("the DataFrame", "DataFrame", lambda: table.to_batches(CHUNK_ROWS), request)


def arrow_chunks(batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[Chunk]:
    first = 1
    for batch in batches:
        arrays = [array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array for array in batch.columns]
        columns = dict(zip(distinct_names(batch.schema.names), arrays, strict=True))
        yield Chunk(columns, range(first, first + len(batch)))
        first += len(batch)


def _table(name: str, format: str, batches: Batches, request: Request) -> Table:
    head = next(iter(batches()), pa.table({})).slice(0, SAMPLE_ROWS)
    sample = {key: column_texts(column) for key, column in next(arrow_chunks([head])).columns.items()}
    text, label = request.choose_columns(name, sample)
    class_names = _class_names(head.schema, label)
    return Table(name, format, list(sample), text, label, lambda: arrow_chunks(batches()), class_names=class_names)


def _class_names(schema: pa.Schema, column: str | None) -> list[str] | None:
    """The names of a `ClassLabel`, which `datasets` keeps in the schema, in Parquet files too."""
    description = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    feature = description.get("info", {}).get("features", {}).get(column)
    return feature.get("names") if isinstance(feature, dict) else None
