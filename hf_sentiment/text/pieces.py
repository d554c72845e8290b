"""Cutting texts where no rule of the word normaliser reaches across, into pieces that mostly repeat."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.text.tokens import Tokens

# What could be part of a link, an address or a number, or turn into that when normalised.
_KEPT_WHOLE = r"[0-9@]|://|[wW]{3}\.|[^\x00-\x7f]"


def cut(texts: Sequence[str]) -> tuple[pa.Array, Tokens]:
    """The distinct pieces, and each text as indices into those. The finer cut reads only what the first has left."""
    whole = pa.array(texts, pa.large_string())
    chunks, by_chunk = _cut_at(whole, _between_words(_buffers(whole)[1]))
    offsets, content = _buffers(chunks)
    plain = ~pc.match_substring_regex(chunks, _KEPT_WHOLE).to_numpy(zero_copy_only=False)
    pieces, by_piece = _cut_at(chunks, _around_punctuation(content) & np.repeat(plain, np.diff(offsets)))
    return pieces, by_chunk.expand(by_piece)


def _between_words(content: np.ndarray) -> np.ndarray:
    """At a space that an ASCII letter follows, and at the edges of a Chinese character."""
    chinese = content - 0xE4 < 6  # U+4000 to U+9FFF are three bytes, of which the first is E4 to E9
    starts = chinese.copy()
    starts[1:] |= (content[:-1] == ord(" ")) & _is_letter(content[1:])
    if chinese.any():
        # After one, only ASCII and Chinese punctuation are safe. Anything else may be a mark that combines with it.
        safe = (content[:-1] < 0x80) | (content[:-1] == 0xE3) | ((content[:-1] == 0xEF) & (content[1:] == 0xBC))
        starts[3:-1] |= chinese[:-4] & safe[3:]
    return starts


def _around_punctuation(content: np.ndarray) -> np.ndarray:
    """Between a word and a mark. Not at an apostrophe, nor inside an HTML tag or a special token."""
    letter, starts = _is_letter(content), np.zeros(len(content), bool)
    closes, opens = (np.isin(content, list(b',.!?;:()"*-' + more), kind="table") for more in (b"<", b">"))
    starts[1:] = ((letter | (content == ord(" ")))[:-1] & closes[1:]) | (opens[:-1] & letter[1:])
    return starts


def _is_letter(content: np.ndarray) -> np.ndarray:
    return (content | 0x20) - ord("a") < 26


def _buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts and the last one ends, and all their bytes."""
    offsets = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1)
    return offsets, np.frombuffer(texts.buffers()[2], np.uint8, offsets[-1])


def _cut_at(texts: pa.Array, starts: np.ndarray) -> tuple[pa.Array, Tokens]:
    offsets, is_cut = _buffers(texts)[0], np.append(starts, True)
    is_cut[offsets] = True
    cuts = np.flatnonzero(is_cut)
    pieces = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), texts.buffers()[2]).dictionary_encode()
    return pieces.dictionary, Tokens(pieces.indices.to_numpy(), np.diff(np.searchsorted(cuts, offsets)))
