"""Predictions for the reviews of a command line."""

import json
import logging
from typing import Any

import numpy as np

from hf_sentiment._utils.terminal import one_line
from hf_sentiment.data.wording import counted
from hf_sentiment.inference.backend import Backend
from hf_sentiment.inference.explaining import explain
from hf_sentiment.inference.scoring import checked_texts, score_all
from hf_sentiment.inference.verdicts import LABEL_COLUMN, Verdicts

logger = logging.getLogger(__name__)


def print_predictions(
    backend: Backend, texts: list[str], readable: np.ndarray, min_score: float, explains: bool, as_json: bool
) -> None:
    texts, verdicts = checked_texts(texts), Verdicts(backend.task, min_score)
    probabilities = score_all(backend, texts)
    labels = verdicts.columns(probabilities, readable)[LABEL_COLUMN]
    for text, label, prediction in zip(texts, labels, backend.task.predictions(probabilities), strict=True):
        explanation = explain(backend, text) if explains and label else None
        if as_json:
            answer: dict[str, Any] = prediction._asdict() if label else dict.fromkeys(prediction._fields)
            print(json.dumps(explanation.to_dict() if explanation else {"text": text, **answer}, ensure_ascii=False))
        else:
            cells = [label or "", f"{prediction.score:.4f}" if label else "", text]
            print(*map(one_line, cells + ([explanation.summary()] if explanation else [])), sep="\t")
    for reason, count in verdicts.blanks.items():
        logger.warning("Left blank %s: %s.", counted(count, "review"), reason)
