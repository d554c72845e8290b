"""`report`: what a file of reviews complains about and praises, where, and when."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.progress import Progress
from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.annotate import check_output
from hf_sentiment.data.corpus import ALL, Corpus, read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.table import CHUNK_ROWS
from hf_sentiment.data.wording import counted
from hf_sentiment.errors import UserError
from hf_sentiment.inference.readability import UNREADABLE, refuse_unreadable
from hf_sentiment.reporting.dates import DateOrder
from hf_sentiment.reporting.document import FORMATS, ReviewReport
from hf_sentiment.reporting.metadata import Metadata
from hf_sentiment.reporting.own_topics import TopicWords, read_topics
from hf_sentiment.reporting.phrasing import UNREADABLE_TEXT, Language
from hf_sentiment.reporting.results import Origin, Unit
from hf_sentiment.reporting.tabulating import Reviews, tabulate
from hf_sentiment.saved.locating import BUILTIN

logger = logging.getLogger(__name__)


def report(
    data: Any,
    model: str | Path | Classifier = BUILTIN,
    *,
    by: str | Sequence[str] | None = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    period: Unit | None = None,
    rating_column: str | None = None,
    topics: str | Path | TopicWords | None = None,
    language: Language | None = None,
    output: str | Path | Sequence[str | Path] | None = None,
    overwrite: bool = False,
    revision: str | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    dataset_config: str | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> ReviewReport:
    """Find what reviews with no labels complain about and praise.

    Example:
        found = hf_sentiment.report("reviews.xlsx", by="shop", output="report.html")
        for complaint in found.complaints:
            print(complaint.topic, complaint.reviews, complaint.said)

    Args:
        data: A file, a folder, a Hub dataset id, a DataFrame or a Dataset.
        model: A folder, a Hub id or a loaded classifier, and `revision` its version on the Hub.
        by: One or more columns whose groups are compared, such as the shop.
        date_column: Found by its contents if not given; "none" for no timeline.
        date_order: How to read 03/04/2024, where the column does not show it.
        period: Chosen by the span of the dates if not given.
        rating_column: Found by its name if not given; "none" to ignore the ratings.
        topics: Your own topics instead of those found: `{"delivery": ["courier", "parcel"]}`, or a file of them.
        language: Of the page and the workbook. By default, that of the reviews.
        output: One or more .html, .xlsx or .json files. They replace existing ones only with `overwrite`.
        text_column, sheet, encoding, dataset_config: How to read `data`, where it cannot be worked out.
        on_progress: Called with the work done and the whole, in place of a bar. If it raises, the work stops.
    """
    _check_choice("--date-order", date_order, DateOrder)
    _check_choice("--period", period, Unit)
    _check_choice("--language", language, Language)
    is_path = isinstance(data, str | os.PathLike)
    outputs = _listed(output)
    for path in outputs:
        for source in (data, topics):
            check_output(path, overwrite, source if isinstance(source, str | os.PathLike) else None, formats=FORMATS)
    own_topics = None if topics is None else read_topics(topics)

    options = ReadOptions(text_column=text_column, sheet=sheet, encoding=encoding, dataset_config=dataset_config)
    corpus = read_corpus(data, options, labelled=False, numbered=True, keep_columns=ALL)
    classifier = load(model, revision) if isinstance(model, str | os.PathLike) else model
    file = (corpus.dataset_id or Path(data).resolve().name) if is_path else type(data).__name__
    origin = Origin(file, corpus.tables[0].text_column, _model_name(model))

    table, left_out = _readable_rows(corpus, classifier)
    columns = {name: table[kept] for name, kept in corpus.kept.items()}
    metadata = Metadata(file, columns, list(dict.fromkeys(name for each in corpus.tables for name in each.columns)))
    reviews = Reviews(
        origin,
        corpus.language,
        table["text"],
        table["row"],
        groups=dict(map(metadata.groups, _listed(by))),
        dates=metadata.dates(date_column, date_order),
        ratings=metadata.ratings(rating_column),
        left_out=left_out,
        caveats=metadata.caveats,
    )
    with Progress("Reading reviews", total=1, shown=on_progress is None) as bar:
        results = tabulate(
            reviews, classifier.labels, classifier.probabilities, own_topics, period, on_progress or bar.update
        )
    finished = ReviewReport(**vars(results), page_language=language or corpus.language)
    for path in outputs:
        logger.info("Wrote %s", finished.save(path, overwrite=overwrite))
    return finished


def _check_choice(flag: str, value: str | None, choices: Any) -> None:
    if value is not None and value not in get_args(choices):
        raise UserError(f"{flag} must be one of {', '.join(get_args(choices))}, not {value!r}.")


def _listed(given: Any) -> list[Any]:
    return (
        [] if given is None else [given] if isinstance(given, str | int | os.PathLike) else list(dict.fromkeys(given))
    )


def _model_name(model: str | Path | Classifier) -> str:
    """A Hub id as it is, and a folder without the path to it."""
    path = Path(model if isinstance(model, str | os.PathLike) else model.folder).expanduser()
    if path.parent.name == "snapshots":  # the Hub's cache: models--user--name/snapshots/commit
        return path.parents[1].name.removeprefix("models--").replace("--", "/")
    return model if isinstance(model, str) and not path.exists() else path.resolve().name


def _readable_rows(corpus: Corpus, classifier: Classifier) -> tuple[pa.Table, dict[str, int]]:
    """The rows that can get a verdict, and the number of others by reason."""
    table, left_out = pa.concat_tables(corpus.splits.values()), dict(corpus.skipped.counts)
    batches = table.select(["text"]).to_batches(CHUNK_ROWS)
    readable = np.concatenate([classifier.can_read(batch["text"].to_pylist()) for batch in batches])
    refuse_unreadable(readable)
    if readable.all():
        return table, left_out
    logger.warning("Skipped %s: %s.", counted(unreadable := int(np.sum(~readable)), "row"), UNREADABLE)
    return table.filter(readable), left_out | {UNREADABLE_TEXT: unreadable}
