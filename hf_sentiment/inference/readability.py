"""Whether a model can read a text. Any string gets a score, but only these deserve a verdict."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from hf_sentiment.data.refusals import ReadError
from hf_sentiment.inference.backend import Backend, OwnBackend
from hf_sentiment.inference.scoring import OnProgress, in_steps, score_all
from hf_sentiment.text.scripts import NO_SCRIPT, SCRIPTS, main_scripts
from hf_sentiment.text.symbols import SPECIAL_TOKENS, WORD_EDGE
from hf_sentiment.text.tokens import Tokens

UNREADABLE = "not in a language that the model reads"

_SHARE_OF_VOCABULARY = 0.02


class Readability:
    """A text is readable if it is in a script that the model learned, and has a word or an emoji that it knows."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        pieces, special = _vocabulary(backend)
        self.is_word = np.fromiter(map(_is_word, pieces), bool, len(pieces))
        self.is_known = np.ones(len(pieces), bool)
        self.is_word[special] = self.is_known[special] = False
        self.scripts = list(backend.config.get("scripts") or _vocabulary_scripts(backend))
        self.is_learned = np.isin(SCRIPTS, self.scripts) if self.scripts else np.array(SCRIPTS) != NO_SCRIPT

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.concatenate([np.empty(0, bool), *in_steps(self.backend, texts, self._judge)])

    def with_scores(self, texts: Sequence[str], on_progress: OnProgress | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities, and whether each text is readable, from tokenising once."""
        backend = self.backend

        def both(part: Sequence[str], tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
            return backend.task.probabilities(backend.logits(tokens)), self._judge(part, tokens)

        steps = list(in_steps(backend, texts, both, on_progress)) or [(score_all(backend, []), self([]))]
        return np.concatenate([scores for scores, _ in steps]), np.concatenate([readable for _, readable in steps])

    def _judge(self, texts: Sequence[str], tokens: Tokens) -> np.ndarray:
        scripts, owners = main_scripts(texts), np.arange(len(texts)).repeat(tokens.lengths)
        has_word, has_known = (
            np.bincount(owners, wanted.take(tokens.ids), len(texts)) > 0 for wanted in (self.is_word, self.is_known)
        )
        learned, has_no_script = self.is_learned[scripts], scripts == SCRIPTS.index(NO_SCRIPT)
        # Marks and digits alone mean something only to a model that was trained on such texts, as for spam.
        return np.where(has_no_script, has_word | (learned & has_known), learned & has_word)


def refuse_unreadable(readable: np.ndarray, source: str = "the file") -> None:
    """Where most of the texts are unreadable, the model is the wrong one for them."""
    if 2 * readable.sum() < len(readable):
        raise ReadError(
            f"The model cannot read {1 - readable.mean():.0%} of the texts in {source}: they are in a script that it "
            "did not learn, or have no word that it knows. Use a model of their language, or check --text-column.",
            "unreadable_texts",
        )


def _vocabulary(backend: Backend) -> tuple[list[str], list[int]]:
    """The pieces by id, and the ids of the special ones."""
    if isinstance(backend, OwnBackend) and backend.tokenises_quickly:  # which spares loading the library's tokenizer
        return [piece for piece, _ in backend.saved.tokenizer["model"]["vocab"]], list(range(len(SPECIAL_TOKENS)))
    if isinstance(backend, OwnBackend):
        ids = backend.tokenizer.get_vocab()
        special = [index for index, token in backend.tokenizer.get_added_tokens_decoder().items() if token.special]
    else:
        ids, special = backend.pretrained_tokenizer.get_vocab(), backend.pretrained_tokenizer.all_special_ids  # type: ignore[attr-defined]
    pieces = [""] * (max(ids.values()) + 1)
    for piece, index in ids.items():
        pieces[index] = piece
    return pieces, special


def _is_word(piece: str) -> bool:
    return any(c.isalpha() or (c != WORD_EDGE and unicodedata.category(c) == "So") for c in piece)


def _vocabulary_scripts(backend: Backend) -> list[str]:
    """Format 1 names no scripts, but a word-vector model's vocabulary holds how often each word occurred."""
    if not isinstance(backend, OwnBackend) or backend.is_transformer:
        return []
    pieces, scores = zip(*backend.saved.tokenizer["model"]["vocab"][len(SPECIAL_TOKENS) :], strict=True)
    shares = np.bincount(main_scripts(pieces), np.exp(scores), len(SCRIPTS))
    return [name for name, share in zip(SCRIPTS[1:], shares[1:], strict=True) if share >= _SHARE_OF_VOCABULARY]
