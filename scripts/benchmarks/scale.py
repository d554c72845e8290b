"""Memory on large files, and how time grows with the rows and with their length. Memory needs Linux."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.bench import Bench, Rows
from benchmarks.training import our_epochs
from hf_sentiment.data.annotate import write_table

# The process's own high-water mark: ru_maxrss would include what this larger one held when it forked.
_REPORT_PEAK = """
import atexit, re, pathlib
from hf_sentiment.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]))
main()
"""


def synthetic(bench: Bench, rows: int, pieces: int = 2, characters: int = 20) -> pa.Table:
    """Distinct reviews, each joined from the starts of several real ones of one label."""
    texts, labels = map(np.array, bench.rows("shopping", "train", 20_000))
    order = np.argsort(labels, kind="stable")
    starts, labels = pc.utf8_slice_codeunits(pa.array(texts[order].tolist()), 0, characters), labels[order]
    random = np.random.default_rng(0)
    first = random.integers(len(labels), size=rows)
    low, high = np.searchsorted(labels, labels, "left")[first], np.searchsorted(labels, labels, "right")[first]
    parts = [starts.take(random.integers(low, high)) for _ in range(pieces)]
    return pa.table({"text": pc.binary_join_element_wise(*parts, "。"), "label": pa.array(labels.tolist()).take(first)})


def peak_gigabytes(*arguments: object) -> str:
    done = subprocess.run([sys.executable, "-c", _REPORT_PEAK, *map(str, arguments)], check=True, capture_output=True)
    return f"{int(done.stdout.split()[-1]) * 1024 / 1e9:.2f}"


def memory_of_predicting(bench: Bench) -> Rows:
    yield ["job, with textcnn", "peak GB"]
    model, table = bench.model("shopping", "textcnn").folder, synthetic(bench, 5_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in (".csv", ".jsonl", ".parquet"):
            write_table(table, source := Path(scratch, f"in{suffix}"))
            peak = peak_gigabytes("predict", model, "--input", source, "--output", Path(scratch, f"out{suffix}"))
            yield [f"predict 5,000,000 rows of {suffix}", peak]


def memory_of_training(bench: Bench) -> Rows:
    yield ["job, with textcnn", "peak GB"]
    with tempfile.TemporaryDirectory() as scratch:
        write_table(synthetic(bench, 1_000_000), source := Path(scratch, "train.parquet"))
        options = "--epochs", 1, "--split-ratios", "98:1:1", "--output", Path(scratch, "model")
        yield ["train an epoch of 1,000,000 reviews", peak_gigabytes("train", source, *options)]


def growth(bench: Bench) -> Rows:
    yield ["time, as a multiple", "ten times the rows", "ten times the length"]
    shapes = [(300, 4), (3_000, 4), (300, 40)]
    tables = [synthetic(bench, rows, pieces).to_pandas() for rows, pieces in shapes]
    for name in ("textcnn", "bilstm-attention", "cnn-cnn", "pos-acnn-cnn"):
        classifier = bench.model("hotel", name)
        options = {"model": name, "from_model": "none", "word2vec": "none", "epochs": 2, "batch_size": 32}
        for job, (base, *larger) in {
            "predicting": [bench.seconds(classifier.predict, list(table.text)) for table in tables],
            "an epoch": [our_epochs(table, **options)[-1] for table in tables],
        }.items():
            yield [f"{name}, {job}", *(f"{seconds / base:.1f}" for seconds in larger)]
