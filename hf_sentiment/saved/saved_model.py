"""One of our models as it lies in its folder."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors.numpy import load_file

from hf_sentiment.errors import UserError, first_line
from hf_sentiment.saved.layout import CONFIG, FORMAT_VERSION, RECORD, SEEN_TEXTS, TOKENIZER, WEIGHTS, read_json
from hf_sentiment.saved.record import TrainingRecord

Content = TypeVar("Content")

DAMAGED = "The folder may be damaged or half copied. Copy or train it again."


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    config: dict[str, Any]
    tokenizer: dict[str, Any]  # the content of tokenizer.json

    @classmethod
    def open(cls, folder: Path) -> "SavedModel":
        config, tokenizer = read_config(folder), _read(folder / TOKENIZER, read_json)
        if config["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} has format {config['format_version']}, from a later hf_sentiment. Upgrade it.")
        config.setdefault("id2label", {"0": "LABEL_0", "1": "LABEL_1"})  # transformers leaves out its default
        saved = cls(folder, config, tokenizer)
        if not saved._has_own_tokenizer():
            raise UserError(f"{folder / TOKENIZER} is another model's tokenizer. {DAMAGED}")
        return saved

    @property
    def is_transformer(self) -> bool:
        return self.config["encoder_config"] is not None

    @property
    def token_count(self) -> int:
        added = (token["id"] + 1 for token in self.tokenizer["added_tokens"])
        return max([len(self.tokenizer["model"]["vocab"]), *added])

    def _has_own_tokenizer(self) -> bool:
        if digest := self.config.get("vocabulary_digest"):
            return digest == vocabulary_digest(self.tokenizer)
        # Format 1 has only the size to go by. An encoder's table may have spare rows.
        spare = (self.config["encoder_config"] or self.config)["vocab_size"] - self.token_count
        return 0 <= spare < (1024 if self.is_transformer else 1)

    def weights(self) -> dict[str, np.ndarray]:
        stored = _read(self.folder / WEIGHTS, load_file)
        # NumPy's own copies lie in huge pages, in which the n-gram table is faster to probe.
        return {name: x.astype(np.float32 if x.dtype.kind == "f" else x.dtype) for name, x in stored.items()}


def read_config(folder: Path) -> dict[str, Any]:
    return _read(folder / CONFIG, lambda path: dict(read_json(path)))


def read_record(folder: Path) -> TrainingRecord | None:
    return _read(folder / RECORD, read_json) if (folder / RECORD).exists() else None


def read_seen_texts(folder: Path) -> np.ndarray | None:
    return _read(folder / SEEN_TEXTS, np.load) if (folder / SEEN_TEXTS).exists() else None


def vocabulary_digest(tokenizer: dict[str, Any]) -> str:
    """Of the pieces alone, so that it outlives saving the tokenizer again with padding or added tokens."""
    return sha256(json.dumps(list(_pieces(tokenizer))).encode()).hexdigest()[:16]


def _pieces(tokenizer: dict[str, Any]) -> Iterable[str]:
    vocabulary = tokenizer["model"]["vocab"]
    return (
        sorted(vocabulary, key=vocabulary.__getitem__) if isinstance(vocabulary, dict) else (x[0] for x in vocabulary)
    )


def _read(path: Path, reader: Callable[[Path], Content]) -> Content:
    try:
        return reader(path)
    except Exception as error:  # safetensors raises a plain Exception
        raise UserError(f"Cannot load {path}: {first_line(error)}\n{DAMAGED}") from error
