"""Predictions for a whole file."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.progress import Progress
from hf_sentiment.data.annotate import Annotated, annotate_file
from hf_sentiment.data.options import ReadOptions

if TYPE_CHECKING:
    from hf_sentiment.classifier import Classifier

logger = logging.getLogger(__name__)

PREDICTION_COLUMNS = {"predicted_label": pa.string(), "predicted_score": pa.float64()}


def prediction_columns(labels: list[str], probabilities: np.ndarray) -> dict[str, Any]:
    chosen = [labels[index] for index in probabilities.argmax(1).tolist()]
    return dict(zip(PREDICTION_COLUMNS, (chosen, probabilities.max(1).round(6).tolist()), strict=True))


def predict_file(
    classifier: "Classifier",
    source: str | Path,
    output: str | Path | None,
    options: ReadOptions,
    explain: bool,
    overwrite: bool,
) -> Annotated:
    def annotate(texts: list[str]) -> dict[str, Any]:
        probabilities, explanations = [], []
        # A chunk of the file can take a transformer an hour, so the bar also moves within it.
        step = 1 if explain else classifier.backend.texts_per_step
        for start in range(0, len(texts), step):
            part = texts[start : start + step]
            probabilities.append(classifier.probabilities(part))
            explanations += [classifier.explain(text).summary() for text in part if explain]
            progress.advance(len(part))
        return prediction_columns(classifier.labels, np.concatenate(probabilities)) | {"explanation": explanations}

    schema = pa.schema(PREDICTION_COLUMNS | ({"explanation": pa.string()} if explain else {}))
    with Progress("Labelling", total=1, shown=output is not None) as progress:
        written = annotate_file(
            source, output, annotate, schema, options, overwrite=overwrite, on_progress=progress.update
        )
    if output is not None:
        logger.info("Wrote %s rows to %s", f"{written.rows:,}", output)
    return written
