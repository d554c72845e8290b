"""From raw text to labels, against fastText and the stock pipeline."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import rjieba
from transformers import AlbertForSequenceClassification, AutoTokenizer, pipeline

from benchmarks.bench import Bench, Rows, race, timed
from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.training.recipe import DEFAULT_ENCODERS

_ENGLISH_WORD = re.compile(r"[\w']+|[^\w\s]")


def segment(texts: list[str], chinese: bool) -> list[str]:
    if chinese:
        return [" ".join(rjieba.cut(text.replace("\n", " "))) for text in texts]
    return [" ".join(_ENGLISH_WORD.findall(text.lower())) for text in texts]


def against_fasttext(bench: Bench) -> Rows:
    import fasttext

    def predict(peer: Any, texts: list[str], chinese: bool) -> list[str]:
        return [best.removeprefix("__label__") for (best,) in peer.predict(segment(texts, chinese))[0]]

    yield ["textcnn on", "ours/s", "fastText/s", "ratio", "our accuracy", "fastText's"]
    for corpus, chinese in {"shopping": True, "imdb": False}.items():
        texts, labels = bench.rows(corpus, "train")
        with tempfile.TemporaryDirectory() as scratch:
            lines = (f"__label__{label} {text}\n" for label, text in zip(labels, segment(texts, chinese), strict=True))
            (file := Path(scratch, "train.txt")).write_text("".join(lines), encoding="utf-8")
            peer = fasttext.train_supervised(str(file), wordNgrams=2, epoch=10, lr=0.5, thread=2, verbose=0)
        ours, (texts, labels) = bench.model(corpus, "textcnn"), bench.rows(corpus)
        answers = [guess.label for guess in ours.predict(texts)], predict(peer, texts, chinese)
        speeds = race(len(texts), bench.seconds(ours.predict, texts), bench.seconds(predict, peer, texts, chinese))
        yield [corpus, *speeds, *(f"{np.mean(np.array(own) == labels):.1%}" for own in answers)]


def at_best_batch_size(bench: Bench, stock: Any, texts: list[str], sizes: tuple[int, ...]) -> tuple[float, int]:
    stock(texts[:2])
    best = min(sizes, key=lambda size: timed(stock, texts, batch_size=size))
    return bench.seconds(stock, texts, batch_size=best), best


def against_pipeline(bench: Bench) -> Rows:
    yield ["model and corpus", "ours/s", "pipeline/s", "ratio", "its batch"]
    cases = [("hotel", name) for name, design in ARCHITECTURES.items() if design.reads != "transformer"]
    for corpus, name in [*cases, ("shopping", "textcnn"), ("rt", "textcnn"), ("imdb", "textcnn")]:
        ours, texts = bench.model(corpus, name), bench.rows(corpus, count=1000)[0]
        peer, size = at_best_batch_size(bench, pipeline("text-classification", str(ours.folder)), texts, (4, 16, 64))
        yield [f"{name}, {corpus}", *race(len(texts), bench.seconds(ours.predict, texts), peer), str(size)]


def against_albert(bench: Bench) -> Rows:
    yield ["model and corpus", "ours/s", "pipeline/s", "ratio", "its batch"]
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODERS["en"])
    stock = pipeline(
        "text-classification",
        AlbertForSequenceClassification.from_pretrained(DEFAULT_ENCODERS["en"]),
        tokenizer=tokenizer,
    )
    # Speed does not depend on the weights, so a few rows of training will do.
    few = pandas.DataFrame(dict(zip(("text", "label"), bench.rows("rt", "train", 20), strict=True)))
    models = {
        name: bench.model("speed-only", name, few, epochs=1) for name in ("albert", "albert-bilstm-attention-cnn")
    }
    for corpus, count, sizes in [("rt", 64, (1, 8, 32)), ("imdb", 8, (1, 4))]:
        fitting = (text for text in bench.rows(corpus, count=200)[0] if len(tokenizer.tokenize(text)) <= 510)
        texts = list(fitting)[:count]  # so that both sides read whole reviews
        peer, size = at_best_batch_size(bench, stock, texts, sizes)
        for name, ours in models.items():
            yield [f"{name}, {corpus}", *race(count, bench.seconds(ours.predict, texts), peer), str(size)]
