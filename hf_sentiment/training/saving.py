"""The finished model's folder: its weights, its reports, its record and its card."""

import platform
import shutil
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.classifier import load
from hf_sentiment.evaluation.report import Report
from hf_sentiment.hub.card import write_card
from hf_sentiment.inference.pretrained import save_tokenizer
from hf_sentiment.inference.scoring import score_with_bar
from hf_sentiment.inference.torch_backend import own_logits, own_shortcut_logits
from hf_sentiment.saved.layout import RECORD, SEEN_TEXTS, write_json
from hf_sentiment.saved.record import Calibration, Reports, TrainingRecord
from hf_sentiment.saved.task import softmax
from hf_sentiment.training.dataset import Rows
from hf_sentiment.training.frozen import cached_logits
from hf_sentiment.training.job import Job
from hf_sentiment.training.plans import Fitted
from hf_sentiment.training.postprocess import postprocess
from hf_sentiment.training.settings import Sizes

_LIBRARIES = ("hf-sentiment", "torch", "transformers", "tokenizers", "accelerate")
_MOST_RECORDED_CLASSES = 50  # a confusion matrix grows with their square


def save(folder: Path, job: Job, fitted: Fitted, watch: Stopwatch) -> None:
    device, dataset = fitted.model.device, job.dataset
    model = fitted.model.cpu().eval()  # which also parts the LSTM weights that cuDNN keeps in one block
    with watch("n-grams"):
        done = None if job.plan == "corrections" else postprocess(job, fitted)

    with watch("saving"):
        shutil.rmtree(folder, ignore_errors=True)
        model.save_pretrained(folder)
        save_tokenizer(job.tokenizer, folder)
        guessed = [dataset.unlabelled.keys] if job.settings.self_training else []
        learned = np.unique(np.concatenate([dataset.train.keys, *guessed, job.inherited_texts]))
        np.save(folder / SEEN_TEXTS, np.union1d(learned, dataset.validation.keys) if dataset.validation else learned)

    kinds: dict[str, Reports] = {"reports": {}, "baseline": {}, "network": {}, "starting_point": {}}

    def report(split: str, rows: list[Rows], seen: np.ndarray, **logits: np.ndarray | None) -> None:
        answers = np.concatenate([each.class_ids for each in rows])
        is_seen = np.isin(np.concatenate([each.keys for each in rows]), seen)
        for kind, values in logits.items():
            if values is not None:
                figures = Report.compute(
                    softmax(values), answers, dataset.labels, split, is_seen, measure=dataset.measure
                )
                kinds[kind][split] = figures.to_dict()

    with watch("scoring"):
        if done is None:
            report(
                "corrected", [dataset.train], learned[:0], reports=fitted.logits, starting_point=fitted.starting_logits
            )
        else:
            report(
                "validation",
                [rows for _, rows in dataset.folds],
                learned if dataset.validation else job.inherited_texts,
                reports=done.logits,
                baseline=done.baseline_logits,
                network=done.network_logits if job.settings.shortcut else None,
                starting_point=fitted.starting_logits,
            )
        if done and job.settings.test and (test := dataset.test):
            # From the saved folder, so that the figure is that of the model which users get.
            saved = load(folder, device=str(device)).backend
            if job.settings.freeze_encoder:
                logits = cached_logits(saved.in_torch(), test.texts.to_pylist(), job.cache)
            else:
                logits = np.log(score_with_bar(saved, test.texts.to_pylist(), "Scoring the test split").clip(min=1e-30))
            alone = logits - own_shortcut_logits(model, test.tokens) + done.network_bias if model.shortcut else None
            starting = None
            if job.starts_trained:
                starting = job.relation(job.model, dataset.train)(own_logits(job.model, test.tokens))
            baseline = done.baseline(test.tokens)
            report("test", [test], learned, reports=logits, baseline=baseline, network=alone, starting_point=starting)

    unchanged: Calibration = {"temperature": 1.0, "shortcut_weight": None, "class_bias": None}
    record: TrainingRecord = {
        "settings": job.settings.published(),
        "sizes": {size.name: getattr(model.config, size.name) for size in fields(Sizes)},
        "parameters": sum(weight.numel() for name, weight in model.named_parameters() if "shortcut" not in name),
        "data": job.facts,
        "plan": job.plan,
        "from_builtin": job.from_builtin,
        "history": fitted.history,
        "best_epoch": fitted.best_epoch,
        "calibration": done.calibration if done else unchanged,
        "reports": kinds["reports"],
        "baseline": kinds["baseline"],
        "network": kinds["network"],
        "starting_point": kinds["starting_point"],
        "seconds": watch.seconds,
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
    }
    write_card(folder, record, job.settings.license)
    if len(dataset.labels) > _MOST_RECORDED_CLASSES:
        for kind, reports in kinds.items():
            for figures in reports.values():
                figures |= {"confusion": [], "classes": figures["classes"] if kind == "reports" else {}}
    write_json(folder / RECORD, record)
