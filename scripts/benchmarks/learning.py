"""The accuracy of the default `textcnn`: with few labels on unseen sources, and on each corpus."""

from typing import Any

import pandas
from sklearn.metrics import accuracy_score

import hf_sentiment
from benchmarks.bench import Bench, Rows
from benchmarks.no_labels import LANGUAGES, ours

LABELS = (100, 1_000)


def on_unseen_sources(bench: Bench) -> Rows:
    """A run is given the first rows of the train split and nothing else, with every default."""
    yield ["accuracy", "no labels", *(f"{count:,} labels" for count in LABELS)]
    for corpus in (name for name in bench.chosen(LANGUAGES) if bench.file(name, "train").exists()):
        train, (texts, truth) = pandas.read_parquet(bench.file(corpus, "train")), bench.rows(corpus)
        trained = [bench.model(corpus, "textcnn", train[:count], name=f"{count}-labels") for count in LABELS]
        answers = (ours(each, texts, sorted(set(truth))) for each in [hf_sentiment.load(bench.builtin), *trained])
        yield [corpus, *(f"{accuracy_score(truth, own):.1%}" for own in answers)]


def on_each_corpus(bench: Bench, name: str = "textcnn", **options: Any) -> Rows:
    yield [name, "accuracy", "macro-F1", "rarest label's F1", "trained on", "accuracy on the rest", "blanked"]
    for corpus in bench.chosen(sorted(path.name for path in bench.corpora.iterdir() if path.is_dir())):
        classifier = bench.model(corpus, "textcnn", name=name, **options)
        report = classifier.record["reports"][bench.split]
        rarest = min(report["classes"].values(), key=lambda figures: figures["rows"])
        shares = (f"{share:.1%}" for share in (report["accuracy"], report["macro_f1"], rarest["f1"]))
        rest = report["accuracy"] if not report["seen_in_training"] else report["accuracy_unseen"]
        blanked = 1 - classifier.can_read(bench.rows(corpus)[0]).mean()
        seen = f"{report['seen_in_training']:,} of {report['rows']:,}"
        yield [corpus, *shares, seen, "-" if rest is None else f"{rest:.1%}", f"{blanked:.2%}"]


def from_nothing(bench: Bench) -> Rows:
    return on_each_corpus(bench, "textcnn-from-nothing", from_model="none")
