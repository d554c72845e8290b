import numpy as np
import pandas
import pytest
from support import frame, reviews

import hf_sentiment
from hf_sentiment.training import recipe, teaching
from hf_sentiment.training.settings import Settings


@pytest.fixture
def pool(tmp_path):
    frame(300, seed=8)[["text"]].to_csv(tmp_path / "pool.csv", index=False)
    return tmp_path / "pool.csv"


def accuracy(classifier, names=None):
    texts, labels = reviews(150, seed=9)
    guesses = classifier.predict(texts)
    return np.mean(
        [guess.label == (names or {}).get(label, label) for guess, label in zip(guesses, labels, strict=True)]
    )


def test_unlabelled_words_join_the_vocabulary_and_held_out_texts_do_not(tiny, tmp_path):
    rows = frame(60)
    (tmp_path / "pool.txt").write_text("\n".join(["a sauna here", "no sauna there", *rows.text]), encoding="utf-8")
    classifier = hf_sentiment.train(rows, unlabelled=tmp_path / "pool.txt", output=tmp_path / "model", **tiny())
    assert classifier.tokenizer.unk_token_id not in classifier.tokenizer("sauna")["input_ids"]
    facts = classifier.record["data"]
    assert facts["unlabelled_rows"] == 2 + facts["splits"]["train"]["rows"]


NEW_WORDS = {"negative": "zork", "neutral": "blim", "positive": "quaz"}


def with_new_words(rows, words=NEW_WORDS):
    return rows.assign(text=rows.text + " " + rows.label.map(words))


def test_self_training_learns_words_that_no_labelled_review_has(tiny, tmp_path):
    def scores(self_training):
        # Each new word stands only beside a known opinion. Random vectors keep word2vec from linking the two.
        options = tiny() | {"word2vec": "none", "shortcut": False, "epochs": 10, "adversarial": 0.25}
        options |= {"unlabelled": with_new_words(frame(600, seed=8))[["text"]], "self_training": self_training}
        classifier = hf_sentiment.train(frame(240), output=tmp_path / str(self_training), **options)
        return classifier.probabilities([f"Two nights. {word}" for word in NEW_WORDS.values()]).diagonal()

    assert scores(None).min() > 0.8
    assert scores(False).mean() < 0.5


@pytest.mark.parametrize("helps", [True, False])
def test_the_shortcut_learns_from_guesses_only_where_validation_gains(tiny, tmp_path, helps):
    (data := tmp_path / "data").mkdir()
    frame(120).to_csv(data / "train.csv", index=False)
    plain, bare = frame(60, seed=3), with_new_words(frame(30).assign(text=[f"Room {n}." for n in range(30)]))
    pandas.concat([plain, bare]).to_csv(data / "validation.csv", index=False)
    misleading = {"negative": "quaz", "neutral": "zork", "positive": "blim"}
    pool = with_new_words(frame(300, seed=8), NEW_WORDS if helps else misleading)[["text"]]
    classifier = hf_sentiment.train(data, unlabelled=pool, output=tmp_path / "model", **tiny())

    words = classifier.tokenizer(list(NEW_WORDS.values()), add_special_tokens=False, return_tensors="pt")
    logits = classifier.model.cpu().shortcut(words["input_ids"], words["attention_mask"])
    assert logits.argmax(1).tolist() == [0, 1, 2] if helps else not logits.any()
    assert classifier.record["baseline"]["validation"]["accuracy"] < 0.9  # it knows the labelled reviews alone


def test_an_encoder_without_a_teacher_refuses_unlabelled_text(tiny, pool, tmp_path):
    with pytest.raises(hf_sentiment.UserError, match="only with a --teacher"):
        hf_sentiment.train(frame(60), unlabelled=pool, output=tmp_path / "model", **tiny("albert"))


def test_a_teacher_makes_up_for_few_labels(tiny, trained, pool, tmp_path):
    alone = hf_sentiment.train(frame(24), output=tmp_path / "alone", **tiny())
    taught = hf_sentiment.train(
        frame(24), teacher=trained().folder, unlabelled=pool, output=tmp_path / "taught", **tiny()
    )
    assert accuracy(taught) > max(0.9, accuracy(alone))
    assert taught.record["reports"]["test"]["measure"] == "accuracy"


def test_with_no_labels_the_figure_is_agreement(tiny, trained, pool, tmp_path):
    student = hf_sentiment.train(pool, teacher=trained().folder, output=tmp_path / "model", **tiny())
    assert accuracy(student) > 0.9
    assert student.record["reports"]["test"]["measure"] == "agreement with the teacher"
    assert "agreement with the teacher" in (student.folder / "README.md").read_text(encoding="utf-8").lower()


