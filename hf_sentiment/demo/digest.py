"""Labelling an uploaded file, and what its labels add up to."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from hf_sentiment.classifier import Classifier
from hf_sentiment.data.annotate import annotate_file
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.skipped import Skipped
from hf_sentiment.demo.limits import TRANSFORMER_LIMITS, WORD_VECTOR_LIMITS, FileLimits
from hf_sentiment.errors import UserError
from hf_sentiment.inference.verdicts import Verdicts

_DRIVERS_SHOWN = 10
_DOUBTFUL_SHOWN = 8


class Labelled(NamedTuple):
    text: str
    label: str
    score: float


@dataclass(frozen=True)
class Digest:
    counts: Counter[str]
    blanks: Skipped
    drivers: dict[str, list[str]]  # by label, the strongest first
    explained_reviews: int
    explained_characters: int
    doubtful: list[Labelled]


def digest_file(
    classifier: Classifier,
    source: Path,
    output: Path,
    options: ReadOptions,
    on_progress: Callable[[int, int], object] | None = None,
) -> Digest:
    """Write the labelled copy of `source` to `output`, and sum it up."""
    limits = TRANSFORMER_LIMITS if classifier.backend.is_transformer else WORD_VECTOR_LIMITS
    reviews: list[Labelled] = []
    verdicts = Verdicts(classifier.backend.task)

    def annotate(texts: list[str]) -> dict[str, Any]:
        if len(reviews) + len(texts) > limits.reviews:
            raise UserError(
                f"The demo labels up to {limits.reviews:,} reviews with this model. "
                "Split the file, or use `hf-sentiment predict --input`."
            )
        columns = verdicts.columns(classifier.probabilities(texts), classifier.can_read(texts))
        reviews.extend(
            x for x in map(Labelled, texts, columns["predicted_label"], columns["predicted_score"]) if x.label
        )
        return columns

    annotated = annotate_file(source, output, annotate, pa.schema(verdicts.types), options, on_progress=on_progress)
    distinct = list({review.text: review for review in reviews}.values())
    sample = _even_sample(distinct, limits.explained_reviews)
    return Digest(
        counts=Counter(review.label for review in reviews),
        blanks=annotated.blanks,
        drivers=_drivers(classifier, sample, limits),
        explained_reviews=len(sample),
        explained_characters=limits.explained_characters,
        doubtful=sorted(distinct, key=lambda review: review.score)[:_DOUBTFUL_SHOWN],
    )


def _even_sample(reviews: list[Labelled], size: int) -> list[Labelled]:
    """Each label's reviews take turns, so that a rare label gets its words too."""
    taken: Counter[str] = Counter()
    turns = []
    for review in random.Random(0).sample(reviews, len(reviews)):
        taken[review.label] += 1
        turns.append((taken[review.label], review))
    return [review for _, review in sorted(turns, key=lambda turn: turn[0])[:size]]


def _drivers(classifier: Classifier, sample: list[Labelled], limits: FileLimits) -> dict[str, list[str]]:
    weights: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for review in sample:
        explanation = classifier.explain(review.text[: limits.explained_characters])
        whole_spans = explanation.spans if explanation.text == review.text else explanation.spans[:-1]
        for span in whole_spans:
            if any(map(str.isalpha, span.text)):
                weights[explanation.label][span.text.lower()].append(span.weight)

    def strongest(words: dict[str, list[float]]) -> list[str]:
        # A sum would favour "the", and a mean would favour a word that was seen once.
        strength = Counter({word: sum(seen) / len(seen) ** 0.5 for word, seen in words.items()})
        return [word for word, value in strength.most_common(_DRIVERS_SHOWN) if value > 0]

    return {label: strongest(words) for label, words in weights.items()}
