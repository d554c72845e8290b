"""From an uploaded file to its report and its downloads."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from hf_sentiment.analysis import report
from hf_sentiment.classifier import Classifier
from hf_sentiment.data.annotate import annotate_file
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.preview import preview
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.table import SAMPLE_ROWS
from hf_sentiment.data.writers import WRITERS
from hf_sentiment.demo.captions import LANGUAGES, Caption, has_caption, say, sentences
from hf_sentiment.demo.pickers import READING, group_columns, pickers
from hf_sentiment.demo.quotas import max_rows
from hf_sentiment.demo.views import render
from hf_sentiment.demo.waiting import Ticket
from hf_sentiment.errors import UserError
from hf_sentiment.inference.readability import refuse_unreadable
from hf_sentiment.inference.verdicts import Verdicts
from hf_sentiment.reporting.stages import Stages, score_in_steps

logger = logging.getLogger(__name__)

_LONGEST_STEM = 50  # so that a Chinese name with its ending fits 255 bytes


class _TooManyRowsError(Exception):
    """Its argument is their number."""


@dataclass(frozen=True)
class Upload:
    source: Path
    chosen: Mapping[str, str]  # by the names of the pickers
    model_name: str
    classifier: Classifier
    offer: Callable[[Path], str]  # keeps a file for download, and gives its address

    @property
    def reading(self) -> dict[str, Any]:
        return {name: self.chosen.get(name) for name in READING}

    def process(self, ticket: Ticket) -> str:
        """The report, or why there is none, as HTML. The preview goes on the ticket at once."""
        try:
            seen = preview(self.source, ReadOptions(**self.reading), rows=SAMPLE_ROWS)
            ticket.preview = render("preview", seen, pickers(seen, self.chosen))
            if seen.refusal:
                raise seen.refusal
            by = self.chosen.get("by")
            return self._report(by if by in group_columns(seen) else None, Stages(ticket.advance, copy=30, report=70))
        except _TooManyRowsError as error:
            return render("refusal", say("refused_too_many_rows", rows=error.args[0], limit=max_rows(self.classifier)))
        except UserError as error:
            logger.warning("Refused an upload: %s", error)
            return render("refusal", self._explained(error))

    def _explained(self, error: UserError) -> Caption:
        """The error's own words are English, and name flags and this server's paths."""
        if not self.source.exists():
            return say("refused_expired")
        if isinstance(error, ReadError) and has_caption(cause := f"refused_{error.reason}"):
            return sentences(say(cause), say(f"settle_{error.option}") if error.option in READING else None)
        return say("refused_failed")

    def _report(self, by: str | None, stages: Stages) -> str:
        stem = self.source.stem[:_LONGEST_STEM]
        suffix = self.source.suffix if self.source.suffix.lower() in WRITERS else ".csv"
        with tempfile.TemporaryDirectory() as scratch:
            self._label(labelled := Path(scratch, f"{stem}-labelled{suffix}"), stages["copy"])
            found = report(
                self.source,
                self.classifier,
                by=by,
                on_progress=lambda done, total: stages["report"](done / total),
                **self.reading,
            )
            found = replace(found, origin=replace(found.origin, model=self.model_name))
            downloads = {
                language: {
                    kind: self.offer(found.save(Path(scratch, f"{stem}-report-{language}{ending}"), language=language))
                    for kind, ending in {"page": ".html", "workbook": ".xlsx"}.items()
                }
                for language in LANGUAGES
            }
            return render("report", found, downloads, self.offer(labelled))

    def _label(self, output: Path, advance: Callable[[float], None]) -> None:
        """As `predict_file` does, but in short steps, between which the bar moves and the work can stop."""
        classifier, verdicts = self.classifier, Verdicts(self.classifier.backend.task)
        done = total = 0

        def before_chunk(rows_done: int, rows: int) -> None:
            nonlocal done, total
            done, total = rows_done, rows
            if rows > max_rows(classifier):
                raise _TooManyRowsError(rows)

        def annotate(texts: list[str]) -> Mapping[str, Any]:
            scores = score_in_steps(
                classifier.probabilities,
                pa.chunked_array([texts]),
                lambda share: advance((done + share * len(texts)) / total),
            )
            return verdicts.columns(scores.astype(float), classifier.can_read(texts))

        annotate_file(
            self.source,
            output,
            annotate,
            pa.schema(verdicts.types),
            ReadOptions(**self.reading),
            on_progress=before_chunk,
            check=lambda sample: refuse_unreadable(classifier.can_read(sample)),
        )
