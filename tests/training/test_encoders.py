import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import frame, write_encoder

import hf_sentiment
from hf_sentiment.models.encoders import WindowedTransformer
from hf_sentiment.training import recipe
from hf_sentiment.training.settings import Settings

FLAGSHIP = "albert-bilstm-attention-cnn"
EMBEDDINGS = "embeddings.word_embeddings.weight"


def moved(classifier, encoder):
    published = torch.load(encoder / "pytorch_model.bin")["albert." + EMBEDDINGS]
    return (classifier.model.state_dict()["encoder.transformer." + EMBEDDINGS].cpu() - published).abs().max().item()


def test_a_chinese_albert_is_read_by_its_bert_vocabulary(trained):
    tokenizer = trained(FLAGSHIP).tokenizer
    assert tokenizer.convert_ids_to_tokens(tokenizer("房間 Clean")["input_ids"]) == [
        "[CLS]",
        "房",
        "间",
        "clean",
        "[SEP]",
    ]


@pytest.mark.parametrize(("language", "name"), [("en", "albert/albert-base-v2"), ("zh", "uer/albert-base-chinese")])
def test_the_default_encoder_follows_the_language(language, name):
    assert recipe.complete(
        Settings(model=FLAGSHIP), language, np.array([5, 5]), "cpu", "holdout", False, False
    ).encoder.startswith(name)


def test_a_frozen_encoder_reads_each_text_once_and_leaves_no_cache(tiny, encoder, tmp_path, monkeypatch):
    read, forward = [], WindowedTransformer.forward
    monkeypatch.setattr(
        WindowedTransformer, "forward", lambda self, ids, mask: read.append(len(ids)) or forward(self, ids, mask)
    )
    classifier = hf_sentiment.train(frame(240), output=tmp_path / "model", freeze_encoder=True, **tiny(FLAGSHIP))
    assert sum(read) == 240
    assert moved(classifier, encoder) == 0
    assert classifier.record["reports"]["test"]["accuracy"] > 0.7
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_frozen_encoder_checks_the_disk_first(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(hf_sentiment.UserError, match=r"needs .* GB"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", freeze_encoder=True, **tiny(FLAGSHIP))
    assert not any(tmp_path.iterdir())


def test_the_encoder_learns_at_its_own_rate(tiny, encoder, trained, tmp_path):
    slow = hf_sentiment.train(frame(60), output=tmp_path / "model", **tiny(FLAGSHIP) | {"encoder_learning_rate": 1e-6})
    assert 0 < moved(slow, encoder) < 1e-4 < moved(trained(FLAGSHIP), encoder)


def test_an_unusable_encoder_is_refused_with_an_alternative(tiny, tmp_path):
    english = write_encoder(tmp_path / "english", ["only some words"])
    for encoder, cause in [(english, "unknown to the encoder"), (tmp_path / "absent", "There is no folder")]:
        with pytest.raises(hf_sentiment.UserError, match=rf"(?s){cause}.*bert-base-chinese.*HF_ENDPOINT"):
            hf_sentiment.train(frame(60), output=tmp_path / "model", **tiny(FLAGSHIP) | {"encoder": str(encoder)})
