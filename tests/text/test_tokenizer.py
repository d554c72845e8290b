from itertools import count
from random import Random

import numpy as np
import pandas
import pytest
from support import SHARED, needs_shared

from hf_sentiment.text.encoding import WordEncoder
from hf_sentiment.text.tokens import Tokens, batches_within
from hf_sentiment.text.vocabulary import learn_words, new_tokenizer

TEXTS = [
    f"房间很干净，目的是出差哈哈。I'm not able, don't pay 3.5! 😀 {n} 13812345678 a@b.cn www.c.com/d X12Y34Z"
    for n in "abcdef"
]


def learned(texts, clean=False):
    tokenizer = new_tokenizer(clean)
    return learn_words(
        tokenizer, zip(map(tokenizer.normalizer.normalize_str, texts), count()), chinese_words=True, most=100_000
    )


@pytest.fixture(scope="module")
def tokenizer():
    return learned(TEXTS)


def pieces(tokenizer, text):
    return [tokenizer.id_to_token(token).strip("▁") for token in tokenizer.encode(text).ids[:-1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("房间很干净", ["房间", "很", "干净"]),
        ("房 間  很 乾淨", ["房间", "很", "干净"]),
        ("ＮＯＴ干净ABLE", ["not", "干净", "able"]),
        ("notable", ["[UNK]"]),
        ("Don’t pay 3.5.", ["don't", "pay", "3.5", "."]),
        ("not<br />able<BR>", ["not", "\n", "able", "\n"]),
        ("😀\ufe0f", ["😀"]),
        ("(010) 8888-6666", ["[UNK]", "🔢"]),
        ("pay１３８ １２３４ ５６７８", ["🔢"]),
        ("JD20A31B77", ["🔢"]),
        ("First.Last@mail.example.org", ["📧"]),
        ("HTTPS://example.org/a?b=1房间", ["🔗", "房间"]),
        ("XKQZ7B", ["🔢"]),
        ("138/0013/8000", ["🔢"]),
        ("139–1234–5678", ["🔢"]),
        ("٠١٢٣٤٥٦٧٨٩", ["🔢"]),
        ("josé.garcia@correo.es.", ["📧", "."]),
        ("pay @ann_smith", ["pay", "📧"]),
        ("mysite.com/u/name", ["🔗"]),
        ("shop.example.cn", ["🔗"]),
        ("not.able", ["not", ".", "able"]),
        ("", []),
    ],
)
def test_raw_text_becomes_words(tokenizer, text, expected):
    assert pieces(tokenizer, text) == expected


def test_cleaning_drops_emoji_and_symbols_and_keeps_sentence_marks():
    assert pieces(learned(TEXTS, clean=True), "干净😀★~！not") == ["干净", "!", "not"]


def test_an_unknown_word_is_read_by_its_stem():
    misspelt = ["dissapointed", "dissapointing", "dissapoint", "dissapoited", "dissapoints", "dissapointd"]
    assert pieces(learned(misspelt), "dissapointment") == ["dissapoi", "[UNK]"]


FRAGMENTS = [
    *"   '`.,-(\"<>/:@\n\r35",
    *["not", "Able", "zz", "138", "<br", "/>", "<p>", "b.cn", "www.", "WWW", "http://", "[END]", "[PAD]"],
    *["<br />", "\r\n", "ooo", "o", "com", ".com", "/u", "’", "“", "…", "\u0338", "\0", "x7", "&", "~"],
    *"房間哈干净乾是出差龘㈱⽬䷀\ufe0f，😀\u0301\u200cé▁",
    *["哈哈", "房间", "目的"],
]


@pytest.mark.parametrize("extra", ["", "[UNK] zz", "\0\U0010ffff", "Ünïcödé ǅ ẞ"])
def test_compiled_tokenising_gives_the_tokenizers_ids(tokenizer, extra):
    random = Random(extra)
    texts = [extra, *("".join(random.choices(FRAGMENTS, k=random.randrange(14))) for _ in range(5000))]
    assert list(WordEncoder.of(tokenizer)(texts)) == [row.ids for row in tokenizer.encode_batch(texts)]


@needs_shared
@pytest.mark.parametrize(("corpus", "clean"), [("shopping", False), ("movie", True), ("rt", False), ("imdb", True)])
def test_compiled_tokenising_gives_the_tokenizers_ids_on_real_reviews(corpus, clean):
    texts = (
        pandas.read_parquet(SHARED / "corpora" / corpus / "train.parquet")
        .text[: 400 if corpus == "imdb" else 5000]
        .tolist()
    )
    tokenizer = learned(texts[::2], clean)
    assert list(WordEncoder.of(tokenizer)(texts)) == [row.ids for row in tokenizer.encode_batch_fast(texts)]


def test_one_huge_review_does_not_inflate_a_batch():
    assert [rows.tolist() for rows in batches_within(np.array([3, 9000, 4, 5]), budget=100)] == [[1], [3, 2, 0]]


def test_rows_are_padded_on_the_right():
    ids, mask = Tokens.from_lists([[5], [6, 7, 8], [9, 4]]).padded(np.array([2, 0]), pad_id=1)
    assert (ids.tolist(), mask.tolist()) == ([[9, 4], [5, 1]], [[1, 1], [1, 0]])
