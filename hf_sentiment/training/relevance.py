"""Which architectures each option acts on. One that would be ignored is refused."""

from collections.abc import Mapping
from typing import Any

from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.training.settings import Settings, Sizes

_WORD_VECTORS = ("words", "sentences")

# Whom the options are for, the parts of an architecture that use them, and the options.
_GROUPS = [
    (
        "the albert models",
        ("transformer",),
        "encoder encoder_layers freeze_encoder encoder_learning_rate window_tokens",
    ),
    (
        "the word-vector models",
        _WORD_VECTORS,
        "vectors word2vec freeze_vectors embedding_size segmentation max_words stop_words scopes shortcut adversarial "
        "token_dropout self_training",
    ),
    ("the models that read sentences", ("sentences",), "boundaries sentence_tokens"),
    ("models with parallel convolutions", ("convolutions",), "kernel_sizes filters pooling_bins"),
    (
        "clstm-attention and the acnn models",
        ("convolution", "sentence-pairs", "positioned-pairs"),
        "phrase_width phrase_filters",
    ),
    ("models with an LSTM", ("lstm", "bilstm"), "lstm_size lstm_layers lstm_merge"),
    ("models with attention over an LSTM", ("attention", "reweighting"), "attention"),
]


def foreign_options(architecture: str) -> dict[str, str]:
    """The options that this architecture ignores, and whom each is for."""
    design = ARCHITECTURES[architecture]
    own = {design.reads, *design.layers, design.pooling}
    return {name: users for users, parts, names in _GROUPS if own.isdisjoint(parts) for name in names.split()}


def asked_for(options: Mapping[str, Any]) -> list[str]:
    """The settings and sizes that differ from their defaults, other than by turning something off."""
    defaults = vars(Settings()) | vars(Sizes())
    return [
        name
        for name, value in options.items()
        if name in defaults and (not isinstance(value, int | float | str | None) or (value and value != defaults[name]))
    ]
