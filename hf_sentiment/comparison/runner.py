"""Training several models and the baselines on one split. Each finished run is kept, and never repeated."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.fields import distribute
from hf_sentiment.comparison.baselines import BASELINES, Baseline
from hf_sentiment.comparison.ranking import Comparison, Run
from hf_sentiment.data.annotate import write_table
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import label_ids, split_corpus
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation import plots
from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.layout import RECORD, read_json, write_json
from hf_sentiment.training import recipe
from hf_sentiment.training.dataset import read_unlabelled
from hf_sentiment.training.identity import first_change, identify
from hf_sentiment.training.run import train
from hf_sentiment.training.settings import Destination, Settings, Sizes

logger = logging.getLogger(__name__)

_RESULTS = "finished-runs"


def compare(
    data: Any,
    models: str | Sequence[str] | Mapping[str, Mapping[str, Any]] = ("textcnn", "bilstm-attention"),
    seeds: int = 1,
    output: str | Path = "comparison",
    **options: Any,
) -> Comparison:
    """Train each model under `seeds` seeds, and the baselines once. The other keywords are those of `train`.

    `models` holds architectures' names, or maps each name to the keywords that are its alone.
    """
    reading, settings, _, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    names = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
    extra = models if isinstance(models, Mapping) else {}
    own_options = {
        name: _options_for(name, options | {**extra.get(name, {})}) for name in names if name not in BASELINES
    }
    if seeds < 1:
        raise UserError("--seeds must be at least 1.")

    corpus = read_corpus(data, reading)
    splits = split_corpus(corpus, settings.shares, settings.seed_of_split)
    rows = {split: (table["text"].to_pylist(), label_ids(table, corpus.labels)) for split, table in splits.items()}
    scored = "test" if settings.test and "test" in splits else "validation"
    imbalanced = recipe.is_imbalanced(np.bincount(rows["train"][1]))
    results = _Results.open(Path(output).expanduser(), to.overwrite)
    nothing = corpus.unlabelled[:0]
    shared = identify(
        Settings(split_ratios=settings.shares, split_seed=settings.seed_of_split), Sizes(), corpus, nothing
    )
    results.check("data", shared | {"the scored split": scored}, binds="*")
    for name, own in own_options.items():
        _, chosen, sizes, _ = distribute(own, ReadOptions, Settings, Sizes, Destination)
        results.check(name, identify(chosen, sizes, corpus, read_unlabelled(chosen)), f"{name}-seed-*")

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
        seeding: dict[str, Any] = {"seed": seed, "split_seed": settings.seed_of_split}
        saving: dict[str, Any] = {"output": folder, "resume": not to.overwrite, "overwrite": True}
        classifier = train(data, **own_options[name] | seeding | saving)
        record = read_json(folder / RECORD)
        # Not word2vec, which the models share. The epochs' own times also count those before an interruption.
        seconds = sum(record["seconds"].get(stage, 0) for stage in ("vocabulary", "encoding", "n-grams"))
        seconds += sum(epoch["seconds"] for epoch in record["history"])
        size = sum((folder / file).stat().st_size for file in ("model.safetensors", "tokenizer.json"))
        return _timed_run(
            classifier.probabilities, rows[scored][0], record["reports"], seconds, size, record["history"]
        )

    runs = {name: [results.get(name, run_baseline, name)] for name in BASELINES}
    for seed in range(settings.seed, settings.seed + seeds):
        for name in own_options:
            runs.setdefault(name, []).append(results.get(f"{name}-seed-{seed}", run_model, name, seed))
    comparison = Comparison.rank(runs, rows[scored][1], scored, "macro_f1" if imbalanced else "accuracy")
    _save(comparison, runs, results.folder)
    return comparison


def _options_for(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Without the settings of the other family, so that one command can hold both."""
    recipe.check_architecture(name, Settings(), Sizes())
    if options.get("teacher") or options.get("from_model") not in (None, "none"):
        raise UserError("compare trains every model from the labels alone. Use `train` for --teacher and --from.")
    own = {key: value for key, value in options.items() if key not in recipe.foreign_settings(name)} | {"model": name}
    recipe.check_architecture(name, *distribute(own, ReadOptions, Settings, Sizes, Destination)[1:3])
    return own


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
    def open(cls, folder: Path, overwrite: bool) -> "_Results":
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())) and not (folder / _RESULTS).is_dir():
            raise UserError(f"{folder} already exists, and holds no comparison. Choose another --output.")
        (folder / _RESULTS).mkdir(parents=True, exist_ok=True)
        if overwrite:
            for file in (folder / _RESULTS).glob("*.run.json"):
                file.unlink()
        return cls(folder)

    def check(self, name: str, description: dict[str, str], binds: str) -> None:
        """Refuse to set new runs beside finished ones, named like `binds`, of other data or settings."""
        path = self.folder / _RESULTS / f"{name}.settings.json"
        if not any(path.parent.glob(f"{binds}.run.json")):
            write_json(path, description)
        elif change := first_change(read_json(path), description):
            raise UserError(f"{self.folder} holds another comparison: {change}. Add --overwrite, or change --output.")

    def get(self, key: str, make: Callable[..., Run], *arguments: Any) -> Run:
        path = self.folder / _RESULTS / f"{key}.run.json"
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
