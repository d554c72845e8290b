"""The one way in: any source as tables of `text` and `label`, with an account of the rows left out."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.data.cells import column_texts, find_name
from hf_sentiment.data.columns import NoLabelsError, Request
from hf_sentiment.data.labels import is_missing, label_key, name_labels, natural_order, parse_renaming
from hf_sentiment.data.language import detect_language
from hf_sentiment.data.options import DEFAULT_OPTIONS, ReadOptions
from hf_sentiment.data.readers.files import unreadable
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.data.sources import Source, open_source
from hf_sentiment.data.table import Chunk, Table
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

__all__ = ["Corpus", "NoLabelsError", "read_corpus"]

logger = logging.getLogger(__name__)

_EMPTY_LABEL = "empty label"
_DROPPED = "label dropped by --labels"


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, pa.Table]  # some of train, validation and test, or else the one key "all"
    labels: list[str]
    language: str
    skipped: Skipped = field(default_factory=Skipped)
    dataset_id: str | None = None
    tables: Sequence[Table] = ()  # what was read, and how


def read_corpus(
    source: Source, options: ReadOptions = DEFAULT_OPTIONS, *, keep_columns: Sequence[str] = (), labelled: bool = True
) -> Corpus:
    """Read a path, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame.

    Each split has the string columns `text`, `label` (if `labelled`) and `keep_columns`.
    """
    name = str(source) if isinstance(source, str | os.PathLike) else "the data"
    renaming = parse_renaming(options.labels)
    try:
        opened = open_source(source, Request(options, labelled))
        tables = [table for members in opened.values() for table in members]
        collector = _Collector(labelled, keep_columns, renaming, several_tables=len(tables) > 1)
        splits = {split: collector.collect(members) for split, members in opened.items()}
    except OSError as error:
        raise unreadable(error) from error
    skipped = collector.skipped
    if labelled:
        _drop_withheld_test(splits, skipped)
    splits = {split: rows for split, rows in splits.items() if len(rows)}
    if not splits:
        if skipped.counts[_EMPTY_LABEL]:
            raise NoLabelsError(name)
        raise UserError(f"No row of {name} can be used. " + " ".join(f"{line}." for line in skipped.describe()))

    labels: list[str] = []
    if labelled:
        names = name_labels(collector.dropped.union(*map(_spellings, splits.values())), renaming)
        splits = {split: _with_names(rows, names) for split, rows in splits.items()}
        labels = natural_order(set(names.values()) - {""})
        _check_labels_recur(name, labels, sum(map(len, splits.values())))
    for line in skipped.describe():
        logger.warning("Skipped %s.", line)
    language = detect_language(pa.concat_tables(splits.values())["text"])
    return Corpus(splits, labels, language, skipped, hub_id(source), tables)


def count_labels(rows: pa.Table) -> Counter[str]:
    return Counter({item["values"]: item["counts"] for item in pc.value_counts(rows["label"]).to_pylist()})


@dataclass
class _Collector:
    """Gathers the usable rows of tables, and counts the others."""

    labelled: bool
    keep_columns: Sequence[str]
    renaming: dict[str, str]
    several_tables: bool
    skipped: Skipped = field(default_factory=Skipped)
    dropped: set[str] = field(default_factory=set)  # the spellings that `renaming` dropped

    def collect(self, tables: Iterable[Table]) -> pa.Table:
        names = dict.fromkeys(["text", *(["label"] if self.labelled else []), *self.keep_columns])
        schema = pa.schema(dict.fromkeys(names, pa.string()))
        return pa.Table.from_batches((batch for table in tables for batch in self._batches(table, schema)), schema)

    def _batches(self, table: Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        kept = {name: _find_kept(table, name) for name in schema.names[1 + self.labelled :]}
        for chunk in table.chunks():
            texts, faults = chunk.reviews(table.text_column)
            columns = {"text": texts} | {name: column_texts(chunk.column(column)) for name, column in kept.items()}
            if self.labelled:
                columns["label"] = _labels(table, chunk)
                faults = self._label_faults(table, texts, columns["label"]) | faults
            for position in sorted(faults.keys() - chunk.empty_rows(faults)):
                place = chunk.places[position]
                self.skipped.add(faults[position], f"{Path(table.name).name}:{place}" if self.several_tables else place)
            batch = pa.RecordBatch.from_pydict(columns, schema)
            yield batch.filter([position not in faults for position in range(len(chunk))]) if faults else batch

    def _label_faults(self, table: Table, texts: Sequence[str], labels: Sequence[str]) -> dict[int, str]:
        reasons = {}
        for spelling in set(labels):
            if is_missing(spelling):
                reasons[spelling] = _EMPTY_LABEL
            elif self.renaming and self.renaming.get(label_key(spelling)) == "":
                reasons[spelling] = _DROPPED
                self.dropped.add(spelling)
        faults = {position: reasons[label] for position, label in enumerate(labels) if label in reasons}
        if table.label_column in labels:  # as when files were joined end to end
            header = table.text_column, table.label_column
            faults |= {at: "repeated header" for at, row in enumerate(zip(texts, labels, strict=True)) if row == header}
        return faults


def _find_kept(table: Table, wanted: str) -> str:
    if (column := find_name(wanted, table.columns)) is None:
        raise UserError(f"{table.name} has no column '{wanted}'. Choose one of {listing(table.columns, 40)}.")
    return column


def _labels(table: Table, chunk: Chunk) -> list[str]:
    if table.label_column is None:
        return [table.label or ""] * len(chunk)
    labels = column_texts(chunk.column(table.label_column))
    if table.class_names is None:
        return labels
    names = {str(index): name for index, name in enumerate(table.class_names)} | {"-1": ""}
    return [names.get(label, label) for label in labels]


def _spellings(rows: pa.Table) -> set[str]:
    return set(pc.unique(rows["label"]).to_pylist())


def _drop_withheld_test(splits: dict[str, pa.Table], skipped: Skipped) -> None:
    """Benchmarks fill the labels of their test split with -1. Where train has it too, it is a real label."""
    if {"train", "test"} <= splits.keys() and _spellings(splits["test"]) == {"-1"} - _spellings(splits["train"]):
        for row in range(1, len(splits.pop("test")) + 1):
            skipped.add(_EMPTY_LABEL, f"test:{row}")


def _with_names(rows: pa.Table, names: dict[str, str]) -> pa.Table:
    labels = pc.take(list(names.values()), pc.index_in(rows["label"], pa.array(list(names))))
    return rows.set_column(rows.schema.get_field_index("label"), "label", labels)


def _check_labels_recur(source: str, labels: Sequence[str], rows: int) -> None:
    if len(labels) > max(0.8 * rows, 15):
        raise UserError(
            f"The labels of {source} are nearly all different: {len(labels):,} in {rows:,} rows, such as "
            f"{listing(labels[:3])}. They look like ids or text. Name the column of classes with --label-column."
        )
