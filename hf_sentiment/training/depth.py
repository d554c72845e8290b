"""How many of a frozen encoder's layers to keep. Its last ones serve its pretraining task, and can hide sentiment."""

import logging
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hf_sentiment._utils.progress import Progress
from hf_sentiment.evaluation.calibration import calibrated_loss
from hf_sentiment.inference.engine import as_read
from hf_sentiment.inference.torch_backend import token_budget
from hf_sentiment.models import SentimentForSequenceClassification as Model
from hf_sentiment.saved.layout import read_json, write_json
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.dataset import Rows
from hf_sentiment.training.frozen import digest, encoding

logger = logging.getLogger(__name__)

_TRAIN_ROWS, _VALIDATION_ROWS, _TOKENS = 800, 600, 96


def choose_depth(model: Model, train: Rows, validation: Rows, precision: str | None, folder: Path) -> int:
    """The depth at which a linear probe does best on validation. One pass over a sample serves every depth."""
    if (most := model.config.encoder_config.num_hidden_layers) == 1:
        return most
    train, validation = train.sample(_TRAIN_ROWS), validation.sample(_VALIDATION_ROWS)
    limit = {"max_tokens": min(_TOKENS, model.config.window_tokens)}
    tokens = as_read(vars(model.config) | limit, Tokens.join([train.tokens, validation.tokens]))
    path = folder / f"{digest(model, tokens, train.class_ids.tolist(), validation.class_ids.tolist(), precision)}.depth"
    if not path.exists():
        targets = np.eye(model.config.num_labels)[train.class_ids]
        probe = make_pipeline(StandardScaler(), RidgeCV(np.logspace(1, 5, 9)))
        losses = [
            calibrated_loss(probe.fit(means[: len(train)], targets).predict(means[len(train) :]), validation.class_ids)
            for means in _mean_states(model, tokens, precision)
        ]
        write_json(path, losses)
    depth = int(np.argmin(read_json(path))) + 1
    logger.info("Keeping %d of the encoder's %d layers, which did best on validation.", depth, most)
    return depth


def _mean_states(model: Model, tokens: Tokens, precision: str | None) -> np.ndarray:
    """[depths, reviews, width]"""

    def means(rows: np.ndarray) -> np.ndarray:
        ids, mask = (torch.from_numpy(array).to(model.device) for array in tokens.padded(rows))
        _, *layers = model.encoder.transformer(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        progress.advance(int(mask.sum()))
        shares = (mask / mask.sum(1, keepdim=True))[:, :, None]
        return torch.stack([(states * shares).sum(1) for states in layers], dim=1).cpu().numpy()

    with Progress("Choosing the encoder's depth", len(tokens.ids)) as progress, encoding(model, precision):
        return tokens.in_batches(means, token_budget(model)).swapaxes(0, 1)
