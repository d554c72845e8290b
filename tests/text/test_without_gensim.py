"""As on Python 3.14, where it is not installed."""

import sys

import pytest
from support import frame

import hf_sentiment


@pytest.fixture(autouse=True)
def without_gensim(monkeypatch):
    for name in {"gensim", *(name for name in sys.modules if name.startswith("gensim."))}:
        monkeypatch.setitem(sys.modules, name, None)


def test_training_from_nothing_works_and_owns_up_to_random_vectors(tiny, tmp_path, caplog):
    classifier = hf_sentiment.train(frame(240), output=tmp_path / "model", from_model="none", **tiny())
    assert classifier.record["reports"]["test"]["accuracy"] > 0.9
    assert classifier.record["settings"]["word2vec"] == "none"
    assert "gensim is not installed" in caplog.text


@pytest.mark.parametrize(
    "options", [{"word2vec": "skip-gram"}, {"word2vec": "cbow"}, {"vectors": __file__}, {"freeze_vectors": True}]
)
def test_an_option_that_needs_it_is_refused_by_name(tiny, tmp_path, options):
    name = next(iter(options)).replace("_", "-")
    with pytest.raises(hf_sentiment.UserError, match=f"--{name}.* needs gensim"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", **tiny() | options)
