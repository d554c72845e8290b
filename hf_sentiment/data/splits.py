"""Train, validation and test: seeded, stratified, and with all copies of a text on one side."""

import math
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.corpus import Corpus, count_labels
from hf_sentiment.data.labels import match_labels
from hf_sentiment.data.limits import MAX_CLASSES
from hf_sentiment.data.readers.folders import SPLITS, UNSPLIT
from hf_sentiment.data.table import CHUNK_ROWS
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

_MEND_CLASS = "Add reviews, or use --labels to merge a label into another (OLD=NEW) or to drop it (OLD=)."


def text_keys(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A 64-bit hash of each text, the same on every machine, that ignores case, width and whitespace."""
    digests = bytearray()
    for start in range(0, len(texts), CHUNK_ROWS):
        for text in texts.slice(start, CHUNK_ROWS).to_pylist():
            # NFKD equates the same texts as NFKC, and is several times faster on Chinese.
            plain = "".join(unicodedata.normalize("NFKD", text).casefold().split())
            digests += blake2b(plain.encode(), digest_size=8).digest()
    return np.frombuffer(digests, dtype="<u8")


def label_ids(rows: pa.Table, labels: Sequence[str]) -> np.ndarray:
    """Each row's label as its index in `labels`, matched by name."""
    encoded = rows["label"].combine_chunks().dictionary_encode()
    return np.array(match_labels(encoded.dictionary.to_pylist(), labels))[encoded.indices.to_numpy()]


def split_corpus(corpus: Corpus, ratios: Sequence[float] = (7, 2, 1), seed: int = 0) -> dict[str, pa.Table]:
    """Keep the splits that a source has, and cut the ones that training needs. `test` can be absent."""
    if len(ratios) != 3 or not all(map(math.isfinite, ratios)) or min(ratios[:2]) <= 0 or ratios[2] < 0:
        raise UserError("--split-ratios takes train:validation:test, such as 7:2:1. Only test may be 0.")
    _check_classes(corpus.labels)
    shares = {split: ratio for split, ratio in zip(SPLITS, ratios, strict=True) if ratio}
    if UNSPLIT in corpus.splits:
        return cut(corpus.splits[UNSPLIT], corpus.labels, shares, seed)

    splits = dict(corpus.splits)
    if "train" not in splits:
        raise UserError(f"The data has no train split, only {listing(splits)}. Add one, or give a single file.")
    trained = count_labels(splits["train"])
    if untrained := [label for label in corpus.labels if label not in trained]:
        raise UserError(f"The train split has no reviews labelled {listing(untrained)}. {_MEND_CLASS}")
    if "validation" not in splits:
        shares.pop("test", None)
        splits |= cut(splits["train"], corpus.labels, shares, seed)
    return {split: splits[split] for split in SPLITS if split in splits}


def _check_classes(labels: Sequence[str]) -> None:
    if len(labels) < 2:
        raise UserError(
            f"Every review has the label {listing(labels)}, and a classifier needs two or more. "
            "Add reviews of another class, or check --label-column and --labels."
        )
    if len(labels) > MAX_CLASSES:
        raise UserError(
            f"The data has {len(labels):,} labels, over the limit of {MAX_CLASSES:,}. "
            "Check --label-column, or merge labels with --labels."
        )


def cut(rows: pa.Table, labels: Sequence[str], shares: dict[str, float], seed: int) -> dict[str, pa.Table]:
    counts = count_labels(rows)
    rarest_first = sorted(labels, key=counts.__getitem__)
    row_class = np.asarray(pc.index_in(rows["label"], pa.array(rarest_first)))
    _, row_group, group_rows = np.unique(text_keys(rows["text"]), return_inverse=True, return_counts=True)
    # Copies whose labels disagree count for the rarest of them, which needs them most.
    group_class = np.full(len(group_rows), len(labels))
    np.minimum.at(group_class, row_group, row_class)

    class_groups = np.bincount(group_class, minlength=len(labels))
    if small := [label for label, groups in zip(rarest_first, class_groups, strict=True) if groups < len(shares)]:
        raise UserError(
            f"Too few reviews are labelled {listing(small)}: each label needs {len(shares)} different texts, "
            f"one for each of {', '.join(shares)}. {_MEND_CLASS}"
        )
    shuffled = np.random.default_rng(seed).permutation(len(group_rows))
    group_split = np.empty(len(group_rows), dtype=np.int8)
    for index in range(len(labels)):
        groups = shuffled[group_class[shuffled] == index]
        for split, members in enumerate(np.split(groups, _boundaries(group_rows[groups], list(shares.values())))):
            group_split[members] = split
    return {split: rows.filter(group_split[row_group] == index) for index, split in enumerate(shares)}


def _boundaries(group_rows: np.ndarray, shares: Sequence[float]) -> list[int]:
    """Where to cut a run of groups so that the parts have their shares of the rows, and at least one group each."""
    middles = np.cumsum(group_rows) - group_rows / 2
    targets = np.cumsum(shares[:-1]) / sum(shares) * group_rows.sum()
    cuts = [0]
    for done, ideal in enumerate(np.searchsorted(middles, targets), 1):
        cuts.append(min(max(int(ideal), cuts[-1] + 1), len(group_rows) - (len(shares) - done)))
    return cuts[1:]
