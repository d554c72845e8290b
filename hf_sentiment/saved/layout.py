"""The files of a model's folder, beside transformers' own."""

import json
from pathlib import Path
from typing import Any

from hf_sentiment._utils.atomic import atomic_file

MODEL_TYPE = "hf-sentiment"
RECORD = "training.json"  # settings, history and reports; safe to publish
SEEN_TEXTS = "seen-texts.npy"  # hashes of the training and validation texts; never published
IDENTITY = "run.json"  # the settings as given and digests of the data, for --resume; never published
ONNX_MODEL = "model.onnx"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    with atomic_file(path) as file:
        file.write(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
