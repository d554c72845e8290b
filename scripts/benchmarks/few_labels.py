"""What unlabelled reviews and a teacher add to a thousand labelled ones."""

import statistics
from typing import Any

import pandas
from datasets import Dataset, DatasetDict

import hf_sentiment
from benchmarks.bench import Bench, Rows, race

TRAIN, LABELLED, UNLABELLED = 850, 1_000, 20_000
TEACHER = {"encoder": "google-bert/bert-base-chinese", "max_tokens": 64}


def with_few_labels(bench: Bench) -> Rows:
    """Each repeat is another seed of the student, on the same rows. It starts from nothing, since the built-in
    model has learned from `shopping`."""
    yield [f"{LABELLED:,} labels of shopping", "test accuracy", "by seed"]
    train, test = (
        pandas.read_parquet(bench.corpora / "shopping" / f"{split}.parquet") for split in ("train", bench.split)
    )
    rows = train.sample(frac=1, random_state=0)[["text", "label"]]
    parts = {"train": rows[:TRAIN], "validation": rows[TRAIN:LABELLED]}
    labelled = DatasetDict({name: Dataset.from_pandas(part, preserve_index=False) for name, part in parts.items()})
    pool = rows[LABELLED : LABELLED + UNLABELLED][["text"]]
    pool = pool[~pool.text.isin(test.text)]
    teacher = bench.model("few-labels", "albert-bilstm-attention-cnn", labelled, **TEACHER)

    ways: dict[str, dict[str, Any]] = {
        "alone": {},
        "vectors": {"unlabelled": pool, "self_training": False},
        "self-trained": {"unlabelled": pool},
        "taught": {"unlabelled": pool, "teacher": teacher.folder},
    }
    for name, options in ways.items():
        accuracies = []
        for seed in range(bench.repeats):
            output = bench.models / "few-labels" / f"{name}-seed-{seed}"
            student = hf_sentiment.train(labelled, from_model="none", seed=seed, output=output, resume=True, **options)
            accuracies.append(student.evaluate(test).accuracy)
        yield [f"textcnn, {name}", f"{statistics.mean(accuracies):.2%}", " ".join(f"{each:.2%}" for each in accuracies)]
    yield ["the teacher", f"{teacher.evaluate(test).accuracy:.2%}", "-"]


def against_the_teacher(bench: Bench) -> Rows:
    """The models that `with_few_labels` keeps. The teacher is timed on a sample, as it needs minutes for them all."""
    yield ["predicting shopping", "student/s", "teacher/s", "ratio"]
    names = "taught-seed-0", "albert-bilstm-attention-cnn-seed-0"
    student, teacher = (hf_sentiment.load(bench.models / "few-labels" / name) for name in names)
    texts, sample = bench.rows("shopping")[0], 256
    slow = bench.seconds(teacher.predict, texts[:sample]) * len(texts) / sample
    yield ["textcnn", *race(len(texts), bench.seconds(student.predict, texts), slow)]
