"""Tokenising many texts for a word-vector model, by tokenising each distinct word only once."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.text.tokens import Tokens

PAD, UNKNOWN, END = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[END]")

TEXTS_IN_MEMORY = 32_768
_FEWEST_TEXTS = 64  # fewer repeat too few words to gain


def encode_words(tokenizer: Tokenizer, texts: Sequence[str]) -> Tokens:
    """The same as `Tokens.encode`, and several times faster on English.

    No rule of the normaliser and no word of the vocabulary reaches over a space that an ASCII letter follows.
    So texts can be cut there, and the pieces' tokens joined again.
    """
    if len(texts) < _FEWEST_TEXTS:
        return Tokens.encode(tokenizer, texts)
    if len(texts) > TEXTS_IN_MEMORY:
        starts = range(0, len(texts), TEXTS_IN_MEMORY)
        return Tokens.join([encode_words(tokenizer, texts[start : start + TEXTS_IN_MEMORY]) for start in starts])
    import pyarrow as pa  # too slow an import for the answer to one text

    end, unknown = SPECIAL_TOKENS.index(END), SPECIAL_TOKENS.index(UNKNOWN)
    whole = pa.array([text or " " for text in texts], pa.large_string())  # so that every text has a piece
    text_starts = np.frombuffer(whole.buffers()[1], np.int64)[: len(texts) + 1]
    content = np.frombuffer(whole.buffers()[2], np.uint8)[: text_starts[-1]]
    is_cut = np.zeros(len(content) + 1, bool)
    is_cut[1:-1] = (content[:-1] == ord(" ")) & ((content[1:] | 0x20) - ord("a") < 26)
    is_cut[text_starts] = True
    cuts = np.flatnonzero(is_cut)
    pieces = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), whole.buffers()[2]).dictionary_encode()
    distinct = pieces.dictionary.to_pylist()
    if any(UNKNOWN in piece for piece in distinct):  # typed out, it is the one unknown token that does not merge
        return Tokens.encode(tokenizer, texts)

    joined = Tokens.encode(tokenizer, distinct, special_tokens=False).take(pieces.indices.to_numpy())
    text_ends = joined.lengths.cumsum()[np.searchsorted(cuts, text_starts[1:]) - 1]
    ids = np.insert(joined.ids, text_ends, end)
    # The tokenizer merges a run of unknown words into one token.
    merged = np.flatnonzero((ids[1:] == unknown) & (ids[:-1] == unknown)) + 1
    text_ends += np.arange(len(texts)) + 1
    return Tokens(np.delete(ids, merged), np.diff(text_ends - np.searchsorted(merged, text_ends), prepend=0))
