"""Chinese or English, by script."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Texts: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray

_VOTERS = 5_000


def is_chinese(texts: Texts) -> np.ndarray:
    """Whether each text has Chinese characters, and at least as many of them as it has Latin words."""
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        texts = pa.array(texts, pa.large_string())
    characters = np.asarray(pc.utf8_length(pc.replace_substring_regex(texts, r"\P{Han}+", "")))
    words = np.asarray(pc.count_substring_regex(texts, r"[A-Za-z]+"))
    return characters >= np.maximum(words, 1)


def detect_language(texts: Texts) -> str:
    """`zh` or `en`, by the majority of texts spread evenly over all of them."""
    votes = is_chinese(texts[:: len(texts) // _VOTERS + 1])
    return "zh" if 2 * votes.sum() > len(votes) else "en"
