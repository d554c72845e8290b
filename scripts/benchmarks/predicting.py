"""From raw text to labels, against fastText and the stock pipeline."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import rjieba
from transformers import AlbertForSequenceClassification, AutoTokenizer, pipeline

from benchmarks.bench import Bench, Rows, on_cores, race, timed
from hf_sentiment import load
from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.training.recipe import DEFAULT_ENCODERS

IS_CHINESE = {"shopping": True, "imdb": False}

_ENGLISH_WORD = re.compile(r"[\w']+|[^\w\s]")


def segment(texts: list[str], chinese: bool) -> list[str]:
    if chinese:
        return [" ".join(rjieba.cut(text.replace("\n", " "))) for text in texts]
    return [" ".join(_ENGLISH_WORD.findall(text.lower())) for text in texts]


def train_fasttext(bench: Bench, corpus: str, path: Path) -> None:
    import fasttext

    texts, labels = bench.rows(corpus, "train")
    words = segment(texts, IS_CHINESE[corpus])
    with tempfile.TemporaryDirectory() as scratch:
        lines = (f"__label__{label} {text}\n" for label, text in zip(labels, words, strict=True))
        (file := Path(scratch, "train.txt")).write_text("".join(lines), encoding="utf-8")
        fasttext.train_supervised(str(file), wordNgrams=2, epoch=10, lr=0.5, thread=2, verbose=0).save_model(str(path))


def against_fasttext(bench: Bench) -> Rows:
    """fastText predicts on one core. The sides take turns, so that a slow spell of the machine costs both."""
    import fasttext

    def predict(peer: Any, texts: list[str], chinese: bool) -> list[str]:
        return [best.removeprefix("__label__") for (best,) in peer.predict(segment(texts, chinese))[0]]

    def confined(cores: int, job: Callable[[], object]) -> float:
        with on_cores(cores):
            return timed(job)

    yield ["textcnn", "fastText/s", "one core/s", "ratio", "two cores/s", "ratio", "our accuracy", "fastText's"]
    for corpus in bench.chosen(IS_CHINESE):
        texts, labels = bench.rows(corpus)
        model = fasttext.load_model(str(bench.kept(f"fasttext-{corpus}.bin", partial(train_fasttext, bench, corpus))))
        peer = partial(predict, model, texts, IS_CHINESE[corpus])
        for name, ours in {"trained": bench.model(corpus, "textcnn"), "built-in": load(bench.builtin)}.items():
            answers = [guess.label for guess in ours.predict(texts)], peer()
            sides = [(1, peer), (1, partial(ours.predict, texts)), (2, partial(ours.predict, texts))]
            slow, *fast = np.median([[confined(*side) for side in sides] for _ in range(bench.repeats)], axis=0)
            speeds = [cell for own in fast for cell in (f"{len(texts) / own:,.0f}", f"{slow / own:.2f}x")]
            accuracies = (f"{np.mean(np.array(own) == labels):.1%}" if name == "trained" else "-" for own in answers)
            yield [f"{corpus}, {name}", f"{len(texts) / slow:,.0f}", *speeds, *accuracies]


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
