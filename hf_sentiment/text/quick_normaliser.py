"""The word normaliser's result, many times faster.

Most text is Chinese characters, English words and punctuation, which a table of characters settles. The rest is cut
out where no rule reaches across, and goes to the normaliser itself, once for each distinct piece.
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
_LAST_LISTED = 0xFFFF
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
        is_plain, stands_alone, last, before_last = True, False, 0, 0
        while place < end:
            code = codes[place]
            kind, result = kinds[min(code, _LAST_LISTED)], results[min(code, _LAST_LISTED)]
            is_break = code == _LINE_BREAK[0] and _opens_with_break(codes[place:end])
            cannot_combine = kind != _OTHER or code < 0x80  # anything else may be an accent on what precedes it
            opens_word = kind == _LETTER and (codes[place - 1] == _SPACE or last == _NEWLINE)
            if kind == _CHINESE or is_break or opens_word or (stands_alone and cannot_combine):
                if not is_plain:
                    spans[count] = start, place
                    count += 1
                start, is_plain = place, True
            # A letter after a stop may be in a link, and a third equal letter is in a stretched word.
            if kind == _OTHER or (kind == _LETTER and (last == _STOP or result == last == before_last)):
                is_plain = False
            stands_alone, last, before_last = kind == _CHINESE or is_break, result, last
            place += len(_LINE_BREAK) if is_break else 1
        if not is_plain:
            spans[count] = start, end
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
    output, output_lengths = np.empty(3 * len(codes) + len(answers), np.uint32), np.empty_like(lengths)
    size = place = span = answered = 0
    for text, length in enumerate(lengths):
        end, size_before, in_word = place + length, size, False
        while place < end:
            is_span = span < len(spans) and spans[span, 0] == place
            code = 0 if is_span else codes[place]
            is_inner_apostrophe = (
                in_word
                and results[code] == _APOSTROPHE
                and place + 1 < end
                and kinds[min(codes[place + 1], _LAST_LISTED)] == _LETTER
            )
            if in_word != (kinds[code] == _LETTER or is_inner_apostrophe):
                output[size], in_word = _EDGE, not in_word
                size += 1
            if is_span:
                for answer in answers[answered : answered + answer_lengths[span]]:
                    output[size] = answer
                    size += 1
                place, answered, span = spans[span, 1], answered + answer_lengths[span], span + 1
            else:
                output[size] = results[code]
                size += results[code] != 0
                place += 1
        if in_word:
            output[size] = _EDGE
            size += 1
        output_lengths[text] = size - size_before
    return output[:size], output_lengths
