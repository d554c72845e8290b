"""What the training loop feeds the model: tokens, or the states that a frozen encoder made of them."""

import shutil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hf_sentiment._utils.progress import Progress
from hf_sentiment.errors import UserError
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.models.sequences import spread
from hf_sentiment.text.tokens import Tokens, batches_within

_SPARE_BYTES = 500_000_000  # for checkpoints and the model


class TokenInputs:
    def __init__(self, tokens: Tokens, device: torch.device) -> None:
        self.tokens, self.lengths, self.device = tokens, tokens.lengths, device

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        ids, mask = self.tokens.padded(rows)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(mask > 0).to(self.device)


class CachedStates:
    """A frozen encoder's states, in a file of half-precision rows. Only one batch of them is ever in memory."""

    def __init__(self, tokens: Tokens, model: SentimentForSequenceClassification, path: Path) -> None:
        self.source, self.model, self.path = TokenInputs(tokens, model.device), model, path
        self.lengths = model.encoder.output_lengths(torch.from_numpy(tokens.lengths)).numpy()
        self.width = model.encoder.width
        self.row_bytes = self.lengths * self.width * 2
        self.offsets = self.row_bytes.cumsum() - self.row_bytes

    @torch.no_grad()
    def write(self, budget: int) -> None:
        needed, free = self.row_bytes.sum() + _SPARE_BYTES, shutil.disk_usage(self.path.parent).free
        if needed > free:
            raise UserError(
                f"--freeze-encoder needs {needed / 1e9:.1f} GB beside the output folder, and {free / 1e9:.1f} GB is "
                "free. Make room, put --output on another disk, or lower --max-tokens."
            )
        self.model.eval()
        with self.path.open("wb") as file, Progress("Encoding", int(self.lengths.sum())) as progress:
            for rows in batches_within(self.lengths, budget):
                states, _ = self.model.encoder(*self.source.batch(rows))
                for row, review in zip(rows, states.half().cpu().numpy(), strict=True):
                    file.seek(self.offsets[row])
                    file.write(review[: self.lengths[row]].tobytes())
                progress.advance(int(self.lengths[rows].sum()))

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        content = bytearray()
        with self.path.open("rb") as file:
            for row in rows:
                file.seek(self.offsets[row])
                content += file.read(self.row_bytes[row])
        states = torch.frombuffer(content, dtype=torch.float16).view(-1, self.width).to(self.source.device)
        return spread(states.float(), torch.from_numpy(self.lengths[rows]).to(states.device))
