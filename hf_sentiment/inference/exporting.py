"""Export to ONNX, checked against PyTorch before the folder appears."""

import copy
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hf_sentiment.errors import UserError
from hf_sentiment.inference.onnx_backend import OnnxBackend
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.saved.layout import CONFIG, ONNX_MODEL, RECORD, TOKENIZER, WEIGHTS, write_json
from hf_sentiment.saved.output import publish, staging
from hf_sentiment.saved.saved_model import SavedModel
from hf_sentiment.saved.task import softmax
from hf_sentiment.text.tokens import Tokens

TOLERANCE = 1e-4


class _Logits(torch.nn.Module):
    def __init__(self, model: SentimentForSequenceClassification) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids, attention_mask).logits


def export(backend: Any, source: Path, output: Path, overwrite: bool) -> Path:
    if not isinstance(backend.model, SentimentForSequenceClassification):
        raise UserError("Only models that hf-sentiment trained can be exported. For others, use Optimum.")
    output = output.expanduser().resolve()
    if (output / WEIGHTS).exists():
        raise UserError(f"{output} holds a trained model, which an export cannot replace. Choose another --output.")
    network = _Logits(copy.deepcopy(backend.model).cpu()).eval()
    traced = backend.encode(["Fine. 很好，不错！ Not bad, really.", "ok"]).padded(np.arange(2))
    axes = {0: "batch", 1: "length"}
    with staging(output, overwrite) as folder:
        # The dynamo exporter fails on a process's second LSTM. Tracing warns of every size that it reads.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                tuple(map(torch.from_numpy, traced)),
                str(folder / ONNX_MODEL),
                input_names=["input_ids", "attention_mask"],
                output_names=["logits"],
                dynamic_axes={"input_ids": axes, "attention_mask": axes, "logits": {0: "batch"}},
                opset_version=18,
                dynamo=False,
            )
        backend.model.config.to_json_file(folder / CONFIG)
        write_json(folder / TOKENIZER, backend.saved.tokenizer | {"padding": None, "truncation": None})
        if (source / RECORD).exists():
            shutil.copy(source / RECORD, folder)
        _check(OnnxBackend(SavedModel.open(folder)), network, backend.model.config)
        publish(folder, output)
    return output


@torch.no_grad()
def _check(exported: OnnxBackend, network: _Logits, config: Any) -> None:
    """Tracing freezes Python's branches, so compare at shapes unlike the traced one."""
    length = min(config.max_tokens or 2048, config.window_tokens if exported.is_transformer else 4096) + 30
    common = np.random.default_rng(0).integers(3, min(exported.tokenizer.get_vocab_size(), 2000), length)
    opening, *closing = exported.tokenizer.encode("").ids
    overlong = [opening, *common.tolist(), *closing] if closing else [*common.tolist(), opening]
    texts = exported.encode(["", "好", "Never again", "Good. Bad! 一般。" * 6])
    tokens = Tokens.join([texts, Tokens.from_lists([overlong])])
    for rows in map(np.array, ([0], [1], [2], [3], [4], [3, 0, 4, 1, 2])):
        expected = network(*map(torch.from_numpy, tokens.padded(rows))).numpy()
        gap = abs(softmax(exported.batch_logits(tokens, rows)) - softmax(expected)).max()
        if not gap < TOLERANCE:
            raise UserError(f"The export's scores differ from PyTorch's by {gap:.1e}, so it was not saved.")
