import io
import json
from collections import Counter

import pyarrow as pa
import pytest
from rich.console import Console

from hf_sentiment.data.corpus import Corpus
from hf_sentiment.data.inspection import inspect
from hf_sentiment.data.limits import MAX_CLASSES
from hf_sentiment.data.splits import split_corpus, text_keys
from hf_sentiment.errors import UserError


def reviews(**counts):
    return [(f"{label} review {number}", label) for label, count in counts.items() for number in range(count)]


def corpus(**splits):
    tables = {name: pa.table(list(zip(*rows, strict=True)), ["text", "label"]) for name, rows in splits.items()}
    return Corpus(tables, sorted({label for rows in splits.values() for _, label in rows}), "en")


def balance(splits):
    return {name: Counter(rows["label"].to_pylist()) for name, rows in splits.items()}


def test_each_label_is_cut_by_the_ratios():
    data = corpus(all=reviews(a=100, b=10, c=3))
    assert balance(split_corpus(data)) == {
        "train": {"a": 70, "b": 7, "c": 1},
        "validation": {"a": 20, "b": 2, "c": 1},
        "test": {"a": 10, "b": 1, "c": 1},
    }
    assert list(split_corpus(data, (4, 1, 0))) == ["train", "validation"]


def test_the_seed_decides_the_split_and_the_order_of_rows_does_not():
    def test_texts(rows, seed):
        return set(split_corpus(corpus(all=rows), seed=seed)["test"]["text"].to_pylist())

    rows = reviews(a=50, b=50)
    assert test_texts(rows, 1) == test_texts(rows[::-1], 1) != test_texts(rows, 2)


def test_copies_of_a_text_stay_together_and_none_is_lost():
    rows = reviews(a=30, b=30)
    rows += [(text.upper().replace(" ", "\u3000 ").replace("1", "１"), "a") for text, _ in rows]
    splits = split_corpus(corpus(all=rows))
    assert sum(map(len, splits.values())) == 120
    for split in splits.values():
        assert set(Counter(text_keys(split["text"]).tolist()).values()) == {2}


def test_text_keys_ignore_case_width_and_whitespace_only():
    keys = text_keys(pa.chunked_array([["Café 很好!", "ＣＡＦＥ\u0301很 好！"], ["Cafe 很好!"]]))
    assert keys.dtype == "uint64"
    assert keys[0] == keys[1] != keys[2]


def test_given_splits_are_kept_and_validation_is_cut_from_train():
    data = corpus(train=reviews(a=9, b=9), test=[("unseen", "a")])
    assert balance(split_corpus(data)) == {"train": {"a": 7, "b": 7}, "validation": {"a": 2, "b": 2}, "test": {"a": 1}}
    assert list(split_corpus(corpus(train=reviews(a=9, b=9)))) == ["train", "validation"]


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ({"all": reviews(a=9)}, "Every review has the label 'a'"),
        ({"all": reviews(a=9, b=2) * 5}, "Too few reviews are labelled 'b'"),
        ({"all": [("text", str(number)) for number in range(MAX_CLASSES + 1)]}, "over the limit"),
        ({"test": reviews(a=9, b=9)}, "no train split"),
        ({"train": reviews(a=9, b=9), "test": reviews(c=1)}, "no reviews labelled 'c'"),
    ],
)
def test_data_that_cannot_train_is_refused(splits, message):
    with pytest.raises(UserError, match=message):
        split_corpus(corpus(**splits))


@pytest.mark.parametrize("ratios", [(8, 2), (9, 0, 1), (7, 2, -1), (float("nan"), 2, 1)])
def test_impossible_ratios_are_refused(ratios):
    with pytest.raises(UserError, match="--split-ratios"):
        split_corpus(corpus(all=reviews(a=9, b=9)), ratios)


def test_inspection_counts_over_all_splits(save, tmp_path):
    save("train.csv", "text,label\nGood,1\ngood,1\nSo so,1\nSo so,0\n,0\n")
    save("test.csv", "text,label\nGOOD,1\nTerrible,0\n")
    report = json.loads(json.dumps(inspect(tmp_path).to_dict()))
    assert [(source["format"], source["encoding"]) for source in report.pop("sources")] == [("CSV", "utf-8")] * 2
    assert report == {
        "rows": 6,
        "labels": {"0": 2, "1": 4},
        "skipped": {"empty text": 1},
        "skipped_lines": {"empty text": ["train.csv:6"]},
        "language": "en",
        "splits": {"train": 4, "test": 2},
        "lengths": {"min": 4, "median": 4, "p95": 8, "max": 8},
        "duplicates": 3,
        "conflicts": 1,
        "leaks": {"test in train": 1},
        "examples": {"0": ["So so", "Terrible"], "1": ["Good", "good", "So so"]},
    }


def test_reviews_are_shown_without_markup_or_control_codes(save):
    path = save("a.jsonl", json.dumps({"text": "[/red] :smile: \x1b[2Jgone", "label": "[bold]"}))
    console = Console(file=io.StringIO(), width=200)
    console.print(inspect(path))
    assert "Label '[bold]': 1 row (100.0%)\n  [/red] :smile: \ufffd[2Jgone" in console.file.getvalue()
