import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import frame, reviews, run_python, write_encoder
from transformers import AutoModel, BertConfig, BertModel

import hf_sentiment
from hf_sentiment.inference import onednn
from hf_sentiment.models.encoders import WindowedTransformer
from hf_sentiment.training import depth, recipe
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


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    albert, bert = (write_encoder(tmp_path_factory.mktemp(name), layers=3) for name in ("albert", "bert"))
    sizes = BertConfig.from_pretrained(albert).to_diff_dict()
    (bert / "pytorch_model.bin").unlink()
    BertModel(BertConfig(**sizes | {"model_type": "bert"})).save_pretrained(bert)
    return {"albert": albert, "bert": bert}


@pytest.mark.parametrize("family", ["albert", "bert"])
def test_a_shallow_encoder_gives_the_states_of_the_whole_one_at_that_depth(tiny, deep, tmp_path, family):
    options = tiny("albert") | {"encoder": deep[family], "encoder_layers": 2, "freeze_encoder": True, "epochs": 1}
    classifier = hf_sentiment.train(frame(60), output=tmp_path / "model", **options)
    ids = classifier.tokenizer("The room is clean.", return_tensors="pt")["input_ids"]
    expected = AutoModel.from_pretrained(deep[family])(ids, output_hidden_states=True).hidden_states[2]
    torch.testing.assert_close(classifier.model.encoder(ids, ids >= 0)[0], expected)
    with pytest.raises(hf_sentiment.UserError, match="has 3 layers"):
        hf_sentiment.train(frame(60), output=tmp_path / "other", **options | {"encoder_layers": 4})


def test_a_frozen_encoder_keeps_the_depth_that_tells_the_labels_apart(tiny, deep, tmp_path, monkeypatch):
    def noise_but_in_the_second_layer(*arguments, real=depth._mean_states):
        means = real(*arguments)
        means[[0, 2]] = np.random.default_rng(0).normal(size=means[[0, 2]].shape)
        return means

    monkeypatch.setattr(depth, "_mean_states", noise_but_in_the_second_layer)
    options = tiny(FLAGSHIP) | {"encoder": deep["albert"], "freeze_encoder": True, "epochs": 1}
    classifier = hf_sentiment.train(frame(240), output=tmp_path / "model", **options)
    assert classifier.model.config.encoder_config.num_hidden_layers == 2
    assert classifier.record["settings"]["encoder_layers"] == 2


def test_a_shallow_model_learns_from_a_deeper_teacher(tiny, deep, trained, tmp_path):
    options = tiny(FLAGSHIP) | {"encoder": deep["albert"], "encoder_layers": 1, "teacher": trained(FLAGSHIP).folder}
    student = hf_sentiment.train(frame(240)[["text"]], output=tmp_path / "model", **options)
    texts, labels = reviews(60, seed=1)
    assert np.mean([each.label == label for each, label in zip(student.predict(texts), labels, strict=True)]) > 0.8


@pytest.mark.skipif(not onednn._IS_AVAILABLE, reason="this CPU does not use oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_onednn_gives_the_products_and_gradients_of_pytorch(trained, bias):
    layer, inputs = torch.nn.Linear(96, 160, bias=bias), torch.randn(4, 50, 96, requires_grad=True)
    with onednn.onednn_products(trained(FLAGSHIP).model):
        routed = layer(inputs)
    assert type(routed.grad_fn).__name__ == "_LinearBackward"
    found, expected = (
        (outputs, *torch.autograd.grad(outputs.sin().sum(), [inputs, *layer.parameters()]))
        for outputs in (routed, layer(inputs))
    )
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("native", "model", "precision"), [(1, FLAGSHIP, "bf16"), (0, FLAGSHIP, "no"), (1, "lstm", "no")]
)
def test_encoders_train_in_bf16_on_the_cpus_that_have_it(monkeypatch, native, model, precision):
    monkeypatch.setattr(recipe, "has_native_bf16", lambda: native)
    settings = recipe.complete(Settings(model=model), "en", np.array([5, 5]), "cpu", "holdout", False, False)
    assert settings.precision == precision


def test_an_lstm_trains_in_bf16_on_a_cpu_without_avx512():
    code = """
import torch
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
model = SentimentForSequenceClassification(SentimentConfig(architecture="clstm-attention"))
with torch.autocast("cpu", torch.bfloat16):
    loss = model(torch.ones(2, 9, dtype=torch.long), labels=torch.tensor([0, 1])).loss
loss.backward()
print(all(weight.grad.isfinite().all() for weight in model.parameters()))
"""
    assert run_python("-c", code, env={"ONEDNN_MAX_CPU_ISA": "AVX2"}).stdout.strip() == "True"
