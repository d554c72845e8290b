"""Training several models and the baselines on one split. Each finished run is kept, and never repeated."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment.classifier import load
from hf_sentiment.data.annotate import write_table
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import split_corpus
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation import plots
from hf_sentiment.evaluation.baselines import BASELINES, Baseline
from hf_sentiment.evaluation.evaluating import label_ids
from hf_sentiment.evaluation.report import Report
from hf_sentiment.evaluation.standings import Comparison, Run
from hf_sentiment.layout import RECORD, read_json, write_json
from hf_sentiment.options import distribute, flag
from hf_sentiment.training import recipe
from hf_sentiment.training.material import digest
from hf_sentiment.training.run import train
from hf_sentiment.training.settings import Destination, Settings, Sizes

logger = logging.getLogger(__name__)

Labelled = tuple[list[str], np.ndarray]


def compare(
    data: Any,
    models: str | Sequence[str] = ("textcnn", "bilstm-attention"),
    seeds: int = 1,
    output: str | Path = "comparison",
    **options: Any,
) -> Comparison:
    """Train each model under `seeds` seeds, and the baselines once. The other keywords are those of `train`."""
    reading, settings, sizes, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    names = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
    own_settings = {name: _settings_for(name, settings) for name in names if name not in BASELINES}
    if seeds < 1:
        raise UserError("--seeds must be at least 1.")

    corpus = read_corpus(data, reading)
    splits = split_corpus(corpus, settings.split_ratios, settings.seed_of_split)
    rows = {split: (table["text"].to_pylist(), label_ids(table, corpus.labels)) for split, table in splits.items()}
    scored = "test" if settings.test and "test" in splits else "validation"
    imbalanced = recipe.is_imbalanced(np.bincount(rows["train"][1]))
    identity = {flag(name): repr(value) for name, value in (settings.published() | sizes.chosen()).items()}
    results = _Results.open(Path(output).expanduser(), identity | {"the data": digest(*splits.values())}, to.overwrite)

    def run_baseline(name: str) -> Run:
        started = time.perf_counter()
        baseline = Baseline(name, corpus.language, rows["train"], rows["validation"], imbalanced)
        seconds = time.perf_counter() - started
        reports = {
            split: Report.compute(
                baseline.probabilities(rows[split][0]), rows[split][1], corpus.labels, split
            ).to_dict()
            for split in {"validation", scored}
        }
        return _timed_run(baseline.probabilities, rows[scored][0], reports, seconds, baseline.size, [])

    def run_model(name: str, seed: int) -> Run:
        folder = results.folder / f"{name}-seed-{seed}"
        changes = vars(replace(own_settings[name], seed=seed)) | {"output": folder, "resume": not to.overwrite}
        finished = (folder / RECORD).exists() and not to.overwrite
        classifier = load(folder, device=to.device) if finished else train(data, **options | changes)
        record = read_json(folder / RECORD)
        seconds = sum(seconds for stage, seconds in record["seconds"].items() if stage != "scoring")
        size = sum((folder / file).stat().st_size for file in ("model.safetensors", "tokenizer.json"))
        return _timed_run(
            classifier.probabilities, rows[scored][0], record["reports"], seconds, size, record["history"]
        )

    runs = {name: [results.get(name, run_baseline, name)] for name in BASELINES}
    for seed in range(settings.seed, settings.seed + seeds):
        for name in own_settings:
            runs.setdefault(name, []).append(results.get(f"{name}-seed-{seed}", run_model, name, seed))
    comparison = Comparison.rank(runs, rows[scored][1], scored, "macro_f1" if imbalanced else "accuracy")
    _save(comparison, runs, results.folder)
    return comparison


def _settings_for(name: str, settings: Settings) -> Settings:
    """Without the settings of the other family, so that one command can hold both."""
    recipe.check_architecture(name, Settings())
    unset = {key: getattr(Settings(), key) for key in recipe.foreign_settings(name)}
    return replace(settings, model=name, split_seed=settings.seed_of_split, **unset)


def _timed_run(
    score: Callable[[list[str]], np.ndarray], texts: list[str], reports: Any, seconds: float, size: int, history: Any
) -> Run:
    started = time.perf_counter()
    predictions = score(texts).argmax(1).tolist()
    return Run(reports, predictions, seconds, len(texts) / (time.perf_counter() - started), size / 1e6, history)


@dataclass(frozen=True)
class _Results:
    folder: Path

    @classmethod
    def open(cls, folder: Path, identity: dict[str, str], overwrite: bool) -> "_Results":
        saved = folder / "runs" / "settings.json"
        if not saved.exists():
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise UserError(f"{folder} already exists, and holds no comparison. Choose another --output.")
            saved.parent.mkdir(parents=True)
            write_json(saved, identity)
        before = read_json(saved)
        if changed := sorted(key for key in before.keys() | identity.keys() if before.get(key) != identity.get(key)):
            raise UserError(f"{folder} holds a comparison in which {changed[0]} differs. Choose another --output.")
        if overwrite:
            for result in saved.parent.glob("*.run.json"):
                result.unlink()
        return cls(folder)

    def get(self, key: str, make: Callable[..., Run], *arguments: Any) -> Run:
        path = self.folder / "runs" / f"{key}.run.json"
        if not path.exists():
            logger.info("Running %s", key)
            write_json(path, asdict(make(*arguments)))
        return Run(**read_json(path))


def _save(comparison: Comparison, runs: dict[str, list[Run]], folder: Path) -> None:
    write_json(folder / "comparison.json", comparison.to_dict())
    write_table(pa.Table.from_pylist(comparison.to_dict()["standings"]), folder / "comparison.csv", overwrite=True)
    first = {row.model: runs[row.model][0] for row in comparison.standings}
    if histories := {name: run.history for name, run in first.items() if run.history}:
        plots.plot_curves(histories, folder / "curves.png")
    reports = {name: Report(**run.reports[comparison.split]) for name, run in first.items()}
    plots.plot_confusions(reports, folder / "confusion.png")
    points = {row.model: (row.reviews_per_second, getattr(row, comparison.criterion)) for row in comparison.standings}
    plots.plot_accuracy_against_speed(points, folder / "speed.png", comparison.criterion.replace("_f1", "-F1"))
