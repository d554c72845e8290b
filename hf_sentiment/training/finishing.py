"""The work after the loop: the shortcut, calibration, the reports, and the model's folder."""

import platform
import shutil
from dataclasses import fields
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.classifier import load
from hf_sentiment.data.splits import text_keys
from hf_sentiment.evaluation.calibration import calibrate, calibrated_loss, fit_scales
from hf_sentiment.evaluation.evaluating import label_ids, score_texts
from hf_sentiment.evaluation.report import Report
from hf_sentiment.inference.backend import softmax
from hf_sentiment.inference.folded import shortcut_logits
from hf_sentiment.inference.pretrained import load_tokenizer
from hf_sentiment.inference.torch_backend import OwnBackend, as_read_by
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.saved.layout import RECORD, SEEN_TEXTS, write_json
from hf_sentiment.text.lexicon import spell_tokens
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.loop import State
from hf_sentiment.training.material import Material
from hf_sentiment.training.preparing import Prepared
from hf_sentiment.training.settings import Settings, Sizes
from hf_sentiment.training.shortcut import MAX_TOKENS, NgramModel, Ngrams, fit_ngram_model, install_shortcut

_LIBRARIES = ("hf-sentiment", "torch", "transformers", "tokenizers", "accelerate")


def finish(
    folder: Path, prepared: Prepared, material: Material, state: State, settings: Settings, watch: Stopwatch
) -> dict[str, Any]:
    """Write the finished model to `folder`, and return its record."""
    device = prepared.model.device
    model = prepared.model.cpu().eval()  # which also parts the LSTM weights that cuDNN keeps in one block
    labels, answers, rows = material.labels, prepared.validation_labels, np.arange(len(prepared.tokens))
    train, unlabelled, validation = map(prepared.tokens.take, np.split(rows, [len(prepared.targets), -len(answers)]))
    balance = bool(settings.balance)
    with watch("n-grams"):
        spellings = spell_tokens(Tokenizer.from_file(str(prepared.folder / "tokenizer.json")))
        features = Ngrams(spellings, model.config.ngram_order)
        fit = partial(
            fit_ngram_model, features, validation=validation, answers=answers, classes=len(labels), balance=balance
        )
        ngrams = for_shortcut = fit(train, material.class_ids)
        room = MAX_TOKENS - len(train.ids)  # no label gives way
        pool = unlabelled.take(np.flatnonzero(unlabelled.lengths.cumsum() <= room))
        if settings.shortcut and len(pool):
            guesses = _joint_guesses(prepared, ngrams, pool, validation)
            refitted = fit(Tokens.join([train, pool]), np.concatenate([material.class_ids, guesses]))
            # Guesses on reviews of another kind mislead, so validation decides.
            for_shortcut = min(ngrams, refitted, key=lambda each: calibrated_loss(each.logits(validation), answers))
    assert state.best_logits is not None
    logits, calibration = _calibrate(model, state.best_logits.numpy(), for_shortcut, validation, answers, settings)

    with watch("saving"):
        shutil.rmtree(folder, ignore_errors=True)
        model.save_pretrained(folder)
        for file in prepared.folder.glob("tokenizer*"):
            shutil.copy(file, folder)
        keys = {name: text_keys(split["text"]) for name, split in material.splits.items() if name != "train"}
        learned = np.union1d(text_keys(material.texts[: len(train) + len(unlabelled)]), material.inherited)
        np.save(folder / SEEN_TEXTS, np.union1d(learned, keys["validation"]))

    def report(probabilities: np.ndarray, split: str) -> dict[str, Any]:
        answers = label_ids(material.splits[split], labels)
        seen = int(np.isin(keys[split], learned).sum())
        return Report.compute(
            probabilities, answers, labels, split, measure=material.measure, seen_in_training=seen
        ).to_dict()

    with watch("scoring"):
        linear = ngrams.logits(validation)
        linear_scale, linear_bias = calibrate(linear, answers, balance)
        reports = {"validation": report(softmax(logits), "validation")}
        baseline = {"validation": report(softmax(linear * linear_scale + linear_bias), "validation")}
        if settings.test and "test" in material.splits:
            # From the saved folder, so that the figure is that of the model which users get.
            saved, texts = load(folder, device=str(device)), material.splits["test"]["text"]
            reports["test"] = report(score_texts(saved, texts, "Scoring the test split"), "test")
            linear = ngrams.logits(as_read_by(model, saved.backend.encode(texts.to_pylist())))
            baseline["test"] = report(softmax(linear * linear_scale + linear_bias), "test")

    record = {
        "settings": settings.published(),
        "sizes": {size.name: getattr(model.config, size.name) for size in fields(Sizes)},
        "parameters": sum(weight.numel() for name, weight in model.named_parameters() if "shortcut" not in name),
        "data": material.facts,
        "history": state.history,
        "best_epoch": state.best_epoch,
        "calibration": calibration,
        "reports": reports,
        "baseline": baseline,
        "seconds": watch.seconds,
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
    }
    write_json(folder / RECORD, record)
    return record


def _joint_guesses(prepared: Prepared, ngrams: NgramModel, pool: Tokens, validation: Tokens) -> np.ndarray:
    """The shortcut self-trains on the labels that it and the network give together, which beat those of either."""
    sources = OwnBackend(prepared.model, load_tokenizer(prepared.folder)).logits, ngrams.logits
    scales = fit_scales([source(validation) for source in sources], prepared.validation_labels)
    return (np.stack([source(pool) for source in sources], axis=2) @ scales).argmax(1)


def _calibrate(
    model: SentimentForSequenceClassification,
    logits: np.ndarray,
    ngrams: NgramModel,
    validation: Tokens,
    answers: np.ndarray,
    settings: Settings,
) -> tuple[np.ndarray, dict[str, Any]]:
    """Fold the temperature, the shortcut and the class bias into the weights. Returns the new validation logits."""

    def shortcut() -> np.ndarray:
        return shortcut_logits(model.shortcut, validation) if model.shortcut else np.zeros_like(logits)

    share = None
    if settings.shortcut:
        # A model that is trained further still has its earlier shortcut, which counts with the network here.
        network_scale, ngram_scale = fit_scales([logits + shortcut(), ngrams.logits(validation)], answers)
        share = float(ngram_scale / network_scale)
        install_shortcut(model, ngrams, share)
        model.classifier.bias.data += torch.from_numpy(ngrams.linear.bias * share)
        logits = logits + ngrams.linear.bias * share
    logits = logits + shortcut()

    scale, bias = calibrate(logits, answers, bool(settings.balance))
    for weight in [*model.classifier.parameters(), *(model.shortcut.parameters() if model.shortcut else [])]:
        weight.data *= scale
    model.classifier.bias.data += torch.from_numpy(bias)
    class_bias = bias.tolist() if settings.balance else None
    return logits * scale + bias, {"temperature": 1 / scale, "shortcut_weight": share, "class_bias": class_bias}
