"""The one way in: any source as tables of `text` and `label`, with an account of the rows left out."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.data.cells import column_texts, find_name, free_name
from hf_sentiment.data.labels import check_labels, is_missing, label_key, name_labels, natural_order, parse_renaming
from hf_sentiment.data.language import detect_language
from hf_sentiment.data.names import is_rating_name
from hf_sentiment.data.options import DEFAULT_OPTIONS, ReadOptions
from hf_sentiment.data.refusals import NoLabelsError, ReadError
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.data.sources import Source, open_source
from hf_sentiment.data.table import Chunk, Table, announce
from hf_sentiment.data.wording import listing

__all__ = ["ALL", "Corpus", "NoLabelsError", "count_labels", "read_corpus"]

logger = logging.getLogger(__name__)

ALL: Sequence[str] = ("*",)  # as `keep_columns`: every column but the text's

_EMPTY_LABEL = "empty label"
_DROPPED = "label dropped by --labels"
_TEXTS = pa.schema({"text": pa.string()})


@dataclass(frozen=True)
class Corpus:
    splits: dict[str, pa.Table]  # some of train, validation and test, or else the one key "all"
    labels: list[str]
    language: str
    skipped: Skipped = field(default_factory=Skipped)
    dataset_id: str | None = None
    tables: Sequence[Table] = ()  # what was read, and how
    kept: dict[str, str] = field(default_factory=dict)  # each of `keep_columns` -> its name in the splits
    unlabelled: pa.Table = field(default_factory=_TEXTS.empty_table)  # training texts whose label is blank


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
    with open_source(source, options, labelled) as opened:
        tables = [table for members in opened.values() for table in members]
        own = ["text", *["label"] * labelled, *["row"] * numbered]
        collector = _Collector(own, _kept_names(tables, keep_columns, own), renaming, among_files=len(tables) > 1)
        splits = {split: collector.collect(split, members) for split, members in opened.items()}
    skipped = collector.skipped
    if labelled:
        _drop_withheld_test(splits, skipped)
    if not (splits := {split: rows for split, rows in splits.items() if len(rows)}):
        if skipped.counts[_EMPTY_LABEL]:
            raise NoLabelsError(name)
        reasons = " ".join(f"{line}." for line in skipped.describe())
        raise ReadError(f"No row of {name} can be used. {reasons}", "no_rows")

    everything = pa.concat_tables(splits.values())
    labels: list[str] = []
    if labelled:
        counts = count_labels(everything)
        names = name_labels(collector.dropped | counts.keys(), renaming)
        check_labels(name, counts + Counter(collector.dropped), renaming, is_rating_name(tables[0].label_column or ""))
        splits = {split: _with_names(rows, names) for split, rows in splits.items()}
        labels = natural_order(set(names.values()) - {""})
    announce(name, tables, len(everything), options)
    for line in skipped.describe():
        logger.warning("Skipped %s.", line)
    language, unlabelled = detect_language(everything["text"]), pa.table([collector.unlabelled], schema=_TEXTS)
    return Corpus(splits, labels, language, skipped, hub_id(source), tables, collector.kept, unlabelled)


def count_labels(rows: pa.Table) -> Counter[str]:
    return Counter({item["values"]: item["counts"] for item in pc.value_counts(rows["label"]).to_pylist()})


@dataclass
class _Collector:
    """Gathers the usable rows of tables, and counts the others."""

    own: list[str]
    kept: dict[str, str]
    renaming: dict[str, str]
    among_files: bool
    skipped: Skipped = field(default_factory=Skipped)
    dropped: set[str] = field(default_factory=set)  # the spellings that `renaming` dropped
    unlabelled: list[str] = field(default_factory=list)

    def collect(self, split: str, tables: Sequence[Table]) -> pa.Table:
        schema = pa.schema(dict.fromkeys([*self.own, *self.kept.values()], pa.string()))
        return pa.Table.from_batches((part for table in tables for part in self._batches(split, table, schema)), schema)

    def _batches(self, split: str, table: Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        kept = {name: find_name(wanted, table.columns) for wanted, name in self.kept.items() if name not in self.own}
        for chunk in table.chunks():
            texts, faults = chunk.reviews(table.text_column)
            columns = {"text": texts} | {name: _named_cells(table, chunk, column) for name, column in kept.items()}
            if "row" in self.own:
                columns["row"] = [str(table.place(chunk, row, self.among_files)) for row in chunk.rows or chunk.places]
            if "label" in self.own:
                labels = [table.label] * len(chunk) if table.label else _named_cells(table, chunk, table.label_column)
                columns["label"], faults = labels, self._label_faults(labels) | faults
            for position in sorted(faults.keys() - chunk.empty_rows(faults)):
                self.skipped.add(faults[position], table.place(chunk, chunk.places[position], self.among_files))
                if faults[position] == _EMPTY_LABEL and split not in ("validation", "test"):
                    self.unlabelled.append(texts[position])
            batch = pa.RecordBatch.from_pydict(columns, schema)
            yield batch.filter([position not in faults for position in range(len(chunk))]) if faults else batch

    def _label_faults(self, labels: Sequence[str]) -> dict[int, str]:
        reasons = {}
        for spelling in set(labels):
            if is_missing(spelling):
                reasons[spelling] = _EMPTY_LABEL
            elif self.renaming and self.renaming.get(label_key(spelling)) == "":
                reasons[spelling] = _DROPPED
                self.dropped.add(spelling)
        return {at: reasons[label] for at, label in enumerate(labels) if label in reasons} if reasons else {}


def _kept_names(tables: Sequence[Table], wanted: Sequence[str], own: Sequence[str]) -> dict[str, str]:
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    if wanted is ALL:
        wanted = [column for table in tables for column in table.columns if column != table.text_column]
    roles = {"text": tables[0].text_column, "label": tables[0].label_column}
    kept: dict[str, str] = {}
    for name in dict.fromkeys(wanted):
        column = find_name(name, columns)
        if name in own and column in (None, roles.get(name)):
            kept[name] = name
        elif column is None:
            problem = f"{tables[0].name} has no column '{name}'. Choose one of {listing(columns, 40)}."
            raise ReadError(problem, "no_such_column", None, columns)
        else:
            kept[name] = free_name(name, [*own, *kept.values()])
    return kept


def _named_cells(table: Table, chunk: Chunk, column: str | None) -> list[str]:
    """A column as text, with the names of a `ClassLabel` for its indices."""
    cells = column_texts(chunk.column(column or ""))
    if column is None or column not in table.class_names:
        return cells
    names = {str(index): name for index, name in enumerate(table.class_names[column])} | {"-1": ""}
    return [names.get(cell, cell) for cell in cells]


def _drop_withheld_test(splits: dict[str, pa.Table], skipped: Skipped) -> None:
    """Benchmarks fill the labels of their test split with -1. Where train has it too, it is a real label."""
    labels = {split: set(count_labels(rows)) for split, rows in splits.items()}
    if labels.get("test") == {"-1"} and "-1" not in labels.get("train", {"-1"}):
        for row in range(1, len(splits.pop("test")) + 1):
            skipped.add(_EMPTY_LABEL, f"test:{row}")


def _with_names(rows: pa.Table, names: dict[str, str]) -> pa.Table:
    labels = pc.take(list(names.values()), pc.index_in(rows["label"], pa.array(list(names))))
    return rows.set_column(rows.schema.get_field_index("label"), "label", labels)
