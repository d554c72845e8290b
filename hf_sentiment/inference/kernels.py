"""`textcnn` and the n-gram shortcut as compiled loops, over texts that lie end to end. Tests hold them to `forward`.

A convolution of word vectors is a sum of table rows: what each word of the window gives the filters from its place.
Folding makes that table, in 16 bits with a scale for each row, since fetching rows is most of the work.
"""

import numpy as np

from hf_sentiment._utils.compiling import compiled, compiled_exclusive
from hf_sentiment._utils.prefetching import prefetch

_LARGEST_INT16 = 32_767
_WORDS_AHEAD = 4  # whose work takes about as long as fetching a row


@compiled
def select_tokens(
    ids: np.ndarray, lengths: np.ndarray, wanted: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's wanted tokens. Of more than `limit`, the start and the end."""
    kept, counts = np.empty_like(ids), np.empty_like(lengths)
    size = end = 0
    for text, length in enumerate(lengths):
        first, end = size, end + length
        for token in ids[end - length : end]:
            kept[size] = token
            size += wanted[token]
        excess = size - first - limit
        if excess > 0:
            size -= excess
            for place in range(first + limit // 2, size):
                kept[place] = kept[place + excess]
        counts[text] = size - first
    return kept[:size], counts


@compiled
def mark_scopes(
    ids: np.ndarray, lengths: np.ndarray, cues: np.ndarray, stops: np.ndarray, reaches: np.ndarray
) -> np.ndarray:
    """For each token, a bit for each scope that it lies in. `cues` and `stops` hold such bits for each word."""
    marks, end = np.zeros(len(ids), np.uint8), 0
    for length in lengths:
        end += length
        for cue in range(end - length, end):
            for scope in range(len(reaches) if cues[ids[cue]] else 0):
                bit, reach = 1 << scope, reaches[scope]
                for distance in range(1, abs(reach) + 1 if cues[ids[cue]] & bit else 0):
                    place = cue + (distance if reach > 0 else -distance)
                    if not end - length <= place < end or stops[ids[place]] & bit:
                        break
                    marks[place] |= bit
    return marks


@compiled_exclusive
def fold(rows: np.ndarray, vectors: np.ndarray, kernels: np.ndarray, table: np.ndarray, scales: np.ndarray) -> None:
    """Fill in those of the table's `rows` that no text has needed before. `kernels` is [vector width, table width]."""
    exact = np.empty(kernels.shape[1], np.float32)
    for row in rows:
        if scales[row] > 0:
            continue
        exact[:] = 0
        for dimension in range(len(kernels)):
            for column in range(len(exact)):
                exact[column] += vectors[row, dimension] * kernels[dimension, column]
        largest = np.float32(1e-20)
        for value in exact:
            largest = max(largest, abs(value))
        scale = largest / np.float32(_LARGEST_INT16)
        for column in range(len(exact)):
            table[row, column] = np.rint(exact[column] / scale)
        scales[row] = scale


@compiled
def peaks(
    ids: np.ndarray,
    lengths: np.ndarray,
    marks: np.ndarray,
    table: np.ndarray,
    scales: np.ndarray,
    first_scope_row: int,
    columns: np.ndarray,
    bins: int,
) -> np.ndarray:
    """[texts, bins, filters]: each filter's best window.

    `columns[place]` to `columns[place + 1]` of a row serve the filters that reach that far, which come first.
    A text is read backwards, so that each row is fetched once: `tails[place]` holds, for the window that has the
    current word at that place, the sum from there to its end.
    """
    places, filters = len(columns) - 1, columns[1]
    best = np.full((len(lengths), bins, filters), -1e30, np.float32)
    tails, first = np.empty((places + 1, filters), np.float32), 0
    for text, length in enumerate(lengths):
        tails[:] = 0
        for step in range(length - 1, -1, -1):
            prefetch(table, ids[max(first + step - _WORDS_AHEAD, 0)])
            word, scope = ids[first + step], first_scope_row + marks[first + step]
            word_scale, scope_scale = scales[word], scales[scope]
            for place in range(places):
                offset = np.uint64(columns[place])  # an index that may be negative keeps a loop from being vectorised
                for unit in range(np.uint64(columns[place + 1]) - offset):
                    own = word_scale * table[word, offset + unit]
                    if scope != first_scope_row:
                        own += scope_scale * table[scope, offset + unit]
                    tails[place, unit] = own + tails[place + 1, unit]
            parts = range(1) if bins == 1 else range(step * bins // length, -(-(step + 1) * bins // length))
            for part in parts:
                for unit in range(filters):
                    best[text, part, unit] = max(best[text, part, unit], tails[0, unit])
        first += length
    return best


@compiled
def linear(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """As `nn.Linear`. NumPy's product would start threads of its own, which get in the way of ours."""
    outputs = np.empty((len(inputs), len(weight)), np.float32)
    for text in range(len(inputs)):
        for unit in range(len(weight)):
            total = bias[unit]
            for column in range(weight.shape[1]):
                total += inputs[text, column] * weight[unit, column]
            outputs[text, unit] = total
    return outputs


@compiled
def weigh_ngrams(keys: np.ndarray, lengths: np.ndarray, table_keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The shortcut's logits, from each text's keys. One that is repeated counts once.

    The loops have no branch, so that the processor waits for many cache misses at once.
    """
    logits, slots = np.zeros((len(lengths), weights.shape[1]), np.float32), np.empty(lengths.max() + 1, np.uint32)
    is_counted, end = np.zeros(len(table_keys) // 8 + 1, np.uint8), 0  # a bit for each slot
    for text, length in enumerate(lengths):
        known, count, end = 0, 0, end + length
        own = keys[end - length : end]
        for place in range(length):
            slots[place] = np.uint32(own[place]) % np.uint32(len(table_keys))
            prefetch(table_keys, slots[place])
        for place in range(length):
            key, slot = own[place], slots[place]
            slots[np.uint64(known)] = slot
            known += (table_keys[slot] == key) & (key > 0)
        for slot in slots[:known]:
            prefetch(weights, slot)
            byte, bit = np.uint32(slot >> 3), 1 << (slot & 7)
            slots[np.uint64(count)] = slot
            count += (is_counted[byte] & bit) == 0
            is_counted[byte] |= bit
        for slot in slots[:count]:
            is_counted[np.uint32(slot >> 3)] = 0
        for label in range(weights.shape[1]):
            total = np.float32(0)
            for slot in slots[:count]:
                total += weights[slot, label]
            logits[text, label] = total / np.sqrt(count + 1)
    return logits
