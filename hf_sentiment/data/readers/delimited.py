"""Text files of one review a row: CSV and its kin, a label before or after the text, fastText, or plain lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from hf_sentiment.data.columns import Request, looks_like_labels
from hf_sentiment.data.readers.grid import Head, Row, filled, grid_table, head_of, named_header
from hf_sentiment.data.readers.quoting import split_rows
from hf_sentiment.data.table import Chunk, Table, batched

Lines = Callable[[], Iterator[str]]

_FORMATS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars", "，": "CSV with wide commas"}
_PROMISED_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FASTTEXT_LABEL = re.compile(r"__label__([^\s,]+)(?:\s*,\s|,)?")
_SNIFFED_LINES = 300


def read_delimited(name: str, lines: Lines, suffix: str, request: Request) -> Table:
    first_lines = list(islice(lines(), _SNIFFED_LINES))
    promised = _PROMISED_SEPARATORS.get(suffix)
    heads = {
        separator: [row for row in head_of(split_rows(iter(first_lines), separator)) if filled(row)]
        for separator in sorted(_FORMATS, key=lambda separator: separator != promised)
    }

    def table(separator: str, rows: Callable[[Iterator[str]], Iterator[Row]] | None = None) -> Table:
        padded = all(cell[:1] in ("", " ") for row in heads.get(separator, []) for cell in row[1:2])
        split = rows or partial(split_rows, separator=separator, padded=padded)
        format = _FORMATS.get(separator, "lines")
        return grid_table(name, format, lambda: split(lines()), request, separator)

    if separator := _header_separator(heads, request, promised):
        return table(separator)
    if 2 * sum("__label__" in line for line in first_lines) > sum(not line.isspace() for line in first_lines):
        return Table(name, "fastText", ["label", "text"], "text", "label", lambda: _fasttext_chunks(lines()))

    # Commas and spaces are part of prose, so they divide a text file only when it must hold labels.
    candidates = {sep: head for sep, head in heads.items() if promised or request.labelled or sep == "\t"}
    if request.labelled:
        candidates[" "] = [line.split() for line in first_lines if line.strip()]
    for separator, head in candidates.items():
        if (edge := _label_edge(head, separator)) is not None:
            whole_columns = separator != " " and _is_regular(head)
            return table(separator, None if whole_columns else partial(_label_and_text, separator=separator, edge=edge))
    for separator, head in candidates.items():
        if _is_regular(head) and (separator == "\t" or (promised and separator in ",;|")) and len(head) > 1:
            return table(separator)
    return table(promised or "", partial(_whole_lines, separator=promised))


def _header_separator(heads: dict[str, list[list[str]]], request: Request, promised: str | None) -> str | None:
    """The separator under which a header names the most."""
    strengths = {}
    for separator, head in heads.items():
        if (position := named_header(head, request)) is None:
            continue
        header = head[position]
        roles = request.named_roles(header)
        # A line of prose can start with "Review, ...".
        if roles == 2 or separator == promised or _is_regular(head[position:]):
            strengths[separator] = roles, len(header)
    return max(strengths, key=strengths.__getitem__, default=None)


def _is_regular(head: Head) -> bool:
    """Whether nearly all rows have the same number of cells, and more than one."""
    return any(width > 1 and count >= 0.9 * len(head) for width, count in Counter(map(len, head)).items())


def _label_edge(head: Head, separator: str) -> int | None:
    """0 if rows start with a label, -1 if they end with one."""
    rows = [row for row in head if len(row) > 1]
    if len(rows) < 0.7 * len(head):
        return None
    rows_per_label = 10 if separator == " " else 2  # sentences do share their first words
    return next((edge for edge in (0, -1) if looks_like_labels([row[edge] for row in rows], rows_per_label)), None)


def _label_and_text(lines: Iterator[str], separator: str, edge: int) -> Iterator[Row]:
    if separator == " ":
        rows: Iterator[Row] = enumerate((line.strip().split(" ") for line in lines), 1)
    else:
        rows = split_rows(lines, separator)
    for number, cells in rows:
        label = cells.pop(edge) if len(cells) > 1 else ""
        text = separator.join(cells)
        yield number, [label, text] if edge == 0 else [text, label]


def _whole_lines(lines: Iterator[str], separator: str | None) -> Iterator[Row]:
    if separator:
        return ((number, [separator.join(cells)]) for number, cells in split_rows(lines, separator))
    return enumerate(([line.rstrip("\r\n")] for line in lines), 1)


def _fasttext_chunks(lines: Iterator[str]) -> Iterator[Chunk]:
    for batch in batched(enumerate(lines, 1)):
        labels = [_FASTTEXT_LABEL.findall(line) for _, line in batch]
        texts = [_FASTTEXT_LABEL.sub("", line).strip() for _, line in batch]
        yield Chunk(
            {"label": [" ".join(found) for found in labels], "text": texts},
            places=[number for number, _ in batch],
            faults={position: "several labels" for position, found in enumerate(labels) if len(found) > 1},
        )
