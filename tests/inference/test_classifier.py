from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from datasets import Dataset
from support import SAVED_TEXTCNN, frame, reviews, run_python, run_without_package
from transformers import AlbertForSequenceClassification, BertTokenizer, BertweetTokenizer, pipeline

import hf_sentiment
from hf_sentiment.inference import exporting
from hf_sentiment.inference.compiled_backend import CompiledBackend


def test_a_string_gives_one_prediction_and_a_list_a_list(trained):
    one = trained().predict("服务太差。")
    assert (
        one.label == "negative"
        and one.score == max(one.scores.values())
        and sum(one.scores.values()) == pytest.approx(1)
    )
    assert trained().predict(["服务太差。"]) == [one]
    assert trained().predict([]) == []
    assert trained().predict("服务太差。\ud83d").label == "negative"


@pytest.mark.parametrize(
    ("text", "message"), [(None, "Text 2 is None"), ("a" * 100_001, "over the limit")], ids=["none", "long"]
)
def test_what_is_no_review_is_refused(trained, text, message):
    with pytest.raises(hf_sentiment.UserError, match=message):
        trained().predict(["fine", text])


@pytest.mark.parametrize("table", [pandas.DataFrame, Dataset.from_dict, dict])
def test_a_table_is_refused_and_its_column_is_scored(table):
    classifier, rows = hf_sentiment.load(SAVED_TEXTCNN), table({"text": ["很脏", "很干净"]})
    with pytest.raises(hf_sentiment.UserError, match="Give its column"):
        classifier.predict(rows)
    assert [guess.label for guess in classifier.predict(rows["text"])] == ["negative", "positive"]


def test_a_long_blank_scores_as_an_empty_text_and_has_nothing_to_explain():
    classifier = hf_sentiment.load(SAVED_TEXTCNN)
    explanation, empty = classifier.explain(" " * 30_000), classifier.predict("")
    assert classifier.predict(" " * 30_000) == empty
    assert explanation.spans == [] and explanation.scores == pytest.approx(empty.scores)


def test_half_an_emoji_spoils_nothing():
    classifier, text = hf_sentiment.load(SAVED_TEXTCNN), "\ud83d服务太差。"
    explanation = classifier.explain(text)
    assert classifier.can_read(text) and classifier.predict(text).label == explanation.label == "negative"
    assert "太差" in text[(strongest := explanation.strongest(1)[0]).start : strongest.end]


def test_a_complaint_in_the_middle_of_a_long_review_is_read():
    classifier, filler = hf_sentiment.load(SAVED_TEXTCNN), "我们坐火车来的。" * 301
    complaint, praise = classifier.predict(
        [f"{filler}{x}{filler}" for x in ("房间很脏，服务太差，让人失望", "房间很干净，服务非常好")]
    )
    assert (complaint.label, praise.label) == ("negative", "positive")


def test_a_new_word_vector_model_reads_the_whole_text(tiny, tmp_path):
    options = tiny() | {"max_tokens": None, "epochs": 1, "word2vec": "none"}
    classifier, filler = hf_sentiment.train(frame(60), output=tmp_path / "model", **options), "两。" * 1_500
    assert classifier.predict(f"{filler}太差{filler}").scores != classifier.predict(f"{filler}一般{filler}").scores


@pytest.mark.parametrize("error", [MemoryError(), torch.OutOfMemoryError("CUDA out of memory.")], ids=["cpu", "gpu"])
def test_exhausted_memory_gets_a_remedy_that_the_command_accepts(cli, monkeypatch, error):
    def exhausted(self, tokens):
        raise error

    with monkeypatch.context() as patched:
        patched.setattr(CompiledBackend, "logits", exhausted)
        status, _, err = cli("predict", SAVED_TEXTCNN, "很脏")
    assert status == 1 and "--device cpu" in err
    assert cli("predict", SAVED_TEXTCNN, "很脏", "--device", "cpu")[1].startswith("negative")


@pytest.mark.parametrize("architecture", ["bilstm", "cnn-cnn", "acnn", "pos-acnn-cnn"])
def test_the_fast_paths_equal_the_plain_model_on_many_texts(trained, architecture):
    classifier, texts = (
        trained(architecture),
        [*reviews(4200, seed=5)[0], "", "!!", ". The bed", "new words here", "很脏" * 99],
    )
    with torch.no_grad():
        batch = classifier.tokenizer(texts, padding=True, return_tensors="pt").to(classifier.model.device)
        np.testing.assert_allclose(
            classifier.probabilities(texts), classifier.model(**batch).logits.softmax(1).cpu(), atol=1e-5
        )


