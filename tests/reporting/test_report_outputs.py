import json
import zipfile

import openpyxl
import pytest
from support import frame, reviews

import hf_sentiment
from hf_sentiment import UserError
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions

REVIEWS = ["The room was dirty", "A dirty room", "The staff were lovely", "Lovely staff", "Lovely staff"]


@pytest.mark.parametrize(
    ("labels", "answers", "polarity"),
    [
        (["0", "1"], ["0", None, "1"], [-1, 1]),
        (["0", "1"], ["1", None, "0"], [1, -1]),
        (["0", "1", "2"], ["1", "0", "2"], [0, -1, 1]),
        (["好评", "差评"], ["差评", None, "好评"], [1, -1]),
        (["LABEL_0", "LABEL_1"], ["LABEL_0", None, "LABEL_1"], [-1, 1]),
        (["1 star", "2 stars", "3 stars", "4 stars", "5 stars"], ["1 star", "3 stars", "5 stars"], [-1, -1, 0, 1, 1]),
    ],
)
def test_any_model_of_sentiment_gives_the_same_complaints(report, keywords, labels, answers, polarity):
    found = report(REVIEWS, model=keywords(labels, answers))
    assert list(found.polarity.values()) == polarity
    assert [(topic.topic, topic.reviews) for topic in found.complaints + found.praise] == [("room", 2), ("staff", 3)]


def test_a_model_of_spam_gives_shares_alone_and_says_so(report, keywords):
    columns = {"shop": "AABBB", "date": ["2024-01-01"] + ["2024-01-02"] * 4, "stars": [5] * 5}
    found = report(REVIEWS, columns, keywords(["genuine", "spam"], ["genuine", "spam", "genuine"]), by="shop")
    assert (found.labels, found.complaints, found.ratings) == ({"genuine": 5, "spam": 0}, [], None)
    assert "does not tell complaints from praise" in found.to_html()
    assert found.to_workbook().startswith(b"PK")


def test_the_report_names_its_sources_and_counts_what_it_left_out(report, tmp_path):
    found = report([*REVIEWS, " ", "Очень грязно"], {"shop": "ABCDEFG"})
    assert (found.rows, found.left_out) == (5, {"empty text": 1, "unreadable text": 1})
    for language, words in {"en": "1 row: empty text", "zh": "1 行：内容为空"}.items():
        page = found.to_html(language)
        assert all(part in page for part in (words, "reviews.csv", "<bdi>review</bdi>", "keywords"))
        assert str(tmp_path) not in page + json.dumps(found.to_dict())


def test_a_file_that_the_model_cannot_read_is_refused(report):
    with pytest.raises(UserError, match="cannot read"):
        report(["Очень грязно", "Плохо", "Dirty"])


def test_the_page_is_in_the_language_of_the_reviews(report):
    assert '<html lang="zh">' in report(["房间很脏"]).to_html()
    assert '<html lang="en">' in report(["房间很脏"], language="en").to_html()


def test_users_text_stays_text_in_the_page_and_the_workbook(report, tmp_path):
    markup, formula = '<img src=x onerror="alert(1)">{x}', "=SUM(1+1) dirty room"
    columns = {markup: [markup] * 20 + [formula] * 20, "stars": [5] * 40}
    texts = [f"{markup} dirty bed"] * 20 + [formula] * 20
    found = report(texts, columns, by=markup, topics={markup: ["bed"], formula: ["room"]}, output=tmp_path / "r.xlsx")
    assert found.findings
    for language in ("en", "zh"):
        assert "<img" not in found.to_html(language)
        assert "&lt;img src=x" in found.to_html(language)
    with zipfile.ZipFile(tmp_path / "r.xlsx") as workbook:
        assert not any(b"<f>" in workbook.read(name) for name in workbook.namelist())
    assert openpyxl.load_workbook(tmp_path / "r.xlsx")["Complaints"]["A3"].value == formula


@pytest.mark.parametrize(("language", "sheet"), [("en", "To label"), ("zh", "待标注")])
def test_the_least_certain_reviews_can_be_labelled_and_read_for_training(report, tmp_path, language, sheet):
    report([*REVIEWS, "Lovely but dirty"], language=language, output=tmp_path / "r.xlsx")
    workbook = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert workbook[sheet]["A2"].value == "Lovely but dirty"
    workbook[sheet]["B2"], workbook[sheet]["B3"] = "neutral", "negative"
    workbook.save(tmp_path / "r.xlsx")
    assert read_corpus(tmp_path / "r.xlsx", ReadOptions(sheet=sheet)).splits["all"].to_pylist() == [
        {"text": "Lovely but dirty", "label": "neutral"},
        {"text": "The room was dirty", "label": "negative"},
    ]


def test_nothing_is_replaced_unasked(report, tmp_path):
    (page := tmp_path / "report.html").write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        report(REVIEWS, output=[tmp_path / "first.json", page])
    assert (page.read_text(), (tmp_path / "first.json").exists()) == ("mine", False)
    with pytest.raises(UserError, match=r"\.html, \.xlsx, \.json"):
        report(REVIEWS, output=tmp_path / "report.pdf")
    report(REVIEWS, output=page, overwrite=True)
    assert page.read_text(encoding="utf-8").startswith("<!doctype html>")


def test_progress_rises_to_the_whole(report):
    calls = []
    report(REVIEWS * 100, on_progress=lambda done, total: calls.append(done / total))
    assert calls == sorted(calls)
    assert len(set(calls)) > 5
    assert calls[-1] == 1


def test_a_data_frame_is_reported_on(keywords):
    assert hf_sentiment.report(frame(30), keywords(), by="label").rows == 30


def test_the_command_prints_json_or_writes_a_page(cli, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.txt").write_text("\n".join(reviews(90, seed=7)[0]), encoding="utf-8")
    status, out, _ = cli("report", "reviews.txt", "--model", trained().folder, "--json")
    printed = json.loads(out)
    assert (status, printed["rows"], sum(printed["labels"].values())) == (0, 90, 90)
    assert {"topic", "reviews"} <= printed["complaints"][0].keys() & printed["praise"][0].keys()
    assert not (tmp_path / "report.html").exists()
    assert cli("report", "reviews.txt", "--model", trained().folder)[0] == 0
    assert (tmp_path / "report.html").exists()
