"""Rehearsal. Trained on its own mistakes alone, a model learns to say the opposite of everything that it knew."""

from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment.inference.torch_backend import own_logits
from hf_sentiment.saved.task import softmax
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.dataset import Rows

REHEARSALS = 24  # for each correction
REPEATS = 4  # of each correction in an epoch
SURENESS = 0.9  # a correction need only win, and pushing it further would move other texts
_PIECE_TOKENS, _PIECES = (2, 10), (1, 8)


def with_rehearsal(model: Any, corrections: Rows, tokenizer: Any) -> Rows:
    """The corrections, and texts patched together from their phrases with the model's present answers as targets.

    The training data is not at hand, but the corrections' phrases are like those of the model's other texts.
    """
    random, tokens, classes = np.random.default_rng(0), corrections.tokens, model.config.num_labels
    *opening, closing = tokenizer("")["input_ids"]
    words = tokens.ids[~np.isin(tokens.ids, [*opening, closing])]

    def patchwork() -> list[int]:
        sizes = random.integers(*_PIECE_TOKENS, random.integers(*_PIECES), endpoint=True)
        pieces = [
            words[start : start + size]
            for start, size in zip(random.integers(len(words) or 1, size=len(sizes)), sizes, strict=True)
        ]
        return [*opening, *np.concatenate(pieces).tolist(), closing]

    rehearsed = Tokens.from_lists([patchwork() for _ in range(REHEARSALS * len(corrections))])
    repeated = corrections.take(np.tile(np.arange(len(corrections)), REPEATS))
    wanted = SURENESS * np.eye(classes)[repeated.class_ids] + (1 - SURENESS) / classes
    targets = np.concatenate([wanted, softmax(own_logits(model, rehearsed))]).astype(np.float32)
    return Rows(pa.chunked_array([], pa.string()), targets, Tokens.join([repeated.tokens, rehearsed]))