def test_labels_are_matched_by_name_and_never_by_position(tiny, trained, pool, tmp_path):
    names = {"negative": "c", "neutral": "a", "positive": "b"}
    options = tiny() | {"teacher": trained().folder, "unlabelled": pool, "output": tmp_path / "model"}
    with pytest.raises(hf_sentiment.UserError, match="--labels"):
        hf_sentiment.train(frame(24).replace(names), **options)
    assert accuracy(hf_sentiment.train(frame(24).replace(names), labels=names, **options), names) > 0.9


def test_labels_that_mean_the_opposite_of_the_teachers_can_be_swapped(tiny, trained, pool, tmp_path):
    swap = {"negative": "positive", "positive": "negative"}
    options = tiny() | {"teacher": trained().folder, "unlabelled": pool, "output": tmp_path / "model"}
    with pytest.raises(hf_sentiment.UserError, match="neither the data nor the teacher"):
        hf_sentiment.train(frame(24), labels="postive=good", **options)
    assert accuracy(hf_sentiment.train(frame(24).replace(swap), labels=swap, **options)) > 0.9


def test_the_unlabelled_file_is_read_by_its_own_options(tiny, tmp_path):
    rows = "zebra one,a sauna café\nzebra two,no sauna café\n"
    (pool := tmp_path / "pool.csv").write_bytes(f"review,comment\n{rows}".encode() + b"zebra,damaged \xff\n")
    options = tiny() | {"text_column": "1", "unlabelled": pool, "epochs": 1, "output": tmp_path / "model"}
    options |= {"unlabelled_encoding": "utf-8"}
    with pytest.raises(hf_sentiment.UserError, match="with --unlabelled-column"):
        hf_sentiment.train(frame(60), **options)
    tokenizer = hf_sentiment.train(frame(60), unlabelled_column="comment", **options).tokenizer
    assert tokenizer.unk_token_id not in tokenizer("sauna café")["input_ids"]
    assert tokenizer.unk_token_id in tokenizer("zebra")["input_ids"]


@pytest.mark.parametrize("self_training", [True, False])
def test_unlabelled_texts_count_as_seen_once_they_were_trained_on(tiny, tmp_path, self_training):
    later = frame(30, seed=8)
    later["text"] += [f" Visit {number}." for number in range(30)]
    options = tiny() | {"unlabelled": later[["text"]], "self_training": self_training, "epochs": 1}
    classifier = hf_sentiment.train(frame(60), output=tmp_path / "model", **options)
    assert classifier.evaluate(later).seen_in_training == 30 * self_training


def test_self_training_is_refused_where_it_would_do_nothing(tiny, trained, pool, tmp_path):
    for options in ({}, {"unlabelled": pool, "teacher": trained().folder}):
        with pytest.raises(hf_sentiment.UserError, match="--self-training needs"):
            hf_sentiment.train(frame(60), self_training=True, output=tmp_path / "model", **tiny() | options)


@pytest.mark.parametrize(("counts", "wanted"), [([50, 50], True), ([95, 5], False)])
def test_self_training_is_the_default_only_on_balanced_data(counts, wanted):
    settings = recipe.complete(
        Settings(model="textcnn", unlabelled="pool.csv"), "en", np.array(counts), "cpu", "holdout", False, True
    )
    assert settings.self_training is wanted


def test_the_teachers_scores_survive_an_interruption(tiny, trained, pool, tmp_path, monkeypatch):
    asked, probabilities = [], hf_sentiment.Classifier.probabilities

    def interrupt_the_second_call(self, texts, on_progress):
        if self.folder == trained().folder:
            asked.append(texts.to_pylist())
            if len(asked) == 2:
                raise KeyboardInterrupt
        return probabilities(self, texts)

    options = tiny() | {"teacher": trained().folder, "output": tmp_path / "model"}
    monkeypatch.setattr(teaching, "_TEXTS_PER_SAVE", 100)
    monkeypatch.setattr(hf_sentiment.Classifier, "probabilities", interrupt_the_second_call)
    with pytest.raises(KeyboardInterrupt):
        hf_sentiment.train(pool, **options)
    hf_sentiment.train(pool, resume=True, **options)
    answered = [text for call in [asked[0], *asked[2:]] for text in call]
    assert sorted(answered) == sorted(set(reviews(300, seed=8)[0]))
