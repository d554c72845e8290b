"""Choosing the backend for a model. A repository's own code is never run."""

from pathlib import Path

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.errors import loading
from hf_sentiment.inference.backend import Backend
from hf_sentiment.saved.layout import ONNX_MODEL, WEIGHTS
from hf_sentiment.saved.locating import HUB_ADVICE, is_ours, locate
from hf_sentiment.saved.saved_model import DAMAGED, SavedModel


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
        is_float = saved.config.get("dtype") != "bfloat16"  # which NumPy cannot read
        if saved.config["architecture"] == "textcnn" and device in (None, "auto", "cpu") and is_float:
            from hf_sentiment.inference.compiled_backend import CompiledBackend

            return CompiledBackend(saved), folder
        from hf_sentiment.inference.torch_backend import TorchBackend

        return TorchBackend.open(saved, device), folder
