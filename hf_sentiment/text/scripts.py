"""The script that a text is written in, and the language that this tells."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hf_sentiment.text.tokens import code_points, text_parts

NO_SCRIPT = "None"  # digits, punctuation and emoji alone

# fmt: off
_BLOCKS = {
    "Other": [(0x530, 0x1CFF), (0x2C00, 0x2DFF), (0xA000, 0xABFF)],  # the named blocks below overwrite these
    "Latin": [(0x41, 0x5A), (0x61, 0x7A), (0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x24F), (0x1E00, 0x1EFF),
              (0xFF21, 0xFF3A), (0xFF41, 0xFF5A)],
    "Han": [(0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF)],
    "Kana": [(0x3041, 0x30FA), (0xFF66, 0xFF9D)],
    "Hangul": [(0x1100, 0x11FF), (0x3131, 0x318E), (0xAC00, 0xD7A3)],
    "Greek": [(0x370, 0x3FF), (0x1F00, 0x1FFF)],
    "Cyrillic": [(0x400, 0x52F)],
    "Hebrew": [(0x590, 0x5FF)],
    "Arabic": [(0x600, 0x6FF), (0xFB50, 0xFDFF), (0xFE70, 0xFEFC)],
    "Devanagari": [(0x900, 0x97F)],
    "Thai": [(0xE00, 0xE7F)],
}
# fmt: on
SCRIPTS = (NO_SCRIPT, *_BLOCKS)

# What a character counts for, against a letter's 1. Chinese reviews name products in Latin letters, and Japanese
# is told from Chinese by its kana.
_WEIGHTS = {NO_SCRIPT: 0, "Han": 6, "Hangul": 6, "Kana": 12}
_LEARNED_SHARE = 0.002
_MARKUP = re.compile(r"&[a-z]{2,8};|</?[a-z]{1,6} ?/?>|https?://[!-~]+")  # whose letters are of no language

_SCRIPT_OF = np.zeros(0x10000, np.uint8)
for _name, _ranges in _BLOCKS.items():
    for _first, _last in _ranges:
        _SCRIPT_OF[_first : _last + 1] = SCRIPTS.index(_name)


def main_scripts(texts: Sequence[str]) -> np.ndarray:
    """The index in SCRIPTS of the script that most of each text is in."""
    weights = np.array([_WEIGHTS.get(name, 1) for name in SCRIPTS])
    found = [np.empty(0, np.int64)]
    for part in text_parts(texts, 1_000_000):
        codes = code_points([text if text.isascii() else _MARKUP.sub("", text) for text in part])
        cells = np.repeat(np.arange(len(part)) * len(SCRIPTS), codes.lengths) + _SCRIPT_OF.take(codes.ids, mode="clip")
        counts = np.bincount(cells, minlength=len(part) * len(SCRIPTS)).reshape(len(part), -1)
        found.append((counts * weights).argmax(1))
    return np.concatenate(found)


def learned_scripts(texts: Sequence[str]) -> list[str]:
    """The scripts of more than a stray few of these training texts, the commonest first."""
    counts = Counter(main_scripts(texts).tolist())
    return [SCRIPTS[index] for index, count in counts.most_common() if count >= _LEARNED_SHARE * len(texts)]
