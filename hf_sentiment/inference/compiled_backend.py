"""Running a saved `textcnn` with neither torch nor transformers."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import OwnBackend, usable_cores
from hf_sentiment.inference.engine import TextCnn
from hf_sentiment.saved.saved_model import DAMAGED, SavedModel
from hf_sentiment.text.tokens import Tokens, text_parts, text_sizes

_WORTH_A_THREAD = 30_000  # characters


class CompiledBackend(OwnBackend):
    is_compiled = True

    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self.weights = saved.weights()
        self.characters_per_step = (
            500_000  # each kernel must first bring its table into the cache, so few steps are best
        )
        self._check_shapes()

    @property
    def threads(self) -> int:
        return usable_cores()

    def steps(self, texts: Sequence[str]) -> list[Sequence[str]]:
        """One text for the step that goes alone, and then equal shares for the threads."""
        if len(texts) < 2 or (size := int(text_sizes(texts).sum())) < 2 * _WORTH_A_THREAD:
            return super().steps(texts)
        count = self.threads * math.ceil(size / self.characters_per_step / self.threads)
        return [texts[:1], *text_parts(texts[1:], max(size // count + 1, _WORTH_A_THREAD))]

    @cached_property
    def network(self) -> TextCnn:
        return TextCnn(self.config, self.weights)

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.network(tokens)

    def in_torch(self) -> Any:
        from hf_sentiment.inference.torch_backend import TorchBackend

        return TorchBackend.from_memory(self.saved, self.weights, self.tokenizer)

    def _check_shapes(self) -> None:
        """Compiled loops check no index, so weights that do not fit the config must never reach them."""
        config, labels = self.config, len(self.labels)
        words, width, filters = config["vocab_size"], config["embedding_size"], config["filters"]
        features, hidden = len(config["kernel_sizes"]) * filters * config["pooling_bins"], config["head_size"]
        shapes: dict[str, tuple[int, ...]] = {"encoder.vectors.weight": (words, width)}
        layers: dict[str, tuple[int, ...]] = {"classifier": (labels, hidden or features)}
        layers |= {f"pooling.convolutions.{i}": (filters, width, size) for i, size in enumerate(config["kernel_sizes"])}
        layers |= {"head.1": (hidden, features)} if hidden else {}
        for name, shape in layers.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        if scopes := config.get("scopes"):
            shapes["encoder.scope_vectors.weight"] = (len(scopes), width)
            shapes["encoder.reversal.weight"] = (width, width)
        if slots := config["ngram_slots"]:
            shapes |= {"shortcut.keys": (slots,), "shortcut.weight": (slots, labels)}
            shapes["shortcut.spellings"] = (words, config["spelling_width"])
        for name, shape in shapes.items():
            if name not in self.weights or self.weights[name].shape != shape:
                raise UserError(f"The weights {name} of {self.saved.folder} do not fit its config. {DAMAGED}")
        if self.saved.token_count > words:
            raise UserError(f"The tokenizer of {self.saved.folder} has more tokens than its weights. {DAMAGED}")
