"""Time hf_sentiment beside its peers, and measure its memory. docs/speed.md has the results and the method."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import faithfulness, few_labels, interfaces, predicting, scale, training
from benchmarks.bench import Bench

from hf_sentiment._utils.terminal import format_table

SECTIONS = {
    "fasttext": predicting.against_fasttext,
    "pipeline": predicting.against_pipeline,
    "albert": predicting.against_albert,
    "epoch": training.against_plain_pytorch,
    "trainer": training.against_trainer,
    "interfaces": interfaces.each_interface,
    "stages": interfaces.training_stages,
    "faithfulness": faithfulness.of_explanations,
    "few-labels": few_labels.with_few_labels,
    "teacher": few_labels.against_the_teacher,
    "predict-memory": scale.memory_of_predicting,
    "train-memory": scale.memory_of_training,
    "growth": scale.growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with hotel, shopping, imdb and rt, each in splits")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where trained models are kept between runs")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    bench = Bench(arguments.corpora, arguments.models, arguments.repeats)
    print(f"{platform.platform()}, {os.cpu_count()} cores; the median of {bench.repeats} runs")
    for name in arguments.only:
        header, *rows = SECTIONS[name](bench)
        print(f"\n{format_table(header, rows)}", flush=True)


if __name__ == "__main__":
    main()
