"""The one config of every architecture."""

from typing import Any, ClassVar

from transformers import AutoConfig, PretrainedConfig  # the spelling that transformers 4 knows too

from .architectures import ARCHITECTURES, Architecture

FORMAT_VERSION = 2


class SentimentConfig(PretrainedConfig):
    """An architecture's name and sizes. `hf-sentiment train --help` describes the sizes."""

    model_type = "hf-sentiment"
    sub_configs: ClassVar = {"encoder_config": AutoConfig}

    format_version: int = FORMAT_VERSION
    architecture: str = "textcnn"
    max_tokens: int | None = 2048  # None reads the whole text
    pad_token_id: int = 0
    vocabulary_digest: str | None = None  # ties the weights to their tokenizer
    scripts: tuple[str, ...] = ()  # those of the training texts

    encoder_config: Any = None
    window_tokens: int = 512

    vocab_size: int = 3
    embedding_size: int = 64
    stop_token_ids: tuple[int, ...] = ()
    sentence_end_ids: tuple[int, ...] = ()
    sentence_tokens: int = 24
    scopes: tuple[dict[str, Any], ...] = ()  # each with the `cues`, `stops` and `reach` of `within_scope`
    ngram_order: int = 3
    ngram_slots: int = 0  # no shortcut when 0
    spelling_width: int = 1

    kernel_sizes: tuple[int, ...] = (1, 2, 3, 4)
    filters: int = 64
    pooling_bins: int = 1
    phrase_width: int = 3
    phrase_filters: int = 128
    lstm_size: int = 64
    lstm_layers: int = 1
    lstm_merge: str = "concat"
    attention: str = "context"
    head_size: int = 0
    dropout: float = 0.3

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(f"This model has format {self.format_version}, from a later hf_sentiment. Upgrade it.")
        super().__post_init__(**kwargs)

    def __setattr__(self, name: str, value: Any) -> None:
        is_plain = name == "encoder_config" and isinstance(value, dict)  # transformers 4 calls no __post_init__
        super().__setattr__(name, AutoConfig.for_model(**value) if is_plain else value)

    def __repr__(self) -> str:
        return f"SentimentConfig {self.to_json_string(use_diff=False)}"  # transformers 4 cannot diff a None sub-config

    @property
    def design(self) -> Architecture:
        return ARCHITECTURES[self.architecture]
