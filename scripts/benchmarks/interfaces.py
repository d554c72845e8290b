"""What a user waits for, through each interface and in each stage of training."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas
from transformers import pipeline

import hf_sentiment
from benchmarks.bench import Bench, Rows, timed
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.demo.digest import digest_file

LARGE = 100_000


def run_command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "hf_sentiment", *map(str, arguments)], check=True, capture_output=True)


def each_interface(bench: Bench) -> Rows:
    yield ["textcnn of shopping, through", "one review", f"{LARGE:,} reviews"]
    classifier, one = bench.model("shopping", "textcnn"), "质量不错，物流也很快，就是包装差了点。"
    texts = bench.rows("shopping", "train")[0]
    many = [f"{texts[row % len(texts)]}{row // len(texts)}" for row in range(LARGE)]  # no two alike

    def warm(job: object) -> str:
        return f"{statistics.median(timed(job, one) for _ in range(200)) * 1000:.2f} ms"

    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        pandas.DataFrame({"text": many}).to_csv(source, index=False)
        exported = hf_sentiment.load(classifier.export(Path(scratch, "onnx")))
        yield ["--help", f"{bench.seconds(run_command, '--help'):.2f} s", "-"]
        for name, model in {"": classifier, ", ONNX": exported}.items():
            yield [f"Classifier.predict{name}", warm(model.predict), f"{bench.seconds(model.predict, many):.1f} s"]
            cold = bench.seconds(run_command, "predict", model.folder, one)
            file = bench.seconds(
                run_command, "predict", model.folder, "--input", source, "--output", output, "--overwrite"
            )
            yield [f"hf-sentiment predict{name}", f"{cold:.2f} s", f"{file:.1f} s"]
        yield ["stock pipeline", warm(pipeline("text-classification", str(classifier.folder))), "-"]
        yield ["Classifier.explain", warm(classifier.explain), "-"]

        def upload() -> None:
            output.unlink()
            digest_file(classifier, source, output, ReadOptions())

        yield ["the demo's file tab", "-", f"{bench.seconds(upload):.1f} s"]


def training_stages(bench: Bench) -> Rows:
    """One run of the whole command, so start-up and the card count too."""
    stages = ["reading", "vocabulary", "word2vec", "epochs", "n-grams", "saving", "scoring"]
    yield ["seconds to train textcnn", *stages, "whole command"]
    with tempfile.TemporaryDirectory() as scratch:
        whole = timed(run_command, "train", bench.corpora / "hotel", "--output", Path(scratch, "model"))
        record = hf_sentiment.load(Path(scratch, "model")).record
    yield ["hotel", *(f"{record['seconds'][stage]:.1f}" for stage in stages), f"{whole:.1f}"]
