"""What a user can say about a source. This module stays light, since `--help` imports it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hf_sentiment._utils.fields import flag, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a source. Whatever is left as None is worked out from the source itself."""

    text_column: str | None = option(None, "Column that holds the reviews, by name or by number from 1.")
    label_column: str | None = option(None, "Column that holds the labels, by name or by number from 1.")
    sheet: str | None = option(None, "Sheet of a workbook, by name or by number from 1.")
    encoding: str | None = option(None, "Encoding of text files, such as utf-8, gbk or big5.")
    labels: str | Mapping[Any, Any] | None = option(
        None, "Rename (0=positive,1=negative), merge (4=good,5=good) or drop (3=) labels."
    )
    dataset_config: str | None = option(None, "Configuration of a Hub dataset that has several.")

    def flag(self, name: str) -> str:
        """The flag that sets the option `name`, for messages."""
        return flag(name)


class UnlabelledOptions(ReadOptions):
    """How to read `--unlabelled`, which has flags of its own."""

    def flag(self, name: str) -> str:
        return "--unlabelled-" + name.rpartition("_")[2]


DEFAULT_OPTIONS = ReadOptions()
