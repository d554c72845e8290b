"""The built-in model itself: an ordinary `textcnn`, from `train`."""

from pathlib import Path
from typing import Any

import pandas

import hf_sentiment
from hf_sentiment.training import shortcut
from pretraining.edits import edited
from pretraining.pool import LABELS, balanced, written
from pretraining.teacher import as_splits

MOST_WORDS = 48_000
WRITTEN_ROWS = 40_000  # in each language
WHOLE_SENTENCES = 5_000  # which the generator gives before any pattern
NGRAM_TOKENS = 16_000_000  # more than `train` reads for n-grams, whose limit is meant for a laptop's memory
SURE_CLAUSE = 0.6
HELD_OUT_CLAUSES = 3_000
REPEATS = {"en_dynasent": 3, "en_restaurants": 2, "en_sst": 2, "zh_movie": 3, "zh_maoyan": 2}  # small, and hard

RECIPE: dict[str, Any] = {
    "scopes": True,
    "max_words": MOST_WORDS,
    "max_tokens": 256,  # in training alone
    "epochs": 2,
    "batch_size": 128,
    "learning_rate": 1.2e-3,
    "token_dropout": 0.0,
    "adversarial": 0.1,
    "dropout": 0.2,
    "balance": False,
}


def train_student(
    pool: pandas.DataFrame,
    validation: pandas.DataFrame,
    clauses: pandas.DataFrame,
    vectors: Path,
    output: Path,
    **changes: Any,
) -> hf_sentiment.Classifier:
    sure = clauses[clauses[LABELS].max(axis=1) >= SURE_CLAUSE].sample(frac=1, random_state=0)
    sure = sure.assign(label=sure[LABELS].idxmax(axis=1), score=sure[LABELS].max(axis=1))
    edits = edited(sure[HELD_OUT_CLAUSES:], contrasts=10_000, misspellings=12_000)
    weighed = [rows for source, rows in balanced(pool).groupby("source") for _ in range(REPEATS.get(source, 1))]
    sentences = [written(WHOLE_SENTENCES, seed) for seed in (1, 2)]  # the most natural of the written rows
    train = pandas.concat([*weighed, sure[HELD_OUT_CLAUSES:], edits, written(WRITTEN_ROWS), *sentences])
    held_out = pandas.concat([validation, sure[:HELD_OUT_CLAUSES]])
    shortcut.MAX_TOKENS = NGRAM_TOKENS
    return hf_sentiment.train(
        as_splits(train, held_out), vectors=vectors, output=output, resume=True, **RECIPE | changes
    )
