"""The user's own topics: read from a file, and looked for by their words."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.readers.decoding import read_text
from hf_sentiment.errors import UserError
from hf_sentiment.reporting.clauses import fold
from hf_sentiment.reporting.discovery import Mentions
from hf_sentiment.reporting.grammar import singulars

TopicWords: TypeAlias = Mapping[str, Sequence[str]]

MOST_TOPICS, MOST_WORDS = 200, 5_000
_FORM = "Write one topic a line, like 'delivery: courier, parcel, shipping'."
_SEPARATORS = re.compile(r"[:：=,，、;；\t|]")
_HEADER = re.compile(r"(topic|name|aspect|主题|话题)s? (key)?(words?|terms?|关键词|词语?)")


def read_topics(topics: str | Path | TopicWords) -> dict[str, list[str]]:
    """Each topic with its folded words, its own name among them."""
    source = "The topics" if isinstance(topics, Mapping) else str(topics)
    given = topics if isinstance(topics, Mapping) else _parse(Path(topics))
    found: dict[str, list[str]] = {}
    for name, words in given.items():
        words = _SEPARATORS.split(words) if isinstance(words, str) else words
        if not isinstance(words, list | tuple | set) or not all(isinstance(word, str) for word in words):
            raise UserError(f"{source}: the words of {name!r} are not a list of strings.")
        folded = (" ".join(fold(word).split()) for word in [str(name), *words])
        if kept := [word for word in dict.fromkeys(folded) if word]:
            found[str(name)] = kept
    if not found:
        raise UserError(f"{source}: found no topic. {_FORM}")
    if len(found) > MOST_TOPICS or sum(map(len, found.values())) > MOST_WORDS:
        raise UserError(f"{source}: a report takes at most {MOST_TOPICS} topics and {MOST_WORDS:,} words. {_FORM}")
    return found


def _parse(path: Path) -> TopicWords:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{path} is a workbook. Save it as CSV, with a topic and then its words in each row.")
    if not path.expanduser().is_file():
        raise UserError(f"There is no file of topics at {path}. {_FORM}")
    text = read_text(path)
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise UserError(f"{path} is not valid JSON: {error}. {_FORM}") from error

    topics: dict[str, list[str]] = {}
    for line in map(str.strip, text.splitlines()):
        cells = [cell for part in _SEPARATORS.split(line) if (cell := part.strip(" \"'[]-\u3000"))]
        if not cells or line.startswith("#") or (not topics and _HEADER.match(fold(" ".join(cells)))):
            continue
        if line.startswith("- ") and topics and ":" not in line:  # a list in YAML
            topics[next(reversed(topics))] += cells
        else:
            # Chinese words hold no spaces, so there a space parts them too.
            name, *words = [part for cell in cells for part in re.split(r"(?<=[^ -~])\s+(?=[^ -~])", cell)]
            topics.setdefault(name, []).extend(words)
    return topics


def find_mentions(folded_clauses: pa.ChunkedArray, topics: dict[str, list[str]]) -> Mentions:
    found = [
        np.flatnonzero(np.asarray(pc.match_substring_regex(folded_clauses, pattern_of(words))))
        for words in topics.values()
    ]
    topic = np.repeat(np.arange(len(found)), list(map(len, found)))
    return Mentions.collect(list(topics), list(topics.values()), [1.0] * len(topics), np.concatenate(found), topic)


def pattern_of(words: Sequence[str]) -> str:
    """Chinese words anywhere, and Latin ones whole, in the singular or the plural. For RE2, or `re` in ASCII mode."""
    patterns = []
    for word in words:
        stems = [word, *singulars(word), *([word[:-1] + "ie"] if word.endswith("y") else [])]
        body = "|".join("[- ]?".join(map(re.escape, re.split("[- ]", stem))) for stem in stems)
        start = r"\b" if re.match("[a-z0-9]", word) else ""
        end = r"(?:e?s)?\b" if re.match("[a-z0-9]", word[-1]) else ""
        patterns.append(f"{start}(?:{body}){end}")
    return "|".join(patterns)
