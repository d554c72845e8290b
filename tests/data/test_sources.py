from pathlib import Path

import datasets
import pandas as pd
import pytest

from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError

USER_FILES = Path(__file__).parents[3] / "shared" / "user-files"
ROWS = [("Cold, dark", "neg"), ("1 night only", "neg"), ("Warm", "pos")]


@pytest.mark.parametrize("pattern", ["{}.txt", "reviews.{}", "hotel_{}.txt", "{}.csv", "data/{}/all.txt"])
def test_a_file_for_each_label(pattern, save, read, tmp_path):
    save(pattern.format("neg"), "Cold, dark\n1 night only\n")
    save(pattern.format("pos"), "Warm\n")
    save("README.md", "About these files")
    assert read(tmp_path) == ROWS


def test_a_workbook_for_each_label(save_workbook, read, tmp_path):
    save_workbook("neg.xls", Sheet1=[["Cold, dark"], ["1 night only"]])
    save_workbook("pos.xls", Sheet1=[["Warm"]])
    assert read(tmp_path) == ROWS


def test_a_stray_file_beside_the_labels_is_pointed_out(save, tmp_path, caplog):
    for name in ("pos", "neg", "stopwords"):
        save(f"{name}.txt", "the\n")
    assert read_corpus(tmp_path).labels == ["neg", "pos", "stopwords"]
    assert "'stopwords'. Drop one with --labels" in caplog.text


def test_files_with_their_own_labels_are_joined(save, read, tmp_path):
    save("january.csv", 'text,label\n"Cold, dark",neg\n1 night only,NEG\n')
    save("march.jsonl", '{"review": "Warm", "sentiment": "pos"}')
    assert read(tmp_path) == ROWS


def test_the_layout_of_aclimdb(save, read, tmp_path, caplog):
    for name in ("README", "imdb.vocab", "imdbEr.txt", "train/urls_pos.txt", "train/a.feat", "train/unsup/0.txt"):
        save(name, "not a review")
    for split in ("train", "test"):
        for number, (text, label) in enumerate(ROWS):
            save(f"{split}/{label}/{number}.txt", f"{text}\nin {split}\n")
    assert read(tmp_path, "train") == [(f"{text}\nin train", label) for text, label in ROWS]
    assert len(read(tmp_path, "test")) == 3
    (warning,) = set(caplog.messages)
    assert "'unsup'" in warning


def test_split_files_of_any_format(save, tmp_path, caplog):
    save("train-00000-of-00002.csv", "text,label\na,1\n")
    save("train-00001-of-00002.csv", "text,label\nb,0\n,0\n")
    save("dev.tsv", "1\tc\n")
    save("hotel.test", "__label__0 d\n")
    save("sample_submission.csv", "id,label\n")
    corpus = read_corpus(tmp_path)
    texts = {split: rows["text"].to_pylist() for split, rows in corpus.splits.items()}
    assert texts == {"train": ["a", "b"], "validation": ["c"], "test": ["d"]}
    assert corpus.skipped.places == {"empty text": ["train-00001-of-00002.csv:3"]}
    assert "sample_submission.csv" in caplog.text


@pytest.mark.parametrize("test", ["text\nc\nd\n", "text,label\nc,-1\nd,-1\n"])
def test_a_test_split_without_labels_is_skipped_and_counted(test, save, tmp_path):
    save("train.csv", "text,label\na,1\nb,0\n")
    save("test.csv", test)
    corpus = read_corpus(tmp_path)
    assert (list(corpus.splits), corpus.labels, corpus.skipped.counts) == (["train"], ["0", "1"], {"empty label": 2})


def test_minus_one_is_a_label_where_train_has_it(save, read, tmp_path):
    save("train.csv", "text,label\na,1\nb,-1\n")
    save("test.csv", "text,label\nc,-1\n")
    assert read(tmp_path, "test") == [("c", "-1")]


def dataset(labels):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["pos", "neg"]))
    return datasets.Dataset.from_dict({"text": [text for text, _ in ROWS], "label": labels}, features)


