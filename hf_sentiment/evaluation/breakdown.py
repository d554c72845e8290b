"""Looking closer at scored reviews: by group, and at the mistakes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.labels import natural_order
from hf_sentiment.errors import UserError

MAX_GROUPS = 200


def length_groups(texts: pa.ChunkedArray) -> dict[str, np.ndarray]:
    lengths = pc.utf8_length(texts).to_numpy()
    quartile = np.searchsorted(np.quantile(lengths, [0.25, 0.5, 0.75]), lengths)
    members = [quartile == index for index in np.unique(quartile)]
    return {f"{lengths[own].min():,} to {lengths[own].max():,} characters": own for own in members}


def value_groups(column: pa.ChunkedArray, name: str) -> dict[str, np.ndarray]:
    values = natural_order(pc.unique(column).to_pylist())
    if len(values) > MAX_GROUPS:
        raise UserError(
            f"--by {name} makes {len(values):,} groups, over the limit of {MAX_GROUPS}. Use a coarser column."
        )
    return {value or "(empty)": pc.equal(column, value).to_numpy() for value in values}


def surest_mistakes(probabilities: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The wrong rows, the most confident first: those are the likeliest to be wrongly labelled."""
    wrong = np.flatnonzero(probabilities.argmax(1) != answers)
    return wrong[np.argsort(-probabilities[wrong].max(1), kind="stable")]
