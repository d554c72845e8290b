"""The cheap models that ours must beat: naive Bayes, a TF-IDF SVM and NBSVM, over 1- to 3-grams."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB

from hf_sentiment.evaluation.calibration import calibrate, calibrated_loss
from hf_sentiment.saved.task import softmax
from hf_sentiment.training.linear import LinearModel, fit_nbsvm, fit_svm

Candidates = Callable[[Any, np.ndarray, int, bool], Iterator[LinearModel]]


def _naive_bayes(features: Any, labels: np.ndarray, classes: int, balance: bool) -> Iterator[LinearModel]:
    for smoothing in (0.1, 0.3, 1.0):
        bayes = MultinomialNB(alpha=smoothing).fit(features, labels)
        yield LinearModel(bayes.feature_log_prob_.T, bayes.class_log_prior_)


def _svm(features: Any, labels: np.ndarray, classes: int, balance: bool) -> Iterator[LinearModel]:
    for cost in (0.1, 0.3, 1.0, 3.0):
        svm = fit_svm(features, labels, cost, balance)
        first = classes - len(svm.intercept_)  # of two classes, only the second has weights
        yield LinearModel(np.pad(svm.coef_.T, ((0, 0), (first, 0))), np.pad(svm.intercept_, (first, 0)))


def _nbsvm(features: Any, labels: np.ndarray, classes: int, balance: bool) -> Iterator[LinearModel]:
    return (fit_nbsvm(features, labels, classes, cost, balance) for cost in (0.003, 0.01, 0.03, 0.1))


BASELINES: dict[str, Candidates] = {"naive-bayes": _naive_bayes, "svm": _svm, "nbsvm": _nbsvm}


class Baseline:
    """Tuned and calibrated on validation, as our own models are."""

    def __init__(
        self,
        name: str,
        language: str,
        train: tuple[list[str], np.ndarray],
        validation: tuple[list[str], np.ndarray],
        balance: bool,
    ) -> None:
        units: dict[str, Any] = {"token_pattern": r"\w+(?:'\w+)?|\S"}
        if language == "zh":
            units = {"analyzer": "char", "preprocessor": lambda text: "".join(text.lower().split())}
        units |= {"ngram_range": (1, 3), "min_df": 2, "dtype": np.float32}
        self.vectoriser = (
            TfidfVectorizer(sublinear_tf=True, **units) if name == "svm" else CountVectorizer(binary=True, **units)
        )
        (texts, labels), answers = train, validation[1]
        candidates = BASELINES[name](self.vectoriser.fit_transform(texts), labels, int(labels.max()) + 1, balance)
        held_out = self.vectoriser.transform(validation[0])
        self.linear = min(candidates, key=lambda linear: calibrated_loss(linear.logits(held_out), answers))
        self.scale, self.bias = calibrate(self.linear.logits(held_out), answers, balance)

    @property
    def size(self) -> int:
        """Bytes of its weights in float32 and of its n-grams."""
        return 4 * self.linear.weights.size + sum(len(ngram.encode()) for ngram in self.vectoriser.vocabulary_)

    def probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self.linear.logits(self.vectoriser.transform(texts)) * self.scale + self.bias)
