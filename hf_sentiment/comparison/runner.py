"""Training several models and the baselines on the same splits, and ranking them."""

import shutil
from dataclasses import fields
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.fields import distribute, takes_options
from hf_sentiment.comparison.arguments import CompareOptions, CompareSettings
from hf_sentiment.comparison.baselines import BASELINES
from hf_sentiment.comparison.entries import list_entries, settings_of
from hf_sentiment.comparison.finished import FinishedRuns
from hf_sentiment.comparison.ranking import Comparison, Run
from hf_sentiment.comparison.rounds import plan_rounds
from hf_sentiment.comparison.runs import run_baseline, run_model
from hf_sentiment.data.annotate import write_table
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.evaluation import plots
from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.layout import write_json
from hf_sentiment.training.dataset import read_unlabelled
from hf_sentiment.training.identity import identify
from hf_sentiment.training.recipe import is_imbalanced
from hf_sentiment.training.settings import Destination, Settings, Sizes


@takes_options(CompareOptions)
def compare(data: Any, *arguments: Any, **options: Any) -> Comparison:
    """Train each model under `seeds` seeds, and the baselines once. The other keywords are those of `train`.

    `models` holds architectures' names, or maps any name to the keywords that are its alone.

    >>> models = {"textcnn": {}, "wide": {"model": "textcnn", "filters": 256}}
    >>> print(hf_sentiment.compare("reviews.csv", models, seeds=3, output="comparison"))
    """
    own = {each.name: options.pop(each.name) for each in fields(CompareSettings) if each.name in options}
    chosen = CompareSettings(*arguments, **own)
    reading, settings, _, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    entries, output = list_entries(chosen, options), Path(chosen.output).expanduser()

    corpus = read_corpus(data, reading)
    rounds = plan_rounds(corpus, settings, chosen.folds)
    scored = "test" if settings.test and "test" in rounds[0].splits else "validation"
    imbalanced = is_imbalanced(np.bincount(rounds[0].rows("train")[1]))

    finished = FinishedRuns.open(output, to.overwrite)
    splitting = Settings(split_ratios=settings.shares, split_seed=settings.seed_of_split)
    scoring = {"the scored split": scored, "--folds": repr(chosen.folds)}
    finished.check(identify(splitting, Sizes(), corpus, corpus.unlabelled[:0]) | scoring)
    for name, entry in entries.items():
        its_settings, sizes = settings_of(entry)
        finished.check(identify(its_settings, sizes, corpus, read_unlabelled(its_settings)), name)

    runs: dict[str, list[Run]] = {name: [] for name in (*BASELINES, *entries)}
    for name, each in product(BASELINES, rounds):
        runs[name].append(finished.get(name + each.suffix, run_baseline, name, each, scored, imbalanced))
    own_cache = finished.folder / "encoder-states"
    shared = {"split_seed": settings.seed_of_split, "resume": not to.overwrite, "overwrite": True}
    shared |= {"cache": Path(to.cache or own_cache).expanduser()}
    shared |= vars(ReadOptions()) if chosen.folds else {}  # a fold has been read already
    for seed, each, name in product(range(settings.seed, settings.seed + chosen.seeds), rounds, entries):
        key, source = f"{name}-seed-{seed}{each.suffix}", each.as_dataset() if chosen.folds else data
        keywords = entries[name] | shared | {"seed": seed, "output": output / key}
        runs[name].append(finished.get(key, run_model, source, keywords, each, scored))
    shutil.rmtree(own_cache, ignore_errors=True)

    answers = np.concatenate([each.rows(scored)[1] for each in rounds])
    comparison = Comparison.rank(runs, answers, scored, "macro_f1" if imbalanced else "accuracy", len(rounds))
    _save(comparison, runs, output)
    return comparison


def _save(comparison: Comparison, runs: dict[str, list[Run]], folder: Path) -> None:
    write_json(folder / "comparison.json", comparison.to_dict())
    write_table(pa.Table.from_pylist(comparison.to_dict()["standings"]), folder / "comparison.csv", overwrite=True)
    first = {row.model: runs[row.model][0] for row in comparison.standings}
    if histories := {name: run.history for name, run in first.items() if run.history}:
        plots.plot_curves(histories, folder / "curves.png")
    reports = {name: Report(**run.reports[comparison.split]) for name, run in first.items()}
    # A model of very many classes records no matrix.
    if all(report.confusion for report in reports.values()):
        plots.plot_confusions(reports, folder / "confusion.png")
    points = {row.model: (row.reviews_per_second, getattr(row, comparison.criterion)) for row in comparison.standings}
    plots.plot_accuracy_against_speed(points, folder / "speed.png", comparison.criterion.replace("_f1", "-F1"))
