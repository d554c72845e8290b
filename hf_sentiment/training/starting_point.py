"""What a run starts from: the built-in model, the model of --from, only their word vectors, or nothing."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hf_sentiment._utils.fields import flag
from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.corpus import Corpus
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.scores import recall_noise
from hf_sentiment.inference.backend import OwnBackend
from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.saved.locating import BUILTIN, BUILTIN_FOLDER
from hf_sentiment.text.symbols import UNKNOWN_ID
from hf_sentiment.training.dataset import Dataset, Rows
from hf_sentiment.training.recipe import DEFAULT_MODEL
from hf_sentiment.training.relation import are_related, namesakes
from hf_sentiment.training.settings import NOTHING, Settings, Sizes

logger = logging.getLogger(__name__)

FEW_ROWS = 3_000

_FIXED_SETTINGS = ("encoder", "encoder_layers", "clean", "segmentation", "boundaries", "scopes")
_VOCABULARY_SETTINGS = ("vectors", "word2vec", "clean", "segmentation", "stop_words", "max_words", "scopes")
_SIZES_FREE_OF_WEIGHTS = {"max_tokens", "dropout", "sentence_tokens"}
_MOST_UNKNOWN = 0.12  # of the tokens: English has under 5%, and Spanish or German over 20%
_MOSTLY_RIGHT = 0.6


@dataclass(frozen=True)
class StartingPoint:
    classifier: Classifier
    is_default: bool  # nobody asked for it, so it steps aside where it would not help
    is_whole: bool  # or only its vocabulary and vectors are taken

    @cached_property
    def saved(self) -> Any:
        return self.classifier.backend.saved  # type: ignore[attr-defined]

    def logits(self, rows: Rows) -> np.ndarray:
        return np.log(self.classifier.probabilities(rows.texts).clip(min=1e-30))

    def is_corrected_by(self, corpus: Corpus) -> bool:
        """Whether the data is a few of the model's own mistakes and doubts, which are no fair sample of anything."""
        tables = list(corpus.splits.values())
        if not self.is_whole or len(tables) > 1 or len(tables[0]) >= FEW_ROWS:
            return False
        if (namesakes(self.classifier.labels, corpus.labels) < 0).any():
            return False
        if len(corpus.labels) == 1:
            return not self.is_default
        rows = rows_to_relate(Rows.of(tables[0], self.classifier.labels), self.saved.is_transformer)
        if self.is_default and not self._reads(rows):
            return False
        logits, (present, counts) = self.logits(rows), np.unique(rows.targets, return_counts=True)
        right = present[logits[:, present].argmax(1)] == rows.targets
        if self.is_default:
            # Labels may share the built-in model's names and not their sense. It then scores at chance, and not below.
            recall = np.mean([right[rows.targets == label].mean() for label in present])
            return bool(recall < 1 / len(present) - 2 * recall_noise(counts))
        # Where the model answers neutral and is corrected, its second choice is often right.
        is_hardly_ever_right = (logits.argmax(1) == rows.targets).mean() < 0.5 / logits.shape[1]
        return bool(is_hardly_ever_right or right.mean() < min(_MOSTLY_RIGHT, 1.2 / len(present)))

    def suited_to(self, dataset: Dataset) -> "StartingPoint | None":
        """As much of the built-in model as helps with this data."""
        if not self.is_default:
            return self
        rows = rows_to_relate(dataset.train, is_transformer=False)
        if not self._reads(rows):
            logger.info("The built-in model does not know this language, so training starts from nothing.")
            return None
        if self.is_whole and not are_related(self.logits(rows), rows.class_ids, self.classifier.labels, dataset.labels):
            if len(dataset.train) >= FEW_ROWS:  # their own word2vec then does better than vectors tuned to sentiment
                logger.info("The labels are not about sentiment, so training starts from nothing.")
                return None
            logger.info("The labels are not about sentiment, so training takes only the built-in model's word vectors.")
            return replace(self, is_whole=False)
        return self

    def _reads(self, rows: Rows) -> bool:
        texts = rows.sample(2_000).texts.to_pylist()
        unknown = (self.classifier.backend.encode(texts).ids == UNKNOWN_ID).mean()
        return bool(unknown < _MOST_UNKNOWN and self.classifier.can_read(texts).mean() > 0.5)


def rows_to_relate(rows: Rows, is_transformer: bool) -> Rows:
    """Enough to relate the labels, and few enough not to wait for."""
    return rows.sample(500 if is_transformer else 5_000)


def choose_starting_point(settings: Settings, sizes: Sizes) -> tuple[StartingPoint | None, Settings]:
    """Also gives the settings with the architecture, and with whatever else the starting point has fixed."""
    named = replace(settings, model=settings.model or DEFAULT_MODEL)
    reshaped = sorted(sizes.chosen().keys() - _SIZES_FREE_OF_WEIGHTS)
    if settings.from_revision and settings.from_model in (None, NOTHING):
        raise UserError("--from-revision is a branch or commit of the Hub model of --from. Give that too.")
    if settings.from_model == NOTHING:
        return None, named
    if settings.from_model is None:
        design = ARCHITECTURES.get(str(named.model))
        reshaped += [name for name in _VOCABULARY_SETTINGS if getattr(settings, name) != getattr(Settings, name)]
        if reshaped or settings.recipe == "plain" or design is None or design.reads == "transformer":
            return None, named
        return StartingPoint(load(BUILTIN_FOLDER), is_default=True, is_whole=named.model == DEFAULT_MODEL), named

    earlier = load(settings.from_model, settings.from_revision, device="cpu")
    if not isinstance(earlier.backend, OwnBackend):
        raise UserError("--from takes a model that hf-sentiment trained. Give any other to --encoder or --teacher.")
    recorded = earlier.record["settings"] if earlier.record else {}
    fixed = {key: recorded.get(key, getattr(Settings, key)) for key in _FIXED_SETTINGS}
    fixed |= {"model": earlier.backend.config["architecture"], "vectors": None, "stop_words": None}
    other = ARCHITECTURES.get(str(settings.model))
    lends_vectors = settings.from_model == BUILTIN and other is not None and other.reads != "transformer"
    fixed |= {"model": settings.model} if lends_vectors else {}
    clashes = [key for key, value in fixed.items() if getattr(settings, key) not in (value, getattr(Settings, key))]
    if clashes := clashes + reshaped:
        raise UserError(f"--from keeps the saved model's shape and tokenizer. Leave out {flag(clashes[0])}.")
    is_whole = fixed["model"] == earlier.backend.config["architecture"]
    return StartingPoint(earlier, is_default=False, is_whole=is_whole), replace(settings, **fixed)
