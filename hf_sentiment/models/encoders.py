"""Token ids to states: word vectors, or a pretrained transformer that reads in windows."""

import torch
from torch import Tensor, nn
from transformers import AutoModel

from .configuration_sentiment import SentimentConfig
from .sentences import number_sentences
from .sequences import is_among, positions, prefix_mask, spread, within_scope
from .tracing import Trace


class WordVectors(nn.Module):
    def __init__(self, config: SentimentConfig) -> None:
        super().__init__()
        self.config = config
        self.width = config.embedding_size
        self.vectors = nn.Embedding(config.vocab_size, self.width)
        # Added to the words after "not" or before "but", so that a narrow filter can tell what stands far from it.
        self.scope_vectors = nn.Embedding(len(config.scopes), self.width) if config.scopes else None
        # The first scope is negation's. Being linear, a reversal learnt on some words holds for all.
        self.reversal = nn.Linear(self.width, self.width, bias=False) if config.scopes else None

    def scopes(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """[batch, time, scopes]: whether each word lies in each scope."""

        def marked(ids: tuple[int, ...]) -> Tensor:
            return is_among(input_ids, ids, self.config.vocab_size) & mask

        found = [
            within_scope(marked(each["cues"]), marked(each["stops"]), each["reach"]) for each in self.config.scopes
        ]
        return torch.stack(found, dim=2)

    def number(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        ends = is_among(input_ids, self.config.sentence_end_ids, self.config.vocab_size)
        return number_sentences(ends, mask, self.config.sentence_tokens)

    def nearest_ids(self, embeds: Tensor) -> Tensor:
        """The tokens whose vectors these are, or most resemble."""
        table = self.vectors.weight.detach()
        parts = embeds.detach().flatten(0, 1).split(256)  # which bounds memory
        return torch.cat([torch.cdist(part.float(), table.float()).argmin(1) for part in parts]).view(embeds.shape[:2])

    def forward(
        self, input_ids: Tensor, mask: Tensor, embeds: Tensor | None = None, trace: Trace | None = None
    ) -> tuple[Tensor, Tensor]:
        states = self.vectors(input_ids) if embeds is None else embeds
        if self.scope_vectors is not None and self.reversal is not None:
            scopes = self.scopes(input_ids, mask).to(states.dtype)
            states = states + self.reversal(states) * scopes[:, :, :1] + scopes @ self.scope_vectors.weight
        if trace:
            trace.add_states(states, mask)
        return states, self.number(input_ids, mask) if self.config.design.reads == "sentences" else mask


class WindowedTransformer(nn.Module):
    """Reads a review in consecutive windows, each between the review's own [CLS] and [SEP], and joins their states."""

    def __init__(self, config: SentimentConfig) -> None:
        super().__init__()
        self.window = config.window_tokens
        self.width = config.encoder_config.hidden_size
        self.transformer = AutoModel.from_config(config.encoder_config)
        if hasattr(self.transformer, "pooler"):
            self.transformer.pooler = None  # distributed training fails on weights that get no gradient

    def window_counts(self, lengths: Tensor) -> Tensor:
        return (lengths - 3).clamp(min=0) // (self.window - 2) + 1

    def output_lengths(self, lengths: Tensor) -> Tensor:
        return lengths + 2 * (self.window_counts(lengths) - 1)

    def forward(
        self, input_ids: Tensor, mask: Tensor, embeds: Tensor | None = None, trace: Trace | None = None
    ) -> tuple[Tensor, Tensor]:
        room, lengths = self.window - 2, mask.sum(1)
        last = lengths - 1
        review, nth = prefix_mask(self.window_counts(lengths)).nonzero().unbind(1)

        sizes = (last[review] - 1 - nth * room).clamp(max=room) + 2
        window_mask = prefix_mask(sizes)
        steps = positions(window_mask)
        source = torch.where(steps < sizes[:, None] - 1, nth[:, None] * room + steps, last[review, None]) * (steps > 0)
        name, inputs = ("input_ids", input_ids) if embeds is None else ("inputs_embeds", embeds)
        arguments = {name: inputs[review[:, None], source], "attention_mask": window_mask.long()}

        output = self.transformer(**arguments, **trace.wanted if trace else {}, return_dict=True)
        if trace:
            trace.add_windows(output, review, source, window_mask, self.output_lengths(lengths))
        return spread(output.last_hidden_state[window_mask], self.output_lengths(lengths))
