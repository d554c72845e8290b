"""Explanations by occlusion: a span's weight is what the prediction loses when the span is deleted.

It asks only for scores, so it covers every architecture with its n-gram shortcut, ONNX, and other people's models.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import Backend
from hf_sentiment.text.phrases import find_phrases, says_something
from hf_sentiment.text.tokens import Tokens

# Each span costs a pass over the text. Within these many tokens read, a span is one phrase; beyond, several.
_TRANSFORMER_TOKENS = 4_000
_WORD_VECTOR_TOKENS = 250_000
_FEWEST_SPANS = 12


@dataclass(frozen=True)
class Span:
    """`text[start:end]` of the review, and the log-odds that it adds to the predicted label; negative if against."""

    start: int
    end: int
    text: str
    weight: float


@dataclass(frozen=True)
class Explanation:
    text: str
    label: str
    score: float
    scores: dict[str, float]
    spans: list[Span]  # in order, never overlapping; punctuation and function words have none

    def strongest(self, count: int = 5) -> list[Span]:
        return sorted(self.spans, key=lambda span: -abs(span.weight))[:count]

    def summary(self) -> str:
        """The strongest spans on one line, as `clean (+1.20), noisy (-0.35)`."""
        return ", ".join(f"{' '.join(span.text.split())} ({span.weight:+.2f})" for span in self.strongest())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def explain(backend: Backend, text: str) -> Explanation:
    if backend.tokenizer is None:
        raise UserError(
            "This model's tokenizer does not say where its tokens lie in a text, so it cannot be explained."
        )
    encoding = backend.tokenizer.encode(text)
    ids = np.array(encoding.ids, np.int32)
    phrases = _phrases(text, _words(text, encoding, by_word_id=backend.is_transformer))
    budget = _TRANSFORMER_TOKENS if backend.is_transformer else _WORD_VECTOR_TOKENS
    count = min(len(phrases), max(_FEWEST_SPANS, budget // len(ids)))
    groups = [
        (group[0, 0], group[-1, 1], group[0, 2], group[-1, 3]) for group in np.array_split(phrases, count or 1) if count
    ]

    variants = [ids, *(np.delete(ids, slice(first, stop)) for first, stop, _, _ in groups)]
    logits = backend.logits(Tokens(np.concatenate(variants), np.array([len(variant) for variant in variants])))
    best = int(logits[0].argmax())
    log_odds = logits[:, best] - np.logaddexp.reduce(np.delete(logits, best, axis=1), axis=1)
    spans = [
        Span(int(start), int(end), text[start:end], float(weight))
        for (_, _, start, end), weight in zip(groups, log_odds[0] - log_odds[1:], strict=True)
    ]
    scores = dict(zip(backend.labels, backend.task.probabilities(logits[:1])[0].tolist(), strict=True))
    return Explanation(text, backend.labels[best], scores[backend.labels[best]], scores, spans)


def _phrases(text: str, words: list[list[int]]) -> np.ndarray:
    """The rows of `words`, joined into phrases. Deleting 好 alone from 不是很好 would tell nothing about the review."""
    within = {
        place for start, end in find_phrases(text[: words[-1][3] if words else 0]) for place in range(start + 1, end)
    }
    phrases: list[list[int]] = []
    for word in words:
        if phrases and word[2] in within:
            phrases[-1][1], phrases[-1][3] = word[1], word[3]
        else:
            phrases.append(word)
    # To a model of spam, "!!!" can be all that there is to explain.
    telling = [phrase for phrase in phrases if says_something(text[phrase[2] : phrase[3]])]
    return np.array(telling or phrases).reshape(-1, 4)


def _words(text: str, encoding: Any, by_word_id: bool) -> list[list[int]]:
    """One row a word: its first token, the token after its last, and its start and end in the text."""
    words: list[list[int]] = []
    word_ids, special = encoding.word_ids, encoding.special_tokens_mask
    for token, (start, end) in enumerate(encoding.offsets):
        if special[token]:
            continue
        # A word's edge mark takes the offset of the character before it, and one character can be several tokens.
        start = max(start, words[-1][3] if words else 0)
        if words and (start >= end or (by_word_id and word_ids[token] == word_ids[token - 1])):
            words[-1][1], words[-1][3] = token + 1, max(end, words[-1][3])
        elif visible := text[start:end].strip():
            start = text.index(visible, start)
            words.append([token, token + 1, start, start + len(visible)])
    return words
