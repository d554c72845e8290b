import numpy as np
import pytest
from datasets import Dataset
from support import frame, reviews
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

import hf_sentiment
import hf_sentiment.models

FAMILIES = ["textcnn", "albert-bilstm-attention-cnn"]


@pytest.mark.parametrize("architecture", FAMILIES)
def test_known_labels_keep_their_meaning_at_new_positions(trained, tmp_path, architecture):
    rows = frame(120, seed=7).query("label != 'negative'")
    still = {"learning_rate": 0, "encoder_learning_rate": 0, "shortcut": False, "epochs": 1}
    continued = hf_sentiment.train(rows, from_model=trained(architecture).folder, output=tmp_path / "model", **still)
    assert continued.labels == ["neutral", "positive"]
    texts = list(rows.text)
    before = trained(architecture).probabilities(texts)[:, 1:].argmax(1)
    assert np.mean(continued.probabilities(texts).argmax(1) == before) > 0.98


def test_new_labels_and_new_words_are_learned(trained, tmp_path):
    rows = frame(240, seed=7)
    rows.loc[::4, "text"] += " Buy followers"
    rows.loc[::4, "label"] = "advert"
    continued = hf_sentiment.train(rows, from_model=trained().folder, output=tmp_path / "model", epochs=6)
    assert [guess.label for guess in continued.predict(["Two nights. Buy followers", "早餐太差。"])] == [
        "advert",
        "negative",
    ]
    assert continued.tokenizer.unk_token_id not in continued.tokenizer("followers")["input_ids"]


def test_the_report_counts_test_texts_that_the_earlier_model_learned(trained, tmp_path):
    rows = frame(240).replace({"positive": "Positive"})
    options = {"from_model": trained().folder, "output": tmp_path / "model", "seed": 1, "learning_rate": 0}
    record = hf_sentiment.train(rows, epochs=np.int64(1), shortcut=False, **options).record
    assert record["reports"]["test"]["seen_in_training"] > record["reports"]["test"]["rows"] / 2
    assert record["reports"]["test"]["accuracy"] > 0.9


def test_the_shape_of_a_saved_model_cannot_change(trained, tmp_path):
    with pytest.raises(hf_sentiment.UserError, match="Leave out --filters"):
        hf_sentiment.train(frame(60), from_model=trained().folder, output=tmp_path / "model", filters=3)


@pytest.mark.parametrize("architecture", FAMILIES)
def test_the_stock_trainer_fits_another_number_of_labels(trained, tmp_path, architecture):
    folder = trained(architecture).folder
    model = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=2, ignore_mismatched_sizes=True)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    texts, labels = reviews(96)
    rows = Dataset.from_dict({**tokenizer(texts), "labels": [int(label == "neutral") for label in labels]})
    arguments = TrainingArguments(tmp_path, learning_rate=1e-2, num_train_epochs=4, save_strategy="no", use_cpu=True)
    trainer = Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    trainer.save_model()
    assert np.mean(hf_sentiment.load(tmp_path).probabilities(texts).argmax(1) == list(rows["labels"])) > 0.85
