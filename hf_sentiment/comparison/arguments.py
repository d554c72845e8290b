"""What can be set about a comparison, beside the options of `train`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_sentiment._utils.fields import check_limits, option
from hf_sentiment.training.settings import TrainOptions


@dataclass(frozen=True)
class CompareSettings:
    models: str | Sequence[str] | Mapping[str, Mapping[str, Any]] | None = option(
        None, "Architectures to set beside the baselines: textcnn,bilstm-attention by default."
    )
    seeds: int = option(1, "Runs of each model.", minimum=1)
    output: str | Path = option("comparison", "Folder for the models, the table and the plots.")
    folds: int | None = option(None, "Cross-validate: score each of this many parts of the data in turn.", minimum=2)

    def __post_init__(self) -> None:
        check_limits(self)


@dataclass(frozen=True)
class CompareOptions(TrainOptions, CompareSettings):
    """The arguments of `compare`, as editors and type checkers see them."""

    output: str | Path = CompareSettings.output
