"""The splits on which the models meet: one, or one for each fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment.data.corpus import Corpus
from hf_sentiment.data.splits import cut, label_ids, split_corpus
from hf_sentiment.errors import UserError
from hf_sentiment.training.settings import Settings


@dataclass(frozen=True)
class Round:
    suffix: str  # of its runs' names
    splits: dict[str, pa.Table]
    corpus: Corpus

    def rows(self, split: str) -> tuple[list[str], np.ndarray]:
        return self.splits[split]["text"].to_pylist(), label_ids(self.splits[split], self.corpus.labels)

    def as_dataset(self) -> Any:
        """For `train`, with the reviews whose label is blank."""
        from datasets import Dataset, DatasetDict

        train = pa.concat_tables([self.splits["train"], self.corpus.unlabelled], promote_options="default")
        return DatasetDict({name: Dataset(rows) for name, rows in (self.splits | {"train": train}).items()})


def plan_rounds(corpus: Corpus, settings: Settings, folds: int | None) -> list[Round]:
    """Each fold is the test split once, and validation is cut from the rest. The data's own test split stays unread."""
    splits = split_corpus(corpus, settings.shares, settings.seed_of_split)
    if not folds:
        return [Round("", splits, corpus)]
    if not settings.test:
        raise UserError("--folds scores every fold as a test split. Leave out --no-test.")
    rows = pa.concat_tables(table for name, table in corpus.splits.items() if name != "test")
    parts = cut(rows, corpus.labels, {f"fold-{number + 1}": 1 for number in range(folds)}, settings.seed_of_split)
    rounds = []
    for name, test in parts.items():
        rest = replace(corpus, splits={"train": pa.concat_tables(parts[other] for other in parts if other != name)})
        splits = split_corpus(rest, settings.shares, settings.seed_of_split)
        rounds.append(Round(f"-{name}", splits | {"test": test}, corpus))
    return rounds
