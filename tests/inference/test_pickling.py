import pickle
import shutil
from pathlib import Path

import pytest
from support import SAVED, SAVED_TEXTCNN, run_python

import hf_sentiment
from hf_sentiment.saved.layout import read_json


@pytest.mark.parametrize("source", sorted(SAVED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_pickled_classifier_needs_no_folder(source, tmp_path):
    classifier = hf_sentiment.load(shutil.copytree(source, tmp_path / "model"))
    classifier.predict("so that it has built what it keeps")
    pickled = pickle.dumps(classifier)
    shutil.rmtree(tmp_path / "model")
    copy = pickle.loads(pickled)
    assert copy.can_read("The room is clean.")
    for case in read_json(source / "expected.json"):
        assert copy.predict(case["text"]).scores == pytest.approx(case["scores"], abs=1e-4)


def test_a_pickled_export_needs_no_folder(tmp_path):
    pickled = pickle.dumps(hf_sentiment.load(hf_sentiment.load(SAVED_TEXTCNN).export(tmp_path / "onnx")))
    shutil.rmtree(tmp_path / "onnx")
    assert pickle.loads(pickled).predict("很脏").label == "negative"


def test_use_does_not_change_the_pickle_by_which_datasets_finds_its_cache():
    used = hf_sentiment.load(SAVED_TEXTCNN)
    before = pickle.dumps(used)
    used.explain("很脏"), used.can_read("很脏")
    assert pickle.dumps(used) == before


@pytest.mark.parametrize(("library", "mark"), [("datasets", "num_proc=2"), ("distributed", "LocalCluster")])
def test_the_manuals_parallel_examples_run(library, mark, folder, tmp_path):
    pytest.importorskip(library)
    manual = (Path(__file__).parents[2] / "docs" / "predicting.md").read_text(encoding="utf-8")
    (example,) = (code for block in manual.split("```python")[1:] if mark in (code := block.split("```")[0]))
    (tmp_path / "example.py").write_text(example.replace("my-model", folder.name), encoding="utf-8")
    assert run_python("example.py", cwd=tmp_path).stdout.strip() == str(["positive", "negative"] * 2)
