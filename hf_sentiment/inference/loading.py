"""From a folder or a Hub id to a backend. A repository's own code is never run."""

from pathlib import Path

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import Backend
from hf_sentiment.inference.pretrained import MIRROR_ADVICE, loading
from hf_sentiment.saved.layout import MODEL_TYPE, ONNX_MODEL, read_json


def open_model(source: str | Path, revision: str | None, device: str | None) -> tuple[Backend, Path]:
    """The backend, and the local folder that holds the model's files."""
    folder = Path(source).expanduser()
    if not folder.exists():
        return _open_from_hub(str(source), revision, device)
    if not (folder / "config.json").is_file():
        raise UserError(f"{source} is not a model: it has no config.json. Give the folder that `train` wrote.")
    damaged = "The folder may be damaged or half copied. Copy or train it again."
    if (folder / ONNX_MODEL).is_file() and not (folder / "model.safetensors").exists():
        from hf_sentiment.inference.onnx_backend import OnnxBackend

        with loading(f"the model {source}", damaged):
            return OnnxBackend(folder), folder.resolve()
    from hf_sentiment.inference.torch_backend import open_torch_model

    with loading(f"the model {source}", damaged):
        return open_torch_model(folder, None, device), folder.resolve()


def _open_from_hub(repo_id: str, revision: str | None, device: str | None) -> tuple[Backend, Path]:
    from huggingface_hub import hf_hub_download, snapshot_download

    advice = f"There is no such folder. For a private Hub model, run `hf auth login`. {MIRROR_ADVICE}"
    with loading(f"the model {repo_id}", advice):
        config = Path(hf_hub_download(repo_id, "config.json", revision=revision))
        if read_json(config).get("model_type") == MODEL_TYPE:
            return open_model(snapshot_download(repo_id, revision=revision), None, device)
        from hf_sentiment.inference.torch_backend import open_torch_model

        # Other repositories hold their weights in several formats, of which transformers fetches one.
        return open_torch_model(repo_id, revision, device), config.parent
