"""The work before the loop, which one process does and leaves in the work folder for them all."""

import logging
import shutil
from dataclasses import dataclass, replace
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np

from hf_sentiment._utils.fields import flag
from hf_sentiment._utils.folders import clear, is_interrupted, refuse_finished, work_folder
from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.classifier import load
from hf_sentiment.data.labels import parse_renaming
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.evaluating import label_ids
from hf_sentiment.inference.torch_backend import as_read_by
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.saved.layout import IDENTITY, read_json, write_json
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training import recipe
from hf_sentiment.training.building import build
from hf_sentiment.training.material import Material, gather
from hf_sentiment.training.settings import Destination, Settings, Sizes, describe, first_change

logger = logging.getLogger(__name__)

_FIXED_SETTINGS = ("encoder", "clean", "segmentation", "boundaries")
_SIZES_FREE_OF_WEIGHTS = {"max_tokens", "dropout", "sentence_tokens"}


class AlreadyFinished(Exception):
    """The run to resume had finished before it was stopped."""


@dataclass(frozen=True)
class Prepared:
    """The untrained model, and the tokens of the rows with a target, those to self-train on, and validation."""

    folder: Path
    model: SentimentForSequenceClassification
    tokens: Tokens
    targets: np.ndarray
    validation_labels: np.ndarray
    class_counts: np.ndarray

    @classmethod
    def read(cls, work: Path) -> "Prepared":
        folder = work / "prepared"
        model = SentimentForSequenceClassification.from_pretrained(folder, disable_mmap=True)
        with np.load(folder / "rows.npz") as rows:
            tokens = Tokens(rows["ids"], rows["lengths"])
            return cls(folder, model, tokens, rows["targets"], rows["validation_labels"], rows["class_counts"])


def prepare(
    data: Any, options: ReadOptions, settings: Settings, sizes: Sizes, to: Destination, output: Path, watch: Stopwatch
) -> tuple[Settings, Material]:
    """Leave what `Prepared.read` needs, unless a resumed run has it already. Returns the completed settings."""
    work = work_folder(output)
    earlier = load(settings.from_model, device="cpu") if settings.from_model else None
    settings = (
        _continued(earlier, settings, sizes)
        if earlier
        else replace(settings, model=settings.model or recipe.DEFAULT_MODEL)
    )
    recipe.check_architecture(str(settings.model), settings)
    identity = describe(settings, sizes) | {"--labels": repr(parse_renaming(options.labels))} | _file_digests(settings)

    with watch("reading"):
        material = gather(data, options, settings, work, to.device, lambda read: _begin(output, identity | read, to))
    settings = recipe.complete(settings, material.facts["language"], material.class_counts, to.device)
    counts = ", ".join(f"{len(rows):,} {split}" for split, rows in material.splits.items())
    logger.info("Training %s on %s reviews", settings.model, counts)
    if (work / "prepared").exists():
        return settings, material

    model, tokenizer, tokens = build(
        settings, sizes.chosen(), material.labels, material.texts.to_pylist(), earlier, watch
    )
    validation = material.splits["validation"]
    held_out = Tokens.encode(tokenizer.backend_tokenizer, validation["text"].to_pylist())
    if not settings.self_training:
        tokens = tokens.take(np.arange(len(material.targets)))
    tokens = as_read_by(model, Tokens.join([tokens, held_out]))

    shutil.rmtree(unfinished := work / "preparing", ignore_errors=True)
    model.save_pretrained(unfinished)
    tokenizer.save_pretrained(unfinished)
    np.savez(
        unfinished / "rows.npz",
        ids=tokens.ids,
        lengths=tokens.lengths,
        targets=material.targets,
        validation_labels=label_ids(validation, material.labels),
        class_counts=material.class_counts,
    )
    unfinished.rename(work / "prepared")
    return settings, material


def _continued(earlier: Any, settings: Settings, sizes: Sizes) -> Settings:
    """The settings, with those that the saved model has fixed."""
    if not isinstance(earlier.model, SentimentForSequenceClassification):
        raise UserError("--from takes a model that hf-sentiment trained. Give any other to --encoder or --teacher.")
    recorded = earlier.record["settings"] if earlier.record else {}
    fixed = {key: recorded.get(key, getattr(Settings, key)) for key in _FIXED_SETTINGS}
    fixed |= {"model": earlier.model.config.architecture, "vectors": None, "stop_words": None}
    clashes = [key for key, value in fixed.items() if getattr(settings, key) not in (value, getattr(Settings, key))]
    if clashes := clashes + sorted(sizes.chosen().keys() - _SIZES_FREE_OF_WEIGHTS):
        raise UserError(f"--from keeps the saved model's shape and tokenizer. Leave out {flag(clashes[0])}.")
    return replace(settings, **fixed)


def _file_digests(settings: Settings) -> dict[str, str]:
    """Of the local files and models that the settings name, since a name alone does not tell them apart."""
    digests = {}
    for key in ("vectors", "stop_words", "encoder", "from_model", "teacher"):
        if source := getattr(settings, key):
            path = Path(source).expanduser()
            if key in ("vectors", "stop_words") and not path.is_file():
                raise UserError(f"There is no file {source}. Check {flag(key)}.")
            if (path := path / "model.safetensors" if path.is_dir() else path).is_file():
                with path.open("rb") as file:
                    digests[f"the content of {flag(key)}"] = file_digest(file, "sha256").hexdigest()
    return digests


def _begin(output: Path, identity: dict[str, str], to: Destination) -> None:
    """Start afresh, or check that the run to resume is this same run."""
    work = work_folder(output)
    interrupted = is_interrupted(work)
    if to.resume and not interrupted and (output / IDENTITY).exists() and read_json(output / IDENTITY) == identity:
        raise AlreadyFinished
    if not to.overwrite:
        refuse_finished(output)
    if interrupted and to.resume:
        if change := first_change(read_json(work / IDENTITY), identity):
            raise UserError(f"Cannot resume: {change}. Undo that, or start again with --overwrite and no --resume.")
        return
    if interrupted and not to.overwrite:
        raise UserError(f"{work} holds an interrupted run. Add --resume to go on, or --overwrite to start again.")
    clear(work)
    write_json(work / IDENTITY, identity)
