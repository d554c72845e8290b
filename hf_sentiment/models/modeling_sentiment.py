"""The model: an encoder, the architecture's layers, a pooling and a classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from .configuration_sentiment import SentimentConfig
from .encoders import WindowedTransformer, WordVectors
from .layers import Convolution, Recurrent, Reweighting
from .ngrams import NgramShortcut
from .pooling import AttentionPooling, ConvolutionPooling, FinalPooling, FirstTokenPooling, MaxPooling
from .sentences import SentenceConvolutions, SentencePairs
from .sequences import is_among, keep_ends

LAYERS: dict[str, Callable[[SentimentConfig, int], Any]] = {
    "convolution": Convolution,
    "lstm": partial(Recurrent, directions=1),
    "bilstm": partial(Recurrent, directions=2),
    "reweighting": Reweighting,
    "sentence-cnn": SentenceConvolutions,
    "sentence-pairs": partial(SentencePairs, positioned=False),
    "positioned-pairs": partial(SentencePairs, positioned=True),
}
POOLINGS: dict[str, Callable[[SentimentConfig, int], Any]] = {
    "max": MaxPooling,
    "convolutions": ConvolutionPooling,
    "final": FinalPooling,
    "attention": AttentionPooling,
    "first": FirstTokenPooling,
}


class SentimentForSequenceClassification(PreTrainedModel):
    config_class = SentimentConfig
    _supports_sdpa = True
    accepts_loss_kwargs = False  # the loss is a plain mean, which Trainer must scale when it accumulates

    def __init__(self, config: SentimentConfig) -> None:
        super().__init__(config)
        design = config.design
        self.encoder: Any = WindowedTransformer(config) if design.reads == "transformer" else WordVectors(config)
        self.layers = nn.ModuleList()
        width = self.encoder.width
        for name in design.layers:
            layer = LAYERS[name](config, width)
            self.layers.append(layer)
            width = layer.width
        self.pooling = POOLINGS[design.pooling](config, width)
        width = self.pooling.width
        hidden = [nn.Linear(width, config.head_size), nn.ReLU()] if config.head_size else []
        self.head = nn.Sequential(nn.Dropout(config.dropout), *hidden)
        self.classifier = nn.Linear(config.head_size or width, config.num_labels)
        self.shortcut = NgramShortcut(config) if config.ngram_slots else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own initial values suit these small layers; a transformer's 0.02 stalls them.
        if isinstance(module, nn.Linear | nn.Conv1d | nn.Embedding | nn.LSTM | NgramShortcut):
            module.reset_parameters()
        if isinstance(module, nn.LSTM) and not getattr(module.bias_hh_l0, "_is_hf_initialized", False):
            # An open forget gate lets gradients reach early words.
            module.get_parameter("bias_hh_l0").data.chunk(4)[1].fill_(1.0)

    def get_input_embeddings(self) -> nn.Embedding:
        if self.config.design.reads == "transformer":
            return self.encoder.transformer.get_input_embeddings()
        return self.encoder.vectors

    def set_input_embeddings(self, value: nn.Module) -> None:
        if self.config.design.reads == "transformer":
            self.encoder.transformer.set_input_embeddings(value)
        else:
            self.encoder.vectors = value

    def select_tokens(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        """The tokens that the model reads: no stop words, and the start and end of an overlong review."""
        wanted = attention_mask > 0
        if self.config.stop_token_ids:
            wanted = wanted & ~is_among(input_ids, self.config.stop_token_ids, self.config.vocab_size)
        return keep_ends(input_ids, wanted, self.config.max_tokens)

    def classify(self, states: Tensor, mask: Tensor) -> Tensor:
        """The network's logits, from the encoder's output."""
        for layer in self.layers:
            states, mask = layer(states, mask)
        return self.classifier(self.head(self.pooling(states, mask)))

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, labels: Tensor | None = None, **kwargs: Any
    ) -> SequenceClassifierOutput:
        """Calibrated logits: training folds the temperature and any class bias into the last weights."""
        if attention_mask is None:
            attention_mask = torch.ne(input_ids, self.config.pad_token_id)
        input_ids, mask = self.select_tokens(input_ids, attention_mask)
        logits = self.classify(*self.encoder(input_ids, mask))
        if self.shortcut is not None:
            logits = logits + self.shortcut(input_ids, mask)
        loss = None if labels is None else F.cross_entropy(logits, labels)
        return SequenceClassifierOutput(loss=loss, logits=logits)
