"""After the network is trained: the n-gram shortcut, calibration and the class bias, all folded into the weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from hf_sentiment.evaluation.calibration import (
    calibrate,
    calibrated_loss,
    fit_class_bias,
    fit_scales,
    refine_scales,
)
from hf_sentiment.inference.torch_backend import own_logits, own_shortcut_logits
from hf_sentiment.saved.record import Calibration
from hf_sentiment.text.ngram_hashing import spell_tokens
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.job import Job
from hf_sentiment.training.plans import Fitted
from hf_sentiment.training.shortcut import MAX_TOKENS, NgramModel, fit_ngram_model, install_shortcut


@dataclass(frozen=True)
class Postprocessed:
    """The logits are calibrated, and for the held-out rows."""

    logits: np.ndarray
    calibration: Calibration
    baseline_logits: np.ndarray
    baseline: Callable[[Tokens], np.ndarray]
    network_logits: np.ndarray | None
    network_bias: np.ndarray  # added to the saved network's logits, it leaves out the shortcut's share of the bias


def postprocess(job: Job, fitted: Fitted) -> Postprocessed:
    settings, dataset, model = job.settings, job.dataset, fitted.model
    answers, balance = np.concatenate([rows.class_ids for _, rows in dataset.folds]), bool(settings.balance)
    spellings, order = spell_tokens(job.tokenizer.backend_tokenizer), model.config.ngram_order
    fit = partial(fit_ngram_model, spellings, order, len(dataset.labels), balance)

    shortcut = ngrams = fit(dataset.train, dataset.validation)
    if dataset.validation:
        shortcut_logits = baseline_logits = ngrams.logits(dataset.validation.tokens)
        if settings.shortcut and settings.self_training:
            shortcut = _self_trained(job, fitted, ngrams, fit)
            shortcut_logits = shortcut.logits(dataset.validation.tokens)
    else:
        by_fold = [fit(train, None).logits(held_out.tokens) for train, held_out in dataset.folds]
        shortcut_logits = baseline_logits = np.concatenate(by_fold)

    sources = [fitted.logits, shortcut_logits] if settings.shortcut else [fitted.logits]
    scale, *share = (refine_scales if job.starts_trained else fit_scales)(sources, answers).tolist()
    logits = np.stack(sources, axis=2) @ np.array([scale, *share])
    bias = fit_class_bias(logits, answers) if balance else np.zeros(logits.shape[1])
    logits += bias

    for weight in [*model.classifier.parameters(), *(model.shortcut.parameters() if model.shortcut else [])]:
        weight.data *= scale
    added = bias + (shortcut.linear.bias * share[0] if share else 0)
    model.classifier.bias.data += torch.from_numpy(added)
    network_logits = None
    if dataset.validation:
        network_logits = fitted.logits * scale - own_shortcut_logits(model, dataset.validation.tokens)
    if share:
        install_shortcut(model, shortcut, share[0])
    if dataset.validation:  # from the table itself, in which a few n-grams have lost their slot
        logits = network_logits + own_shortcut_logits(model, dataset.validation.tokens) + added

    linear_scale, linear_bias = calibrate(baseline_logits, answers, balance)
    return Postprocessed(
        logits,
        {
            "temperature": 1 / scale,
            "shortcut_weight": share[0] / scale if share else None,
            "class_bias": bias.tolist() if balance else None,
        },
        baseline_logits * linear_scale + linear_bias,
        lambda tokens: ngrams.logits(tokens) * linear_scale + linear_bias,
        network_logits,
        -added,
    )


def _self_trained(job: Job, fitted: Fitted, ngrams: NgramModel, fit: Callable[..., NgramModel]) -> NgramModel:
    """Fitted again with the labels that it and the network give together, which beat those of either."""
    train, validation, pool = job.dataset.train, job.dataset.validation, job.dataset.unlabelled
    assert validation is not None
    room = MAX_TOKENS - len(train.tokens.ids)  # no label gives way
    if not (pool := pool.take(np.flatnonzero(pool.tokens.lengths.cumsum() <= room))):
        return ngrams
    scales = fit_scales([fitted.logits, ngrams.logits(validation.tokens)], validation.class_ids)
    joint = np.stack([own_logits(fitted.model, pool.tokens), ngrams.logits(pool.tokens)], axis=2) @ scales
    refitted = fit(train + replace(pool, targets=joint.argmax(1)), validation)
    # Guesses on reviews of another kind mislead, so validation decides.
    return min(ngrams, refitted, key=lambda each: calibrated_loss(each.logits(validation.tokens), validation.class_ids))
