import copy
import json
from html import unescape

import numpy as np
import pandas
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from support import frame

import hf_sentiment
from hf_sentiment.data.language import name_language
from hf_sentiment.evaluation.report import Report
from hf_sentiment.hub.card import write_card


@pytest.fixture
def record(trained):
    return copy.deepcopy(trained().record)


def card_of(record, folder, **options):
    write_card(folder, record, **options)
    return ModelCard.load(folder / "README.md")


def test_training_writes_a_card_with_the_test_figures_and_no_licence(trained):
    folder, record = trained().folder, trained().record
    card, accuracy = ModelCard.load(folder / "README.md"), record["reports"]["test"]["accuracy"]
    result = card.data.eval_results[0]
    assert (result.metric_type, result.dataset_split) == ("accuracy", "test")
    assert result.metric_value == pytest.approx(accuracy, abs=1e-4)
    assert card.data.pipeline_tag == "text-classification"
    assert (card.data.license, card.data.base_model, card.data.datasets) == (None, None, None)
    assert f"| Linear baseline | {record['baseline']['test']['accuracy']:.1%} |" in card.text
    assert "n-gram shortcut is on" in card.text
    assert "shifts the scores" not in card.text
    for plot in ("confusion.png", "curves.png"):
        assert f"]({plot})" in card.text
        assert (folder / plot).read_bytes().startswith(b"\x89PNG")


def test_the_card_follows_the_run(record, tmp_path):
    record["settings"] |= {"model": "albert", "encoder": "albert/albert-base-v2", "license": "mit"}
    record["data"] |= {"dataset_id": "stanfordnlp/imdb", "given_splits": ["train", "validation"]}
    record["calibration"] |= {"shortcut_weight": None, "class_bias": [0.1, 0.0, -0.1]}
    del record["reports"]["test"]
    card = card_of(record, tmp_path)
    assert card.data.license == "mit"
    assert (card.data.base_model, card.data.datasets) == ("albert/albert-base-v2", ["stanfordnlp/imdb"])
    assert {result.dataset_split for result in card.data.eval_results} == {"validation"}
    assert "optimistic" in card.text
    assert "shifts the scores" in card.text
    assert "shortcut is on" not in card.text
    assert "word2vec" not in card.text


def test_agreement_with_a_teacher_is_never_called_accuracy(record, tmp_path):
    record["settings"] |= {"teacher": "my-teacher", "from_model": "my-earlier-model"}
    for kind in ("reports", "baseline", "network", "starting_point"):
        for report in record[kind].values():
            report["measure"] = "agreement with the teacher"
    card = card_of(record, tmp_path)
    assert "accuracy" not in str(card).lower()
    assert "agreement with the teacher" in card.text
    assert card.data.base_model is None


def test_labels_stay_text(record, tmp_path):
    labels = ["<img src=x> | **好**", "[a](http://b.example) `c` $d$ \\(e\\)", "x\n---\nlicense: mit {{ 7 * 7 }}"]
    text = json.dumps(record)
    for old, new in zip(("negative", "neutral", "positive"), labels, strict=True):
        text = text.replace(f'"{old}"', json.dumps(new))
    card = card_of(json.loads(text), tmp_path)
    html = MarkdownIt().enable("table").render(card.text)
    cells = [unescape(line.removeprefix("<td>").removesuffix("</td>")) for line in html.splitlines()]
    assert [cells.count(label.replace("\n", " ")) for label in labels] == [2, 2, 2]  # in the results and in the data
    assert "<img src=x>" not in html
    assert card.data.license is None


def test_a_model_no_better_than_the_commonest_label_says_so_before_its_accuracy(record, tmp_path):
    always_negative, answers = np.tile([0.8, 0.1, 0.1], (100, 1)), np.repeat([0, 1, 2], [83, 9, 8])
    record["reports"]["test"] = Report.compute(always_negative, answers, record["data"]["labels"], "test").to_dict()
    title, first, *_ = card_of(record, tmp_path).text.strip().split("\n\n")
    assert title.startswith("# ") and "%" not in title
    assert "no better than always answering 'negative', which scores 83.0%" in first


SPANISH = ["La habitación estaba muy limpia y el personal es amable", "No me gustó nada, a la cama le falta todo"]
KOREAN = ["방이 정말 깨끗하고 직원들이 친절해요", "다시는 안 갈 거예요 WiFi 최악"]


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        (SPANISH, "und"),
        (KOREAN, "ko"),
        (["Das Zimmer war sehr sauber, was will man mehr", "Nie wieder, das Bett ist hart"], "und"),
        (
            [
                "De kamer was schoon en het personeel heel vriendelijk, we komen zeker terug",
                "Nooit meer, vies bed, koude douche en veel lawaai van de straat",
            ],
            "und",
        ),
        (["部屋がとても綺麗でした", "二度と泊まりません"], "ja"),
        (["Очень чистый номер", "Больше никогда"], "und"),
        (["房间很干净，WiFi 很快", "再也不来了"], "zh"),
        (["Great product", "Broke in a week, and the seller is rude"], "en"),
    ],
)
def test_only_english_is_called_english(texts, code):
    assert name_language(texts) == code


