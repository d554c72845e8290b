"""From what a user calls a model to a folder on this machine."""

from pathlib import Path

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.errors import MIRROR_ADVICE, UserError, loading
from hf_sentiment.saved.layout import CONFIG, MODEL_TYPE
from hf_sentiment.saved.saved_model import read_config

BUILTIN = "builtin"
BUILTIN_FOLDER = Path(__file__).parents[1] / BUILTIN
HUB_ADVICE = f"There is no such folder. For a private Hub model, run `hf auth login`. {MIRROR_ADVICE}"


def locate(source: str | Path, revision: str | None = None) -> Path:
    """Of somebody else's Hub model, only config.json is fetched: transformers picks one of its weight files."""
    if repo_id := hub_id(source):
        from huggingface_hub import hf_hub_download, snapshot_download

        with loading(f"the model {repo_id}", HUB_ADVICE):
            folder = Path(hf_hub_download(repo_id, CONFIG, revision=revision)).parent
            return Path(snapshot_download(repo_id, revision=folder.name)) if is_ours(folder) else folder
    folder = Path(source).expanduser()
    if revision is not None:
        raise UserError(f"A revision is a branch or commit of a Hub model, and {source} is not a Hub id. Leave it out.")
    if source == BUILTIN and not folder.is_dir():
        return BUILTIN_FOLDER
    if not folder.exists():
        raise UserError(f"There is no folder {source}. Check the path. A Hub model's id is OWNER/NAME.")
    if not (folder / CONFIG).is_file():
        raise UserError(f"{source} is not a model: it has no {CONFIG}. Give the folder that `train` wrote.")
    return folder.resolve()


def is_ours(folder: Path) -> bool:
    return read_config(folder).get("model_type") == MODEL_TYPE
