"""Running a transformers text classifier, ours or any other."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import CPU_BUDGETS, Backend
from hf_sentiment.inference.folded import shortcut_logits, textcnn_logits
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.pretrained import load_tokenizer, position_limit, quiet_transformers
from hf_sentiment.text.tokens import Tokens

_ACCELERATOR_FACTOR = 8


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def is_transformer(model: Any) -> bool:
    return not isinstance(model, SentimentForSequenceClassification) or model.config.design.reads == "transformer"


def token_budget(model: Any) -> int:
    budget = CPU_BUDGETS["transformer" if is_transformer(model) else "word vectors"]
    return budget if model.device.type == "cpu" else budget * _ACCELERATOR_FACTOR


def as_read_by(model: SentimentForSequenceClassification, tokens: Tokens) -> Tokens:
    """Without the tokens that the model skips."""
    if not model.config.stop_token_ids and tokens.lengths.max() <= model.config.max_tokens:
        return tokens

    def select(ids: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept, real = model.select_tokens(torch.from_numpy(ids), torch.from_numpy(mask))
        return kept.numpy(), real.numpy()

    return tokens.transform(select)


class TorchBackend(Backend):
    @quiet_transformers()
    def __init__(self, source: str | Path, revision: str | None, device: str | None) -> None:
        model, report = AutoModelForSequenceClassification.from_pretrained(
            source, revision=revision, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        config = model.config
        if report["missing_keys"]:
            raise UserError(
                f"{source} is not a whole text classifier: it lacks the weights {min(report['missing_keys'])}. "
                "To train one on a pretrained encoder, use `train --model albert --encoder`."
            )
        if config.num_labels < 2 or config.problem_type in ("regression", "multi_label_classification"):
            raise UserError(f"{source} does not choose one label out of several. Use a single-label classifier.")

        self.model = model.to(best_device() if device in (None, "auto") else device)
        self.pretrained_tokenizer = load_tokenizer(source, revision)
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.is_transformer, self.budget = is_transformer(model), token_budget(model)
        # A copy that nothing changes later, so threads can share it.
        self.tokenizer = Tokenizer.from_str(self.pretrained_tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        if not isinstance(model, SentimentForSequenceClassification):
            self.tokenizer.enable_truncation(position_limit(config, self.pretrained_tokenizer))
        self.pad_id = getattr(config, "pad_token_id", None)
        if self.pad_id is None:
            self.budget = 1  # with no way to pad, one text at a time

    @torch.inference_mode()
    def logits(self, tokens: Tokens) -> np.ndarray:
        model = self.model
        if not self.takes_fast_paths or not len(tokens):
            return super().logits(tokens)
        tokens = as_read_by(model, tokens)
        folds = model.config.architecture == "textcnn" and model.config.pooling_bins == 1
        logits = textcnn_logits(model, tokens) if folds else super().logits(tokens)
        return logits if model.shortcut is None else logits + shortcut_logits(model.shortcut, tokens)

    def batch_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        ids, mask = (torch.from_numpy(array).to(self.device) for array in tokens.padded(rows, self.pad_id or 0))
        if self.takes_fast_paths:  # the network alone: `logits` selects the tokens and adds the shortcut
            return self.model.classify(*self.model.encoder(ids, mask > 0)).numpy()
        return self.model(input_ids=ids, attention_mask=mask).logits.cpu().numpy()

    @property
    def device(self) -> torch.device:
        return self.model.device

    @property
    def takes_fast_paths(self) -> bool:
        return not self.is_transformer and self.device.type == "cpu"
