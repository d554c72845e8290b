"""Normalisers, built from stock `tokenizers` parts so that they travel in tokenizer.json."""

from functools import cache

import opencc
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2, set_min_log_level
from tokenizers import Regex, normalizers
from tokenizers.normalizers import Normalizer, Replace

from hf_sentiment.text.symbols import WORD_EDGE

_HAN_BLOCKS = (range(0x3400, 0xA000), range(0x20000, 0x323B0))
_LOOK_ALIKES = {
    **dict.fromkeys("‘’`", "'"),
    **dict.fromkeys("“”「」『』", '"'),
    **dict.fromkeys("\r\x0b\x0c\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\t" + WORD_EDGE, " "),
    **dict.fromkeys("\xad\u200b\u200c\u200e\u200f\u2060\ufe0f\ufeff", ""),
}
_HTML_BREAK = r"<(?:[bB][rR]|/?[pP]) ?/?>"

# A letter of a script that puts spaces between words. The inner marks of "don't" and "3.5" are no edges.
_LETTER = r"[\p{L}\p{N}\p{M}&&[^\p{Han}\p{Hiragana}\p{Katakana}]]"

# Private strings become one symbol each, so that they reach no vocabulary and still tell the model something.
# The look-behinds anchor each pattern at the start of a run, which keeps matching linear.
_IN_ADDRESS = rf"[{_LETTER}._%+-]"
_NEXT_DIGIT = r"[ ().,/_·−\p{Pd}]{0,3}\p{Nd}"
_PLACEHOLDERS = [
    (r"(?:https?://|www\.)[!-~]+", "🔗"),
    (rf"(?<!{_IN_ADDRESS}){_IN_ADDRESS}*+@{_LETTER}{_IN_ADDRESS}*(?<!\.)", "📧"),  # or a @handle
    (r"(?<![a-z0-9.-])[a-z0-9.-]+\.(?:[a-z]{2,6}/[!-~]+|(?:com|net|org|cn|io|uk|edu|gov)(?![a-z0-9]))", "🔗"),
    (rf"(?<![a-z\p{{Nd}}])[a-z]*+\p{{Nd}}(?:{_NEXT_DIGIT}){{5}}(?:{_NEXT_DIGIT})*+[a-z\p{{Nd}}]*+", "🔢"),
    (r"(?<![a-z0-9])(?=[a-z0-9]{6})[a-z]*+[0-9][a-z0-9]*+", "🔢"),  # a booking code or a user name
]
_STRETCHED = r"([a-z])(?=\1\1)"  # "goooood" keeps two of its run
_SPECIAL_CHARACTERS = r"[^\p{L}\p{N}\s.,!?;:'。、]+"
_WORD_EDGES = (
    rf"(?<!{_LETTER})(?={_LETTER})(?<!{_LETTER}')(?!(?<=[0-9]\.)[0-9])"
    rf"|(?<={_LETTER})(?!{_LETTER})(?!'{_LETTER})(?!(?<=[0-9])\.[0-9])"
)


@cache
def _character_map(lowercase: bool) -> bytes:
    """Traditional to Simplified, look-alike marks and case, compiled into one table."""
    han = [chr(code) for block in _HAN_BLOCKS for code in block]
    converter = opencc.OpenCC("t2s")
    # A character on each line, so that no phrase rule applies. Twice, because a few results convert again.
    simplified = converter.convert(converter.convert("\n".join(han))).split("\n")
    mapping = dict(zip(han, simplified, strict=True)) | _LOOK_ALIKES
    if lowercase:
        mapping |= {letter: letter.lower() for letter in map(chr, range(0x2000)) if letter.isupper()}
    set_min_log_level(2)  # it would report its progress on stderr
    compiled = SentencePieceNormalizer(norm_map=[(old, new) for old, new in mapping.items() if old != new])
    return sentencepiece_model_pb2.NormalizerSpec.FromString(compiled.serialized_normalizer_spec()).precompiled_charsmap


def _plain_text(lowercase: bool) -> list[Normalizer]:
    return [normalizers.NFKC(), normalizers.Precompiled(_character_map(lowercase)), Replace(Regex(_HTML_BREAK), "\n")]


def _cleaning(clean: bool) -> list[Normalizer]:
    return [Replace(Regex(_SPECIAL_CHARACTERS), " ")] if clean else []


def word_normaliser(clean: bool = False) -> Normalizer:
    """For word-vector models: "Not 很 好" becomes "▁not▁很好".

    With both edges marked, a word matches the vocabulary whole or not at all: "notable" never reads as "not".
    With no spaces left, segmented and unsegmented Chinese are one text.
    A new rule must not reach across the cuts of `quick_normaliser.py`, nor change what that takes as plain.
    """
    placeholders = [Replace(Regex(pattern), symbol) for pattern, symbol in [*_PLACEHOLDERS, (_STRETCHED, "")]]
    edges = [Replace(Regex(_WORD_EDGES), WORD_EDGE), Replace(" ", "")]
    return normalizers.Sequence([*_plain_text(lowercase=True), *placeholders, *_cleaning(clean), *edges])


def encoder_normaliser(own: Normalizer | None, lowercase: bool, clean: bool = False) -> Normalizer:
    """For a pretrained encoder: our steps, and then the encoder's own."""
    join_chinese = Replace(Regex(r"(?<=\p{Han}) +(?=\p{Han})"), "")
    return normalizers.Sequence([*_plain_text(lowercase), *_cleaning(clean), join_chinese, *([own] if own else [])])
