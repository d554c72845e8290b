"""The work before the loop, which one process does and leaves in the work folder for them all."""

import logging
import shutil
from dataclasses import dataclass, replace
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np

from hf_sentiment.classifier import load
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.evaluating import label_ids
from hf_sentiment.folders import clear
from hf_sentiment.inference.torch_backend import as_read_by
from hf_sentiment.layout import read_json, write_json
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.options import flag
from hf_sentiment.progress import Stopwatch
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training import recipe
from hf_sentiment.training.building import build
from hf_sentiment.training.material import Material, gather
from hf_sentiment.training.settings import Destination, Settings, Sizes

logger = logging.getLogger(__name__)

_SIZES_FREE_OF_WEIGHTS = {"max_tokens", "dropout", "sentence_tokens"}


@dataclass(frozen=True)
class Prepared:
    """The untrained model, and the tokens of the training rows followed by the validation rows."""

    folder: Path
    model: SentimentForSequenceClassification
    tokens: Tokens
    targets: np.ndarray
    validation_labels: np.ndarray
    class_counts: np.ndarray

    @classmethod
    def read(cls, work: Path) -> "Prepared":
        folder = work / "prepared"
        model = SentimentForSequenceClassification.from_pretrained(folder)
        with np.load(folder / "rows.npz") as rows:
            tokens = Tokens(rows["ids"], rows["lengths"])
            return cls(folder, model, tokens, rows["targets"], rows["validation_labels"], rows["class_counts"])


def prepare(
    data: Any, options: ReadOptions, settings: Settings, sizes: Sizes, to: Destination, work: Path, watch: Stopwatch
) -> tuple[Settings, Material]:
    """Leave what `Prepared.read` needs, unless a resumed run has it already. Returns the completed settings."""
    earlier = load(settings.from_model, device="cpu") if settings.from_model else None
    name = _continued_architecture(earlier, settings, sizes) if earlier else settings.model or recipe.DEFAULT_MODEL
    settings = replace(settings, model=name)
    recipe.check_architecture(name, settings)
    identity = {flag(key): value for key, value in (settings.published() | sizes.chosen()).items()}
    for key in ("vectors", "stop_words"):
        if path := getattr(settings, key):
            with Path(path).open("rb") as file:
                identity[f"the {flag(key)} file"] = file_digest(file, "sha256").hexdigest()

    with watch("reading"):
        material = gather(data, options, settings, work, to.device, lambda read: _begin(work, identity | read, to))
    settings = recipe.complete(settings, material.facts["language"], material.class_counts)
    counts = ", ".join(f"{len(rows):,} {split}" for split, rows in material.splits.items())
    logger.info("Training %s on %s reviews", name, counts)
    if (work / "prepared").exists():
        return settings, material

    model, tokenizer, tokens = build(
        settings, sizes.chosen(), material.labels, material.texts.to_pylist(), earlier, watch
    )
    validation = material.splits["validation"]
    held_out = Tokens.encode(tokenizer.backend_tokenizer, validation["text"].to_pylist())
    tokens = as_read_by(model, Tokens.join([tokens.take(np.arange(len(material.targets))), held_out]))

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


def _continued_architecture(earlier: Any, settings: Settings, sizes: Sizes) -> str:
    if not isinstance(earlier.model, SentimentForSequenceClassification):
        raise UserError("--from takes a model that hf-sentiment trained. Give any other to --encoder or --teacher.")
    name = earlier.model.config.architecture
    fixed = [key for key in ("encoder", "vectors", "stop_words", "clean") if getattr(settings, key)]
    fixed += sorted(sizes.chosen().keys() - _SIZES_FREE_OF_WEIGHTS) + ["model"] * (settings.model not in (None, name))
    if fixed:
        raise UserError(f"--from keeps the saved {name} model's shape and tokenizer. Leave out {flag(fixed[0])}.")
    return name


def _begin(work: Path, identity: dict[str, Any], to: Destination) -> None:
    """Start afresh, or check that the interrupted run in `work` is this same run."""
    saved, interrupted = work / "run.json", any(work.glob("keep-*"))
    if interrupted and to.resume:
        before = read_json(saved)
        for key in sorted(before.keys() | identity.keys()):
            if (then := before.get(key)) != (now := repr(identity[key]) if key in identity else None):
                change = f"{key} was {then} and is now {now}" if key.startswith("--") else f"{key} changed"
                raise UserError(f"Cannot resume: {change}. Undo that, or start again with --overwrite for --resume.")
        return
    if interrupted and not to.overwrite:
        raise UserError(f"{work} holds an interrupted run. Add --resume to go on, or --overwrite to start again.")
    if to.resume:
        logger.info("There is no checkpoint yet, so the run starts from the beginning")
    clear(work)
    write_json(saved, {key: repr(value) for key, value in identity.items()})
