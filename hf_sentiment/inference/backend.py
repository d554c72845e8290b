"""What a Classifier needs of a model, whichever library runs it."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.saved.saved_model import SavedModel
from hf_sentiment.saved.task import Task
from hf_sentiment.text.symbols import SPECIAL_TOKENS
from hf_sentiment.text.tokens import Tokens, text_parts

# Tokens in one batch on a CPU. Small batches stay in the cache and waste little on padding.
CPU_BUDGETS = {"transformer": 1024, "word vectors": 8192}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Backend(ABC):
    """It pickles by value, so that it runs on a machine that lacks the model's folder."""

    is_compiled = False

    def __init__(self, config: dict[str, Any], is_transformer: bool) -> None:
        self.config, self.task, self.is_transformer = config, Task.from_config(config), is_transformer
        # For the scoring loop: enough text to batch well, and little enough to keep a progress bar moving.
        self.characters_per_step = 50_000 if is_transformer else 1_000_000

    @property
    def labels(self) -> list[str]:
        return self.task.labels

    @property
    def threads(self) -> int:
        """Steps to score at once. The library has threads of its own, but tokenising and batching leave gaps."""
        return 1 if self.is_transformer else min(2, usable_cores())

    def steps(self, texts: Sequence[str]) -> list[Sequence[str]]:
        return text_parts(texts, self.characters_per_step)

    @property
    @abstractmethod
    def tokenizer(self) -> Any:
        """A `tokenizers.Tokenizer` that pads nothing, or None for somebody else's that is written in Python."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Tokens: ...

    @abstractmethod
    def logits(self, tokens: Tokens) -> np.ndarray: ...

    def in_torch(self) -> Any:
        """A backend with the same model as `model` and `pretrained_tokenizer`: itself, if it has them."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        derived = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in derived}


class OwnBackend(Backend):
    """Of a model that `train` made."""

    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved.config, saved.is_transformer)
        self.saved = saved
        added = tuple(token["content"] for token in saved.tokenizer["added_tokens"])
        self.tokenises_quickly = not self.is_transformer and added == SPECIAL_TOKENS

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(json.dumps(self.saved.tokenizer | {"padding": None, "truncation": None}))

    @cached_property
    def word_encoder(self) -> Callable[[Sequence[str]], Tokens]:
        from hf_sentiment.text.encoding import WordEncoder  # numba takes a while to import

        return WordEncoder(self.saved.tokenizer)

    def encode(self, texts: Sequence[str]) -> Tokens:
        return self.word_encoder(texts) if self.tokenises_quickly else Tokens.encode(self.tokenizer, texts)
