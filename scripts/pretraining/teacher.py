"""A multilingual encoder, fine-tuned on short texts, that labels the clauses of the pool's reviews.

A review's label says little of each of its clauses, and the pool has few plain statements, above all in Chinese.
"""

import re
from pathlib import Path

import numpy as np
import pandas
import torch

import hf_sentiment
from pretraining.pool import LABELS, balanced, written

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LONGEST = {"en": 130, "zh": 40}  # characters of a text for the teacher
# fmt: off
TEACHER_ROWS = {
    "en_dynasent": 3700, "en_restaurants": 4000, "en_sst": 3000, "en_vader": 3000, "en_tweets": 3000, "en_apps": 2000,
    "en_amazon": 1500, "en_steam": 1000, "zh_shopping": 7000, "zh_jd": 1200, "zh_maoyan": 3000, "zh_movie": 700,
    "zh_weibo_emotions": 3000, "zh_weibo": 700, "zh_steam": 1500, "zh_taptap": 1000,
}
CLAUSES = {
    "en_amazon": 30_000, "en_apps": 8000, "en_clothing": 10_000, "en_imdb": 10_000, "en_restaurants": 8000,
    "en_steam": 4000, "zh_shopping": 50_000, "zh_jd": 12_000, "zh_movie": 14_000, "zh_restaurants": 14_000,
    "zh_sights": 6000, "zh_steam": 6000, "zh_taptap": 6000, "zh_weibo": 2000,
}
# fmt: on
AGAINST_THE_REVIEW = 0.3  # the prior odds of a clause whose polarity is opposite to its review's

_CLAUSE_ENDS = {"en": re.compile(r"[.!?;]+\s+|\n|<br />|,? but "), "zh": re.compile(r"[，。！？；,!?;\n]+|但是|不过")}
_CLAUSE_LENGTHS = {"en": (8, 110), "zh": (3, 24)}


def train_teacher(pool: pandas.DataFrame, validation: pandas.DataFrame, output: Path, precision: str) -> None:
    def short(rows: pandas.DataFrame) -> pandas.DataFrame:
        return rows[rows.text.str.len() <= rows.source.str[:2].map(LONGEST)]

    sources = balanced(short(pool[pool.source.isin(TEACHER_ROWS)])).drop_duplicates("text").groupby("source")
    rows = [own.sample(min(len(own), TEACHER_ROWS[name]), random_state=0) for name, own in sources]
    hf_sentiment.train(
        as_splits(pandas.concat([*rows, written(7000, seed=1)]), short(validation).sample(1200, random_state=0)),
        model="albert",
        encoder=ENCODER,
        epochs=1,
        batch_size=48,
        encoder_learning_rate=7e-5,
        precision=precision,
        output=output,
        resume=True,
    )


def label_clauses(pool: pandas.DataFrame, teacher: Path, precision: str) -> pandas.DataFrame:
    """Clauses with a probability for each label, from the teacher and from the label of their review."""
    parts = []
    for name, count in CLAUSES.items():
        reviews = balanced(pool[pool.source == name])
        clauses = reviews.assign(text=reviews.text.map(_CLAUSE_ENDS[name[:2]].split)).explode("text")
        clauses = clauses.assign(text=clauses.text.str.strip()).drop_duplicates("text")
        clauses = clauses[clauses.text.str.len().between(*_CLAUSE_LENGTHS[name[:2]])]
        parts.append(clauses.sample(min(count, len(clauses)), random_state=0))
    clauses = pandas.concat(parts, ignore_index=True)

    scores = open_teacher(teacher, precision).probabilities(clauses.text)
    scores[:, 0] *= np.where(clauses.label == "positive", AGAINST_THE_REVIEW, 1)
    scores[:, 2] *= np.where(clauses.label == "negative", AGAINST_THE_REVIEW, 1)
    clauses[LABELS] = scores / scores.sum(1, keepdims=True)
    return clauses.rename(columns={"label": "review_label"})


def open_teacher(folder: Path, precision: str) -> hf_sentiment.Classifier:
    teacher = hf_sentiment.load(folder)
    teacher.model.to(torch.bfloat16 if precision == "bf16" else torch.float32)
    return teacher


def as_splits(train: pandas.DataFrame, validation: pandas.DataFrame) -> dict:
    from datasets import Dataset

    splits = {"train": train, "validation": validation}
    return {name: Dataset.from_pandas(rows[["text", "label"]], preserve_index=False) for name, rows in splits.items()}
