"""What a user waits for, through each interface and in each stage of training."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas
from transformers import pipeline

import hf_sentiment
from benchmarks.bench import Bench, Rows, run_command, timed

LARGE, FEW = 100_000, 1_000
HEADER = ["one review", f"{LARGE:,} reviews"]


def _many(bench: Bench) -> list[str]:
    texts = bench.rows("shopping", "train")[0]
    return [f"{texts[row % len(texts)]}{row // len(texts)}" for row in range(LARGE)]  # no two alike


def _one_at_a_time(bench: Bench, job: Callable[[str], object]) -> str:
    """The median over different reviews, since one that is repeated would stay in the processor's cache."""
    return f"{statistics.median(timed(job, text) for text in bench.rows('shopping', count=500)[0]) * 1000:.3f} ms"


def _python_and_command(bench: Bench, name: str, classifier: hf_sentiment.Classifier) -> Rows:
    many, predict = _many(bench), ("predict", classifier.folder)
    in_bulk = bench.seconds(classifier.predict, many)
    yield [f"Classifier.predict, {name}", _one_at_a_time(bench, classifier.predict), f"{in_bulk:.1f} s"]
    with tempfile.TemporaryDirectory() as scratch:
        pandas.DataFrame({"text": many}).to_csv(source := Path(scratch, "in.csv"), index=False)
        cold = bench.seconds(run_command, *predict, many[0])
        file = bench.seconds(
            run_command, *predict, "--input", source, "--output", source.with_stem("out"), "--overwrite"
        )
    yield [f"hf-sentiment predict, {name}", f"{cold:.2f} s", f"{file:.1f} s"]


def predicting(bench: Bench) -> Rows:
    yield ["shopping reviews, through", *HEADER]
    yield from _python_and_command(bench, "built-in", hf_sentiment.load(bench.builtin))
    yield from _python_and_command(bench, "trained", bench.model("shopping", "textcnn"))


def other_interfaces(bench: Bench) -> Rows:
    yield ["the built-in model, through", *HEADER]
    classifier = hf_sentiment.load(bench.builtin)
    yield ["--help", f"{bench.seconds(run_command, '--help'):.2f} s", "-"]
    yield ["Classifier.explain", _one_at_a_time(bench, classifier.explain), "-"]
    yield ["stock pipeline", _one_at_a_time(bench, pipeline("text-classification", str(classifier.folder))), "-"]
    with tempfile.TemporaryDirectory() as scratch:
        yield from _python_and_command(bench, "ONNX", hf_sentiment.load(classifier.export(Path(scratch, "onnx"))))


def training_stages(bench: Bench) -> Rows:
    """One run of the whole command, so start-up and the card count too."""
    seconds, start = {}, [part for source in bench.start.values() for part in ("--from", source)]
    with tempfile.TemporaryDirectory() as scratch:
        texts, labels = bench.rows("hotel", "train", FEW)
        pandas.DataFrame({"text": texts, "label": labels}).to_csv(few := Path(scratch, "few.csv"), index=False)
        for name, data in {"hotel": bench.corpora / "hotel", f"{FEW:,} rows of it": few}.items():
            whole = timed(run_command, "train", data, *start, "--output", Path(scratch, name))
            seconds[name] = hf_sentiment.load(Path(scratch, name)).record["seconds"] | {"whole command": whole}
    stages = list(dict.fromkeys(stage for run in seconds.values() for stage in run))
    yield ["seconds to train textcnn", *stages]
    for name, run in seconds.items():
        yield [name, *(f"{run.get(stage, 0):.1f}" for stage in stages)]
