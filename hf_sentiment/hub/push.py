"""Publishing a trained model, and a Space that runs it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi, ModelCard, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx

from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError, first_line
from hf_sentiment.hub.card import card_for_repo
from hf_sentiment.hub.push_options import PushOptions
from hf_sentiment.hub.repo import Repo
from hf_sentiment.hub.snapshot import FIGURES, Snapshot
from hf_sentiment.hub.space import space_files
from hf_sentiment.inference.backend import OwnBackend
from hf_sentiment.inference.opening import is_compilable
from hf_sentiment.saved.layout import CARD, SEEN_TEXTS
from hf_sentiment.saved.saved_model import read_config

logger = logging.getLogger(__name__)

_SPACE_TERMS = (
    "A free account cannot create a plain Gradio Space: the Hub answers HTTP 402. "
    "It can use --zero-gpu if it is verified and over 30 days old."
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


def push(snapshot: Snapshot, repo_id: str, options: PushOptions) -> Pushed:
    """Upload the model in one commit, and then any Space, with the same id."""
    api = HfApi(token=options.token or get_token())
    model = Repo(api, repo_id, "model", options.public)
    demo = Repo(api, repo_id, "space", options.public, options.zero_gpu) if options.space or options.zero_gpu else None
    if not isinstance(snapshot.backend, OwnBackend):
        raise UserError("Only models that hf-sentiment trained can be pushed. For others, use `hf upload`.")
    if not api.token:
        raise UserError(f"You are not logged in to the Hub, so nothing was uploaded. {_LOG_IN}")
    if demo:
        logger.warning(_SPACE_TERMS)
    with TemporaryDirectory() as scratch:
        snapshot.write(folder := Path(scratch))
        card = _card(folder / CARD, snapshot.source / CARD, repo_id, options.license)
        return _upload(folder, card, model, demo, options)


def _upload(folder: Path, card: ModelCard, model: Repo, demo: Repo | None, options: PushOptions) -> Pushed:
    files = {file.name: file for file in sorted(folder.iterdir()) if file.name != SEEN_TEXTS}
    pushed = Pushed(options.public)
    for repo in filter(None, (model, demo)):  # every refusal that can be foreseen comes before the first upload
        with _remedies(repo, pushed):
            repo.check(options.overwrite)
    outdated = model.earlier_files & set(FIGURES) - set(files)
    with _remedies(model, pushed):
        _validate(card)
        pushed.commit = model.upload({**files, CARD: str(card).encode()}, "Upload the model", outdated)
        pushed.model_url = model.url
    if others := sorted(model.earlier_files - set(files) - outdated):
        pushed.notes.append(f"The repository's other files were left as they were: {listing(others)}.")
    if demo:
        needs_torch = not is_compilable(read_config(folder))
        with _remedies(demo, pushed):
            demo.upload(space_files(model.id, options.zero_gpu, needs_torch), "Upload the demo")
        pushed.space_url = demo.url
        if not options.public:
            pushed.notes.append(
                f"The Space cannot read a private model by itself. At {demo.url}/settings, add a secret named "
                f"HF_TOKEN, with a token that can only read {model.id}. Your own token was not copied."
            )
    return pushed


def _card(path: Path, original: Path, repo_id: str, license: str | None) -> ModelCard:
    try:
        return card_for_repo(path.read_text(encoding="utf-8-sig"), repo_id, license)
    except Exception as error:  # an edited card can fail in its encoding, its YAML or its fields
        raise UserError(f"Cannot read {original}: {first_line(error)}. Mend it, and save it as UTF-8.") from error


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
        other = "Verify your account or free up a ZeroGPU Space" if repo.zero_gpu else "Try --zero-gpu"
        remedy = f"This Space needs a paid plan. {other}, or run `hf-sentiment demo` on your own machine."
    else:
        remedy = "If that names nothing to mend, try again later."
    return f"{refusal}\n{remedy}"
