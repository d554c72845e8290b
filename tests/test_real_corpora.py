"""The defaults on real reviews. Scored on validation, so that no test split ever steers a change."""

import pandas
import pytest
from benchmarks.faithfulness import deletion_drops
from support import SHARED, needs_shared

import hf_sentiment

pytestmark = needs_shared


@pytest.fixture(scope="module")
def hotel(tmp_path_factory):
    output = tmp_path_factory.mktemp("hotel") / "model"
    return hf_sentiment.train(SHARED / "corpora" / "hotel", output=output, epochs=2, word2vec="none", test=False)


def test_a_short_run_learns_hotel_reviews(hotel):
    report = hotel.record["reports"]["validation"]
    assert report["accuracy"] > 0.87 and report["calibration_error"] < 0.05
    guesses = hotel.predict(["房间很干净，服务也很好。", "房間又髒又吵，服務態度很差。"])
    assert [guess.label for guess in guesses] == ["positive", "negative"]


def test_deleting_the_top_words_costs_far_more_than_deleting_random_ones(hotel):
    texts = pandas.read_parquet(SHARED / "corpora" / "hotel" / "validation.parquet").text[:60]
    top, random = deletion_drops(hotel, texts)
    assert top > 0.15 and top > 5 * abs(random)
