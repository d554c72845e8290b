"""Tokenising many texts for a word-vector model, by asking the tokenizer about each distinct piece only once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.text.lexicon import Lexicon, spell
from hf_sentiment.text.tokens import Tokens

PAD, UNKNOWN, END = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[END]")
TEXTS_IN_MEMORY = 16_384

_FEWEST_TEXTS = 512  # fewer repeat too little to gain
_UNKNOWN_ID, _END_ID = SPECIAL_TOKENS.index(UNKNOWN), SPECIAL_TOKENS.index(END)


class WordEncoder:
    """Gives the tokenizer's own ids, several times faster.

    No rule of the normaliser reaches over a space that an ASCII letter follows, or over the edge of a Chinese
    character. So texts can be cut there, into pieces that mostly repeat, and the pieces' tokens joined again.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.tokenizer)

    def __call__(self, texts: Sequence[str]) -> Tokens:
        starts = range(0, len(texts), TEXTS_IN_MEMORY)
        return Tokens.join([self._encode(texts[start : start + TEXTS_IN_MEMORY]) for start in starts])

    def _encode(self, texts: Sequence[str]) -> Tokens:
        if len(texts) < _FEWEST_TEXTS:
            return Tokens.encode(self.tokenizer, texts)
        distinct, pieces, last_pieces = _cut(texts)
        if UNKNOWN in "".join(distinct):  # typed out, it is the one unknown token that does not merge
            return Tokens.encode(self.tokenizer, texts)
        spelled = spell(Tokens.encode(self.tokenizer, distinct, special_tokens=False), self.lexicon.spellings).take(
            pieces
        )
        ends = spelled.lengths.cumsum()[last_pieces]
        ids, stays = self.lexicon.join_words(np.insert(spelled.ids, ends, _END_ID))
        stays[1:] &= (ids[1:] != _UNKNOWN_ID) | (ids[:-1] != _UNKNOWN_ID)  # a run of unknown words is one token
        kept = np.flatnonzero(stays)
        return Tokens(ids.take(kept), np.diff(np.searchsorted(kept, ends + np.arange(len(texts))), prepend=-1))


def _cut(texts: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct pieces, the texts as indices into those, and the place of each text's last piece."""
    import pyarrow as pa  # too slow an import for the answer to one text

    encoded = [(text or " ").encode() for text in texts]  # so that every text has a piece
    ends = np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum()
    content = np.frombuffer(b"".join(encoded), np.uint8)
    is_cut = np.ones(len(content) + 1, bool)
    is_cut[1:-1] = (content[:-1] == ord(" ")) & ((content[1:] | 0x20) - ord("a") < 26)
    chinese = content - 0xE4 < 6  # U+4000 to U+9FFF are three bytes, of which the first is E4 to E9
    is_cut[:-1] |= chinese
    # After one, only ASCII and Chinese punctuation are safe. Anything else may be a mark that combines with it.
    safe = (content[:-1] < 0x80) | (content[:-1] == 0xE3) | ((content[:-1] == 0xEF) & (content[1:] == 0xBC))
    is_cut[3:-2] |= chinese[:-4] & safe[3:]
    is_cut[ends] = True
    cuts = np.flatnonzero(is_cut)
    pieces = pa.LargeStringArray.from_buffers(
        len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(content)
    ).dictionary_encode()
    return pieces.dictionary.to_pylist(), np.from_dlpack(pieces.indices), np.searchsorted(cuts, ends) - 1
