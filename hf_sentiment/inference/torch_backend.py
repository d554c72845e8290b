"""Running a transformers text classifier, ours or any other."""

import copy
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import CPU_BUDGETS, Backend, OwnBackend
from hf_sentiment.inference.by_sentence import sentence_logits
from hf_sentiment.inference.engine import TextCnn, Weights, as_read, shortcut_logits
from hf_sentiment.inference.onednn import onednn_products
from hf_sentiment.inference.pretrained import load_tokenizer, own_copy, position_limit, quiet_transformers, wrap
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.saved.saved_model import SavedModel
from hf_sentiment.text.symbols import END, PAD, UNKNOWN
from hf_sentiment.text.tokens import Tokens

_ACCELERATOR_FACTOR = 8
_SENTENCE_TOKENS_IN_MEMORY = 50_000
_WORTH_FOLDING = 30_000  # tokens

_accelerator_lock = threading.Lock()  # two threads on Apple's MPS crash the process


def choose_device(wanted: str | None, is_transformer: bool) -> torch.device:
    if wanted not in (None, "auto"):
        try:
            return torch.empty(0, device=wanted).device
        except (RuntimeError, AssertionError, ImportError) as error:
            raise UserError(f"There is no device {wanted} here. Give --device cpu, or leave it out.") from error
    found = torch.accelerator.current_accelerator(check_available=True)
    # MPS keeps a compiled graph for each shape, and a word-vector model meets thousands.
    return found if found and (is_transformer or found.type != "mps") else torch.device("cpu")


def token_budget(model: Any) -> int:
    reads_words = isinstance(model, SentimentForSequenceClassification) and model.config.encoder_config is None
    budget = CPU_BUDGETS["word vectors" if reads_words else "transformer"]
    return budget if model.device.type == "cpu" else budget * _ACCELERATOR_FACTOR


@torch.inference_mode()
def own_logits(model: Any, tokens: Tokens) -> np.ndarray:
    """The logits of one of our models, by the fastest way that its architecture and device have."""
    config = vars(model.config)
    tokens, on_cpu = as_read(config, tokens), model.device.type == "cpu"
    weights = _arrays(model, "" if on_cpu and config["encoder_config"] is None else "shortcut.")
    if on_cpu and config["architecture"] == "textcnn" and len(tokens.ids) > _WORTH_FOLDING:
        return TextCnn(config, weights)(tokens)
    if on_cpu and model.config.design.reads == "sentences" and len(tokens) > 1:
        parts = tokens.parts(_SENTENCE_TOKENS_IN_MEMORY)
        logits = np.concatenate([sentence_logits(model, weights, part) for part in parts])
    else:
        logits = tokens.in_batches(
            lambda rows: _call(model, lambda ids, mask: model.classify(*model.encoder(ids, mask > 0)), tokens, rows),
            token_budget(model),
        )
    return logits + shortcut_logits(config, weights, tokens)


def own_shortcut_logits(model: Any, tokens: Tokens) -> np.ndarray:
    return shortcut_logits(vars(model.config), _arrays(model, "shortcut."), tokens)


def _arrays(model: Any, prefix: str) -> dict[str, np.ndarray]:
    """Views of the weights as they are now, since their owner may change them."""
    tensors = [*model.named_parameters(), *model.named_buffers()]
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors if name.startswith(prefix)}


def _call(model: Any, function: Any, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
    with nullcontext() if model.device.type == "cpu" else _accelerator_lock, onednn_products(model):
        batch = tokens.padded(rows, getattr(model.config, "pad_token_id", None) or 0)
        return function(*(torch.from_numpy(array).to(model.device) for array in batch)).float().cpu().numpy()


@quiet_transformers()
def _load_classifier(source: str | Path, revision: str | None) -> Any:
    # Windows cannot replace or delete a file that is mapped into memory.
    options = {"dtype": torch.float32, "trust_remote_code": False, "output_loading_info": True, "disable_mmap": True}
    model, report = AutoModelForSequenceClassification.from_pretrained(source, revision=revision, **options)
    if report["missing_keys"]:
        raise UserError(
            f"{source} is not a whole text classifier: it lacks the weights {min(report['missing_keys'])}. "
            "To train one on a pretrained encoder, use `train --model albert --encoder`."
        )
    return model


class TorchBackend(OwnBackend):
    def __init__(self, saved: SavedModel, model: Any, pretrained_tokenizer: Any) -> None:
        super().__init__(saved)
        self.model, self.pretrained_tokenizer = model, pretrained_tokenizer

    @classmethod
    def open(cls, saved: SavedModel, device: str | None) -> "TorchBackend":
        model = _load_classifier(saved.folder, None).to(choose_device(device, saved.is_transformer))
        return cls(saved, model, load_tokenizer(saved.folder))

    @classmethod
    def from_memory(cls, saved: SavedModel, weights: Weights, tokenizer: Any) -> "TorchBackend":
        """The folder may have changed since it was read, or be on another machine."""
        with torch.device("meta"):
            model = SentimentForSequenceClassification(SentimentConfig.from_dict(copy.deepcopy(saved.config)))
        model.load_state_dict({name: torch.tensor(weights[name]) for name in model.state_dict()}, assign=True)
        return cls(saved, model.eval(), wrap(tokenizer, pad_token=PAD, unk_token=UNKNOWN, eos_token=END))

    def logits(self, tokens: Tokens) -> np.ndarray:
        return own_logits(self.model, tokens)


class ForeignBackend(Backend):
    """Somebody else's classifier, which reads a review only up to its limit."""

    def __init__(self, source: str | Path, revision: str | None, device: str | None) -> None:
        self.model = model = _load_classifier(source, revision).to(choose_device(device, is_transformer=True))
        if model.config.num_labels < 2 or model.config.problem_type in ("regression", "multi_label_classification"):
            raise UserError(f"{source} does not choose one label out of several. Use a single-label classifier.")
        super().__init__({"id2label": model.config.id2label}, is_transformer=True)
        self.pretrained_tokenizer = load_tokenizer(source, revision)
        self.limit = position_limit(model.config, self.pretrained_tokenizer)
        pads = getattr(model.config, "pad_token_id", None) is not None
        # One text at a time needs no padding.
        self.budget = token_budget(model) if pads and self.pretrained_tokenizer.padding_side == "right" else 1

    @cached_property
    def tokenizer(self) -> Any:
        if tokenizer := own_copy(self.pretrained_tokenizer):
            tokenizer.enable_truncation(self.limit)
        return tokenizer

    def encode(self, texts: Sequence[str]) -> Tokens:
        if self.tokenizer:
            return Tokens.encode(self.tokenizer, texts)
        encode = self.pretrained_tokenizer.encode
        return Tokens.from_lists([encode(text, truncation=True, max_length=self.limit) for text in texts])

    @torch.inference_mode()
    def logits(self, tokens: Tokens) -> np.ndarray:
        def forward(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=ids, attention_mask=mask).logits

        return tokens.in_batches(lambda rows: _call(self.model, forward, tokens, rows), self.budget)
