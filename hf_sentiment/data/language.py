"""The language of some reviews."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Texts: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray

UNDETERMINED = "und"  # ISO 639's own code
LANGUAGE_NAMES = {"zh": "Chinese", "en": "English", "ja": "Japanese", "ko": "Korean"}

_VOTERS = 5_000
_SCRIPTS_OF_ONE_LANGUAGE = {"ja": r"[\p{Hiragana}\p{Katakana}]", "ko": r"\p{Hangul}"}
_ENGLISH = (
    "the and is was are were it its this that to of for with not but very you my we they have has had be at from "
    "would good great bad"
)
_ENGLISH_SHARE = 0.1  # of all words


def is_chinese(texts: Texts) -> np.ndarray:
    """Whether each text has Chinese characters, and at least as many of them as it has Latin words."""
    texts = _as_arrow(texts)
    characters = np.asarray(pc.utf8_length(pc.replace_substring_regex(texts, r"\P{Han}+", "")))
    words = np.asarray(pc.count_substring_regex(texts, r"[A-Za-z]+"))
    return characters >= np.maximum(words, 1)


def detect_language(texts: Texts) -> str:
    """`zh`, or else `en`: whose encoder, units and wording suit most of the texts. To name it, see `name_language`."""
    votes = is_chinese(_voters(texts))
    return "zh" if 2 * votes.sum() > len(votes) else "en"


def name_language(texts: Texts) -> str:
    """The code of the language that most texts are in: one of `LANGUAGE_NAMES`, or `UNDETERMINED`."""
    voters = _voters(texts)
    for code, script in _SCRIPTS_OF_ONE_LANGUAGE.items():
        if 2 * np.asarray(pc.match_substring_regex(voters, script)).sum() > len(voters):
            return code
    if detect_language(voters) == "zh":
        return "zh"
    openings = pc.utf8_lower(pc.utf8_slice_codeunits(voters, 0, 500)).to_pylist()
    words = Counter(re.findall(r"[^\W\d_]+", " ".join(openings)))
    return "en" if sum(words[word] for word in _ENGLISH.split()) > _ENGLISH_SHARE * words.total() else UNDETERMINED


def _voters(texts: Texts) -> pa.Array | pa.ChunkedArray:
    """Spread evenly over all the texts."""
    return _as_arrow(texts[:: len(texts) // _VOTERS + 1])


def _as_arrow(texts: Texts) -> pa.Array | pa.ChunkedArray:
    return texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.large_string())
