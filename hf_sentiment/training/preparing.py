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
from hf_sentiment.folders import clear, refuse_finished, work_folder
from hf_sentiment.inference.torch_backend import as_read_by
from hf_sentiment.layout import IDENTITY, read_json, write_json
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.options import flag
from hf_sentiment.progress import Stopwatch
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training import recipe
from hf_sentiment.training.building import build
from hf_sentiment.training.material import Material, gather
from hf_sentiment.training.settings import Destination, Settings, Sizes, describe, first_change

logger = logging.getLogger(__name__)

_SIZES_FREE_OF_WEIGHTS = {"max_tokens", "dropout", "sentence_tokens"}


class AlreadyFinished(Exception):
    """The run to resume had finished before it was stopped."""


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
    data: Any, options: ReadOptions, settings: Settings, sizes: Sizes, to: Destination, output: Path, watch: Stopwatch
) -> tuple[Settings, Material]:
    """Leave what `Prepared.read` needs, unless a resumed run has it already. Returns the completed settings."""
    work = work_folder(output)
    earlier = load(settings.from_model, device="cpu") if settings.from_model else None
    name = _continued_architecture(earlier, settings, sizes) if earlier else settings.model or recipe.DEFAULT_MODEL
    settings = replace(settings, model=name)
    recipe.check_architecture(name, settings)
    identity = describe(settings, sizes)
    for key in ("vectors", "stop_words"):
        if path := getattr(settings, key):
            with Path(path).open("rb") as file:
                identity[f"the {flag(key)} file"] = file_digest(file, "sha256").hexdigest()

    with watch("reading"):
        material = gather(data, options, settings, work, to.device, lambda read: _begin(output, identity | read, to))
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


def _begin(output: Path, identity: dict[str, str], to: Destination) -> None:
    """Start afresh, or check that the run to resume is this same run."""
    work = work_folder(output)
    interrupted = any(work.glob("keep-*"))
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
