import csv
import re
from pathlib import Path

import numpy as np
import pytest

import hf_sentiment

BAD = "dirty|filthy|broken|cramped|slow|rude|awful|cold|terrible|bad|horrible|boring|no |not "
BAD += "|脏|髒|吵|坏|差|糟|烂|慢|垃圾|没有"
GOOD = "clean|great|lovely|friendly|excellent|wonderful|good|amazing|干净|乾淨|好|不错|精彩|棒"


class KeywordModel:
    """Stands in for a classifier. `answers` are the labels that it gives to bad, plain and good texts."""

    folder = Path("keywords")

    def __init__(self, labels=("negative", "neutral", "positive"), answers=None):
        self.labels, self.answers = list(labels), answers or labels

    def probabilities(self, texts):
        rows = []
        for text in map(str.lower, texts):
            bad, good = re.search(BAD, text), re.search(GOOD, text)
            answer = self.answers[0 if bad else 2 if good else 1]
            sure = 0.6 if bad and good else 0.96
            rest = (1 - sure) / (len(self.labels) - 1) if answer else 1 / len(self.labels)
            rows.append([sure if label == answer else rest for label in self.labels])
        return np.array(rows)

    def can_read(self, texts):
        return np.array([not re.search("[а-я]", text) for text in texts])


@pytest.fixture
def keywords():
    return KeywordModel


@pytest.fixture
def report(tmp_path):
    """The report on a CSV file of these reviews and other columns."""

    def make(reviews, columns=None, model=None, **options):
        table = {"review": reviews} | (columns or {})
        with (tmp_path / "reviews.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(table), *zip(*table.values(), strict=True)])
        return hf_sentiment.report(tmp_path / "reviews.csv", model or KeywordModel(), **options)

    return make
