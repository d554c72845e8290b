"""The built-in model on model-written sentences that were written apart from its training material."""

from pathlib import Path

import pandas
import pytest

import hf_sentiment
from hf_sentiment.saved.locating import BUILTIN_FOLDER

SUITE = pandas.read_csv(Path(__file__).with_name("behaviour.tsv"), sep="\t", quoting=3)
LEAST_RIGHT = {"clause": 0.7}  # 0.8 for the other kinds: a kind has 30 to 50 sentences, so its noise is 5 points


@pytest.fixture(scope="module")
def builtin():
    return hf_sentiment.load()


@pytest.mark.parametrize(("language", "kind"), sorted(SUITE.groupby(["language", "kind"]).groups))
def test_it_gets_most_sentences_of_each_kind_right(builtin, language, kind):
    rows = SUITE[(SUITE.language == language) & (SUITE.kind == kind)]
    assert builtin.can_read(rows.text).all()
    assert (rows.label == [guess.label for guess in builtin.predict(rows.text)]).mean() >= LEAST_RIGHT.get(kind, 0.8)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("不喜欢", "negative"),
        ("not bad", "positive"),
        ("Worst hotel ever, never again", "negative"),
        ("我们从机场打车过来", "neutral"),
        ("I ordered it on Monday", "neutral"),
    ],
)
def test_plain_cases(builtin, text, label):
    assert builtin.predict(text).label == label


def test_it_is_small_enough_to_ship():
    assert sum(file.stat().st_size for file in BUILTIN_FOLDER.iterdir()) <= 25_000_000


def test_a_folder_of_that_name_comes_first(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert hf_sentiment.load("builtin").folder == BUILTIN_FOLDER
    trained().save_pretrained("builtin")
    assert hf_sentiment.load("builtin").folder == tmp_path / "builtin"
    assert hf_sentiment.load().folder == BUILTIN_FOLDER
