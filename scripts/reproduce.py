"""Run one paper's experiment, with the paper's settings or with our defaults. docs/accuracy.md has the results."""

import argparse
import json
import logging
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas

import hf_sentiment
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.splits import split_corpus
from hf_sentiment.training.relevance import foreign_options

ALBERT_MODELS = ("albert", "albert-bilstm", "albert-cnn", "albert-bilstm-cnn", "albert-bilstm-attention-cnn")


@dataclass(frozen=True)
class Experiment:
    corpus: str
    models: dict[str, dict[str, Any]]  # each with the settings that are its alone in the paper
    settings: dict[str, Any]  # the paper's, for all its models
    deviations: list[str]
    resplit: str | None = None  # the paper's own shares of all the rows
    per: str | None = None  # one comparison for each value of this column
    breakdown: dict[str, tuple[int, int]] = field(default_factory=dict)  # ranges of words to report apart
    always: dict[str, Any] = field(default_factory=dict)  # settings under either recipe
    seeds: int = 1


PAPER_C = {"word2vec": "skip-gram", "embedding_size": 100, "clean": True, "chinese_only": True, "epochs": 10}
PAPER_C_DEVIATIONS = [
    "The paper's reviews are not public.",
    "Its stop list is not given: pass one with --set stop_words=FILE.",
    "It splits 80:20; we also hold out validation rows.",
    "It gives no sizes but that of the vectors, 100 to 300.",
]
PAPER_E_DEVIATIONS = [
    "Public Ctrip reviews, since the paper's 26,530 are not public.",
    "Attention re-weights the sequence; the paper pools it to one vector, which cannot be convolved.",
    "Sizes above the encoder are our defaults.",
]
EXPERIMENTS = {
    "A": Experiment(
        "movie",
        {
            "textcnn": {"kernel_sizes": "3", "filters": 256, "pooling_bins": 2, "head_size": 128},
            "bilstm": {"lstm_size": 512, "lstm_layers": 2, "head_size": 128},
            "bilstm-attention": {"lstm_size": 512, "attention": "query", "head_size": 256},
        },
        {"embedding_size": 50, "batch_size": 256, "dropout": 0.6, "lstm_merge": "sum", "epochs": 20},
        [
            "A quarter of the paper's training data, and the same test set.",
            "Vectors are trained on the corpus; for the paper's Wikipedia ones, pass --set vectors=FILE.",
            "The vocabulary is the words of two or more texts, not the commonest 99.9%.",
            "Attention and pooling skip padding, and there is no BatchNorm.",
        ],
    ),
    "B": Experiment(
        "imdb",
        {name: {} for name in ("textcnn", "cnn-cnn", "acnn", "pos-acnn", "pos-acnn-cnn")},
        {"word2vec": "cbow", "boundaries": "sentences", "sentence_tokens": 48, "epochs": 10},
        [
            "The paper only names cnn-cnn and acnn: their structure is our reading.",
            "Attention weights are normalised, and the convolution over pairs is padded.",
            "Sizes are our defaults.",
        ],
        resplit="7:2:1",
        breakdown={"under 140 words": (0, 139), "140 words or more": (140, 10**9)},
    ),
    "C-spam": Experiment("jd_spam", {"lstm": {}, "clstm-attention": {}}, PAPER_C, PAPER_C_DEVIATIONS),
    "C-categories": Experiment(
        "shopping",
        {"lstm": {}, "clstm-attention": {}},
        PAPER_C,
        [*PAPER_C_DEVIATIONS, "The labels are sentiment, not spam."],
        resplit="7:1:2",
        per="category",
    ),
    "D": Experiment(
        "imdb",
        {"lstm": {"lstm_size": 100, "lstm_layers": 2}, "textcnn": {"kernel_sizes": "3", "filters": 100}},
        {"embedding_size": 100, "batch_size": 64, "learning_rate": 0.01, "epochs": 10},
        ["Ten epochs, not 600.", "The epoch is chosen on validation, where the paper takes the best on test."],
    ),
    "E": Experiment(
        "hotel",
        {name: {"epochs": 10} for name in ("textcnn", "bilstm", "bilstm-cnn")} | {name: {} for name in ALBERT_MODELS},
        {"max_tokens": 512},
        [*PAPER_E_DEVIATIONS, "The encoder is frozen.", "albert-bilstm-cnn is our addition, to test the attention."],
        resplit="7:2:1",
        always={"freeze_encoder": True},
        seeds=3,
    ),
    "E-fine-tuned": Experiment(
        "hotel", {"albert": {}, "albert-bilstm-attention-cnn": {}}, {"max_tokens": 512}, PAPER_E_DEVIATIONS, "7:2:1"
    ),
}


