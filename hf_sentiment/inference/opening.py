"""Choosing the backend for a model. A repository's own code is never run."""

from pathlib import Path
from typing import Any

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.errors import loading
from hf_sentiment.inference.backend import Backend
from hf_sentiment.saved.layout import ONNX_MODEL, WEIGHTS
from hf_sentiment.saved.locating import HUB_ADVICE, is_ours, locate
from hf_sentiment.saved.saved_model import DAMAGED, SavedModel


def is_compilable(config: dict[str, Any]) -> bool:
    """Whether one of our models runs without torch. NumPy cannot read bfloat16."""
    return config["architecture"] == "textcnn" and config.get("dtype") != "bfloat16"


def open_model(source: str | Path, revision: str | None, device: str | None) -> tuple[Backend, Path]:
    """The backend, and the local folder that holds the model's files. Each backend's library is slow to import."""
    folder = locate(source, revision)
    with loading(f"the model {source}", HUB_ADVICE if hub_id(source) else DAMAGED):
        if not is_ours(folder):
            from hf_sentiment.inference.torch_backend import ForeignBackend

            return ForeignBackend(hub_id(source) or folder, revision, device), folder
        saved = SavedModel.open(folder)
        if (folder / ONNX_MODEL).is_file() and not (folder / WEIGHTS).exists():
            from hf_sentiment.inference.onnx_backend import OnnxBackend

            return OnnxBackend(saved), folder
        if is_compilable(saved.config) and device in (None, "auto", "cpu"):
            from hf_sentiment.inference.compiled_backend import CompiledBackend

            return CompiledBackend(saved), folder
        from hf_sentiment.inference.torch_backend import TorchBackend

        return TorchBackend.open(saved, device), folder
