import copy
import json
from html import unescape

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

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
    record["data"]["dataset_id"] = "stanfordnlp/imdb"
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
    for report in [*record["reports"].values(), *record["baseline"].values()]:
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
