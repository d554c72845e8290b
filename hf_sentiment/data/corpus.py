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
from hf_sentiment.data.cells import column_texts, find_name, free_name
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

__all__ = ["ALL", "Corpus", "NoLabelsError", "read_corpus"]

logger = logging.getLogger(__name__)

ALL: Sequence[str] = ("*",)  # as `keep_columns`: every column but the text's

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
    kept: dict[str, str] = field(default_factory=dict)  # each of `keep_columns` -> its name in the splits
    unlabelled: pa.Table = field(default_factory=lambda: _text_table([]))  # training texts whose label is blank


def read_corpus(
    source: Source,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    keep_columns: Sequence[str] = (),
    labelled: bool = True,
    numbered: bool = False,
) -> Corpus:
    """Read a path, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame.

    Each split has the string columns `text`, `label` (if `labelled`), `row` (if `numbered`) and `keep_columns`.
    A kept column that is named like one of the first three gets another name, which `Corpus.kept` gives.
    """
    name = str(source) if isinstance(source, str | os.PathLike) else "the data"
    renaming = parse_renaming(options.labels)
    try:
        opened = open_source(source, Request(options, labelled))
        tables = [table for members in opened.values() for table in members]
        own = ["text", *(["label"] if labelled else []), *(["row"] if numbered else [])]
        kept = _kept_names(tables, keep_columns, own)
        collector = _Collector(own, kept, keep_columns is ALL, renaming, several_tables=len(tables) > 1)
        splits = {split: collector.collect(split, members) for split, members in opened.items()}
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
    return Corpus(splits, labels, language, skipped, hub_id(source), tables, kept, _text_table(collector.unlabelled))


def count_labels(rows: pa.Table) -> Counter[str]:
    return Counter({item["values"]: item["counts"] for item in pc.value_counts(rows["label"]).to_pylist()})


@dataclass
class _Collector:
    """Gathers the usable rows of tables, and counts the others."""

    own: list[str]
    kept: dict[str, str]
    keeps_all: bool
    renaming: dict[str, str]
    several_tables: bool
    skipped: Skipped = field(default_factory=Skipped)
    dropped: set[str] = field(default_factory=set)  # the spellings that `renaming` dropped
    unlabelled: list[str] = field(default_factory=list)

    def collect(self, split: str, tables: Iterable[Table]) -> pa.Table:
        schema = pa.schema(dict.fromkeys([*self.own, *self.kept.values()], pa.string()))
        return pa.Table.from_batches((part for table in tables for part in self._batches(split, table, schema)), schema)

    def _batches(self, split: str, table: Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        wanted = {name: column for column, name in self.kept.items() if name not in self.own}
        kept = wanted if self.keeps_all else {name: _find_kept(table, column) for name, column in wanted.items()}
        prefix = f"{Path(table.name).name}:" if self.several_tables else ""
        for chunk in table.chunks():
            texts, faults = chunk.reviews(table.text_column)
            columns = {"text": texts} | {name: column_texts(chunk.column(column)) for name, column in kept.items()}
            if "row" in self.own:
                columns["row"] = [f"{prefix}{place}" for place in chunk.places]
            if "label" in self.own:
                columns["label"] = _labels(table, chunk)
                faults = self._label_faults(table, texts, columns["label"]) | faults
            for position in sorted(faults.keys() - chunk.empty_rows(faults)):
                place = chunk.places[position]
                self.skipped.add(faults[position], f"{prefix}{place}" if prefix else place)
                if faults[position] == _EMPTY_LABEL and split not in ("validation", "test"):
                    self.unlabelled.append(texts[position])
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


def _text_table(texts: list[str]) -> pa.Table:
    return pa.table({"text": pa.array(texts, pa.string())})


def _kept_names(tables: Sequence[Table], wanted: Sequence[str], own: Sequence[str]) -> dict[str, str]:
    if wanted is ALL:
        wanted = [column for table in tables for column in table.columns if column != table.text_column]
    first = tables[0]
    kept: dict[str, str] = {}
    roles = {"text": first.text_column, "label": first.label_column}
    for name in dict.fromkeys(wanted):
        is_own = name in own and find_name(name, first.columns) in (None, roles.get(name))
        kept[name] = name if is_own else free_name(name, [*own, *kept.values()])
    return kept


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
