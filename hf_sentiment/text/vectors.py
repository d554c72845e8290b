"""Word vectors for a vocabulary: trained with word2vec, or read from a file."""

from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.errors import UserError
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.text.vocabulary import word_ids

VECTOR_STD = 0.25
_TOKENS_TO_READ = 8_000_000  # a small corpus gets many passes, and a large one few
_MAX_PASSES = 20

_latest: dict[object, Any] = {}  # every model of a comparison asks for the same vectors


def has_gensim() -> bool:
    return find_spec("gensim") is not None


def require_gensim(option: str) -> None:
    if not has_gensim():
        raise UserError(
            f"{option} needs gensim, which is not installed: it has no wheel for Python 3.14. "
            "Leave the option out, or use Python 3.11 to 3.13."
        )


def random_vectors(count: int, size: int, seed: int, std: float = VECTOR_STD) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((count, size), dtype=np.float32) * np.float32(std)


def train_vectors(tokens: Tokens, vocab_size: int, size: int, skip_gram: bool, seed: int, whiten: bool) -> np.ndarray:
    """A vector for each token, random for one that the texts lack."""
    request = sha256(tokens.ids.data).digest(), sha256(tokens.lengths.data).digest(), size, skip_gram, seed
    if request not in _latest:
        _latest.clear()
        _latest[request] = _word2vec(tokens, size, skip_gram, seed)
    learned = _latest[request]
    vectors = random_vectors(vocab_size, size, seed)
    vectors[learned.index_to_key] = _spread_out(learned.vectors) * VECTOR_STD if whiten else learned.vectors
    return vectors


def _word2vec(tokens: Tokens, size: int, skip_gram: bool, seed: int) -> Any:
    from gensim.models import Word2Vec

    passes = int(np.clip(round(_TOKENS_TO_READ / len(tokens.ids)), 1, _MAX_PASSES))
    counts = np.bincount(tokens.ids)
    # One worker, because several race, and the same seed would give other vectors.
    word2vec = Word2Vec(vector_size=size, sg=int(skip_gram), min_count=1, seed=seed, workers=1)
    word2vec.build_vocab_from_freq({int(token): int(counts[token]) for token in counts.nonzero()[0]})
    word2vec.train(tokens, total_examples=len(tokens), epochs=passes)
    return word2vec.wv


def _spread_out(vectors: np.ndarray) -> np.ndarray:
    """Whiten them, and give them one length. From a small corpus they all point nearly the same way."""
    centred = vectors.astype(np.float64) - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    whitened = centred @ axes / np.sqrt(variances.clip(min=0) + 1e-9)
    return whitened / np.sqrt(np.square(whitened).mean(1, keepdims=True) + 1e-12)


def read_vectors(path: Path, tokenizer: Tokenizer, seed: int) -> tuple[np.ndarray, int]:
    """A vector for each token, random where the file has none, and the number that the file supplied."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    try:
        with open_compressed(str(path), "rb") as file:
            header, first = file.readline(100_000).split(), file.readline(100_000).split()
        # A file's name does not tell its form. GloVe's text files have no header of two counts.
        has_header = len(header) == 2
        binary = has_header and len(first) != int(header[1]) + 1
        loaded = KeyedVectors.load_word2vec_format(
            str(path), binary=binary, no_header=not has_header, unicode_errors="replace"
        )
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise UserError(f"Cannot read {path} as word2vec vectors, text or binary: {error}") from error

    # Files list common words first, so of "good" and "GOOD" the first wins.
    found = reversed(list(enumerate(word_ids(tokenizer, map(str, loaded.index_to_key)))))
    rows = {token: row for row, token in found if token is not None}
    if not rows:
        raise UserError(f"{path} holds none of the reviews' words. Check its language, or leave out --vectors.")
    supplied = loaded.vectors[list(rows.values())]
    vectors = random_vectors(tokenizer.get_vocab_size(), loaded.vector_size, seed, float(supplied.std()))
    vectors[list(rows)] = supplied
    return vectors, len(rows)
