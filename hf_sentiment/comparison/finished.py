"""A comparison's finished runs, which are kept and never repeated."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hf_sentiment.comparison.ranking import Run
from hf_sentiment.errors import UserError
from hf_sentiment.saved.layout import read_json, write_json
from hf_sentiment.training.identity import Identity, first_change

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinishedRuns:
    folder: Path

    @classmethod
    def open(cls, output: Path, overwrite: bool) -> "FinishedRuns":
        folder = output / "finished-runs"
        if output.exists() and (not output.is_dir() or any(output.iterdir())) and not folder.is_dir():
            raise UserError(f"{output} already exists, and holds no comparison. Choose another --output.")
        folder.mkdir(parents=True, exist_ok=True)
        if overwrite:
            for file in folder.glob("*.run.json"):
                file.unlink()
        return cls(folder)

    def check(self, identity: Identity, model: str | None = None) -> None:
        """Refuse to set new runs beside finished ones, of one model or of any, with other data or settings."""
        path = self.folder / f"{model or 'data'}.settings.json"
        if not any(self.folder.glob(f"{model}-seed-*.run.json" if model else "*.run.json")):
            write_json(path, identity)
        elif change := first_change(read_json(path), identity):
            output = self.folder.parent
            raise UserError(f"{output} holds another comparison: {change}. Add --overwrite, or change --output.")

    def get(self, key: str, make: Callable[..., Run], *arguments: Any) -> Run:
        path = self.folder / f"{key}.run.json"
        if not path.exists():
            logger.info("Running %s", key)
            write_json(path, asdict(make(*arguments)))
        return Run(**read_json(path))
