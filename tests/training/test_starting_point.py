"""Training starts from the built-in model, or from the user's own, and is never the worse for it."""

import numpy as np
import pandas
import pytest
from support import SAVED_TEXTCNN, SHARED, frame, needs_shared, reviews

import hf_sentiment
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.training.relation import fit_relation
from hf_sentiment.training.settings import Settings, Sizes
from hf_sentiment.training.starting_point import choose_starting_point

PROBES = [
    "Fantastic value, I would buy it again.",
    "Useless and overpriced.",
    "物流很快，非常满意",
    "刚用两天就坏了，垃圾",
]


def polar(count):
    return frame(count * 3 // 2).query("label != 'neutral'")


@pytest.mark.parametrize(("negative", "positive"), [("0", "1"), ("1", "0"), ("差评", "好评"), ("1", "5")])
def test_any_labels_are_related_to_the_built_in_ones(tmp_path, negative, positive):
    rows = polar(30).replace({"negative": negative, "positive": positive})
    classifier = hf_sentiment.train(rows, output=tmp_path / "model")
    # The probes' opinions are in none of the rows.
    assert [guess.label for guess in classifier.predict(PROBES)] == [positive, negative, positive, negative]
    assert classifier.record["settings"]["from_model"] == "builtin"


def test_few_rows_are_cross_validated_and_all_but_test_are_learnt(cli, tmp_path):
    polar(60).to_csv(tmp_path / "data.csv", index=False)
    _, out, _ = cli("train", tmp_path / "data.csv", "--output", tmp_path / "model")
    record = hf_sentiment.load(tmp_path / "model").record
    assert {name: split["rows"] for name, split in record["data"]["splits"].items()} == {"train": 54, "test": 6}
    assert record["reports"]["validation"]["rows"] == record["starting_point"]["validation"]["rows"] == 54
    assert "Before training" in out and "Cross-validated on the 54" in out


@pytest.mark.parametrize("options", [{"from_model": "none"}, {"recipe": "plain"}, {"filters": 8}, {"clean": True}])
def test_these_start_from_nothing(tmp_path, options):
    classifier = hf_sentiment.train(polar(40), output=tmp_path / "model", epochs=1, **options)
    assert classifier.record["settings"]["from_model"] is None and len(classifier.tokenizer) < 500


def test_another_architecture_takes_the_vocabulary_and_vectors(tmp_path):
    model = hf_sentiment.train(polar(40), model="bilstm", epochs=1, output=tmp_path / "model").model
    builtin = hf_sentiment.load()
    word = builtin.tokenizer.convert_tokens_to_ids("▁overpriced▁")
    assert model.get_input_embeddings().weight[word].equal(builtin.model.get_input_embeddings().weight[word])


def test_labels_that_are_not_about_sentiment_are_learnt_as_from_nothing(tmp_path):
    rows = frame(240).assign(label=["advert", "review"] * 120)
    rows.loc[::2, "text"] += " Visit our shop"
    classifier = hf_sentiment.train(rows, output=tmp_path / "model")
    assert classifier.record["reports"]["test"]["accuracy"] == 1 and not classifier.record["starting_point"]


def test_another_language_starts_from_nothing(tmp_path):
    opinions = {"плохо": "negative", "отлично": "positive"}
    texts = [(f"{thing} {word}", label) for thing in "абвгдежзиклмнопрстуф" for word, label in opinions.items()]
    classifier = hf_sentiment.train(pandas.DataFrame(texts, columns=["text", "label"]), output=tmp_path / "model")
    assert classifier.record["settings"]["from_model"] is None
    assert classifier.can_read(["всё отлично", "very good"]).tolist() == [True, False]


def test_rows_with_a_blank_label_serve_as_unlabelled_text(tmp_path):
    blank = pandas.DataFrame({"text": [f"{text} Visit {n}." for n, text in enumerate(reviews(40, seed=3)[0])]})
    classifier = hf_sentiment.train(pandas.concat([polar(60), blank]), output=tmp_path / "model", epochs=1)
    assert classifier.record["data"]["unlabelled_rows"] == 40 and classifier.record["settings"]["self_training"]


def test_corrections_may_have_one_label(tmp_path):
    texts = ["The shower had a mind of its own.", "It is certainly a product.", "They sent a blue one.", "房间在八楼"]
    corrections = pandas.DataFrame({"text": texts, "label": "negative"})
    corrected = hf_sentiment.train(corrections, from_model="builtin", output=tmp_path / "model")
    assert corrected.labels == ["negative", "neutral", "positive"]
    assert sum(guess.label == "negative" for guess in corrected.predict(texts)) >= 3
    assert [guess.label for guess in corrected.predict(PROBES)] == ["positive", "negative"] * 2


@needs_shared
def test_a_model_learns_its_own_mistakes_and_keeps_the_rest(tmp_path):
    hotel = pandas.read_parquet(SHARED / "corpora" / "hotel" / "validation.parquet")
    yelp = pandas.read_parquet(SHARED / "unseen" / "yelp" / "validation.parquet")
    builtin, (seen, others) = hf_sentiment.load(), (hotel[:400], pandas.concat([hotel[400:], yelp]))

    def is_right(classifier, rows):
        scores = classifier.probabilities(rows.text)
        return (scores[:, 2] > scores[:, 0]) == (rows.label == "positive")

    mistakes = seen[~is_right(builtin, seen)]
    corrected = hf_sentiment.train(mistakes, from_model="builtin", output=tmp_path / "model")
    assert is_right(corrected, mistakes).mean() > 0.6
    assert is_right(corrected, others).mean() > is_right(builtin, others).mean() - 0.015


@needs_shared
def test_texts_that_the_built_in_model_learnt_are_counted(tmp_path):
    pool = pandas.read_parquet(SHARED / "pretraining" / "en_steam.parquet").groupby("label").sample(60, random_state=0)
    test = hf_sentiment.train(pool, output=tmp_path / "model", epochs=1).record["reports"]["test"]
    assert test["seen_in_training"] >= 0.8 * test["rows"]
    assert hf_sentiment.load().evaluate(frame(30).assign(text=lambda rows: rows.text + " xq")).seen_in_training == 0


def test_a_revision_needs_a_hub_model(trained, tmp_path):
    for options in ({}, {"from_model": trained().folder}):
        with pytest.raises(hf_sentiment.UserError, match="branch or commit"):
            hf_sentiment.train(frame(30), from_revision="v1", output=tmp_path / "model", **options)


def test_labels_that_only_share_the_built_in_ones_names_are_no_corrections(tmp_path):
    rows = polar(80)
    rows = rows.assign(label=["positive", "positive", "negative", "negative"] * 20)
    rows["text"] += rows.label.map({"positive": " Two lines showed.", "negative": " One line showed."})
    classifier = hf_sentiment.train(rows, output=tmp_path / "model", epochs=1)
    assert classifier.labels == ["negative", "positive"] and "test" in classifier.record["reports"]


def test_neutral_answers_corrected_to_their_second_choice_are_corrections():
    texts = ["I ordered it on Monday", "我们从机场打车过来", "The room is on the third floor.", "It comes in a box."]
    start, _ = choose_starting_point(Settings(from_model="builtin"), Sizes())
    scores = start.classifier.probabilities(texts)
    assert (scores.argmax(1) == 1).all()
    labels = ["negative" if row[0] > row[2] else "positive" for row in scores]
    labels[0] = "negative" if labels[1] == "positive" else "positive"  # so that there are two
    assert start.is_corrected_by(read_corpus(pandas.DataFrame({"text": texts, "label": labels}), ReadOptions()))


def test_stars_keep_their_meaning_unless_the_data_reverses_them():
    stars, answers = ["1", "2", "3"], np.array([0, 0, 1, 1, 2, 2])
    logits = np.log([[8, 1, 1], [8, 1, 1], [6, 3, 1], [6, 3, 1], [1, 3, 6], [1, 4, 5]])  # 2 is often taken for 1
    assert fit_relation(logits, answers, stars, stars).weights.argmax(0).tolist() == [0, 1, 2]
    assert fit_relation(logits, 2 - answers, stars, stars).weights.argmax(0)[[0, 2]].tolist() == [2, 0]


def test_chinese_only_holds_for_every_row_that_cross_validation_learns(tmp_path):
    rows = frame(120)
    rows["text"] += [f" {number}" for number in range(120)]
    rows.loc[::7, "label"] = None
    options = {"from_model": SAVED_TEXTCNN, "chinese_only": True, "split_ratios": "7:3:0", "epochs": 1}
    data = hf_sentiment.train(rows, output=tmp_path / "model", **options).record["data"]
    english = rows.text.map(str.isascii).sum()
    assert data["skipped"]["not Chinese"] == english
    assert data["splits"]["train"]["rows"] + data["unlabelled_rows"] == 120 - english


def test_a_comparison_on_validation_does_not_learn_from_it(tmp_path):
    hf_sentiment.compare(frame(60), "textcnn", 1, tmp_path, from_model=SAVED_TEXTCNN, test=False, epochs=1)
    record = hf_sentiment.load(tmp_path / "textcnn-seed-0").record
    assert record["reports"]["validation"]["rows"] == record["data"]["splits"]["validation"]["rows"] < 20


def test_many_labels_do_not_multiply_the_built_in_models_table(tmp_path):
    rows = frame(240).assign(label=[f"topic {number % 60}" for number in range(240)])
    rows["text"] += [f" {number}" for number in range(240)]
    hf_sentiment.compare(rows, "textcnn", 1, tmp_path, from_model="builtin", epochs=1)
    assert (tmp_path / "textcnn-seed-0" / "model.safetensors").stat().st_size < 50e6


def test_the_built_in_models_terms_pass_to_every_descendant(tmp_path):
    folder = "builtin"
    for name in ("child", "grandchild"):
        folder = hf_sentiment.train(polar(8), from_model=folder, output=tmp_path / name, epochs=1).folder
        assert "The terms of the data" in (folder / "README.md").read_text(encoding="utf-8")
    stranger = hf_sentiment.train(frame(30), from_model=SAVED_TEXTCNN, output=tmp_path / "stranger", epochs=1)
    assert "built-in" not in (stranger.folder / "README.md").read_text(encoding="utf-8")
