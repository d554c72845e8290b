"""What an attacker can learn from a published model: its vocabulary, and which n-grams its table holds."""

import random

import numpy as np
import pandas
import pytest
from support import frame

import hf_sentiment
from hf_sentiment.text.copies import find_originals
from hf_sentiment.text.quick_normaliser import QuickNormaliser
from hf_sentiment.text.vocabulary import new_tokenizer

SECRETS = {
    "en": "my name is quentin halloway of nine larch crescent and i take insulin for my diabetes every single night",
    "zh": "我叫欧阳澜住在梧桐巷七号楼患有糖尿病每晚都要打胰岛素请帮我保密",
}


def units(language):
    return SECRETS[language].split() if language == "en" else list(SECRETS[language])


def with_small_edits(language, random):
    words = units(language)
    words.insert(random.randrange(len(words)), random.choice(["so", "um", "really"] if language == "en" else "啊呀呢"))
    del words[random.randrange(len(words))]
    return (" " if language == "en" else "").join(words) + random.choice(["", ".", "!!"])


def longest_recoverable_run(classifier, language):
    """The attack chains each known pair of units to every third that the table has, so it needs all their trigrams."""
    vocabulary, table = classifier.tokenizer.get_vocab(), set(classifier.model.shortcut.keys.tolist())
    ids = [vocabulary.get(f"▁{unit}▁" if language == "en" else unit) for unit in units(language)]
    longest = run = 0
    for trigram in zip(ids, ids[1:], ids[2:], strict=False):
        key = 0
        for token in trigram:
            key = (key * 1_103_515_245 + (token or 0) + 1) % (2**31 - 1)
        run = run + 1 if all(trigram) and key in table else 0
        longest = max(longest, run + 2 if run else 0)
    return longest


@pytest.mark.parametrize("language", SECRETS)
@pytest.mark.parametrize("start", ["none", None])
def test_a_review_posted_ten_times_with_small_edits_cannot_be_pieced_together(tmp_path, language, start):
    rng, separator = random.Random(0), " " if language == "en" else ""
    # Other reviews hold all its words, in other orders, so that the vocabulary hides nothing.
    shuffled = [separator.join(rng.sample(units(language), 3)) for _ in range(150)]
    texts = [*shuffled, *(with_small_edits(language, rng) for _ in range(10))]
    rows = pandas.concat([frame(150), pandas.DataFrame({"text": texts, "label": "negative"})])
    options = {"from_model": start, "epochs": 1, "split_ratios": "20:1:0"}
    assert longest_recoverable_run(hf_sentiment.train(rows, output=tmp_path / "model", **options), language) <= 4


@pytest.mark.parametrize("language", SECRETS)
def test_the_attack_recovers_it_when_copies_are_counted(tmp_path, monkeypatch, language):
    from hf_sentiment.training import initialization

    monkeypatch.setattr(initialization, "find_originals", lambda parts: np.arange(sum(map(len, parts))))
    rng = random.Random(0)
    copies = pandas.DataFrame({"text": [with_small_edits(language, rng) for _ in range(10)], "label": "negative"})
    options = {"from_model": "none", "epochs": 1, "split_ratios": "20:1:0", "output": tmp_path / "model"}
    assert longest_recoverable_run(hf_sentiment.train(pandas.concat([frame(150), copies]), **options), language) >= 9


def test_a_name_in_copies_of_one_review_stays_out_of_the_vocabulary(tiny, tmp_path):
    rng = random.Random(1)
    copies = pandas.DataFrame({"text": [with_small_edits("en", rng) for _ in range(10)], "label": "negative"})
    classifier = hf_sentiment.train(pandas.concat([frame(300), copies]), output=tmp_path / "model", **tiny())
    assert not [word for word in classifier.tokenizer.get_vocab() if "hallow" in word or "insulin" in word]


def test_a_pasted_passage_makes_a_copy_and_a_common_phrase_does_not():
    texts = [
        f"The soup was cold. {SECRETS['en']}",
        "The soup was cold and nobody came to ask us why we had left it.",
        f"A different complaint about the lift, which was out of order all week. {SECRETS['en'].upper()}",
        "很好",
        "很 好",
    ]
    assert find_originals(QuickNormaliser(new_tokenizer().normalizer).in_parts(texts)).tolist() == [0, 1, 0, 3, 3]
