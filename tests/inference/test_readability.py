"""No verdict on what a model cannot read or is unsure of."""

import csv
import json

import pandas
import pytest
from support import SAVED, SAVED_TEXTCNN, frame, reviews

import hf_sentiment

CHINESE = [text for text in reviews(60)[0] if not text.isascii()]
FOREIGN = [
    "Прекрасный отель",
    "정말 더러워요",
    "とても汚い部屋でした",
    "الغرفة قذرة",
    "zzyzx qwrtp",
    "鑫淼",
    "...",
    " ",
]


def label(cli, tmp_path, texts, *options):
    pandas.DataFrame({"text": texts}).to_csv(tmp_path / "in.csv", index=False)
    status, out, err = cli("predict", SAVED_TEXTCNN, "--input", tmp_path / "in.csv", *options)
    return status, list(csv.DictReader(out.splitlines())), err


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_text_needs_a_known_word_in_a_learned_script(folder):
    classifier = hf_sentiment.load(folder)
    assert classifier.can_read(reviews(30)[0]).all()
    assert not classifier.can_read(FOREIGN).any()
    assert classifier.can_read("房間很乾淨 wifi OK") is True and classifier.can_read([]).shape == (0,)


@pytest.mark.parametrize("format_1", [False, True])
def test_a_chinese_model_that_knows_a_few_english_words_does_not_read_english(tiny, tmp_path, format_1):
    rows = frame(900)[lambda rows: ~rows.text.map(str.isascii)]
    rows.loc[rows.index[:8], "text"] += " hotel"
    options = tiny() | {"epochs": 1, "word2vec": "none", "from_model": "none"}
    folder = hf_sentiment.train(rows, output=tmp_path / "model", **options).folder
    if format_1:  # which names no scripts
        config = json.loads((folder / "config.json").read_bytes())
        (folder / "config.json").write_text(json.dumps(config | {"scripts": []}))
    classifier = hf_sentiment.load(folder)
    assert "▁hotel▁" in classifier.backend.tokenizer.get_vocab() and classifier.scripts == ["Han"]
    assert classifier.can_read(["Worst hotel ever, never again", "这个hotel很脏"]).tolist() == [False, True]
    assert classifier.can_read(["很脏" + "&hellip;" * 9, "很脏 https://example.com/photos/of/the/room"]).all()


def test_a_file_keeps_its_unreadable_rows_blank_and_counts_them(cli, tmp_path):
    status, rows, err = label(cli, tmp_path, [FOREIGN[0], *CHINESE, FOREIGN[1]], "--explain")
    blank = [row["text"] for row in rows if not row["predicted_label"] + row["predicted_score"] + row["explanation"]]
    assert (status, blank, len(rows)) == (0, FOREIGN[:2], len(CHINESE) + 2)
    assert "Left blank 2 rows: not in a language" in err


def test_a_mostly_unreadable_file_is_refused_and_nothing_is_written(cli, tmp_path):
    texts = CHINESE[:4] + [f"Прекрасный отель номер {number}" for number in range(6)]
    status, _, err = label(cli, tmp_path, texts, "--output", tmp_path / "out.csv")
    assert status == 1 and "cannot read 60%" in err and not (tmp_path / "out.csv").exists()


def test_the_command_line_leaves_an_unreadable_review_blank(cli):
    _, out, err = cli("predict", SAVED_TEXTCNN, "很脏", FOREIGN[0])
    assert out.startswith("negative\t") and out.splitlines()[1] == f"\t\t{FOREIGN[0]}" and "Left blank 1 review" in err
    read, unread = map(json.loads, cli("predict", SAVED_TEXTCNN, "很脏", FOREIGN[0], "--json")[1].splitlines())
    assert read["score"] == read["scores"]["negative"]
    assert unread == {"text": FOREIGN[0], "label": None, "score": None, "scores": None}


def test_min_score_blanks_the_unsure_rows(cli, tmp_path):
    unsure, sure = "我们坐火车来的。", "房间很脏。"
    low, high = (guess.score for guess in hf_sentiment.load(SAVED_TEXTCNN).predict([unsure, sure]))
    _, rows, err = label(cli, tmp_path, [unsure, sure], "--min-score", (low + high) / 2)
    assert [row["predicted_label"] for row in rows] == ["", "negative"] and "1 row: scored under" in err
    assert cli("predict", SAVED_TEXTCNN, unsure, "--min-score", (low + high) / 2)[1] == f"\t\t{unsure}\n"
    assert "from 0 to 1" in cli("predict", SAVED_TEXTCNN, sure, "--min-score", 80)[2]


def test_evaluate_counts_unreadable_texts_and_refuses_mostly_such():
    classifier, foreign = hf_sentiment.load(SAVED_TEXTCNN), pandas.DataFrame({"text": FOREIGN[:4], "label": "negative"})
    report = classifier.evaluate(pandas.concat([frame(30), foreign]))
    assert (report.rows, report.unreadable) == (34, 4) and "cannot read 4 of these" in str(report)
    with pytest.raises(hf_sentiment.UserError, match="cannot read 57%"):
        classifier.evaluate(pandas.concat([frame(3), foreign]))
