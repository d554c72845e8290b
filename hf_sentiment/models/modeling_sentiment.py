"""The model: an encoder, the architecture's layers, a pooling and a classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput
from transformers.utils import can_return_tuple

from .configuration_sentiment import SentimentConfig
from .encoders import WindowedTransformer, WordVectors
from .layers import Convolution, Recurrent, Reweighting
from .ngrams import NgramShortcut
from .pooling import AttentionPooling, ConvolutionPooling, FinalPooling, FirstTokenPooling, MaxPooling
from .sentences import SentenceConvolutions, SentencePairs
from .sequences import is_among, keep_ends, positions, take_steps
from .tracing import Trace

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
        """The positions of the tokens that the model reads: no stop words, and the ends of an overlong review."""
        wanted = attention_mask > 0
        if self.config.stop_token_ids:
            wanted = wanted & ~is_among(input_ids, self.config.stop_token_ids, self.config.vocab_size)
        return keep_ends(positions(input_ids).expand_as(input_ids), wanted, self.config.max_tokens)

    def classify(self, states: Tensor, mask: Tensor, trace: Trace | None = None) -> Tensor:
        """The network's logits, from the encoder's output."""
        if trace and self.config.design.reads == "sentences":
            trace.leave_tokens()
        for layer in self.layers:
            if trace:
                trace.add_attention(layer, states, mask)
            states, mask = layer(states, mask)
            if trace:
                trace.add_states(states, mask)
        if trace:
            trace.add_attention(self.pooling, states, mask)
        return self.classifier(self.head(self.pooling(states, mask)))

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        """Calibrated logits: training folds the temperature and any class bias into the last weights."""
        if input_ids is None:
            input_ids = self._ids_behind(inputs_embeds)
        if attention_mask is None:
            attention_mask = torch.ne(input_ids, self.config.pad_token_id)
        places, mask = self.select_tokens(input_ids, attention_mask)
        wants_states = self.config.output_hidden_states if output_hidden_states is None else output_hidden_states
        wants_attentions = self.config.output_attentions if output_attentions is None else output_attentions
        is_traced = wants_states or wants_attentions
        trace = Trace(places, input_ids.shape[1], wants_states, wants_attentions) if is_traced else None

        input_ids = input_ids.gather(1, places)
        embeds = None if inputs_embeds is None else take_steps(inputs_embeds, places)
        states, steps = self.encoder(input_ids, mask, embeds, trace)
        logits = self.classify(states, steps, trace)
        if self.shortcut is not None:
            logits = logits + self.shortcut(input_ids, mask)
        loss = None if labels is None else F.cross_entropy(logits, labels)
        return SequenceClassifierOutput(loss=loss, logits=logits, **trace.outputs() if trace else {})

    def _ids_behind(self, embeds: Tensor | None) -> Tensor:
        """Sentence ends, stop words, scopes and n-grams go by token ids. A transformer needs only the shape."""
        if embeds is None:
            raise ValueError("Give input_ids, inputs_embeds or both.")
        if self.config.design.reads == "transformer":
            return torch.full(embeds.shape[:2], self.config.pad_token_id + 1, device=embeds.device)
        return self.encoder.nearest_ids(embeds)