def test_class_names_survive_in_memory_on_disk_and_in_parquet(read, tmp_path):
    data = dataset([1, 1, 0])
    datasets.DatasetDict(train=data, test=data).save_to_disk(tmp_path / "saved")
    data.to_parquet(tmp_path / "a.parquet")
    assert read(data) == read(tmp_path / "saved", "test") == read(tmp_path / "a.parquet") == ROWS
    assert read(data.select([2, 0])) == [ROWS[2], ROWS[0]]


def test_a_hub_dataset(monkeypatch):
    hub = {("me/reviews", "zh"): {"train": dataset([1, 1, 0]), "test": dataset([-1] * 3), "extra": dataset([0] * 3)}}
    monkeypatch.setattr(datasets, "load_dataset", lambda *key: hub[key])
    corpus = read_corpus("me/reviews", ReadOptions(dataset_config="zh"))
    assert (corpus.dataset_id, list(corpus.splits), corpus.labels) == ("me/reviews", ["train"], ["neg", "pos"])
    assert corpus.skipped.total == 3
    with pytest.raises(UserError, match="--dataset-config"):
        read_corpus("me/reviews")


def test_a_dataset_with_only_train_counts_as_unsplit(read):
    assert read(datasets.DatasetDict(train=dataset([1, 1, 0]))) == ROWS


@pytest.mark.parametrize("path", ["reviews", "nowhere/reviews.csv", "data/reviews"])
def test_a_mistyped_path_is_not_sent_to_the_hub(path, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(datasets, "load_dataset")
    with pytest.raises(UserError, match="no file or folder"):
        read_corpus(path)


def test_half_an_emoji_in_a_data_frame_costs_only_itself(read):
    frame = pd.DataFrame({"review": ["Warm \ud83d", "Cold"], "label": [1, 0]}, dtype=object)
    assert read(frame) == [("Warm \ufffd", "1"), ("Cold", "0")]


def test_a_dataset_read_without_labels_keeps_every_split():
    data = datasets.DatasetDict(train=dataset([1, 1, 0]), test=dataset([1, 1, 0]), unsupervised=dataset([-1] * 3))
    assert list(read_corpus(data, labelled=False).splits) == ["train", "test", "unsupervised"]


def test_training_texts_without_a_label_are_kept_apart(save, tmp_path):
    save("train.csv", "text,label\nWarm,1\nNot yet read,\nSo so,3\n,\n")
    save("test.csv", "text,label\nCold,0\nNot to be seen,\n")
    assert read_corpus(tmp_path, ReadOptions(labels="3=")).unlabelled.to_pydict() == {"text": ["Not yet read"]}


def test_every_file_is_read_or_mentioned(save, read, tmp_path, caplog):
    save("pos/a.txt", "Warm")
    save("pos/b.md", "Bright")
    save("pos/c.png", b"\x89PNG")
    save("neg/a.txt", "Cold")
    assert read(tmp_path) == [("Cold", "neg"), ("Warm", "pos"), ("Bright", "pos")]
    assert "'c.png'" in caplog.text


def test_a_data_frame_with_gaps_and_mixed_types(read):
    frame = pd.DataFrame({"review": ["Warm", 666, None, "Cold"], "label": [1, 0, 1, float("nan")]})
    assert read(frame) == [("Warm", "1"), ("666", "0")]


@pytest.mark.skipif(not USER_FILES.is_dir(), reason="needs the shared user files")
def test_the_shared_user_files(read):
    clean, other = sorted(read(USER_FILES / "same/clean.csv")), USER_FILES / "other"
    assert len(clean) == 40
    for path in (USER_FILES / "same").iterdir():
        assert sorted(read(path)) == clean, path.name
    assert len(read(other / "big5.csv")) == 40
    assert [text.count('"') for text, _ in read(other / "stray-quotes.tsv")] == [1, 0, 1, 2]
    assert len(read(other / "text-like-missing.csv")) == 6
    assert len(read_corpus(other / "stars.csv").labels) == 5
    with pytest.raises(UserError, match=r"'first', 'second'.*--label-column"):
        read(other / "two-label-columns.csv")
