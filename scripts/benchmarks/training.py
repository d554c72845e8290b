"""An epoch of training, against plain PyTorch and transformers' Trainer."""

import statistics
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pandas
import torch
from datasets import Dataset, DatasetDict
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from transformers import AlbertForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

import hf_sentiment
from benchmarks.bench import Bench, Rows, race
from hf_sentiment.training.recipe import DEFAULT_ENCODERS

BATCH = 32
PEER_BATCHES = 20  # an even sample of its epoch, which takes minutes in full


class PlainCnn(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.vectors = nn.Embedding(config.vocab_size, config.embedding_size)
        sizes = config.kernel_sizes
        self.convolutions = nn.ModuleList(nn.Conv1d(config.embedding_size, config.filters, size) for size in sizes)
        self.head = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(len(sizes) * config.filters, 2))

    def forward(self, ids: Tensor, lengths: list[int]) -> Tensor:
        words = self.vectors(ids).transpose(1, 2)
        return self.head(torch.cat([each(words).relu().max(2).values for each in self.convolutions], dim=1))


class PlainAttentionLstm(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        width = 2 * config.lstm_size
        self.vectors = nn.Embedding(config.vocab_size, config.embedding_size)
        self.lstm = nn.LSTM(config.embedding_size, config.lstm_size, bidirectional=True)
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
        self.head = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(width, 2))

    def forward(self, ids: Tensor, lengths: list[int]) -> Tensor:
        packed = pack_padded_sequence(self.vectors(ids), lengths, batch_first=True, enforce_sorted=False)
        states = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]
        return self.head((self.score(states).softmax(1) * states).sum(1))


def plain_epoch(model: nn.Module, rows: list[list[int]], labels: Tensor) -> None:
    optimiser = torch.optim.Adam(model.parameters())
    for batch in torch.randperm(len(rows)).split(BATCH):
        ids = [torch.tensor(rows[row]) for row in batch]
        logits = model(pad_sequence(ids, batch_first=True), [len(row) for row in ids])
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels[batch]).backward()
        optimiser.step()


def our_epochs(data: Any, **options: Any) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        record = hf_sentiment.train(data, output=Path(scratch, "model"), test=False, **options).record
    return [epoch["seconds"] for epoch in record["history"]]


def against_plain_pytorch(bench: Bench, architecture: str) -> Rows:
    """From nothing, so that both sides have the vocabulary and the layers of the run's own model."""
    yield ["an epoch of hotel", "ours/s", "plain/s", "ratio"]
    texts, labels = bench.rows("hotel", "train")
    plain, sample = PlainCnn if architecture == "textcnn" else PlainAttentionLstm, PEER_BATCHES * BATCH
    options = {"model": architecture, "from_model": "none", "word2vec": "none", "batch_size": BATCH, "test": False}
    for recipe in ("plain", "default"):
        with tempfile.TemporaryDirectory() as scratch:
            choices = {"recipe": recipe, "epochs": bench.repeats + 1, "output": Path(scratch, "model")}
            saved = hf_sentiment.train(bench.corpora / "hotel", **options, **choices)
            # The first epoch is left out: in the default recipe it is faster, having less of the adversarial pass.
            ours = statistics.median(epoch["seconds"] for epoch in saved.record["history"][1:])
        rows = saved.tokenizer(texts[:sample])["input_ids"]
        ids = torch.tensor([saved.labels.index(label) for label in labels])
        peer = bench.seconds(plain_epoch, plain(saved.model.config), rows, ids) * len(texts) / sample
        yield [f"{architecture}, {recipe} recipe", *race(len(texts), ours, peer)]


def against_trainer(bench: Bench) -> Rows:
    yield ["fine-tuning albert", "ours/s", "Trainer/s", "ratio"]
    count, batch, encoder = 16, 8, DEFAULT_ENCODERS["en"]
    texts, labels = bench.rows("imdb", "train", count)
    reviews = Dataset.from_pandas(pandas.DataFrame({"text": texts, "label": labels}))
    held_out = Dataset.from_dict({"text": ["good", "bad"], "label": sorted(set(labels))})
    options = {"model": "albert", "max_tokens": 512, "batch_size": batch, "precision": "no", "epochs": bench.repeats}
    ours = statistics.median(our_epochs(DatasetDict(train=reviews, validation=held_out), **options))

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    rows = Dataset.from_dict({**tokenizer(texts, truncation=True), "labels": [int(x == labels[0]) for x in labels]})
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):  # Trainer prints its own figures
        arguments = TrainingArguments(
            scratch, per_device_train_batch_size=batch, num_train_epochs=1, save_strategy="no"
        )
        model = AlbertForSequenceClassification.from_pretrained(encoder)
        peer = bench.seconds(lambda: Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer).train())
    yield [f"{count} imdb reviews, batches of {batch}", *race(count, ours, peer)]
