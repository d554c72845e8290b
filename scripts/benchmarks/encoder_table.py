"""The flagship's table of encoders and depths, in docs/encoders.md. With no row named, it prints what is measured.

An interrupted row goes on from its checkpoint. Times are CPU seconds, or wall-clock seconds on a GPU.
"""

import argparse
import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from transformers import pipeline

import hf_sentiment
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.inference.pretrained import quiet_transformers
from hf_sentiment.saved.layout import read_json, write_json

FLAGSHIP = "albert-bilstm-attention-cnn"
ALBERT, BERT_CHINESE = "albert/albert-base-v2", "google-bert/bert-base-chinese"
E5 = {"encoder": "intfloat/e5-small-v2", "encoder_learning_rate": 5e-5}
MINILM = {"encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "encoder_learning_rate": 5e-5}

# A row's name starts with its corpus. A teacher is another row.
ROWS: dict[str, dict[str, Any]] = {
    "rt-albert-12": {"encoder": ALBERT},
    "rt-albert-8": {"encoder": ALBERT, "encoder_layers": 8},
    "rt-albert-6": {"encoder": ALBERT, "encoder_layers": 6},
    "rt-albert-6-taught": {"encoder": ALBERT, "encoder_layers": 6, "teacher": "rt-albert-12"},
    "rt-albert-4-taught": {"encoder": ALBERT, "encoder_layers": 4, "teacher": "rt-albert-12"},
    "rt-albert-frozen": {"encoder": ALBERT, "freeze_encoder": True},
    "rt-e5-12": E5,
    "rt-e5-6-taught": E5 | {"encoder_layers": 6, "teacher": "rt-e5-12"},
    "rt-roberta-12": {"encoder": "FacebookAI/roberta-base"},
    "hotel-bert-12": {"encoder": BERT_CHINESE},
    "hotel-bert-6": {"encoder": BERT_CHINESE, "encoder_layers": 6},
    "hotel-bert-frozen": {"encoder": BERT_CHINESE, "freeze_encoder": True},
    "hotel-minilm-12": MINILM,
    "hotel-albert-12": {"encoder": "uer/albert-base-chinese-cluecorpussmall"},
    "imdb-albert-12": {"encoder": ALBERT},
}
STOCK_ENCODERS = {"rt": ALBERT, "imdb": ALBERT, "hotel": BERT_CHINESE}
TIMED_REVIEWS = {"rt": 300, "imdb": 200, "hotel": 100}
BATCH_SIZES = (1, 8, 32)

clock = time.perf_counter if torch.cuda.is_available() else time.process_time


@dataclass(frozen=True)
class Table:
    """Its file holds {row: figures}. Several commands may add to it at once."""

    corpora: Path
    folder: Path

    def read(self) -> dict[str, dict[str, Any]]:
        return read_json(path) if (path := self.folder / "encoders.json").exists() else {}

    def add(self, row: str, figures: dict[str, Any]) -> None:
        with FileLock(self.folder / "encoders.lock"):
            rows = self.read()
            write_json(self.folder / "encoders.json", rows | {row: rows.get(row, {}) | figures})

    def train(self, row: str, changes: dict[str, Any]) -> hf_sentiment.Classifier:
        earlier, options = self.read().get(row, {}), ROWS[row] | changes
        if "accuracy" in earlier:
            return hf_sentiment.load(self.folder / row)
        if "teacher" in options:
            options["teacher"] = self.train(options["teacher"], changes).folder
        data, started = self.corpora / corpus_of(row), clock()
        try:
            classifier = hf_sentiment.train(data, model=FLAGSHIP, output=self.folder / row, resume=True, **options)
        finally:
            self.add(row, {"training_seconds": earlier.get("training_seconds", 0) + clock() - started})
        record = classifier.record
        figures = {name: record["settings"][name] for name in ("encoder", "epochs", "precision")}
        figures |= {"layers": classifier.model.config.encoder_config.num_hidden_layers, "device": record["device"]}
        figures |= {"validation": record["reports"]["validation"]["accuracy"], "threads": torch.get_num_threads()}
        self.add(row, figures | {"accuracy": record["reports"]["test"]["accuracy"]})
        return classifier

    def speed(self, classify: Callable[[list[str]], object], corpus: str) -> float:
        """Reviews a second, on test reviews in a random order, as a user's file has them."""
        texts = read_corpus(self.corpora / corpus).splits["test"]["text"].to_pylist()
        texts = random.Random(0).sample(texts, min(len(texts), TIMED_REVIEWS[corpus]))
        classify(texts[:2])
        started = clock()
        classify(texts)
        return len(texts) / (clock() - started)

    def time_stock_pipeline(self, corpus: str) -> None:
        """Over the whole base encoder, at each batch size. Its new head is untrained, which costs the same."""
        row = f"stock-{corpus}"
        if sizes := [size for size in BATCH_SIZES if str(size) not in self.read().get(row, {})]:
            with quiet_transformers():
                stock = pipeline("text-classification", model=STOCK_ENCODERS[corpus], truncation=True, max_length=512)
            for size in sizes:
                self.add(row, {str(size): self.speed(partial(stock, batch_size=size), corpus)})

    def __str__(self) -> str:
        rows = self.read()
        lines = ["| Row | Layers | Validation | Test | Training | Reviews a second, and against the stock pipeline |"]
        lines.append("|---|--:|--:|--:|--:|---|")
        for name in (name for name in ROWS if "accuracy" in rows.get(name, {})):
            row = rows[name]
            speeds = [
                f"`{corpus}` {speed:,.1f} ({speed / max(rows[f'stock-{corpus}'].values()):.1f}x)"
                for corpus in TIMED_REVIEWS
                if (speed := row.get(f"speed_on_{corpus}"))
            ]
            scores = f"{100 * row['validation']:.1f} | {100 * row['accuracy']:.1f}"
            minutes = row["training_seconds"] / 60
            lines.append(f"| `{name}` | {row['layers']} | {scores} | {minutes:.0f} min | {', '.join(speeds)} |")
        return "\n".join(lines)


def corpus_of(row: str) -> str:
    return row.split("-")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with train, validation and test Parquet")
    parser.add_argument("row", nargs="?", choices=ROWS)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--also-time", choices=TIMED_REVIEWS, help="also time the model on this corpus")
    parser.add_argument("--output", type=Path, default=Path("runs/encoders"))
    arguments = parser.parse_args()

    table = Table(arguments.corpora, arguments.output)
    if row := arguments.row:
        table.folder.mkdir(parents=True, exist_ok=True)
        classifier = table.train(row, {"epochs": arguments.epochs})
        for corpus in filter(None, (corpus_of(row), arguments.also_time)):
            table.time_stock_pipeline(corpus)
            table.add(row, {f"speed_on_{corpus}": table.speed(classifier.predict, corpus)})
    print(table)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_sentiment").setLevel(logging.INFO)
    main()
