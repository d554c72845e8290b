"""Publishing a trained model, and a Space that runs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import HfApi, ModelCard, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx
from transformers.dynamic_module_utils import get_relative_import_files

from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError, first_line
from hf_sentiment.hub.card import CARD, CONFUSION_PLOT, CURVES_PLOT, card_for_repo
from hf_sentiment.hub.repo import Repo
from hf_sentiment.hub.space import space_files
from hf_sentiment.saved.layout import RECORD

_MODEL_CODE = "modeling_sentiment.py"
# With the modules that the model's code imports, all that ever leaves a model's folder.
_PUBLISHED = (
    *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", _MODEL_CODE),
    *(RECORD, CARD, CONFUSION_PLOT, CURVES_PLOT),
)
_LOG_IN = "Run `hf auth login`, or set HF_TOKEN, with a token that can write."


@dataclass
class Pushed:
    public: bool
    model_url: str | None = None
    commit: str | None = None  # the revision to pin
    space_url: str | None = None
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        visibility = "public" if self.public else "private"
        space = [f"Space ({visibility}): {self.space_url}"] if self.space_url else []
        return "\n".join([f"Model ({visibility}): {self.model_url}", f"Commit: {self.commit}", *space, *self.notes])


def push(
    folder: Path,
    repo_id: str,
    *,
    public: bool = False,
    space: bool = False,
    zero_gpu: bool = False,
    license: str | None = None,
    overwrite: bool = False,
    token: str | None = None,
) -> Pushed:
    """Upload the model's saved folder in one commit. `space` or `zero_gpu` adds a Space with the same id."""
    api = HfApi(token=token or get_token())
    model = Repo(api, repo_id, "model", public)
    demo = Repo(api, repo_id, "space", public, zero_gpu) if space or zero_gpu else None
    files, card = _model_files(folder), _card(folder / CARD, repo_id, license)
    if not api.token:
        raise UserError(f"You are not logged in to the Hub, so nothing was uploaded. {_LOG_IN}")

    pushed = Pushed(public)
    for repo in filter(None, (model, demo)):  # every refusal that can be foreseen comes before the first upload
        with _remedies(repo, pushed):
            repo.check(overwrite)
    with _remedies(model, pushed):
        _validate(card)
        pushed.commit = model.upload({**files, CARD: str(card).encode()}, "Upload the model")
        pushed.model_url = model.url
    if others := sorted(model.earlier_files - set(files)):
        pushed.notes.append(f"The repository's other files were left as they were: {listing(others)}.")
    if demo:
        with _remedies(demo, pushed):
            demo.upload(space_files(repo_id, zero_gpu), "Upload the demo")
        pushed.space_url = demo.url
        if not public:
            pushed.notes.append(
                f"The Space cannot read a private model by itself. At {demo.url}/settings, add a secret named "
                f"HF_TOKEN, with a token that can only read {repo_id}. Your own token was not copied."
            )
    return pushed


def _model_files(folder: Path) -> dict[str, Path]:
    if missing := [name for name in _PUBLISHED if not (folder / name).is_file()]:
        raise UserError(f"{folder} has no {missing[0]}. Only a whole folder that `train` wrote can be pushed.")
    modules = [Path(module).name for module in get_relative_import_files(folder / _MODEL_CODE)]
    return {name: folder / name for name in (*_PUBLISHED, *modules)}


def _card(path: Path, repo_id: str, license: str | None) -> ModelCard:
    try:
        return card_for_repo(path.read_text(encoding="utf-8-sig"), repo_id, license)
    except Exception as error:  # an edited card can fail in its encoding, its YAML or its fields
        raise UserError(f"Cannot read {path}: {first_line(error)}. Mend it, and save it as UTF-8.") from error


def _validate(card: ModelCard) -> None:
    try:
        card.validate()
    except ValueError as error:
        raise UserError(
            f"The Hub refuses the card's metadata, so nothing was uploaded: {error}\n"
            "Give --license one of the Hub's identifiers, such as mit or apache-2.0, or mend the top of README.md."
        ) from error


@contextmanager
def _remedies(repo: Repo, pushed: Pushed) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, OSError, RuntimeError) as error:  # Xet, which sends the weights, raises the last two
        if pushed.model_url:
            state = f"The model was uploaded to {pushed.model_url}, but not the Space. To try again, add --overwrite."
        else:
            state = "Nothing was uploaded."
        if repo.created:
            state += f" {repo.url} was created, and is empty."
        raise UserError(f"{_advice(error, repo)}\n{state}") from error


def _advice(error: Exception, repo: Repo) -> str:
    if not isinstance(error, HfHubHTTPError):
        return f"Cannot reach {repo.api.endpoint}: {first_line(error)}\nCheck the network, any proxy, and HF_ENDPOINT."
    status = error.response.status_code
    refusal = f"The Hub refused the {repo.kind} {repo.id} (HTTP {status}): {error.server_message or first_line(error)}"
    if status == 401:
        remedy = f"Your token is wrong or has expired. {_LOG_IN}"
    elif status in (403, 404, 409):
        remedy = f"Your token cannot write there. Check the name before the slash. {_LOG_IN}"
    elif status == 402 and repo.kind == "space":
        other = "Free up one of your ZeroGPU Spaces" if repo.zero_gpu else "On a free account, try --zero-gpu"
        remedy = f"This Space needs a paid plan. {other}, or run `hf-sentiment demo` on your own machine."
    else:
        remedy = "If that names nothing to mend, try again later."
    return f"{refusal}\n{remedy}"
