"""Folders that are damaged, mixed up or absent."""

import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from support import SAVED, SAVED_TEXTCNN, frame

import hf_sentiment
from hf_sentiment import UserError
from hf_sentiment.saved.layout import FORMAT_VERSION, read_json, write_json


def change(path, **values):
    write_json(path, read_json(path) | values)


def test_a_tokenizer_of_the_same_size_from_another_model_is_refused(folder):
    tokenizer = read_json(folder / "tokenizer.json")
    words = tokenizer["model"]["vocab"]
    words[20], words[21] = words[21], words[20]
    write_json(folder / "tokenizer.json", tokenizer)
    with pytest.raises(UserError, match="another model's tokenizer"):
        hf_sentiment.load(folder)


@pytest.mark.parametrize("name", ["textcnn", "bilstm-attention", "albert-bilstm-attention-cnn"])
def test_format_1_refuses_a_tokenizer_of_another_size(name, tmp_path):
    folder = shutil.copytree(SAVED / "format-1" / name, tmp_path / "model")
    shutil.copy(SAVED_TEXTCNN / "tokenizer.json", folder)
    with pytest.raises(UserError, match="another model's tokenizer"):
        hf_sentiment.load(folder)


def test_another_models_weights_never_reach_the_kernels(folder):
    shutil.copy(SAVED / "format-1" / "textcnn" / "model.safetensors", folder)
    with pytest.raises(UserError, match="do not fit its config"):
        hf_sentiment.load(folder)


@pytest.mark.parametrize("as_onnx", [False, True])
def test_a_later_format_is_refused(folder, tmp_path, as_onnx):
    folder = hf_sentiment.load(folder).export(tmp_path / "onnx") if as_onnx else folder
    change(folder / "config.json", format_version=FORMAT_VERSION + 1)
    with pytest.raises(UserError, match="from a later hf_sentiment"):
        hf_sentiment.load(folder)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer.json", "model.safetensors", "training.json", "seen-texts.npy"]
)
def test_a_truncated_file_is_named(folder, name, kept):
    np.save(folder / "seen-texts.npy", np.arange(1_000, dtype=np.uint64))
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(UserError, match=f"(?s){name}.*half copied"):
        classifier = hf_sentiment.load(folder)
        _ = classifier.record, classifier.evaluate(frame(30))


@pytest.mark.parametrize(
    "typed",
    ["my-modle", "runs/my-modle", "./rnus/model", "~/modle", "a/b/c", "rnus/model/", r"rnus\model", Path("a/b")],
)
def test_a_mistyped_path_never_reaches_the_hub(typed, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("It asked the Hub."))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with pytest.raises(UserError, match="There is no folder"):
        hf_sentiment.load(typed)


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_named_as_the_cause(device):
    with pytest.raises(UserError, match=f"no device {device}.*--device"):
        hf_sentiment.load(SAVED_TEXTCNN, device=device)
