"""A column of stars, and the reviews whose text says the opposite."""

import re

import numpy as np
import pyarrow as pa

from hf_sentiment.reporting.clauses import fold

_NUMBER = re.compile(r"(?:rated )?(\d+(?:[.,]\d+)?(?:e\+?\d+)?) ?(?:(?:/|out of) ?\d+)? ?(?:stars?|颗?星|分)?")
_CHINESE_STARS = {
    f"{digit}{unit}": stars for stars, digit in enumerate("一二三四五", 1) for unit in ("星", "颗星", "分")
}
_SCALES = (5, 10, 50, 100)
_SURE = 0.8  # the probability that the text is on the other side


def read_ratings(column: pa.ChunkedArray) -> np.ndarray:
    """4, "4.0", "4/5", "4 stars", 四星 and ★★★★☆ as numbers, and anything else as NaN."""
    encoded = column.combine_chunks().dictionary_encode()
    values = [_parse(fold(cell).strip()) for cell in encoded.dictionary.to_pylist()]
    return np.array(values, float)[np.asarray(encoded.indices)]


def _parse(cell: str) -> float:
    if match := _NUMBER.fullmatch(cell):
        return float(match[1].replace(",", "."))
    if re.fullmatch(r"[★⭐\ufe0f ]+☆*", cell):
        return cell.count("★") + cell.count("⭐")
    return _CHINESE_STARS.get(cell, np.nan)


def top_of_scale(ratings: np.ndarray) -> int | None:
    """None for what is no scale of stars: the 0 and 1 of labels, probabilities, or counts."""
    known = ratings[~np.isnan(ratings)]
    if not len(known) or (highest := np.percentile(known, 99, method="lower")) <= 1:
        return None
    return next((top for top in _SCALES if highest <= top), None)


def on_scale(ratings: np.ndarray, top: int) -> np.ndarray:
    """On a scale of five, 0 is how shops write "not rated"."""
    return (ratings <= top) & (ratings > 0 if top == 5 else ratings >= 0)


def find_mismatches(ratings: np.ndarray, top: int, negative: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The reviews with four stars of five or more and a negative text, or two or fewer and a positive one."""
    against = np.select([ratings >= 0.8 * top, ratings <= 0.4 * top], [negative, positive], 0)
    found = np.flatnonzero((against >= _SURE) & on_scale(ratings, top))
    return found[np.argsort(-against[found], kind="stable")]
