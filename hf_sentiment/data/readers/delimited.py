"""Text files of one review a row: CSV and its kin, a label before or after the text, fastText, or plain lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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

    def table(separator: str, rows: Callable[[Iterator[str]], Iterator[Row]]) -> Table:
        return grid_table(name, _FORMATS.get(separator, "lines"), lambda: rows(lines()), request, separator)

    def columns(separator: str) -> Table:
        head = heads[separator]
        padded = _is_padded(head[named_header(head, request) or 0])
        return table(separator, partial(split_rows, separator=separator, padded=padded))

    if separator := _header_separator(heads, request, promised):
        return columns(separator)
    if 2 * sum("__label__" in line for line in first_lines) > sum(not line.isspace() for line in first_lines):
        return Table(name, "fastText", ["label", "text"], "text", "label", lambda: _fasttext_chunks(lines()))

    # Anything but a tab can be part of prose, and divides a file only as its extension promises, or to free a label.
    dividers = ("\t", ",", ";", "|") if promised else ("\t",)
    heads[" "] = [line.split() for line in first_lines if line.strip()]
    for separator in heads if request.labelled else dividers:
        head = heads[separator]
        usual_only = separator not in dividers and not request.options.label_column
        if (edge := _label_edge(head, usual_only)) is not None:
            if separator != " " and _is_regular(head) and not _cuts_sentences(head):
                return columns(separator)
            return table(separator, partial(_label_and_text, separator=separator, edge=edge))
    for separator in dividers:
        head = heads[separator]
        if len(head) > 1 and _is_regular(head):
            return columns(separator)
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
    return any(width > 1 and count >= 0.8 * len(head) for width, count in Counter(map(len, head)).items())


def _is_padded(row: Sequence[str]) -> bool:
    """Whether a space follows every separator, as people type it."""
    return len(row) > 1 and all(cell.startswith(" ") for cell in row[1:])


def _cuts_sentences(head: Head) -> bool:
    """Whether most rows were divided at a comma of prose, which a space follows."""
    cut = sum(any(cell.startswith(" ") for cell in row[1:]) for row in head)
    return 2 * cut > len(head) and not _is_padded(head[0])


def _label_edge(head: Head, usual_only: bool) -> int | None:
    """0 if rows start with a label, -1 if they end with one."""
    rows = [row for row in head if len(row) > 1]
    if len(rows) < 0.7 * len(head):
        return None
    edges = (edge for edge in (0, -1) if looks_like_labels([row[edge] for row in rows], usual_only=usual_only))
    return next(edges, None)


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
