"""The word normaliser's result, many times faster.

Most text is Chinese characters, English words and punctuation, which a table of characters settles. The rest is cut
out where no rule reaches across, and goes to the normaliser itself, once for each distinct piece.

Where words begin and end is a branch that no processor can foresee, so the loops use arithmetic, `&` and `|` there.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from tokenizers.normalizers import Normalizer

from hf_sentiment._utils.compiling import compiled
from hf_sentiment.text.symbols import SPECIAL_TOKENS, WORD_EDGE
from hf_sentiment.text.tokens import Tokens, code_points, text_parts

# A special token that is typed out skips the normaliser. No text holds a lone surrogate, so one stands in for it.
STAND_INS = {token: chr(0xD800 + index) for index, token in enumerate(SPECIAL_TOKENS)}

_OTHER, _CHINESE, _LETTER, _MARK = range(4)
_PLAIN_MARKS = " \n,.!?;:'\"()*-~&，。！？；：、“”‘’（）～《》【】"
_SPECIAL_TOKEN = re.compile(f"({'|'.join(map(re.escape, SPECIAL_TOKENS))})")
_LINE_BREAK = np.array([*b"<br />"], np.uint32)  # so common in English corpora that it is a piece of its own
_SPACE, _NEWLINE, _STOP, _APOSTROPHE, _EDGE = map(ord, f" \n.'{WORD_EDGE}")
_STROKE = 0x338  # which turns the > before it into ≯
_LAST_LISTED = np.uint32(0xFFFF)
_LONGEST_REMEMBERED = 64
_CHARACTERS_AT_ONCE = 1_000_000


class QuickNormaliser:
    def __init__(self, normaliser: Normalizer) -> None:
        self.normaliser = normaliser
        self.remembered = lru_cache(maxsize=100_000)(self._ask)
        self.kinds = np.full(_LAST_LISTED + 1, _OTHER, np.uint8)
        self.results = np.zeros(_LAST_LISTED + 1, np.uint32)  # 0 where the character is removed
        for kind, characters in ((_LETTER, string.ascii_letters), (_MARK, _PLAIN_MARKS)):
            for character in characters:
                self.kinds[ord(character)] = kind
                self.results[ord(character)] = ord(normaliser.normalize_str(character).strip(WORD_EDGE) or "\0")
        chinese = np.arange(0x4E00, 0xA000, dtype=np.uint32)
        self.kinds[chinese] = _CHINESE
        self.results[chinese] = code_points([normaliser.normalize_str(chinese.tobytes().decode("utf-32-le"))]).ids

    def __call__(self, texts: Sequence[str]) -> Tokens:
        """The code points of each normalised text."""
        joined, raw = "".join(texts), code_points(texts)
        spans = _find_other_pieces(raw.ids, raw.lengths, self.kinds, self.results)
        answers = code_points(
            [
                (self.remembered if stop - start <= _LONGEST_REMEMBERED else self._ask)(joined[start:stop])
                for start, stop in zip(*spans.T.tolist(), strict=True)
            ]
        )
        return Tokens(*_normalise(raw.ids, raw.lengths, self.kinds, self.results, spans, answers.ids, answers.lengths))

    def in_parts(self, texts: Sequence[str]) -> Iterator[Tokens]:
        return map(self, text_parts(texts, _CHARACTERS_AT_ONCE))

    def strings(self, texts: Sequence[str]) -> Iterator[str]:
        for part in self.in_parts(texts):
            joined = part.ids.tobytes().decode("utf-32-le", "surrogatepass")
            yield from (joined[start:stop] for start, stop in pairwise([0, *part.lengths.cumsum().tolist()]))

    def _ask(self, piece: str) -> str:
        parts = _SPECIAL_TOKEN.split(piece)
        return "".join(STAND_INS.get(part) or self.normaliser.normalize_str(part) for part in parts)


@compiled
def _find_other_pieces(codes: np.ndarray, lengths: np.ndarray, kinds: np.ndarray, results: np.ndarray) -> np.ndarray:
    """[pieces, 2]: the start and stop of each piece that the table cannot settle."""
    spans, count, end = np.empty((len(codes), 2), np.int64), 0, 0
    for length in lengths:
        start = place = end
        end += length
        is_plain, stands_alone, follows_space, last, before_last = True, False, False, 0, 0
        while place < end:
            code = codes[np.uint64(place)]
            kind, result = kinds[min(code, _LAST_LISTED)], results[min(code, _LAST_LISTED)]
            is_break = code == _LINE_BREAK[0] and _opens_with_break(codes[place:end])
            cannot_combine = (kind != _OTHER) | (code < 0x80)  # anything else may be an accent on what precedes it
            opens_word = (kind == _LETTER) & (follows_space | (last == _NEWLINE))
            is_cut = (kind == _CHINESE) | is_break | opens_word | (stands_alone & cannot_combine)
            if is_cut & (not is_plain):
                spans[count, 0], spans[count, 1] = start, place
                count += 1
            start += is_cut * (place - start)
            # A letter after a stop may be in a link, and a third equal letter is in a stretched word.
            is_odd_letter = (kind == _LETTER) & ((last == _STOP) | ((result == last) & (last == before_last)))
            is_plain = (is_plain | is_cut) & (kind != _OTHER) & (not is_odd_letter)
            stands_alone, follows_space, last, before_last = (kind == _CHINESE) | is_break, code == _SPACE, result, last
            place += len(_LINE_BREAK) if is_break else 1
        if not is_plain:
            spans[count, 0], spans[count, 1] = start, end
            count += 1
    return spans[:count]


@compiled
def _opens_with_break(codes: np.ndarray) -> bool:
    for place, code in enumerate(_LINE_BREAK):
        if place == len(codes) or codes[place] != code:
            return False
    return len(codes) == len(_LINE_BREAK) or codes[len(_LINE_BREAK)] != _STROKE


@compiled
def _normalise(
    codes: np.ndarray,
    lengths: np.ndarray,
    kinds: np.ndarray,
    results: np.ndarray,
    spans: np.ndarray,
    answers: np.ndarray,
    answer_lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each span becomes its answer, and every other character its result, with an edge mark around each word."""
    output, output_lengths = np.empty(3 * len(codes) + len(answers) + 1, np.uint32), np.empty_like(lengths)
    size = place = span = answered = 0
    for text, length in enumerate(lengths):
        end, size_before, in_word = place + length, size, False
        while place < end:
            is_span = span < len(spans) and spans[span, 0] == place
            code = np.uint32(0) if is_span else codes[np.uint64(place)]
            is_inner_apostrophe = (
                results[code] == _APOSTROPHE
                and in_word
                and place + 1 < end
                and kinds[min(codes[place + 1], _LAST_LISTED)] == _LETTER
            )
            was_in_word, in_word = in_word, (kinds[code] == _LETTER) | is_inner_apostrophe
            output[np.uint64(size)] = _EDGE
            size += in_word != was_in_word
            if is_span:
                for answer in answers[answered : answered + answer_lengths[span]]:
                    output[size] = answer
                    size += 1
                place, answered, span = spans[span, 1], answered + answer_lengths[span], span + 1
            else:
                output[np.uint64(size)] = results[code]
                size += results[code] != 0
                place += 1
        if in_word:
            output[size] = _EDGE
            size += 1
        output_lengths[text] = size - size_before
    return output[:size], output_lengths
