"""The files of a model's folder, beside transformers' own."""

import json
from pathlib import Path
from typing import Any

MODEL_TYPE = "hf-sentiment"
RECORD = "training.json"  # settings, history and reports; safe to publish
SEEN_TEXTS = "seen-texts.npy"  # hashes of the training and validation texts; never published
ONNX_MODEL = "model.onnx"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
