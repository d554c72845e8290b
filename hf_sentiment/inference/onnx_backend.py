"""Running an exported model with onnxruntime."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import CPU_BUDGETS, OwnBackend
from hf_sentiment.saved.layout import ONNX_MODEL
from hf_sentiment.saved.saved_model import SavedModel
from hf_sentiment.text.tokens import Tokens

try:
    import onnxruntime
except ImportError as error:
    raise UserError('ONNX needs the onnx extra. In the project\'s folder, run: pip install ".[onnx]"') from error

_WORTH_IMPORTING_NUMBA = 200_000  # characters


class OnnxBackend(OwnBackend):
    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self.graph = (saved.folder / ONNX_MODEL).read_bytes()
        _ = self.session  # a damaged file fails now, and not at the first text

    @cached_property
    def session(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> Tokens:
        few = sum(map(len, texts)) < _WORTH_IMPORTING_NUMBA
        return Tokens.encode(self.tokenizer, texts) if few else super().encode(texts)

    def logits(self, tokens: Tokens) -> np.ndarray:
        budget = CPU_BUDGETS["transformer" if self.is_transformer else "word vectors"]
        return tokens.in_batches(lambda rows: self.batch_logits(tokens, rows), budget)

    def in_torch(self) -> Any:
        raise UserError(f"{self.saved.folder} is an ONNX export. Use the folder that `train` wrote for this.")

    def batch_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        ids, mask = tokens.padded(rows)
        return self.session.run(None, {"input_ids": ids, "attention_mask": mask})[0]
