"""Models that a release saved must open in every later one. Add a folder for a new format; never change these."""

import pytest
from support import SAVED

import hf_sentiment
from hf_sentiment.models import SentimentConfig
from hf_sentiment.saved.layout import FORMAT_VERSION, read_json


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_saved_model_keeps_its_scores(folder):
    classifier = hf_sentiment.load(folder)
    for case in read_json(folder / "expected.json"):
        assert classifier.predict(case["text"]).scores == pytest.approx(case["scores"], abs=1e-4)


def test_every_format_has_saved_models():
    assert SentimentConfig().format_version == FORMAT_VERSION
    assert {folder.name for folder in SAVED.iterdir()} == {f"format-{n + 1}" for n in range(FORMAT_VERSION)}