@pytest.mark.parametrize("architecture", ["textcnn", "albert-bilstm-attention-cnn"])
def test_threads_get_their_own_answers(trained, architecture):
    classifier, jobs = trained(architecture), [reviews(5 + 4 * seed, seed)[0] for seed in range(24)]
    with ThreadPoolExecutor(8) as pool:
        for texts, scores in zip(jobs, pool.map(classifier.probabilities, jobs), strict=True):
            np.testing.assert_allclose(scores, classifier.probabilities(texts), atol=1e-6)


def test_the_opinion_outweighs_the_other_words(trained):
    explanation = trained().explain("We came by train. The bed was awful. Two nights.")
    (strongest,) = explanation.strongest(1)
    assert (explanation.label, strongest.text) == ("negative", "awful") and strongest.weight > 0
    mixed = {span.text: span.weight for span in trained().explain("The bed was awful. The room is clean.").spans}
    assert mixed["awful"] * mixed["clean"] < 0


def test_another_text_classifier_scores_as_in_its_own_pipeline(encoder, tmp_path):
    AlbertForSequenceClassification.from_pretrained(encoder, id2label={0: "POSITIVE", 1: "NEGATIVE"}).save_pretrained(
        tmp_path
    )
    BertTokenizer.from_pretrained(encoder).save_pretrained(tmp_path)
    classifier, texts = hf_sentiment.load(tmp_path), ["", "The room is clean.", "很脏" * 500]
    stock = pipeline("text-classification", str(tmp_path), truncation=True, max_length=20)(texts)
    assert [guess[:2] for guess in classifier.predict(texts)] == [
        (x["label"], pytest.approx(x["score"], abs=1e-5)) for x in stock
    ]
    report = classifier.evaluate(frame(31).query("label != 'neutral'"))
    assert (report.classes["POSITIVE"]["rows"], report.classes["NEGATIVE"]["rows"]) == (10, 11)


def test_a_classifier_with_a_python_tokenizer_is_scored(encoder, tmp_path):
    AlbertForSequenceClassification.from_pretrained(encoder).save_pretrained(tmp_path)
    (tmp_path / "words").write_text("good 1\nb@@ 1\na@@ 1\nd 1\n")
    (tmp_path / "merges").write_text("g o 1\n")
    BertweetTokenizer(str(tmp_path / "words"), str(tmp_path / "merges")).save_pretrained(tmp_path)
    (stock,) = pipeline("text-classification", str(tmp_path))("bad")
    assert hf_sentiment.load(tmp_path).predict(["bad", "bad " * 99])[0].score == pytest.approx(stock["score"], abs=1e-5)


def test_a_bare_encoder_is_no_classifier(encoder):
    with pytest.raises(hf_sentiment.UserError, match="not a whole text classifier"):
        hf_sentiment.load(encoder)


def test_an_export_predicts_without_torch(trained, tmp_path):
    code = (
        "import sys, hf_sentiment; print(hf_sentiment.load(sys.argv[1]).predict('很脏').label, 'torch' in sys.modules)"
    )
    assert run_python("-c", code, trained().export(tmp_path / "onnx")).stdout.split() == ["negative", "False"]


def test_the_manuals_onnx_example_runs_without_our_package(trained, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "predicting.md").read_text(encoding="utf-8")
    example = manual.split("```python")[-1].split("```")[0]
    code = example.replace("my-onnx", trained().export(tmp_path / "onnx").as_posix())
    assert run_without_package(code).strip() == "['positive', 'negative']"


def test_an_export_that_differs_from_the_model_is_not_saved(trained, tmp_path, monkeypatch):
    def branching(self, input_ids, attention_mask):
        return self.model(input_ids, attention_mask).logits * (1 if len(input_ids) == 2 else -1)

    monkeypatch.setattr(exporting._Logits, "forward", branching)
    with pytest.raises(hf_sentiment.UserError, match="differ"):
        trained().export(tmp_path / "onnx")
    assert not any(tmp_path.iterdir())
