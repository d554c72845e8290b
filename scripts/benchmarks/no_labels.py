"""The built-in model beside other ready-made ones, on reviews from sources that it never saw."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.metrics import accuracy_score, f1_score
from transformers import pipeline

import hf_sentiment
from benchmarks.bench import Bench, Rows, on_cores, timed

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
LANGUAGES = {"amazon_zh": "zh", "douban": "zh", "yelp": "en", "airline": "en", "dynasent": "en"}
VADER_NEUTRAL = 0.05  # its authors' threshold


def ours(classifier: hf_sentiment.Classifier, texts: list[str], labels: list[str]) -> list[str]:
    """The likeliest of `labels`, so that a set without neutral reviews gets no neutral answer."""
    columns = [classifier.labels.index(label) for label in labels]
    return np.array(labels)[classifier.probabilities(texts)[:, columns].argmax(1)].tolist()


def snownlp(texts: list[str], labels: list[str]) -> list[str]:
    from snownlp import SnowNLP

    return ["positive" if SnowNLP(text).sentiments > 0.5 else "negative" for text in texts]


def vader(texts: list[str], labels: list[str]) -> list[str]:
    scores = np.array([_vader().polarity_scores(text)["compound"] for text in texts])
    is_neutral = (abs(scores) < VADER_NEUTRAL) & ("neutral" in labels)
    return np.where(is_neutral, "neutral", np.where(scores >= 0, "positive", "negative")).tolist()


def distilbert(texts: list[str], labels: list[str]) -> list[str]:
    """One review at a time, which on a CPU spares it all padding."""
    return [answer["label"].lower() for answer in _distilbert()(texts, truncation=True)]


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


@cache
def _distilbert() -> Any:
    return pipeline("text-classification", DISTILBERT, device="cpu")


class Peer(NamedTuple):
    predict: Callable[[list[str], list[str]], list[str]]
    language: str
    scored: int | None  # reviews of each set, chosen at random; None for all
    timed: int


PEERS = {
    "SnowNLP": Peer(snownlp, "zh", scored=None, timed=200),
    "VADER": Peer(vader, "en", scored=None, timed=500),
    "DistilBERT": Peer(distilbert, "en", scored=500, timed=50),
}


def _pairs(bench: Bench) -> list[tuple[str, str, Peer]]:
    sets = [name for name in bench.chosen(LANGUAGES) if bench.file(name).exists()]
    return [
        (corpus, name, peer) for corpus in sets for name, peer in PEERS.items() if peer.language == LANGUAGES[corpus]
    ]


def accuracy(bench: Bench) -> Rows:
    """Both sides answer the same rows. DistilBERT has no neutral class, which costs it on `dynasent`."""
    yield ["with no labels", "peer", "reviews", "measure", "built-in", "the peer"]
    classifier = hf_sentiment.load(bench.builtin)
    for corpus, name, peer in _pairs(bench):
        texts, truth = bench.rows(corpus, count=peer.scored)
        labels = sorted(set(truth))
        kept = bench.kept(f"{name}-{corpus}-{bench.split}-{len(texts)}.json", partial(_write, peer, texts, labels))
        measure, score = ("accuracy", accuracy_score) if len(labels) == 2 else ("macro-F1", _macro_f1)
        answers = ours(classifier, texts, labels), json.loads(kept.read_bytes())
        yield [corpus, name, f"{len(texts):,}", measure, *(f"{score(truth, own):.1%}" for own in answers)]


def _write(peer: Peer, texts: list[str], labels: list[str], path: Path) -> None:
    path.write_text(json.dumps(peer.predict(texts, labels)))


def _macro_f1(truth: list[str], answers: list[str]) -> float:
    return f1_score(truth, answers, average="macro")


def speed(bench: Bench) -> Rows:
    """We score the whole split, and a peer a random sample of it, once."""
    yield ["one core each", "peer", "its sample", "built-in/s", "the peer/s", "ratio"]
    classifier, threads = hf_sentiment.load(bench.builtin), torch.get_num_threads()
    torch.set_num_threads(1)
    with on_cores(1):
        for corpus, name, peer in _pairs(bench):
            texts = bench.rows(corpus)[0]
            sample = texts[: peer.timed]
            classifier.predict(texts), peer.predict(texts[-2:], [])
            own, other = (
                len(texts) / bench.seconds(classifier.predict, texts),
                len(sample) / timed(peer.predict, sample, []),
            )
            yield [corpus, name, str(len(sample)), f"{own:,.0f}", f"{other:,.1f}", f"{own / other:,.1f}x"]
    torch.set_num_threads(threads)
