"""Everything that can be set about a training run. A setting left at None is the recipe's to choose."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from hf_sentiment._utils.fields import check_limits, flag, option
from hf_sentiment._utils.hub_ids import public_name
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError

NOTHING = "none"  # as --from

_SOURCES = ("encoder", "vectors", "from_model", "teacher", "unlabelled", "stop_words")


@dataclass(frozen=True, kw_only=True)
class Destination:
    """Where a run is written. None of this changes the model."""

    output: str | Path | None = option(
        None, "Folder for the model. By default a new one, named after the architecture."
    )
    overwrite: bool = option(False, "Replace a model or an unfinished run in that folder.")
    resume: bool = option(False, "Go on from the last checkpoint of an interrupted run.")
    checkpoint_minutes: float = option(5.0, "Time between checkpoints, beside the one after each epoch.", minimum=0)
    cache: str | Path | None = option(None, "Folder that keeps a frozen encoder's states for other runs.")
    device: Literal["auto", "cpu"] = option("auto", "auto uses CUDA or Apple's MPS where there is one.")
    report_to: str | None = option(None, "Log to Accelerate's trackers, such as tensorboard, in runs/ by the output.")
    on_epoch: Callable[[dict[str, Any]], object] | None = None  # gets each epoch's figures; for Python alone

    def __post_init__(self) -> None:
        check_limits(self)


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """The shape of the network. Each is a field of the model's config, which holds the default."""

    max_tokens: int | None = option(
        None, "A longer review keeps its start and its end. 2,048 for an encoder.", minimum=4
    )
    window_tokens: int | None = option(None, "Tokens that a transformer reads at once.", minimum=4)
    embedding_size: int | None = option(None, "Width of trained word vectors.", minimum=1)
    kernel_sizes: str | Sequence[int] | None = option(None, "Widths of the parallel convolutions, as 3,4,5.")
    filters: int | None = option(None, "Filters of each of those widths.", minimum=1)
    pooling_bins: int | None = option(None, "Equal parts of the review, each with its own maximum.", minimum=1)
    phrase_width: int | None = option(None, "Width of the one convolution of C-LSTM and ACNN.", minimum=1)
    phrase_filters: int | None = option(None, "Filters of that convolution.", minimum=1)
    lstm_size: int | None = option(None, "Units of an LSTM, in each direction.", minimum=1)
    lstm_layers: int | None = option(None, "Stacked LSTM layers.", minimum=1)
    lstm_merge: Literal["concat", "sum"] | None = option(None, "sum adds up the directions and the layers.")
    attention: Literal["context", "tanh", "query"] | None = option(None, "How attention scores a word.")
    head_size: int | None = option(None, "Units of a hidden layer before the classifier; 0 for none.", minimum=0)
    sentence_tokens: int | None = option(None, "A longer sentence is cut into several.", minimum=2)
    dropout: float | None = option(None, "Dropout before the classifier and between LSTMs.", minimum=0, maximum=0.99)

    def __post_init__(self) -> None:
        check_limits(self)
        if self.kernel_sizes is not None:
            widths = _numbers("kernel_sizes", self.kernel_sizes, example="3,4,5")
            if any(width < 1 or width % 1 for width in widths):
                raise UserError("--kernel-sizes takes whole numbers from 1, as 3,4,5.")
            object.__setattr__(self, "kernel_sizes", tuple(map(int, widths)))

    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What is trained, on what, and how."""

    model: str | None = option(None, "The architecture: textcnn by default. An unknown name lists them all.")
    recipe: Literal["default", "plain"] = option("default", "plain is the papers' Adam at a constant rate.")
    seed: int = option(0, "Seed of the split, the word vectors and the training.", minimum=0, maximum=2**32 - 1)
    split_ratios: str | Sequence[float] = option("7:2:1", "Train, validation and test shares of unsplit data.")
    split_seed: int | None = option(None, "Another seed for the split alone.", minimum=0)
    test: bool = option(True, "Score the test split. Leave it unscored while you tune.")

    license: str | None = option(None, "The licence to name on the model card, such as apache-2.0.")

    from_model: str | Path | None = option(None, "The model to start from, or none. By default, the built-in one.")
    from_revision: str | None = option(None, "Branch, tag or commit of that model, if it is on the Hub.")
    encoder: str | Path | None = option(
        None, "Pretrained encoder of the albert models. By default it follows the language."
    )
    encoder_layers: int | None = option(
        None, "Keep only the encoder's first layers. By default all, or if it is frozen, the best number.", minimum=1
    )
    freeze_encoder: bool = option(False, "Train only the layers above the encoder, which reads each text once.")
    vectors: str | Path | None = option(None, "Read word vectors from this word2vec file, text or binary.")
    word2vec: Literal["skip-gram", "cbow", "none"] | None = option(
        None, "How to train new word vectors: skip-gram by default; none is random."
    )
    freeze_vectors: bool = option(False, "Keep the word vectors as they start.")
    unlabelled: str | Any = option(None, "More reviews, without labels, to learn from.")
    unlabelled_column: str | None = option(None, "As --text-column, for those reviews.")
    unlabelled_encoding: str | None = option(None, "As --encoding, for those reviews.")
    unlabelled_sheet: str | None = option(None, "As --sheet, for those reviews.")
    unlabelled_config: str | None = option(None, "As --dataset-config, for those reviews.")
    self_training: bool | None = option(None, "With no teacher, learn the model's own guesses on those reviews.")
    teacher: str | Path | None = option(None, "A text classifier, ours or any other, whose scores to learn.")

    segmentation: Literal["words", "characters"] = option("words", "The unit of Chinese text in word-vector models.")
    max_words: int = option(100_000, "The most words in a word-vector model's vocabulary.", minimum=1)
    scopes: bool | None = option(None, "Mark the words after a negation, and around a turn such as 'but'.")
    boundaries: Literal["clauses", "sentences"] = option("clauses", "Where the sentence models cut a review.")
    clean: bool = option(False, "Remove emoji and special characters.")
    stop_words: str | Path | None = option(None, "A file of words, one a line, that a word-vector model leaves out.")
    chinese_only: bool = option(False, "Drop training reviews that are not Chinese.")

    epochs: int | None = option(None, "The most passes over the training data.", minimum=1)
    patience: int = option(4, "Stop after this many epochs with no better validation loss.", minimum=1)
    batch_size: int | None = option(None, "Reviews in a step, over all processes.", minimum=1)
    learning_rate: float | None = option(None, "Peak rate of everything but a pretrained encoder.", minimum=0)
    encoder_learning_rate: float = option(2e-5, "Peak rate of a pretrained encoder.", minimum=0)
    weight_decay: float | None = option(None, "AdamW's decay of the weights.", minimum=0)
    token_dropout: float | None = option(None, "Share of word vectors blanked in training.", minimum=0, maximum=0.99)
    adversarial: float | None = option(None, "Adversarial nudge to a review, in word-vector lengths.", minimum=0)
    shortcut: bool | None = option(None, "Add a linear n-gram model to a word-vector model's logits.")
    balance: bool | None = option(None, "Weight rare classes, and shift the scores for the best macro-F1.")
    precision: Literal["no", "bf16", "fp16"] | None = option(None, "Mixed precision. By default, where encoders gain.")

    def __post_init__(self) -> None:
        check_limits(self)
        object.__setattr__(self, "split_ratios", self.shares)

    @property
    def shares(self) -> tuple[float, ...]:
        return _numbers("split_ratios", self.split_ratios, example="7:2:1")

    @property
    def seed_of_split(self) -> int:
        return self.seed if self.split_seed is None else self.split_seed

    def published(self) -> dict[str, Any]:
        """As plain values, with no local path."""
        values = vars(self)
        return values | {name: public_name(values[name]) for name in _SOURCES if values[name] is not None}


@dataclass(frozen=True, kw_only=True)
class TrainOptions(ReadOptions, Sizes, Settings, Destination):
    """The keywords of `train`, as editors and type checkers see them."""


def _numbers(name: str, given: str | Sequence[float], example: str) -> tuple[float, ...]:
    try:
        if numbers := tuple(map(float, re.split("[,:]", given) if isinstance(given, str) else given)):
            return numbers
    except (TypeError, ValueError):
        pass
    raise UserError(f"{flag(name)} takes numbers, as {example}, not {given!r}.")
