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
FEWEST_CORRECTIONS = 64  # fewer are repeated, or there would be too few steps to learn them
SURENESS = 0.9  # a correction need only win, and pushing it further would move other texts
_PHRASE_TOKENS, _MOST_PHRASES = (2, 10), 30
# The share of phrases that are random words. It is nearly all where the corrections hold little of the language.
_LEAST_RANDOM_SHARE, _WORDS_FOR_HALF = 0.25, 500
_FIRST_WORD = 5  # after the special tokens


def with_rehearsal(model: Any, corrections: Rows, tokenizer: Any) -> Rows:
    """The corrections, and texts patched together from their phrases with the model's present answers as targets.

    The training data is not at hand, but the corrections' phrases are like those of the model's other texts.
    """
    random, tokens, classes = np.random.default_rng(0), corrections.tokens, model.config.num_labels
    *opening, closing = tokenizer("")["input_ids"]
    words = tokens.ids[~np.isin(tokens.ids, [*opening, closing])]
    random_share = max(_LEAST_RANDOM_SHARE, _WORDS_FOR_HALF / (_WORDS_FOR_HALF + len(words)))

    def phrase() -> np.ndarray:
        size = random.integers(*_PHRASE_TOKENS, endpoint=True)
        if random.random() < random_share:  # a vocabulary lists its commonest words first
            return np.exp(random.uniform(np.log(_FIRST_WORD), np.log(len(tokenizer)), size)).astype(int)
        start = random.integers(len(words))
        return words[start : start + size]

    def patchwork() -> list[int]:
        phrases = [phrase() for _ in range(round(_MOST_PHRASES ** random.random()))]
        return [*opening, *np.concatenate(phrases).tolist(), closing]

    rows = np.resize(np.arange(len(corrections)), max(len(corrections), FEWEST_CORRECTIONS))
    rehearsed = Tokens.from_lists([patchwork() for _ in range(REHEARSALS * len(rows))])
    repeated = corrections.take(np.tile(rows, REPEATS))
    wanted = SURENESS * np.eye(classes)[repeated.class_ids] + (1 - SURENESS) / classes
    targets = np.concatenate([wanted, softmax(own_logits(model, rehearsed))]).astype(np.float32)
    return Rows(pa.chunked_array([], pa.string()), targets, Tokens.join([repeated.tokens, rehearsed]))
