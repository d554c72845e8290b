import csv
import json

import pytest
from support import frame, run_python


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(150).assign(order="007").to_csv("data.csv", index=False)
    return "data.csv"


def test_help_imports_nothing_heavy():
    loaded = run_python("-X", "importtime", "-m", "hf_sentiment", "train", "--help")
    assert "--freeze-encoder" in loaded.stdout
    assert not {"torch", "numpy", "pyarrow"} & {line.split("|")[-1].strip() for line in loaded.stderr.splitlines()}


def test_training_prints_the_report_and_logs_to_stderr(cli, data, tmp_path):
    status, out, err = cli(
        "train", data, "--epochs", 2, "--kernel-sizes", "2,3", "--no-shortcut", "--labels", "neutral="
    )
    assert status == 0 and "test reviews" in out and "Epoch" not in out and "Epoch 2/2" in err
    config = json.loads((tmp_path / "textcnn-model" / "config.json").read_text(encoding="utf-8"))
    assert (config["kernel_sizes"], config["ngram_slots"], list(config["label2id"])) == (
        [2, 3],
        0,
        ["negative", "positive"],
    )


def test_inspect_counts_rows_and_labels(cli, data):
    found = json.loads(cli("inspect", data, "--json")[1])
    assert (found["rows"], found["labels"]) == (150, {"negative": 50, "neutral": 50, "positive": 50})


def test_predict_prints_a_line_for_each_text(cli, trained):
    _, out, _ = cli("predict", trained().folder, "房間很乾淨。", "The bed\nwas awful.", "--explain")
    assert [line.split("\t")[0] for line in out.splitlines()] == ["positive", "negative"]
    assert "awful (+" in out


def test_predict_adds_its_columns_to_a_file(cli, trained, data, tmp_path):
    assert cli("predict", trained().folder, "--input", data, "--output", "out.csv")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["text", "label", "order", "predicted_label", "predicted_score"]
    assert [row["predicted_label"] for row in rows] == [guess.label for guess in trained().predict(frame(150).text)]
    assert {row["order"] for row in rows} == {"007"}


def test_predict_prints_a_json_line_for_each_text_with_nulls_for_an_unreadable_one(cli, trained):
    status, out, err = cli("predict", trained().folder, "房間很乾淨。", "The bed\nwas awful.", "Прекрасно", "--json")
    clean, awful, unread = map(json.loads, out.splitlines())
    assert (status, clean["text"], clean["label"]) == (0, "房間很乾淨。", "positive")
    assert (awful["text"], awful["label"]) == ("The bed\nwas awful.", "negative")
    assert awful["score"] == max(awful["scores"].values()) and sum(awful["scores"].values()) == pytest.approx(1)
    assert unread == {"text": "Прекрасно", "label": None, "score": None, "scores": None}
    assert "Left blank 1 review" in err


def test_export_writes_an_onnx_model_that_predicts_and_replaces_it_only_when_told(cli, trained, tmp_path):
    status, out, _ = cli("export", trained().folder, "--output", output := tmp_path / "onnx")
    assert (status, out.strip()) == (0, str(output))
    assert (output / "model.onnx").exists() and not (output / "model.safetensors").exists()
    assert cli("predict", output, "The bed was awful.")[1].startswith("negative\t")
    status, _, err = cli("export", trained().folder, "--output", output)
    assert status == 1 and "--overwrite" in err
    assert cli("export", trained().folder, "--output", output, "--overwrite")[0] == 0


def test_evaluate_prints_json(cli, trained, data):
    report = json.loads(cli("evaluate", trained().folder, data, "--by", "order", "--json")[1])
    assert report["rows"] == report["groups"]["007"]["rows"] == 150


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "./absent.csv"),
        ("train", "data.csv", "--vectors", "absent"),
        ("predict", ".", "text"),
        ("predict", "./a/b/c", "text"),
    ],
)
def test_a_mistake_gets_one_message_and_no_traceback(cli, data, arguments):
    status, out, err = cli(*arguments)
    assert (status, out) == (1, "") and err.splitlines()[-1].startswith("Error: ") and "Traceback" not in err
