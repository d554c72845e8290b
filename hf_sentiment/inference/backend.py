"""What a Classifier needs of a model, whichever library runs it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.text.encoding import TEXTS_IN_MEMORY, WordEncoder
from hf_sentiment.text.tokens import Tokens, batches_within

# Tokens in one batch on a CPU. Small batches stay in the cache and waste little on padding.
CPU_BUDGETS = {"transformer": 1024, "word vectors": 8192}

_FEWEST_TEXTS_TO_SHARE = 4096


class Backend(ABC):
    labels: list[str]
    tokenizer: Tokenizer
    is_transformer: bool
    budget: int

    @property
    def texts_per_step(self) -> int:
        """Enough to batch well, and few enough to keep a progress bar moving."""
        return 256 if self.is_transformer else TEXTS_IN_MEMORY

    @abstractmethod
    def batch_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        """The logits of some rows of similar length."""

    def text_logits(self, texts: Sequence[str]) -> np.ndarray:
        """Half of a word-vector model's time goes to NumPy and Arrow, on one core. Two threads fill the gaps."""
        threads = 1 if self.is_transformer or len(texts) < _FEWEST_TEXTS_TO_SHARE else 2
        count = threads * math.ceil(len(texts) / (threads * TEXTS_IN_MEMORY)) or 1

        def score(part: int) -> np.ndarray:
            return self.logits(self.encode(texts[part * len(texts) // count : (part + 1) * len(texts) // count]))

        if threads == 1:
            return np.concatenate([score(part) for part in range(count)])
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(score, range(count))))

    def encode(self, texts: Sequence[str]) -> Tokens:
        return Tokens.encode(self.tokenizer, texts) if self.is_transformer else self._word_encoder(texts)

    @cached_property
    def _word_encoder(self) -> WordEncoder:
        return WordEncoder(self.tokenizer)

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.in_batches(self.batch_logits, tokens)

    def in_batches(self, score: Callable[[Tokens, np.ndarray], np.ndarray], tokens: Tokens) -> np.ndarray:
        logits = np.empty((len(tokens), len(self.labels)), np.float32)
        for rows in batches_within(tokens.lengths, self.budget):
            logits[rows] = score(tokens, rows)
        return logits


def softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy has one too, but importing it would double an exported model's start-up."""
    odds = np.exp(logits.astype(np.float64) - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
