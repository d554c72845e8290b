"""What was understood of a source, shown before anyone waits for training."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment._utils.fields import distribute
from hf_sentiment.data.corpus import NoLabelsError, count_labels, read_corpus
from hf_sentiment.data.language import LANGUAGE_NAMES, name_language
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.data.sources import Source
from hf_sentiment.data.splits import text_keys
from hf_sentiment.data.table import Table
from hf_sentiment.data.wording import counted, listing, printable

_EXAMPLES = 3
_EXAMPLE_CHARACTERS = 200
_SHOWN_LABELS = 20


@dataclass(frozen=True)
class Reading:
    """How one file, folder or dataset was read."""

    name: str
    format: str
    encoding: str | None
    columns: list[str]
    text_column: str
    label_column: str | None  # None where there is none, or a file's or a folder's name gives the label
    title_rows: int
    sheets: list[str]

    @classmethod
    def of(cls, table: Table) -> "Reading":
        facts = {field.name: getattr(table, field.name) for field in fields(cls)}
        facts["sheets"] = list(table.sheets)
        return cls(**facts)

    def describe(self) -> str:
        labels = self.label_column and f"labels in {listing([self.label_column])}"
        sheets = f"sheet {listing(self.sheets)}" if self.sheets else None
        parts = [self.format, sheets, self.encoding, f"text in {listing([self.text_column])}", labels]
        if others := [name for name in self.columns if name not in (self.text_column, self.label_column)]:
            parts.append(f"not used: {listing(others)}")
        if self.title_rows:
            parts.append(f"{counted(self.title_rows, 'title row')} above the header")
        return f"{printable(self.name, 200)}: {', '.join(filter(None, parts))}"


@dataclass(frozen=True)
class Inspection:
    """Counts are over all splits."""

    rows: int  # usable ones, duplicates included
    labels: dict[str, int]
    skipped: Skipped
    language: str
    splits: dict[str, int]
    lengths: dict[str, int]  # in characters
    duplicates: int  # rows that repeat an earlier text
    conflicts: int  # texts with more than one label
    leaks: dict[str, int]  # "test in train": test rows whose text stands in train too
    examples: dict[str, list[str]]
    sources: list[Reading]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "skipped": dict(self.skipped.counts),
            "skipped_lines": self.skipped.places,
            "sources": [asdict(reading) for reading in self.sources],
        }

    def __str__(self) -> str:
        by_split = f" ({_figures(self.splits)})" if len(self.splits) > 1 else ""
        conflicts = f"{counted(self.conflicts, 'text')} with conflicting labels"
        sections = {
            "Read": [reading.describe() for reading in self.sources],
            "Rows": [f"{self.rows:,}{by_split}"],
            "Skipped": self.skipped.describe() or ["none"],
            "Language": [LANGUAGE_NAMES.get(self.language, "neither Chinese nor English")],
            "Characters": [_figures(self.lengths)],
            "Duplicates": [f"{counted(self.duplicates, 'repeated row')}, {conflicts}"],
            "Leaks": [f"{pair}: {counted(rows, 'row')}" for pair, rows in self.leaks.items()],
            "Labels": [] if self.labels else ["none found. If a column holds them, name it with --label-column"],
            "Examples": [printable(text, 70) for text in self.examples.get("", [])],
        }
        lines = [f"{'' if at else title:<12}{line}" for title, body in sections.items() for at, line in enumerate(body)]
        for label, rows in list(self.labels.items())[:_SHOWN_LABELS]:
            lines += ["", f"Label {listing([label])}: {counted(rows, 'row')} ({rows / self.rows:.1%})"]
            lines += [f"  {printable(text, 70)}" for text in self.examples[label]]
        if len(self.labels) > _SHOWN_LABELS:
            lines += ["", f"--json lists all {len(self.labels):,} labels."]
        return "\n".join(lines)

    def __rich__(self) -> Any:
        from rich.text import Text

        text = Text(str(self))  # unlike a plain string, never read as markup
        text.highlight_regex(r"(?m)^(Label .*|\w+)", "bold")
        return text


def inspect(source: Source, **reading: Any) -> Inspection:
    """The keywords are the options of `hf-sentiment inspect`."""
    (options,) = distribute(reading, ReadOptions)
    try:
        corpus = read_corpus(source, options)
    except NoLabelsError:
        if options.labels or options.label_column:
            raise
        corpus = read_corpus(source, options, labelled=False)
    rows = pa.concat_tables(corpus.splits.values())
    if not corpus.labels:
        rows = rows.append_column("label", pa.repeat("", len(rows)))
    keys = {split: text_keys(table["text"]) for split, table in corpus.splits.items()}
    keyed = pa.table({"key": np.concatenate(list(keys.values())), "label": rows["label"]})
    labels_per_text = np.asarray(keyed.group_by("key").aggregate([("label", "count_distinct")])["label_count_distinct"])
    lengths = np.percentile(pc.utf8_length(rows["text"]), [0, 50, 95, 100], method="nearest")
    counts = count_labels(rows)
    return Inspection(
        rows=len(rows),
        labels={label: counts[label] for label in corpus.labels},
        skipped=corpus.skipped,
        language=name_language(rows["text"]),
        splits={split: len(table) for split, table in corpus.splits.items()},
        lengths=dict(zip(("min", "median", "p95", "max"), lengths.tolist(), strict=True)),
        duplicates=len(rows) - len(labels_per_text),
        conflicts=int((labels_per_text > 1).sum()),
        leaks={f"{b} in {a}": int(np.isin(keys[b], keys[a]).sum()) for a, b in combinations(keys, 2)},
        examples=_examples(rows, corpus.labels or [""]),
        sources=[Reading.of(table) for table in corpus.tables],
    )


def _examples(rows: pa.Table, labels: Sequence[str]) -> dict[str, list[str]]:
    """A few reviews of each label, spread evenly over its rows."""
    row_label = np.asarray(pc.index_in(rows["label"], pa.array(labels)))
    by_label = np.split(np.argsort(row_label, kind="stable"), np.cumsum(np.bincount(row_label))[:-1])
    examples = {}
    for label, positions in zip(labels, by_label, strict=True):
        chosen = positions[:: max(len(positions) // _EXAMPLES, 1)][:_EXAMPLES]
        examples[label] = list(dict.fromkeys(rows["text"][at].as_py()[:_EXAMPLE_CHARACTERS] for at in chosen))
    return examples


def _figures(figures: dict[str, int]) -> str:
    return ", ".join(f"{name} {value:,}" for name, value in figures.items())
