"""Predictions for a whole file."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from hf_sentiment._utils.progress import Progress
from hf_sentiment.data.annotate import annotate_file
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.wording import counted
from hf_sentiment.inference.backend import Backend
from hf_sentiment.inference.explaining import explain as explain_text
from hf_sentiment.inference.readability import Readability, refuse_unreadable
from hf_sentiment.inference.verdicts import LABEL_COLUMN, Verdicts

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelled:
    rows: int  # all that were written
    blanks: dict[str, int]  # those without a verdict, by reason


def label_file(
    backend: Backend,
    can_read: Readability,
    source: str | Path,
    output: str | Path | None,
    options: ReadOptions,
    *,
    min_score: float,
    explain: bool,
    overwrite: bool,
) -> Labelled:
    verdicts = Verdicts(backend.task, min_score)

    def annotate(texts: list[str]) -> dict[str, Any]:
        # A chunk of the file can take a transformer an hour, so the bar also moves within it.
        scored = can_read.with_scores(texts, None if explain else progress.advance)
        columns: dict[str, Any] = verdicts.columns(*scored)
        if explain:
            columns["explanation"] = list(map(explanation, texts, columns[LABEL_COLUMN]))
        return columns

    def explanation(text: str, label: str | None) -> str | None:
        progress.advance(1)
        return None if label is None else explain_text(backend, text).summary()

    schema = pa.schema(verdicts.types | ({"explanation": "string"} if explain else {}))
    with Progress("Labelling", total=1, shown=output is not None) as progress:
        written = annotate_file(
            source,
            output,
            annotate,
            schema,
            options,
            overwrite=overwrite,
            on_progress=progress.update,
            check=lambda sample: refuse_unreadable(can_read(sample)),
        )
    for reason, count in verdicts.blanks.items():
        logger.warning("Left blank %s: %s.", counted(count, "row"), reason)
    if output is not None:
        logger.info("Wrote %s to %s", counted(written.rows, "row"), output)
    return Labelled(written.rows, dict(written.blanks.counts + verdicts.blanks))