@pytest.mark.parametrize(("texts", "code", "title"), [(SPANISH, None, "Latin-script"), (KOREAN, "ko", "Korean")])
def test_a_card_names_the_language_of_the_data(tiny, tmp_path, texts, code, title):
    rows = pandas.DataFrame({"text": [f"{texts[n % 2]} {n}" for n in range(60)], "label": ["good", "bad"] * 30})
    classifier = hf_sentiment.train(rows, output=tmp_path / "model", **tiny() | {"epochs": 1, "word2vec": "none"})
    card = ModelCard.load(classifier.folder / "README.md")
    assert card.data.language == code
    assert f"# {title} review classifier" in card.text
    assert "English" not in card.text + str(hf_sentiment.inspect(rows)).replace("nor English", "")


@pytest.mark.parametrize(
    ("settings", "is_listed"), [({}, True), ({"vectors": "glove.txt"}, False), ({"from_model": "earlier"}, False)]
)
def test_word2vec_is_listed_only_where_it_ran(record, tmp_path, settings, is_listed):
    record["settings"] |= {"word2vec": "skip-gram", "from_model": None} | settings
    assert ("skip-gram" in card_of(record, tmp_path).text) == is_listed


@pytest.mark.parametrize(("given", "claimed"), [(["train", "test"], "test"), (["train"], None), ([], None)])
def test_a_hub_split_is_claimed_only_if_it_was_used(record, tmp_path, given, claimed):
    record["data"] |= {"dataset_id": "some/reviews", "dataset_config": "books", "given_splits": given}
    card = card_of(record, tmp_path)
    assert {(each.dataset_config, each.dataset_split) for each in card.data.eval_results} == {("books", claimed)}
    assert ("random cut" in card.text) == (claimed is None)
    assert "in its config books" in card.text


def test_the_card_gives_the_figures_without_seen_texts_without_the_shortcut_and_before_training(record, tmp_path):
    test = record["reports"]["test"]
    test |= {"seen_in_training": 5, "accuracy_unseen": 0.611}
    record |= {"network": {"test": test | {"accuracy": 0.722}}, "starting_point": {"test": test | {"accuracy": 0.533}}}
    record |= {"best_epoch": 0}
    record["settings"]["from_model"] = "builtin"
    card = card_of(record, tmp_path)
    assert "Without the 5 that it had seen in training, it is **61.1%**" in card.text
    assert "without the n-gram shortcut | 72.2% |" in card.text
    assert "| Before this training | 53.3% |" in card.text
    assert "keeps its starting weights" in card.text and "epoch 0" not in card.text
    assert "trained further from the built-in model of hf-sentiment. The terms of the data" in card.text
    assert card.data.base_model is None


def test_a_model_that_took_only_word_vectors_does_not_claim_more(record, tmp_path):
    record["settings"]["from_model"], record["starting_point"] = "builtin", {}
    assert "Its word vectors started as those of the built-in model" in card_of(record, tmp_path).text


@pytest.mark.parametrize("test", [True, False])
def test_a_cross_validated_run_claims_no_validation_split(trained, tmp_path, test):
    options = {"from_model": trained().folder, "epochs": 1, "test": test, "device": "cpu"}
    classifier = hf_sentiment.train(frame(90, seed=1), output=tmp_path / "model", **options)
    card = ModelCard.load(classifier.folder / "README.md")
    assert classifier.record["plan"] == "folds"
    assert "There is no validation split. 4-fold cross-validation" in card.text
    assert "the validation split" not in card.text.lower()
    assert card.data.eval_results[0].dataset_split == ("test" if test else None)


def test_a_run_on_corrections_claims_no_accuracy(trained, tmp_path):
    rows = frame(12, seed=1).assign(label="neutral")
    classifier = hf_sentiment.train(rows, output=tmp_path / "model", from_model=trained().folder, device="cpu")
    card = ModelCard.load(classifier.folder / "README.md")
    assert card.data.eval_results is None
    assert "corrected on 12 reviews" in card.text and "| Before this training |" in card.text
    assert not any(claim in card.text.lower() for claim in ("baseline", "validation", "test split"))


@pytest.mark.parametrize(("max_tokens", "claim"), [(None, "reads the whole of a review"), (48, "over 48 tokens")])
def test_the_limits_say_how_much_is_read_and_what_stays_blank(record, tmp_path, max_tokens, claim):
    record["sizes"]["max_tokens"] = max_tokens
    limits = card_of(record, tmp_path).text.split("## Limits")[1]
    assert claim in limits and "leave those blank" in limits


def test_a_thousand_classes_leave_the_card_and_the_record_small(tiny, tmp_path):
    rows = pandas.DataFrame([{"text": f"item {n} {x}", "label": f"kind {n}"} for n in range(1000) for x in "abc"])
    options = tiny() | {"epochs": 1, "batch_size": 256, "word2vec": "none", "shortcut": False}
    folder = hf_sentiment.train(rows, output=tmp_path / "model", **options).folder
    assert (folder / "README.md").stat().st_size < 12_000
    assert (folder / "training.json").stat().st_size < 500_000
