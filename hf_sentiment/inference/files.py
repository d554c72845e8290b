"""Predictions for a whole file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hf_sentiment.data.annotate import Annotated, annotate_file
from hf_sentiment.data.options import ReadOptions

if TYPE_CHECKING:
    from hf_sentiment.classifier import Classifier

PREDICTION_COLUMNS = {"predicted_label": pa.string(), "predicted_score": pa.float64()}


def prediction_columns(labels: list[str], probabilities: Any) -> dict[str, Any]:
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
        columns = prediction_columns(classifier.labels, classifier.probabilities(texts))
        if explain:
            columns["explanation"] = [classifier.explain(text).summary() for text in texts]
        return columns

    schema = pa.schema(PREDICTION_COLUMNS | ({"explanation": pa.string()} if explain else {}))
    return annotate_file(source, output, annotate, schema, options, overwrite=overwrite)
