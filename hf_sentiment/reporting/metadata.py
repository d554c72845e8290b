"""The columns beside the text: which hold the groups, the dates and the stars."""

import logging
import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.cells import find_name, name_key
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError
from hf_sentiment.reporting.clauses import fold
from hf_sentiment.reporting.dates import AmbiguousDatesError, DateOrder, read_dates
from hf_sentiment.reporting.ratings import read_ratings, top_of_scale
from hf_sentiment.reporting.results import Caveat
from hf_sentiment.reporting.shares import Grouping

logger = logging.getLogger(__name__)

NO_COLUMN = "none"  # as the date or rating column: do not look for one

_REVIEW_DATE = re.compile(
    r"(review|comment|post|creat|publish|submit).*(date|time|at|on)|date|(评[论价]|点评|发[表布]).*"
)
_ANY_DATE = re.compile(r".*(date|time|day|month|week|edat|edon|日期|时间|月份).*")
_RATING = re.compile(
    r"(reviews?|star|user|overall)?(ratings?|score|stars?)|overall|(用户|总体?|综合)?([评打得]分|星[级数]|评星)"
)
_SAMPLE_ROWS = 300


class Metadata:
    """`columns` are those of the source by their own names, in its order, and hold strings."""

    def __init__(self, source: str, columns: Mapping[str, pa.ChunkedArray], header: list[str]) -> None:
        self.source, self.columns, self.header = source, columns, header
        self.caveats: list[Caveat] = []

    def groups(self, wanted: str) -> tuple[str, Grouping]:
        name = self._find(wanted, "--by")
        return name, Grouping.of(self.columns[name])

    def dates(self, wanted: str | None, order: DateOrder | None) -> tuple[str, np.ndarray] | None:
        if self._is_declined(wanted):
            return None
        if wanted is not None:
            name = self._find(wanted, "--date-column")
            if np.isnat(days := read_dates(name, self.columns[name], order)).all():
                raise UserError(f"Found no dates in {self._example(name)}. Write them like 2024-03-31.")
            return name, days
        for name in sorted(self.columns, key=lambda name: (not _is(name, _REVIEW_DATE), not _is(name, _ANY_DATE))):
            numbers = _is(name, _ANY_DATE)  # under any other name, 45000 is a price or an id
            sample = self._sample(name)
            readings = (read_dates(name, sample, trial, numbers) for trial in ("dmy", "mdy", "ymd"))
            if _is_short(sample) and any(np.isnat(days).mean() < 0.5 for days in readings):
                try:
                    return name, read_dates(name, self.columns[name], order, numbers)
                except AmbiguousDatesError as error:
                    logger.warning("The report has no timeline. %s", error)
                    self.caveats.append(Caveat("ambiguous dates", name, error.example))
                    return None
        return None

    def ratings(self, wanted: str | None) -> tuple[str, np.ndarray, int] | None:
        """The column's name, its numbers and the top of its scale."""
        if self._is_declined(wanted):
            return None
        named = [name for name in self.columns if _is(name, _RATING)]
        for name in named if wanted is None else [self._find(wanted, "--rating-column")]:
            ratings = read_ratings(self.columns[name])
            if top := top_of_scale(ratings):
                return name, ratings, top
            if wanted is not None:
                raise UserError(f"Found no ratings in {self._example(name)}. Write them as numbers, such as 1 to 5.")
        return None

    def _is_declined(self, wanted: str | None) -> bool:
        return wanted == NO_COLUMN and wanted not in self.columns

    def _find(self, wanted: str, flag: str) -> str:
        if (name := find_name(wanted, self.header)) is None or name not in self.columns:
            remedy = f"Give {flag} one of {listing(self.columns, 40)}." if self.columns else f"Leave {flag} out."
            raise UserError(f"{self.source} has no column {listing([str(wanted)])} beside its reviews. {remedy}")
        return name

    def _sample(self, name: str) -> pa.ChunkedArray:
        filled = self.columns[name].filter(pc.not_equal(self.columns[name], ""))
        return filled[:: len(filled) // _SAMPLE_ROWS + 1]

    def _example(self, name: str) -> str:
        return f"{listing([name])}, which holds {listing(self._sample(name)[:3].to_pylist()) or 'nothing'}"


def _is(name: str, pattern: re.Pattern[str]) -> bool:
    return pattern.fullmatch(name_key(fold(name))) is not None


def _is_short(cells: pa.ChunkedArray) -> bool:
    """A shop's replies may each carry a date, and are no column of dates."""
    return len(cells) > 0 and pc.mean(pc.utf8_length(cells)).as_py() < 60
