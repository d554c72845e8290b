"""Text files of one review a row: CSV and its kin, a label before or after the text, fastText, or plain lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from hf_sentiment.data.content import Content
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.grid import Row, grid_table, rejoined
from hf_sentiment.data.readers.header import ROLE_VOTES, Head, contents_of, filled, find_header
from hf_sentiment.data.readers.quoting import split_rows
from hf_sentiment.data.table import Chunk, Table, batched, sample_of

Lines = Callable[[], Iterator[str]]
Splitter = Callable[[Iterator[str]], Iterator[Row]]
Reading = tuple[tuple[int, float], str, Splitter]  # the strength of its evidence, its separator, its rows

_FORMATS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars", "，": "CSV with wide commas"}
_LABEL_MARKS = ("@", "###", "::", "\u3000", " ")  # which only ever stand between a review and its label
_IN_PROSE = ("，", "\u3000", " ")
_PROMISED_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FASTTEXT_LABEL = re.compile(r"__label__([^\s,]+)(?:\s*,\s|,)?")
_SNIFFED_LINES = 300
# What can bear a reading out, weakest first.
_NOTHING, _EVEN_WIDTH, _LONE_HEADER, _LABEL_AT_AN_END, _TYPED_COLUMNS, _HEADER = range(6)


def read_delimited(name: str, lines: Lines, suffix: str, options: ReadOptions, labelled: bool) -> Table:
    """By the separator that the content bears out best."""
    start = next(batched(lines(), len, _SNIFFED_LINES), [])
    promised = _PROMISED_SEPARATORS.get(suffix)
    whole = partial(_whole, promised)
    has_header = find_header([cells for _, cells in whole(iter(start))], options)[0] is not None
    readings: list[Reading] = [((_LONE_HEADER if has_header else _NOTHING, 0), promised or "", whole)]
    for separator in sorted([*_FORMATS, *_LABEL_MARKS], key=lambda separator: separator != promised):
        if any(separator in line for line in start):
            readings += _readings(start, separator, promised, options, labelled)
    (strength, _), separator, splitter = max(readings, key=lambda reading: reading[0])
    is_fasttext = 2 * sum("__label__" in line for line in start) > sum(not line.isspace() for line in start)
    if is_fasttext and strength < _HEADER:
        return Table(name, "fastText", sample_of(_fasttext(iter(start))), lambda: _fasttext(lines()))
    return grid_table(name, _FORMATS.get(separator, "lines"), lambda: splitter(lines()), options, separator)[0]


def _readings(
    start: list[str], separator: str, promised: str | None, options: ReadOptions, labelled: bool
) -> Iterator[Reading]:
    """The ways in which `separator` could divide the lines."""
    head = [cells for _, cells in _split(separator, iter(start)) if filled(cells)]
    # Anything but a tab can be part of prose, so content has to vouch for it.
    trusted = separator == "\t" or (promised is not None and separator not in (*_IN_PROSE, *_LABEL_MARKS))
    if separator in _FORMATS:
        header, votes = find_header(head, options)
        body = head if header is None else head[header + 1 :]
        padded = bool(head) and {cell[:1] for cell in head[header or 0][1:]} == {" "}  # as people type it
        columns = partial(split_rows, separator=separator, padded=padded)
        regular = any(width > 1 and count >= 0.8 * len(body) for width, count in Counter(map(len, body)).items())
        regular = regular and (header is not None or not _cuts_sentences(body))
        typed = sum(content.kind != "words" for content in contents_of(body[:100])[:100]) if regular else 0
        if header is not None and len(head[header]) > 1:
            is_named = votes > ROLE_VOTES or (votes == ROLE_VOTES and separator == promised)
            if is_named or (regular and (typed or trusted)):
                yield (_HEADER, votes), separator, columns
        elif regular and typed and separator not in _IN_PROSE:
            yield (_TYPED_COLUMNS, typed), separator, columns
        elif regular and trusted and len(body) > 1:
            yield (_EVEN_WIDTH, 0), separator, columns
    if labelled or separator not in _IN_PROSE:
        is_mark = (trusted or separator not in (",", *_IN_PROSE)) and not _cuts_sentences(head)
        any_classes = labelled and (is_mark or bool(options.label_column))
        before, after = _margins(head, any_classes, codes=trusted)
        if (before or after) and (labelled or not _cuts_sentences(head, 1 if before else -1)):
            yield (_LABEL_AT_AN_END, 0), separator, partial(_around_review, separator, before, after)


def _cuts_sentences(head: Head, column: int | None = None) -> bool:
    """Whether most rows were divided at a comma of prose, which a space follows."""
    rows = [row[1:] if column is None else [row[column]] for row in head if len(row) > 1]
    return 2 * sum(any(cell.startswith(" ") for cell in row) for row in rows) > len(head)


def _margins(head: Head, any_classes: bool, codes: bool) -> tuple[int, int]:
    """How many cells stand before the review and after it: a label, and with `codes` also ids, dates and numbers."""
    margins, has_label = [0, 0], False
    for side in (0, 1):
        while sum(margins) < 10:
            rows = [row for row in head if len(row) > sum(margins) + 1]
            content = Content(row[-1 - margins[1] if side else margins[0]] for row in rows)
            is_label = content.is_classes and (any_classes or content.kind in ("verdict", "small number"))
            is_code = codes and content.kind in ("code", "small number")
            if len(rows) < 0.7 * len(head) or not (is_code or (is_label and not has_label)):
                break
            margins[side] += 1
            has_label |= is_label
    return margins[0], margins[1]


def _split(separator: str, lines: Iterator[str]) -> Iterator[Row]:
    if separator in _FORMATS:
        return split_rows(lines, separator)
    return enumerate((line.strip().split(separator) for line in lines), 1)


def _around_review(separator: str, before: int, after: int, lines: Iterator[str]) -> Iterator[Row]:
    for number, cells in _split(separator, lines):
        if len(cells) > before + after:
            yield number, rejoined(cells, before, before + 1 + after, separator)
        else:
            yield number, [*[""] * before, separator.join(cells), *[""] * after]


def _whole(separator: str | None, lines: Iterator[str]) -> Iterator[Row]:
    if separator:
        return _around_review(separator, 0, 0, lines)
    return enumerate(([line.rstrip("\r\n")] for line in lines), 1)


def _fasttext(lines: Iterator[str]) -> Iterator[Chunk]:
    for batch in batched(enumerate(lines, 1), lambda item: len(item[1])):
        labels = [_FASTTEXT_LABEL.findall(line) for _, line in batch]
        texts = [_FASTTEXT_LABEL.sub("", line).strip() for _, line in batch]
        yield Chunk(
            {"label": [" ".join(found) for found in labels], "text": texts},
            places=[number for number, _ in batch],
            faults={position: "several labels" for position, found in enumerate(labels) if len(found) > 1},
        )
