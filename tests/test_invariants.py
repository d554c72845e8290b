"""What every architecture promises."""

import json

import numpy as np
import pandas
import pytest
import torch
from support import frame, reviews, run_without_package

import hf_sentiment
from hf_sentiment.models import ARCHITECTURES

AWKWARD = [
    "",
    " ",
    "好",
    "😀🎉",
    "zzyzx qwrtp",
    "[PAD]",
    "。。。!!!",
    "房間很乾淨<br />ＬＯＶＥＬＹ",
    "服务太差。Nice bed! " * 1250,
]
TEXTS = AWKWARD + reviews(12, seed=1)[0]

STOCK_PIPELINE = """
import json
from transformers import pipeline
texts, scores = json.load(open(sys.argv[1], encoding="utf-8")), {}
for folder in sys.argv[2:]:
    classify = pipeline("text-classification", model=folder, trust_remote_code=True, top_k=None)
    scores[folder] = [[{s["label"]: s["score"] for s in row} for row in classify(texts, batch_size=n)] for n in (1, 4)]
print(json.dumps(scores))
"""


@pytest.fixture(scope="module")
def stock_scores(trained, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("stock")
    (scratch / "texts.json").write_text(json.dumps(TEXTS), encoding="utf-8")
    folders = [trained(name).folder for name in ARCHITECTURES]
    env = {"HF_MODULES_CACHE": str(scratch / "modules"), "HF_HUB_OFFLINE": "1"}
    return json.loads(run_without_package(STOCK_PIPELINE, scratch / "texts.json", *folders, env=env))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
class TestEveryArchitecture:
    @pytest.fixture
    def classifier(self, trained, architecture):
        return trained(architecture)

    def test_the_network_learns_without_the_shortcut(self, classifier):
        assert max(epoch["validation_accuracy"] for epoch in classifier.record["history"]) > 0.7

    def test_the_stock_pipeline_gives_our_scores_without_our_package(self, classifier, stock_scores):
        for rows in stock_scores[str(classifier.folder)]:
            stock = [[row[label] for label in classifier.labels] for row in rows]
            np.testing.assert_allclose(stock, classifier.probabilities(TEXTS), atol=1e-4)

    def test_onnx_gives_our_scores(self, classifier, tmp_path):
        exported = hf_sentiment.load(classifier.export(tmp_path / "onnx"))
        assert exported.labels == classifier.labels
        np.testing.assert_allclose(exported.probabilities(TEXTS), classifier.probabilities(TEXTS), atol=1e-4)

    @pytest.mark.parametrize("side", ["left", "right"])
    def test_a_score_depends_on_its_text_alone(self, classifier, side):
        alone = np.concatenate([classifier.probabilities([text]) for text in TEXTS])
        assert np.isfinite(alone).all()
        batch = classifier.tokenizer(TEXTS, padding=True, padding_side=side, return_tensors="pt")
        for gradients in (False, True):
            with torch.set_grad_enabled(gradients):
                together = classifier.model(**batch).logits.softmax(1).detach()
            np.testing.assert_allclose(together, alone, atol=1e-4)

    def test_spelling_variants_score_alike(self, classifier):
        variants = ["房间很干净。lovely", "房間很乾淨。ＬＯＶＥＬＹ", "房间 很 干净 。 Lovely"]
        scores = classifier.probabilities(variants)
        np.testing.assert_allclose(scores, scores[[0, 0, 0]], atol=1e-6)

    def test_an_overlong_review_is_read_by_its_start_and_end(self, classifier):
        filler = "住了两晚。" * 20
        dirty_middle, clean_middle, dirty_end, dirty_start = classifier.probabilities(
            [filler + "很脏" + filler, filler + "很干净" + filler, filler * 2 + "很脏", "很脏" + filler * 2]
        )
        np.testing.assert_allclose(dirty_middle, clean_middle, atol=1e-6)
        assert not np.allclose(dirty_middle, dirty_end, rtol=1e-5, atol=0)
        assert not np.allclose(dirty_middle, dirty_start, rtol=1e-5, atol=0)

    def test_labels_come_from_the_config(self, classifier):
        assert classifier.model.config.id2label == {0: "negative", 1: "neutral", 2: "positive"}
        texts, labels = reviews(60, seed=2)
        assert (
            np.mean([guess.label == label for guess, label in zip(classifier.predict(texts), labels, strict=True)])
            > 0.7
        )

    def test_the_loss_is_cross_entropy_and_reaches_every_weight(self, classifier):
        model = hf_sentiment.load(classifier.folder, device="cpu").model
        output = model(
            **classifier.tokenizer(TEXTS[:8], padding=True, return_tensors="pt"), labels=torch.ones(8).long()
        )
        assert output.loss.item() == pytest.approx(-output.logits.log_softmax(1)[:, 1].mean().item(), rel=1e-5)
        output.loss.backward()
        assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in model.parameters())

    def test_explanations_point_into_the_original_text(self, classifier):
        text = "😀 The ＢＥＤ,房間很乾淨！<br />Awful"
        explanation = classifier.explain(text)
        assert explanation.score == pytest.approx(classifier.predict(text).score, abs=1e-4)
        assert {"😀", "ＢＥＤ", "Awful"} <= {span.text for span in explanation.spans}
        assert all(text[span.start : span.end] == span.text for span in explanation.spans)
        assert classifier.explain("").spans == []

    def test_the_test_split_teaches_nothing_and_nothing_private_is_saved(self, tiny, architecture, tmp_path):
        train = frame(60)
        train.loc[:9, "text"] += " Call 138-1234-5678 or ann@example.com, https://example.com/secret order AB12CD34EF"
        for name, test in {"first": frame(9, seed=4), "second": frame(30, seed=5).assign(text="unheard of")}.items():
            source = tmp_path / f"{name}-data"
            source.mkdir()
            train.to_csv(source / "train.csv", index=False)
            pandas.DataFrame(test).to_csv(source / "test.csv", index=False)
            hf_sentiment.train(source, output=tmp_path / name, **tiny(architecture) | {"epochs": 1})
        for file in ("model.safetensors", "tokenizer.json"):
            assert (tmp_path / "first" / file).read_bytes() == (tmp_path / "second" / file).read_bytes()
        saved = b"".join(
            file.read_bytes() for file in (tmp_path / "first").iterdir() if file.suffix in (".json", ".md")
        )
        for secret in ("▁5678", "1234-5678", "example", "secret", "ab12cd34ef", str(tmp_path.parent), train["text"][0]):
            assert secret.encode() not in saved


@pytest.mark.parametrize("architecture", ["textcnn", "bilstm-attention"])
def test_scores_are_calibrated_on_noisy_labels(tiny, architecture, tmp_path):
    def noisy(count, seed):
        rows = frame(count, seed)
        rows.loc[4::5, "label"] = np.roll(rows["label"], 1)[4::5]
        return rows

    # A slow, short run leaves the network right far more often than it is sure.
    options = {"epochs": 2, "batch_size": 32, "learning_rate": 3e-3, "dropout": 0.7}
    classifier = hf_sentiment.train(noisy(1500, 0), output=tmp_path / "model", **tiny(architecture) | options)
    rows = noisy(1500, 3)
    scores = classifier.probabilities(rows["text"])
    right = np.mean(np.array(classifier.labels)[scores.argmax(1)] == rows["label"])
    assert 0.6 < right < 0.82
    assert scores.max(1).mean() == pytest.approx(right, abs=0.04)
