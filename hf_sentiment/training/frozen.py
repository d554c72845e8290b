"""A frozen encoder's states, computed once and kept on disk under a digest of all that they depend on."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment._utils.progress import Progress
from hf_sentiment.errors import UserError
from hf_sentiment.inference.engine import as_read
from hf_sentiment.inference.onednn import onednn_products
from hf_sentiment.inference.torch_backend import TorchBackend, token_budget
from hf_sentiment.models import SentimentForSequenceClassification as Model
from hf_sentiment.models.sequences import spread
from hf_sentiment.text.tokens import Tokens, batches_within
from hf_sentiment.training.forecast import Forecast
from hf_sentiment.training.inputs import Examples

_SPARE_BYTES = 500_000_000  # for checkpoints and the model
_LOW_PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}


@contextmanager
def encoding(model: Model, precision: str | None) -> Iterator[None]:
    model.eval()
    autocast = torch.autocast(model.device.type, _LOW_PRECISIONS.get(str(precision)), precision in _LOW_PRECISIONS)
    with torch.no_grad(), autocast, onednn_products(model):
        yield


def digest(model: Model, tokens: Tokens, *details: object) -> str:
    """Of what the encoder makes of these tokens. ALBERT's weights are the same at any depth."""
    config = model.config
    hashed = sha256(repr((config.encoder_config.to_json_string(), config.window_tokens, details)).encode())
    for array in (tokens.lengths, tokens.ids, *(weight.data.cpu().numpy() for weight in model.encoder.parameters())):
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()[:32]


class CachedStates(Examples):
    """Only one batch of them is ever in memory. Those for training are stored in half precision."""

    def __init__(
        self,
        tokens: Tokens,
        targets: np.ndarray,
        model: Model,
        folder: Path,
        precision: str | None,
        stored: torch.dtype = torch.float16,
    ) -> None:
        super().__init__(tokens, targets, None, model.device)
        self.model, self.precision, self.stored = model, precision, stored
        self.path = folder / f"{digest(model, tokens, precision, stored)}.states"
        self.lengths = model.encoder.output_lengths(torch.from_numpy(tokens.lengths)).numpy()
        self.width = model.encoder.width
        self.row_bytes = self.lengths * self.width * stored.itemsize
        self.places = self.row_bytes.cumsum() - self.row_bytes

    def write(self) -> None:
        if self.path.exists():
            return
        needed, free = self.row_bytes.sum() + _SPARE_BYTES, shutil.disk_usage(self.path.parent).free
        if needed > free:
            raise UserError(
                f"--freeze-encoder needs {needed / 1e9:.1f} GB in {self.path.parent}, and {free / 1e9:.1f} GB is "
                "free. Make room, put --cache on another disk, or lower --max-tokens."
            )
        total = int(self.lengths.sum())
        progress = Progress("Encoding", total)
        forecast = Forecast("Encoding", total, self.model.config, encodes=True, learns=False)
        with atomic_file(self.path) as file, progress, encoding(self.model, self.precision):
            for rows in batches_within(self.lengths, token_budget(self.model)):
                states, _ = self.model.encoder(*super().batch(rows)[:2])
                for row, review in zip(rows, states.to(self.stored).cpu().numpy(), strict=True):
                    file.seek(self.places[row])
                    file.write(review[: self.lengths[row]].tobytes())
                progress.advance(done := int(self.lengths[rows].sum()))
                forecast.advance(done)

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor, None]:
        content = bytearray()
        with self.path.open("rb") as file:
            for row in rows:
                file.seek(self.places[row])
                content += file.read(self.row_bytes[row])
        states = torch.frombuffer(content, dtype=self.stored).view(-1, self.width).to(self.device)
        return *spread(states.float(), self._tensor(self.lengths[rows])), None


@torch.no_grad()
def cached_logits(backend: TorchBackend, texts: list[str], folder: Path) -> np.ndarray:
    """What the backend would give, from states in full precision that other models over its encoder share."""
    model, tokens = backend.model, as_read(backend.config, backend.encode(texts))
    states = CachedStates(tokens, np.full(len(tokens), -1), model, folder, "no", torch.float32)
    states.write()
    return tokens.in_batches(lambda rows: model.classify(*states.batch(rows)[:2]).cpu().numpy(), token_budget(model))
