"""Measure hf_sentiment beside its peers. docs/speed.md and docs/accuracy.md have the results and the method."""

import argparse
import os
import platform
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    encoder_table,
    faithfulness,
    few_labels,
    interfaces,
    learning,
    no_labels,
    predicting,
    reporting,
    scale,
    serving,
    training,
)
from benchmarks.bench import Bench, Rows

import hf_sentiment
from hf_sentiment._utils.terminal import format_table

REPORT_RUNS = 20


def of_reports(section: Callable[[reporting.Bench], Rows], bench: Bench) -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        model = bench.builtin, hf_sentiment.load(bench.builtin)
        yield from section(reporting.Bench(bench.corpora.parent, bench.split, *model, Path(scratch), REPORT_RUNS))


def of_encoders(bench: Bench) -> Rows:
    """The rows that benchmarks/encoder_table.py has measured. Each takes up to hours, so it is run there, by name."""
    header, _, *rows = str(encoder_table.Table(bench.corpora, bench.models / "encoders")).splitlines()
    return (line.strip("| ").split(" | ") for line in [header, *rows])


SECTIONS: dict[str, Callable[[Bench], Rows]] = {
    "no-labels": no_labels.accuracy,
    "unseen": learning.on_unseen_sources,
    "corpora": learning.on_each_corpus,
    "from-nothing": learning.from_nothing,
    "faithfulness": faithfulness.of_explanations,
    "few-labels": few_labels.with_few_labels,
    "encoders": of_encoders,
    # The sections from here on are timed, and need an idle machine.
    "fasttext": predicting.against_fasttext,
    "ready-made": no_labels.speed,
    "predict": interfaces.predicting,
    "serve": serving.under_load,
    "epoch": partial(training.against_plain_pytorch, architecture="textcnn"),
    "stages": interfaces.training_stages,
    "interfaces": interfaces.other_interfaces,
    "pipeline": predicting.against_pipeline,
    "albert": predicting.against_albert,
    "lstm-epoch": partial(training.against_plain_pytorch, architecture="bilstm-attention"),
    "trainer": training.against_trainer,
    "teacher": few_labels.against_the_teacher,
    "predict-memory": scale.memory_of_predicting,
    "train-memory": scale.memory_of_training,
    "growth": scale.growth,
    **{f"report-{name}": partial(of_reports, section) for name, section in reporting.SECTIONS.items()},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with hotel, shopping, imdb and rt, each in Parquet splits")
    parser.add_argument("--unseen", type=Path, help="a folder with amazon_zh, yelp and so on; CORPORA/../unseen")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--sets", nargs="+", help="in the sections that go through several sets, only these")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--builtin", default="builtin", help="a model to stand in for the built-in one")
    parser.add_argument(
        "--models", type=Path, default=Path("runs"), help="keeps trained models and the peers' answers between runs"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--load-seconds", type=float, default=30, help="of the load on `serve`")
    given = vars(parser.parse_args())

    sections = given.pop("only")
    bench = Bench(**given | {"unseen": given["unseen"] or given["corpora"].parent / "unseen"})
    print(f"{platform.platform()}, {os.cpu_count()} cores; {bench.split} splits; the median of {bench.repeats} runs")
    for name in sections:
        started = time.perf_counter()
        header, *rows = SECTIONS[name](bench)
        print(f"\n{name}, in {time.perf_counter() - started:.0f} s\n{format_table(header, rows)}", flush=True)


if __name__ == "__main__":
    main()
