"""A column of dates in any of their usual spellings, and the days, weeks or months that they fall in."""

import datetime
import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError
from hf_sentiment.reporting.clauses import fold
from hf_sentiment.reporting.results import Unit
from hf_sentiment.reporting.shares import Grouping

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_MONTH = rf"(?P<name>{'|'.join(MONTHS).lower()})[a-z]*\.?"
_DAY, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(rf"(?<![\d./-])(?:{pattern})(?!\d)")
    for pattern in (
        r"(?P<y>\d{4}) ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>\d\d?)",
        r"(?P<y>\d\d)年(?P<m>\d\d?)月(?P<d>\d\d?)",
        r"^(?P<y>20\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:\d{6})?",
        rf"{_DAY}(?: of)?[-/. ]*{_MONTH}[-/, ]*{_YEAR}",
        rf"{_MONTH}[-/ ]*{_DAY}[-/, ]+(?:[a-z]+ )?{_YEAR}",
        r"^(?P<y>\d{4}) ?[-/年] ?(?P<m>\d\d?)月?$",
        rf"^{_MONTH}[-, ]+(?P<y>\d{{4}})$",
    )
]
_THREE_NUMBERS = re.compile(r"(?<![\d./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d./-])")
_CLOCK = r"T?\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([AaPp][Mm])? ?(Z|[+-]\d\d:?\d\d)?"
_YEARS = range(1990, 2100)  # outside them a date is a placeholder, such as 1970-01-01 or 9999-12-31
_EXCEL_EPOCH, _UNIX_EPOCH = datetime.date(1899, 12, 30), datetime.date(1970, 1, 1)
_MOST_DAYS, _MOST_WEEKS = 35, 20


class AmbiguousDatesError(UserError):
    def __init__(self, column: str, example: str) -> None:
        super().__init__(
            f"The dates in {listing([column])}, such as {listing([example])}, do not show which number is the day. "
            "Give --date-order dmy, mdy or ymd."
        )
        self.example = example


def read_dates(name: str, column: pa.ChunkedArray, order: DateOrder | None, numbers: bool = True) -> np.ndarray:
    """The day of each cell as it is written, or NaT. With `numbers`, Excel's serials and Unix times count too."""
    encoded = pc.replace_substring_regex(column, _CLOCK, " ").combine_chunks().dictionary_encode()
    cells = [" ".join(fold(cell).split()) for cell in encoded.dictionary.to_pylist()]
    order = order or _order_of(name, cells)
    days = np.array([_parse(cell, order, numbers) for cell in cells], "datetime64[D]")
    return days[np.asarray(encoded.indices)]


def _order_of(name: str, cells: Iterable[str]) -> DateOrder:
    """The order that reads the most cells like 03/04/2024 as real dates."""
    found = [match for cell in cells if (match := _THREE_NUMBERS.search(cell))]
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    readings = {order: [_in_order(match, order) for match in found] for order in orders}
    failures = {order: dates.count(None) for order, dates in readings.items()}
    best = min(orders, key=failures.__getitem__)
    if failures["dmy"] == failures["mdy"] and readings["dmy"] != readings["mdy"]:
        raise AmbiguousDatesError(name, next(match[0] for match in found if match[1] != match[3]))
    # 24/03/05 may also start with its year. The years of reviews lie closer together than the days of a month.
    year_first = [_in_order(match, "ymd") for match in found]
    if found and year_first.count(None) <= failures[best] and _span(year_first) < _span(readings[best]):
        return "ymd"
    return best


def _span(dates: Iterable[datetime.date | None]) -> int:
    days = [date.toordinal() for date in dates if date] or [0]
    return max(days) - min(days)


def _in_order(match: re.Match[str], order: DateOrder) -> datetime.date | None:
    parts = dict(zip(order, map(int, match.group(1, 3, 4)), strict=True))
    return _date(parts["y"], parts["m"], parts["d"])


def _parse(cell: str, order: DateOrder, numbers: bool) -> datetime.date | None:
    if numbers and re.fullmatch(r"\d{5}([.,]\d+)?|1\d{9}(\d{3})?(\.\d+)?", cell):
        digits = re.split("[.,]", cell)[0]
        epoch, days = (_EXCEL_EPOCH, int(digits)) if len(digits) == 5 else (_UNIX_EPOCH, int(digits[:10]) // 86_400)
        return _date(*(epoch + datetime.timedelta(days)).timetuple()[:3])
    for spelling in _SPELLINGS:
        if match := spelling.search(cell):
            parts = match.groupdict()
            month = MONTHS.index(parts["name"].title()) + 1 if "name" in parts else int(parts["m"])
            return _date(int(parts["y"]), month, int(parts.get("d", 1)))
    return _in_order(match, order) if (match := _THREE_NUMBERS.search(cell)) else None


def _date(year: int, month: int, day: int) -> datetime.date | None:
    try:
        date = datetime.date(year + 2000 if year < 100 else year, month, day)
    except ValueError:
        return None
    return date if date.year in _YEARS else None


def choose_unit(days: np.ndarray) -> Unit:
    """The finest unit that gives a readable number of periods, whatever a few stray dates say."""
    known = days[~np.isnat(days)]
    first, last = np.percentile(known.astype(np.int64), [1, 99])
    if (known == period_starts(known, "month")).all():
        return "month"
    return "day" if last - first < _MOST_DAYS else "week" if last - first < 7 * _MOST_WEEKS else "month"


def period_starts(days: np.ndarray, unit: Unit) -> np.ndarray:
    if unit == "week":
        return np.busday_offset(days, 0, roll="backward", weekmask="Mon")
    return days.astype("datetime64[M]").astype("datetime64[D]") if unit == "month" else days


def periods(days: np.ndarray, unit: Unit) -> Grouping:
    """The periods that have reviews, in order, each named by its first day."""
    dated = ~np.isnat(days)
    codes = np.full(len(days), -1)
    starts, codes[dated] = np.unique(period_starts(days[dated], unit), return_inverse=True)
    return Grouping(list(map(str, starts)), codes)
