import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
from support import frame

import hf_sentiment
from hf_sentiment.data.refusals import Reason
from hf_sentiment.demo.captions import say
from hf_sentiment.demo.views import render
from hf_sentiment.inference.explaining import Explanation

TEXTCNN = Path(__file__).parents[1] / "saved" / "format-2" / "textcnn"


def english(html):
    return " ".join(re.sub(r'<span class="in-zh">.*?</span>|<[^>]*>', " ", html).split())


def page_of(classifier):
    return english(render("page", {"mine": classifier}))


def test_a_model_with_held_out_rows_shows_its_test_figures():
    classifier = hf_sentiment.load(TEXTCNN)
    test = classifier.record["reports"]["test"]
    assert f"{test['accuracy']:.1%} Accuracy" in page_of(classifier)
    assert f"On {test['rows']} test reviews" in page_of(classifier)


def test_the_built_in_model_has_examples_in_both_languages():
    page = page_of(hf_sentiment.load())
    assert "Learned from Chinese and English" in page
    assert "房间很干净" in page
    assert "A spotless room" in page


def test_a_model_with_no_record_says_so(tmp_path):
    folder = shutil.copytree(TEXTCNN, tmp_path / "model", ignore=shutil.ignore_patterns("training.json"))
    page = page_of(hf_sentiment.load(folder))
    assert "no record of what it learned from" in page
    assert "Accuracy" not in page


def test_a_cross_validated_model_names_its_start_and_its_method(tmp_path):
    options = {"from_model": TEXTCNN, "split_ratios": "8:2:0", "epochs": 1, "device": "cpu"}
    page = page_of(hf_sentiment.train(frame(60), output=tmp_path / "model", **options))
    assert "It started from the model textcnn" in page
    assert "Cross-validated on the 60 training reviews" in page
    assert "Before training" in page


def test_a_corrected_model_claims_no_accuracy(tmp_path):
    corrections = frame(6).assign(label="neutral")
    page = page_of(hf_sentiment.train(corrections, output=tmp_path / "model", from_model=TEXTCNN, device="cpu"))
    assert "of the 6 corrections" in page
    assert "Accuracy" not in page


def test_no_score_is_shown_as_certain():
    sure = Explanation("x", "spam", 1.0, {"spam": 1.0, "ham": 0.0}, [])
    assert "spam &gt;99.9% ham &lt;0.1%" in english(render("verdicts", {}, {"mine": sure}))


@pytest.mark.parametrize("reason", [reason for reason in get_args(Reason) if "labels" not in reason])
def test_every_refusal_of_a_file_has_words_in_each_language_and_names_no_flag(reason):
    texts = say(f"refused_{reason}").texts
    assert texts["en"].isascii()
    assert not texts["zh"].isascii()
    assert "--" not in texts["en"] + texts["zh"]
