"""Running a transformers text classifier, ours or any other."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import CPU_BUDGETS, Backend
from hf_sentiment.inference.by_sentence import sentence_logits
from hf_sentiment.inference.folded import convolution_features, shortcut_logits
from hf_sentiment.inference.pretrained import load_tokenizer, own_copy, position_limit, quiet_transformers
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.text.tokens import Tokens

_ACCELERATOR_FACTOR = 8
_SENTENCE_TOKENS_IN_MEMORY = 50_000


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


@quiet_transformers()
def open_torch_model(source: str | Path, revision: str | None, device: str | None) -> "TorchBackend":
    # Windows cannot replace or delete a file that is mapped into memory.
    options = {"dtype": torch.float32, "trust_remote_code": False, "output_loading_info": True, "disable_mmap": True}
    model, report = AutoModelForSequenceClassification.from_pretrained(source, revision=revision, **options)
    if report["missing_keys"]:
        raise UserError(
            f"{source} is not a whole text classifier: it lacks the weights {min(report['missing_keys'])}. "
            "To train one on a pretrained encoder, use `train --model albert --encoder`."
        )
    if model.config.num_labels < 2 or model.config.problem_type in ("regression", "multi_label_classification"):
        raise UserError(f"{source} does not choose one label out of several. Use a single-label classifier.")
    backend = OwnBackend if isinstance(model, SentimentForSequenceClassification) else ForeignBackend
    return backend(model.to(best_device() if device in (None, "auto") else device), load_tokenizer(source, revision))


class TorchBackend(Backend):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.pretrained_tokenizer = model, tokenizer
        self.labels = [str(model.config.id2label[index]) for index in range(model.config.num_labels)]
        self.is_transformer, self.budget = is_transformer(model), token_budget(model)
        self.pad_id = getattr(model.config, "pad_token_id", None)
        self.tokenizer = own_copy(tokenizer)

    @torch.inference_mode()
    def batch_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        ids, mask = (torch.from_numpy(array).to(self.model.device) for array in tokens.padded(rows, self.pad_id or 0))
        return self.model(input_ids=ids, attention_mask=mask).logits.cpu().numpy()


class ForeignBackend(TorchBackend):
    """Somebody else's classifier, which reads a review only up to its limit."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        self.limit = position_limit(model.config, tokenizer)
        if self.tokenizer:
            self.tokenizer.enable_truncation(self.limit)
        if self.pad_id is None or tokenizer.padding_side == "left":
            self.budget = 1  # one text at a time needs no padding

    def encode(self, texts: Sequence[str]) -> Tokens:
        if self.tokenizer:
            return super().encode(texts)
        encode = self.pretrained_tokenizer.encode
        return Tokens.from_lists([encode(text, truncation=True, max_length=self.limit) for text in texts])


class OwnBackend(TorchBackend):
    @torch.inference_mode()
    def logits(self, tokens: Tokens) -> np.ndarray:
        model = self.model
        if self.is_transformer or model.device.type != "cpu" or not len(tokens):
            return super().logits(tokens)
        tokens = as_read_by(model, tokens)
        folds = model.config.pooling_bins == 1
        if folds and model.config.architecture == "textcnn":
            features = convolution_features(model.encoder.vectors, model.pooling, tokens)
            logits = model.classifier(model.head(features)).numpy()
        elif folds and model.config.design.reads == "sentences" and len(tokens) > 1:
            logits = np.concatenate([sentence_logits(model, part) for part in tokens.parts(_SENTENCE_TOKENS_IN_MEMORY)])
        else:
            logits = self.in_batches(self._network_logits, tokens)
        return logits if model.shortcut is None else logits + shortcut_logits(model.shortcut, tokens)

    def _network_logits(self, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
        ids, mask = map(torch.from_numpy, tokens.padded(rows))
        return self.model.classify(*self.model.encoder(ids, mask > 0)).numpy()
