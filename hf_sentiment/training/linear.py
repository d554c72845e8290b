"""NBSVM (Wang and Manning, 2012): a linear SVM over present n-grams, each scaled by its naive Bayes log-ratio."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC


class LinearModel(NamedTuple):
    weights: np.ndarray  # [features, classes]
    bias: np.ndarray

    def logits(self, features: sparse.csr_array) -> np.ndarray:
        return features @ self.weights + self.bias


def fit_nbsvm(features: sparse.csr_array, labels: np.ndarray, classes: int, cost: float, balance: bool) -> LinearModel:
    """One SVM for each class against the rest. Two classes share one."""
    weights, bias = np.zeros((features.shape[1], classes), np.float32), np.zeros(classes, np.float32)
    present = features.sign()
    for label in [1] if classes == 2 else range(classes):
        member = labels == label
        if member.all() or not member.any() or not features.shape[1]:
            bias[label] = 1 if member.all() else -1
            continue
        inside, outside = (side.astype(np.float32) @ present + 1 for side in (member, ~member))
        ratio = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        scaled = sparse.csr_array(
            (features.data * ratio[features.indices], features.indices, features.indptr), features.shape
        )
        svm = fit_svm(scaled, member, cost, balance)
        weights[:, label], bias[label] = svm.coef_[0] * ratio, svm.intercept_[0]
    return LinearModel(weights, bias)


def fit_svm(features: sparse.csr_array, labels: np.ndarray, cost: float, balance: bool) -> LinearSVC:
    svm = LinearSVC(C=cost, class_weight="balanced" if balance else None, dual=True, tol=0.01, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return svm.fit(features, labels)
