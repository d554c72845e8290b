"""The default and the plain recipe. They look at the data's size, language and balance, and at nothing else."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hf_sentiment._utils.fields import flag
from hf_sentiment.errors import UserError
from hf_sentiment.inference.onednn import has_native_bf16
from hf_sentiment.inference.torch_backend import choose_device
from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.saved.locating import BUILTIN, locate
from hf_sentiment.saved.saved_model import read_config
from hf_sentiment.text.vectors import has_gensim, require_gensim
from hf_sentiment.training.relevance import asked_for, foreign_options
from hf_sentiment.training.settings import NOTHING, Settings, Sizes

logger = logging.getLogger(__name__)

DEFAULT_MODEL = "textcnn"
DEFAULT_ENCODERS = {"en": "albert/albert-base-v2", "zh": "uer/albert-base-chinese-cluecorpussmall"}
IMBALANCE = 4  # from this ratio of the largest class to the smallest, macro-F1 matters more than accuracy


def may_be_transformer(settings: Settings) -> bool:
    if settings.model in ARCHITECTURES:
        return ARCHITECTURES[settings.model].reads == "transformer"
    return settings.from_model not in (None, NOTHING, BUILTIN) and is_saved_transformer(settings)


def is_saved_transformer(settings: Settings) -> bool:
    return read_config(locate(str(settings.from_model), settings.from_revision)).get("encoder_config") is not None


def check_architecture(name: str, settings: Settings, sizes: Sizes) -> None:
    """Refuse an unknown name, and any option that this architecture would ignore."""
    if name not in ARCHITECTURES:
        raise UserError(f"There is no model {name!r}. Choose one of: {', '.join(ARCHITECTURES)}.")
    foreign = foreign_options(name)
    for setting in asked_for(vars(settings) | vars(sizes)):
        if users := foreign.get(setting):
            raise UserError(f"{flag(setting)} is for {users}, not {name}. Drop it, or change --model.")
    if settings.vectors or settings.word2vec not in (None, "none"):
        require_gensim("--vectors" if settings.vectors else f"--word2vec {settings.word2vec}")
    untaught_text = settings.unlabelled is not None and not settings.teacher
    if untaught_text and ARCHITECTURES[name].reads == "transformer":
        raise UserError(f"{name} learns from --unlabelled only with a --teacher. Add one, or change --model.")


def is_imbalanced(class_counts: np.ndarray) -> bool:
    return bool(class_counts.max() >= IMBALANCE * class_counts.min())


def _epochs(rows: int, pretrained: bool, fine_tuning: bool, starts_trained: bool) -> int:
    if fine_tuning or rows >= 200_000:
        return 2
    if pretrained:
        return 6
    return 3 if starts_trained else int(np.clip(round(650 / rows**0.5), 4, 30))


def _word2vec(settings: Settings) -> str:
    if settings.freeze_vectors:  # random ones would stay random
        require_gensim("--freeze-vectors")
    if has_gensim():
        return "skip-gram"
    logger.warning("gensim is not installed, so the word vectors start at random, which may cost some accuracy.")
    return "none"


def complete(
    settings: Settings,
    language: str,
    class_counts: np.ndarray,
    device: str,
    plan: str,
    starts_trained: bool,
    has_unlabelled: bool,
) -> Settings:
    """Fill in every setting that the user left open."""
    if settings.self_training and not has_unlabelled:
        raise UserError("--self-training needs --unlabelled reviews, and no --teacher.")
    rows = int(class_counts.sum())
    pretrained = ARCHITECTURES[str(settings.model)].reads == "transformer"
    fine_tuning = pretrained and not settings.freeze_encoder
    choices: dict[str, Any] = {
        "encoder": DEFAULT_ENCODERS[language] if pretrained and not settings.from_model else None,
        "epochs": _epochs(rows, pretrained, fine_tuning, starts_trained),
        "batch_size": 16 if fine_tuning or rows < 2_000 else 32 if rows < 20_000 else 64,
        "learning_rate": 1e-3,
        "weight_decay": 0.0,
        "token_dropout": 0.0,
        "adversarial": 0.0,
        "shortcut": False,
        "scopes": False,
        "self_training": False,
        "balance": False,
        "precision": "no",
    }
    if not (pretrained or settings.from_model or settings.vectors or settings.word2vec):
        choices["word2vec"] = _word2vec(settings)
    if pretrained and device != "cpu" and torch.cuda.is_available():
        choices["precision"] = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif pretrained and choose_device(device, is_transformer=True).type == "cpu" and has_native_bf16():
        choices["precision"] = "bf16"
    if settings.recipe == "default":
        choices |= {"weight_decay": 0.01, "balance": is_imbalanced(class_counts)}
        if not pretrained:
            choices |= {"learning_rate": 3e-3, "token_dropout": 0.2, "adversarial": 0.25, "shortcut": True}
            # Guesses at a rare class are too often wrong to learn from.
            choices["self_training"] = has_unlabelled and not choices["balance"]
            if starts_trained:
                choices |= {"learning_rate": 1.5e-3, "token_dropout": 0.1, "adversarial": 0.0}
                choices["batch_size"] = max(32, choices["batch_size"])
    if plan == "corrections":
        choices |= {"epochs": 4, "batch_size": 32, "balance": False, "token_dropout": 0.0, "adversarial": 0.0}
        choices |= {"learning_rate": 2e-3, "weight_decay": 0.0}
    return replace(settings, **{name: value for name, value in choices.items() if getattr(settings, name) is None})
