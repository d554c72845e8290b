from collections import Counter

import pytest
from support import OPINIONS, frame

from hf_sentiment import UserError
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.demo import digest
from hf_sentiment.demo.limits import FileLimits


@pytest.fixture
def source(tmp_path):
    frame(60, seed=1).to_csv(tmp_path / "reviews.csv", index=False)
    return tmp_path / "reviews.csv"


def test_the_digest_counts_labels_and_finds_the_opinion_words(trained, source):
    found = digest.digest_file(trained(), source, source.with_name("out.csv"), ReadOptions())
    predictions = trained().predict(frame(60, seed=1)["text"])
    assert found.counts == Counter(each.label for each in predictions)
    assert found.doubtful[0].score == pytest.approx(min(each.score for each in predictions), abs=1e-4)
    for label, phrases in OPINIONS.items():
        assert found.drivers[label][0] in " ".join(phrases)


def test_a_small_sample_still_covers_every_label(trained, source, monkeypatch):
    monkeypatch.setattr(digest, "WORD_VECTOR_LIMITS", FileLimits(60, 3, 300))
    found = digest.digest_file(trained(), source, source.with_name("out.csv"), ReadOptions())
    assert (found.explained_reviews, set(found.drivers)) == (3, set(OPINIONS))


def test_a_file_over_the_limit_is_refused_whole(trained, source, monkeypatch):
    monkeypatch.setattr(digest, "WORD_VECTOR_LIMITS", FileLimits(59, 3, 300))
    with pytest.raises(UserError, match="up to 59 reviews"):
        digest.digest_file(trained(), source, source.with_name("out.csv"), ReadOptions())
    assert list(source.parent.iterdir()) == [source]
