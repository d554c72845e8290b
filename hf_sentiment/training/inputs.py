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


class Examples:
    """`offsets` are added to the network's logits: those of a shortcut that the model already has."""

    def __init__(self, tokens: Tokens, targets: np.ndarray, offsets: np.ndarray | None, device: torch.device) -> None:
        self.tokens, self.targets, self.offsets, self.device = tokens, targets, offsets, device
        self.lengths = tokens.lengths
        self.class_ids = targets if targets.ndim == 1 else targets.argmax(1)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor | None]:
        """The inputs, their mask, and the offsets."""
        ids, mask = self.tokens.padded(rows)
        offsets = None if self.offsets is None else self._tensor(self.offsets[rows])
        return self._tensor(ids), self._tensor(mask > 0), offsets

    def targets_of(self, rows: np.ndarray) -> Tensor:
        return self._tensor(self.targets[rows])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class CachedStates(Examples):
    """A frozen encoder's states, in a file of half-precision rows. Only one batch of them is ever in memory."""

    def __init__(
        self, tokens: Tokens, targets: np.ndarray, model: SentimentForSequenceClassification, path: Path
    ) -> None:
        super().__init__(tokens, targets, None, model.device)
        self.model, self.path = model, path
        self.lengths = model.encoder.output_lengths(torch.from_numpy(tokens.lengths)).numpy()
        self.width = model.encoder.width
        self.row_bytes = self.lengths * self.width * 2
        self.places = self.row_bytes.cumsum() - self.row_bytes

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
                states, _ = self.model.encoder(*super().batch(rows)[:2])
                for row, review in zip(rows, states.half().cpu().numpy(), strict=True):
                    file.seek(self.places[row])
                    file.write(review[: self.lengths[row]].tobytes())
                progress.advance(int(self.lengths[rows].sum()))

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor, None]:
        content = bytearray()
        with self.path.open("rb") as file:
            for row in rows:
                file.seek(self.places[row])
                content += file.read(self.row_bytes[row])
        states = torch.frombuffer(content, dtype=torch.float16).view(-1, self.width).to(self.device)
        return *spread(states.float(), self._tensor(self.lengths[rows])), None
