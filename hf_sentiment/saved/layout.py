"""The files of a model's folder."""

import json
from pathlib import Path
from typing import Any

from hf_sentiment._utils.atomic import atomic_file

MODEL_TYPE = "hf-sentiment"
FORMAT_VERSION = 2  # the newest that this release opens

CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
ONNX_MODEL = "model.onnx"
RECORD = "training.json"  # settings, history and reports; safe to publish
CARD, CONFUSION_PLOT, CURVES_PLOT = "README.md", "confusion.png", "curves.png"
SEEN_TEXTS = "seen-texts.npy"  # hashes of the texts that the model learned from; never pushed
IDENTITY = "run.json"  # the settings as given and digests of the data, for --resume; never pushed


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    with atomic_file(path) as file:
        file.write(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
