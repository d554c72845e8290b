"""Tokenising for a word-vector model, in training and in prediction. It gives the tokenizer's own ids."""

import json
from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from hf_sentiment.text.quick_normaliser import STAND_INS, QuickNormaliser
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.text.unigram import Unigram


class WordEncoder:
    def __init__(self, description: dict[str, Any]) -> None:
        """From the content of tokenizer.json."""
        pieces, scores = zip(*description["model"]["vocab"], strict=True)
        self.unigram = Unigram([STAND_INS.get(piece, piece) for piece in pieces], scores)
        # The library takes longer to load a large vocabulary than we take to answer, so it gets the rules alone.
        rules = description | {"model": description["model"] | {"vocab": description["model"]["vocab"][:3]}}
        self.normaliser = QuickNormaliser(Tokenizer.from_str(json.dumps(rules)).normalizer)

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> "WordEncoder":
        return cls(json.loads(tokenizer.to_str()))

    def __call__(self, texts: Sequence[str]) -> Tokens:
        return Tokens.join([self.unigram(part) for part in self.normaliser.in_parts(texts)])
