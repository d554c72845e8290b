"""Tokenising many texts for a word-vector model, by asking the tokenizer about each distinct piece only once."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.text.lexicon import Lexicon, spell
from hf_sentiment.text.tokens import Tokens

PAD, UNKNOWN, END = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[END]")
WORD_EDGE = "▁"
TEXTS_IN_MEMORY = 16_384

_FEWEST_CHARACTERS = 20_000  # fewer repeat too little to gain
_PLAIN_TOKEN = re.compile(f"{WORD_EDGE}[a-z']+{WORD_EDGE}|[\u4e00-\u9fff]")
_UNKNOWN_ID, _END_ID = SPECIAL_TOKENS.index(UNKNOWN), SPECIAL_TOKENS.index(END)


class WordEncoder:
    """Gives the tokenizer's own ids, several times faster. Arrow is too slow an import for the answer to one text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.tokenizer)

    @cached_property
    def plain_tokens(self) -> Any:
        """By id, the English words and Chinese characters as they are written, which the normaliser need not see."""
        import pyarrow as pa

        ids = self.tokenizer.get_vocab()
        plain = [
            token.strip(WORD_EDGE) if _PLAIN_TOKEN.fullmatch(token) else None
            for token in sorted(ids, key=ids.__getitem__)
        ]
        return pa.array(plain, pa.large_string())

    def __call__(self, texts: Sequence[str]) -> Tokens:
        starts = range(0, len(texts), TEXTS_IN_MEMORY)
        return Tokens.join([self._encode(texts[start : start + TEXTS_IN_MEMORY]) for start in starts])

    def _encode(self, texts: Sequence[str]) -> Tokens:
        if sum(map(len, texts)) < _FEWEST_CHARACTERS:
            return Tokens.encode(self.tokenizer, texts)
        import pyarrow.compute as pc

        from hf_sentiment.text.pieces import cut

        pieces, by_piece = cut(texts)
        words = pc.ascii_lower(pc.ascii_rtrim(pieces, " "))
        looked_up = pc.index_in(words, self.plain_tokens).fill_null(_UNKNOWN_ID).to_numpy()
        others = np.flatnonzero((looked_up == _UNKNOWN_ID) & ~pc.ascii_is_alpha(words).to_numpy(zero_copy_only=False))
        asked = pieces.take(others).to_pylist()
        if UNKNOWN in "".join(asked):  # typed out, it is the one unknown token that does not merge
            return Tokens.encode(self.tokenizer, texts)
        answers = spell(Tokens.encode(self.tokenizer, asked, special_tokens=False), self.lexicon.spellings)
        rows = np.arange(len(pieces))
        rows[others] = len(pieces) + np.arange(len(others))
        spelled = by_piece.expand(Tokens.join([Tokens(looked_up, np.ones_like(rows)), answers]).take(rows))

        ends = spelled.lengths.cumsum()
        ids, stays = self.lexicon.join_words(np.insert(spelled.ids, ends, _END_ID))
        stays[1:] &= (ids[1:] != _UNKNOWN_ID) | (ids[:-1] != _UNKNOWN_ID)  # a run of unknown words is one token
        kept = np.flatnonzero(stays)
        return Tokens(ids.take(kept), np.diff(np.searchsorted(kept, ends + np.arange(len(texts))), prepend=-1))
