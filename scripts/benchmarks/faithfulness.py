"""Whether explanations are true to the model: what deleting their top words costs, beside random words."""

import random
from collections.abc import Iterable

import numpy as np

import hf_sentiment
from benchmarks.bench import Bench, Rows

DELETED_SHARE = 0.2


def deletion_drops(classifier: hf_sentiment.Classifier, texts: Iterable[str]) -> tuple[float, float]:
    """The mean fall in the predicted label's score, without the top fifth of the spans and without a random fifth."""
    sample, drops = random.Random(0).sample, []
    for explanation in map(classifier.explain, texts):
        count = max(1, round(DELETED_SHARE * len(explanation.spans)))
        top = sorted(explanation.spans, key=lambda span: -span.weight)[:count]
        shortened = []
        for deleted in (top, sample(explanation.spans, count)):
            gone = {place for span in deleted for place in range(span.start, span.end)}
            shortened.append("".join(char for place, char in enumerate(explanation.text) if place not in gone))
        drops.append([explanation.score - guess.scores[explanation.label] for guess in classifier.predict(shortened)])
    top_drop, random_drop = np.mean(drops, axis=0)
    return top_drop, random_drop


def of_explanations(bench: Bench) -> Rows:
    yield ["fall in score, deleting a fifth", "reviews", "top words", "random words"]
    cases = [("hotel", "textcnn", 100), ("hotel", "bilstm-attention", 100), ("hotel", "pos-acnn-cnn", 100)]
    for corpus, name, count in [*cases, ("rt", "textcnn", 100), ("rt", "albert-bilstm-attention-cnn", 20)]:
        drops = deletion_drops(bench.model(corpus, name), bench.rows(corpus, count=count)[0])
        yield [f"{name}, {corpus}", str(count), *(f"{drop:.3f}" for drop in drops)]