def options_of(experiment: Experiment, model: str, as_paper: bool, changes: dict[str, Any]) -> dict[str, Any]:
    """Those that this model can use, and that the user has left alone."""
    papers = {"recipe": "plain"} | experiment.settings | experiment.models[model] if as_paper else {}
    options, left_out = experiment.always | papers, {*foreign_options(model), *changes}
    return {name: value for name, value in options.items() if name not in left_out}


def datasets_of(experiment: Experiment, folder: Path, resplit: bool) -> Iterator[tuple[str, Any]]:
    if not resplit:
        yield "", folder
        return
    rows = pandas.concat(map(pandas.read_parquet, sorted(folder.glob("*.parquet"))), ignore_index=True)
    yield from rows.groupby(experiment.per) if experiment.per else [("", rows)]


def print_breakdown(experiment: Experiment, model: Path, data: Any) -> None:
    """On the reviews that the model did not learn from."""
    classifier = hf_sentiment.load(model)
    if isinstance(data, Path):
        rows = pandas.read_parquet(data / "test.parquet")
    else:
        rows = split_corpus(read_corpus(data), classifier.record["settings"]["split_ratios"])["test"].to_pandas()
    words = rows.text.str.split().str.len()
    for name, (fewest, most) in experiment.breakdown.items():
        print(f"{model.name}, {name}: {classifier.evaluate(rows[words.between(fewest, most)]).accuracy:.1%}")


def setting(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=EXPERIMENTS)
    parser.add_argument("corpora", type=Path, help="a folder of corpora, each with train, validation and test Parquet")
    parser.add_argument("--recipe", nargs="+", choices=["paper", "default"], default=["paper", "default"])
    parser.add_argument("--models", nargs="+", help="only these of the paper's models")
    parser.add_argument("--seeds", type=int, help="runs of each model: 3 for E, and otherwise 1")
    parser.add_argument("--set", type=setting, nargs="+", default=[], metavar="NAME=VALUE", help="other settings")
    parser.add_argument("--output", type=Path, default=Path("runs/papers"))
    arguments = parser.parse_args()

    experiment = EXPERIMENTS[arguments.paper]
    deviations = experiment.deviations + [f"Changed here: {name}={value}" for name, value in arguments.set]
    print("Deviations from the paper:", textwrap.indent("\n".join(deviations), "- "), sep="\n")
    for recipe in arguments.recipe:
        as_paper = recipe == "paper"
        resplit = bool(experiment.per or (as_paper and experiment.resplit))
        changes = dict(arguments.set)
        shared = ({"split_ratios": experiment.resplit} if resplit else {}) | changes
        names = arguments.models or experiment.models
        models = {name: options_of(experiment, name, as_paper, changes) for name in names}
        for part, data in datasets_of(experiment, arguments.corpora / experiment.corpus, resplit):
            output = arguments.output / f"{arguments.paper}-{recipe}" / part
            print(f"\n{arguments.paper}, {recipe} settings, {experiment.corpus} {part}")
            print(hf_sentiment.compare(data, models, arguments.seeds or experiment.seeds, output, **shared), flush=True)
            for name in models if experiment.breakdown else ():
                print_breakdown(experiment, output / f"{name}-seed-0", data)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_sentiment").setLevel(logging.INFO)
    main()
