"""The word vectors that pretraining starts from: word2vec's on the pool, beside the teacher's for each word alone."""

from pathlib import Path

import numpy as np
import torch
from gensim.models import KeyedVectors

from hf_sentiment.text.encoding import WordEncoder
from hf_sentiment.text.quick_normaliser import QuickNormaliser
from hf_sentiment.text.symbols import SPECIAL_TOKENS, WORD_EDGE
from hf_sentiment.text.vectors import VECTOR_STD, train_vectors
from hf_sentiment.text.vocabulary import learn_words, new_tokenizer
from pretraining.teacher import open_teacher

WORD2VEC_SIZE, TEACHER_SIZE = 48, 48


def write_vectors(texts: list[str], most_words: int, teacher: Path, precision: str, output: Path) -> None:
    tokenizer = new_tokenizer()
    normalised = QuickNormaliser(tokenizer.normalizer).strings(texts)
    # With room to spare, since `train` counts copies once and so picks slightly other words.
    tokenizer = learn_words(tokenizer, zip(normalised, range(len(texts)), strict=True), True, most_words * 11 // 10)
    pieces = [tokenizer.id_to_token(index) for index in range(tokenizer.get_vocab_size())]
    by_context = train_vectors(WordEncoder.of(tokenizer)(texts), len(pieces), WORD2VEC_SIZE, True, seed=0, whiten=True)

    is_stem = [piece.startswith(WORD_EDGE) and not piece.endswith(WORD_EDGE) for piece in pieces]
    rows = [
        row for row, piece in enumerate(pieces) if piece not in SPECIAL_TOKENS and piece.strip() and not is_stem[row]
    ]
    words = [pieces[row].strip(WORD_EDGE) for row in rows]
    vectors = KeyedVectors(WORD2VEC_SIZE + TEACHER_SIZE)
    vectors.add_vectors(words, np.hstack([by_context[rows], _by_meaning(words, teacher, precision)]))
    vectors.save_word2vec_format(str(output), binary=True)


@torch.inference_mode()
def _by_meaning(words: list[str], teacher: Path, precision: str) -> np.ndarray:
    """The teacher knows what a rare word means, in both languages alike, where word2vec confuses opposites."""
    classifier = open_teacher(teacher, precision)
    tokens, encoder = classifier.backend.encode(words), classifier.model.encoder

    def mean_states(rows: np.ndarray) -> np.ndarray:
        ids, mask = map(torch.from_numpy, tokens.padded(rows))
        states, real = encoder(ids, mask > 0)
        return ((states.float() * real[:, :, None]).sum(1) / real.sum(1, keepdim=True)).numpy()

    states = tokens.in_batches(mean_states, 2048)
    states -= states.mean(0)
    variances, axes = np.linalg.eigh(np.cov(states.T))
    # Only half whitened: the leading axes are those of sentiment.
    reduced = states @ axes[:, -TEACHER_SIZE:] / variances[-TEACHER_SIZE:] ** 0.35
    return (reduced * VECTOR_STD / reduced.std()).astype(np.float32)
