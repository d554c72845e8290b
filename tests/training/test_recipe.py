import numpy as np
import pandas
import pytest
from scipy.special import softmax
from support import frame, reviews

import hf_sentiment
from hf_sentiment.evaluation.calibration import fit_class_bias, fit_scales
from hf_sentiment.training.batching import epoch_batches
from hf_sentiment.training.settings import Settings


def test_calibration_recovers_a_known_temperature():
    random = np.random.default_rng(0)
    logits = random.normal(size=(5000, 3)) * 2
    labels = (softmax(logits, axis=1).cumsum(1) < random.random((5000, 1))).sum(1)
    assert fit_scales([logits * 4], labels)[0] == pytest.approx(0.25, rel=0.05)
    useful, noise = fit_scales([logits, random.normal(size=(5000, 3))], labels)
    assert useful == pytest.approx(1, rel=0.1) and noise < 0.15


def test_the_class_bias_rescues_a_class_that_never_wins():
    labels = np.array([0] * 95 + [1] * 5)
    logits = np.stack([np.zeros(100), np.where(labels, -1.0, -3.0)], axis=1)
    assert ((logits + fit_class_bias(logits, labels)).argmax(1) == labels).all()


def test_a_class_that_validation_lacks_gets_no_bias():
    logits = np.random.default_rng(0).normal(size=(100, 3))
    assert fit_class_bias(logits, np.arange(100) % 2)[2] == 0


def test_a_path_that_is_gone_is_still_not_published(tmp_path):
    published = Settings(
        stop_words=tmp_path / "gone.txt", teacher=str(tmp_path / "gone"), encoder="owner/name"
    ).published()
    assert [published[name] for name in ("stop_words", "teacher", "encoder")] == ["gone.txt", "gone", "owner/name"]


def test_a_stop_list_cannot_remove_the_marks_that_part_sentences(tiny, tmp_path):
    (tmp_path / "stop.txt").write_text("的\n。\n", encoding="utf-8")
    options = tiny("acnn") | {"stop_words": tmp_path / "stop.txt", "epochs": 1}
    classifier = hf_sentiment.train(frame(60), output=tmp_path / "model", **options)
    assert classifier.tokenizer.convert_ids_to_tokens(classifier.model.config.stop_token_ids) == ["的"]


def test_batches_hold_every_row_once_with_little_padding():
    lengths = np.random.default_rng(0).integers(1, 500, 3000)
    batches = epoch_batches(lengths, 100, seed=0, epoch=0)
    assert sorted(np.concatenate(batches)) == list(range(3000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.25 * lengths.sum()
    assert {frozenset(rows) for rows in batches} != {
        frozenset(rows) for rows in epoch_batches(lengths, 100, 0, epoch=1)
    }


def test_early_stopping_restores_the_best_epoch(tiny, tmp_path):
    noisy = frame(240)
    noisy.loc[::4, "label"] = "neutral"
    options = tiny() | {"recipe": "plain", "patience": 2, "filters": 32, "adversarial": 0}
    stopped = hf_sentiment.train(noisy, output=tmp_path / "stopped", **options | {"epochs": 60})
    losses = [epoch["validation_loss"] for epoch in stopped.record["history"]]
    best = int(np.argmin(losses)) + 1
    assert len(losses) == best + 2
    # At a constant rate, a run of just that many epochs takes the same steps.
    short = hf_sentiment.train(noisy, output=tmp_path / "short", **options | {"epochs": best})
    assert (stopped.folder / "model.safetensors").read_bytes() == (short.folder / "model.safetensors").read_bytes()
    assert stopped.model.shortcut is None


def test_imbalanced_data_gets_a_class_bias_and_balanced_data_none(tiny, trained, tmp_path):
    rows = frame(600).query("label != 'neutral'")
    rows = pandas.concat([rows[rows.label == "positive"], rows[rows.label == "negative"].head(30)])
    record = hf_sentiment.train(rows, output=tmp_path / "model", **tiny()).record
    assert len(record["calibration"]["class_bias"]) == 2
    assert record["reports"]["validation"]["classes"]["negative"]["recall"] > 0.5
    assert trained().record["calibration"]["class_bias"] is None


def test_the_recorded_validation_report_is_that_of_the_saved_model(tiny, tmp_path):
    for split, seed in (("train", 0), ("validation", 1)):
        rows = frame(90, seed)
        rows.loc[::5, "label"] = "neutral"
        rows.to_csv(tmp_path / f"{split}.csv", index=False)
    classifier = hf_sentiment.train(tmp_path, output=tmp_path.with_name("recorded"), **tiny())
    recorded, fresh = classifier.record["reports"]["validation"], classifier.evaluate(tmp_path, split="validation")
    assert fresh.confusion == recorded["confusion"]
    assert fresh.calibration_error == pytest.approx(recorded["calibration_error"], abs=1e-4)


def test_numeric_labels_stay_as_the_file_has_them(tiny, tmp_path):
    rows = frame(240).query("label != 'neutral'").replace({"positive": 0, "negative": 1})
    classifier = hf_sentiment.train(rows, output=tmp_path / "model", test=False, **tiny())
    assert [guess.label for guess in classifier.predict(["The room is clean.", "服务太差。"])] == ["0", "1"]
    assert "test" not in classifier.record["reports"]


def test_stop_words_are_dropped_after_segmenting(tiny, tmp_path):
    (tmp_path / "stop.txt").write_text("的\nThe\n", encoding="utf-8")
    classifier = hf_sentiment.train(frame(120), output=tmp_path / "model", stop_words=tmp_path / "stop.txt", **tiny())
    plain, stopped, purpose, eye = classifier.probabilities(["bed很脏", "the bed很脏的", "目的", "目"])
    np.testing.assert_allclose(plain, stopped, atol=1e-6)
    assert abs(purpose - eye).max() > 1e-4


def test_chinese_only_counts_the_rows_that_it_drops(tiny, tmp_path):
    english = sum(text.isascii() for text in reviews(120)[0])
    facts = hf_sentiment.train(frame(120), output=tmp_path / "model", chinese_only=True, **tiny()).record["data"]
    assert english / 2 < facts["skipped"]["not Chinese"] < english
    assert sum(split["rows"] for split in facts["splits"].values()) == 120 - facts["skipped"]["not Chinese"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "cnn"}, "Choose one of: textcnn"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"attention": "dot"}, "context, tanh, query"),
        ({"kernel_sizes": "3;4"}, "as 3,4,5"),
        ({"freeze_encoder": True}, "for the albert models"),
        ({"model": "albert", "vectors": "x"}, "for the word-vector models"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, options, message):
    with pytest.raises(hf_sentiment.UserError, match=message):
        hf_sentiment.train(frame(60), output=tmp_path / "model", **options)
