"""The compiled engine against the model's own `forward`."""

import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import SAVED_TEXTCNN, run_python, run_without_package

import hf_sentiment
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.saved.layout import read_json
from hf_sentiment.text.ngram_hashing import ngram_keys, spell_tokens
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.shortcut import fill_shortcut

WORDS = [piece.replace("▁", " ") for piece, _ in read_json(SAVED_TEXTCNN / "tokenizer.json")["model"]["vocab"]]
_random = random.Random(0)
TEXTS = ["".join(_random.choices([*WORDS, " but ", "不", "Ω"], k=length)) for length in [*range(40), 90, 300] * 3]

SHAPES = {
    "scopes": {},
    "plain": {"scopes": (), "ngram_slots": 0},
    "bigrams": {"ngram_order": 2},
    "stop words": {"stop_token_ids": tuple(range(9, 121, 3))},
    "head": {"head_size": 7},
    "bins": {"pooling_bins": 3},
    "unsorted kernels": {"kernel_sizes": (3, 5, 2, 3), "filters": 19},
    "limit": {"max_tokens": 9},
    "all": {"stop_token_ids": (9, 16, 30), "head_size": 5, "pooling_bins": 2, "kernel_sizes": (4, 1), "max_tokens": 20},
}


def write_random_model(folder, changes):
    """Over the folder's tokenizer. The shortcut knows the n-grams of every other text."""
    tokenizer = hf_sentiment.load(folder).backend.tokenizer
    torch.manual_seed(0)
    model = SentimentForSequenceClassification(SentimentConfig.from_dict(read_json(folder / "config.json") | changes))
    for weight in model.encoder.parameters():
        weight.data.normal_()
    if model.shortcut:
        spellings = spell_tokens(tokenizer)
        keys = np.unique(ngram_keys(Tokens.encode(tokenizer, TEXTS[::2]), spellings, model.config.ngram_order).ids)
        fill_shortcut(model, keys, np.ones(len(keys)), torch.randn(len(keys), 3).numpy(), spellings, 2 * len(keys) + 1)
    model.save_pretrained(folder)
    return model.eval(), tokenizer


def forward_probabilities(model, tokenizer):
    with torch.no_grad():
        rows = (torch.tensor([tokenizer.encode(text).ids]) for text in TEXTS)
        return torch.cat([model(ids, torch.ones_like(ids)).logits.softmax(1) for ids in rows]).numpy()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_engine_equals_forward(folder, shape):
    expected = forward_probabilities(*write_random_model(folder, SHAPES[shape]))
    classifier = hf_sentiment.load(folder)
    assert classifier.backend.is_compiled and expected.std(0).min() > 0.01
    np.testing.assert_allclose(classifier.probabilities(TEXTS), expected, atol=1e-4)
    np.testing.assert_allclose([classifier.probabilities(text)[0] for text in TEXTS], expected, atol=1e-4)


def test_threads_that_share_a_fresh_engine_get_the_same_scores(folder):
    expected = forward_probabilities(*write_random_model(folder, {}))
    classifier = hf_sentiment.load(folder)
    assert len(classifier.backend.steps(TEXTS * 100)) > 2
    np.testing.assert_allclose(classifier.probabilities(TEXTS * 100), np.tile(expected, (100, 1)), atol=1e-4)


def test_onnx_and_the_stock_pipeline_agree_on_scopes(folder, tmp_path):
    expected = forward_probabilities(*write_random_model(folder, {}))
    exported = hf_sentiment.load(hf_sentiment.load(folder).export(tmp_path / "onnx"))
    np.testing.assert_allclose(exported.probabilities(TEXTS), expected, atol=1e-4)

    code = """
import json
from transformers import pipeline
classify = pipeline("text-classification", model=sys.argv[1], trust_remote_code=True, top_k=None)
rows = classify(json.load(open(sys.argv[2])), batch_size=8)
print(json.dumps([[each["score"] for each in sorted(row, key=lambda each: each["label"])] for row in rows]))
"""
    (tmp_path / "texts.json").write_text(json.dumps(TEXTS))
    env = {"HF_MODULES_CACHE": str(tmp_path / "modules"), "HF_HUB_OFFLINE": "1"}
    stock = json.loads(run_without_package(code, folder, tmp_path / "texts.json", env=env))
    np.testing.assert_allclose(stock, expected, atol=1e-4)


def test_changes_to_the_torch_model_count():
    classifier = hf_sentiment.load(SAVED_TEXTCNN)
    assert classifier.predict("很脏").label == "negative"
    classifier.model.classifier.bias.data[2] += 100
    assert (
        {guess.label for guess in classifier.predict(["很脏"] * 2_000)}
        == {classifier.predict("很脏").label}
        == {"positive"}
    )


def test_textcnn_needs_neither_torch_nor_transformers(tmp_path):
    code = """
import sys, hf_sentiment
sys.modules["torch"] = sys.modules["transformers"] = None
classifier = hf_sentiment.load(sys.argv[1])
print(classifier.explain("很脏").label)
classifier.predict_file(sys.argv[2])
"""
    (tmp_path / "in.csv").write_text("text\nThe room is clean.\n")
    lines = run_python("-c", code, SAVED_TEXTCNN, tmp_path / "in.csv").stdout.splitlines()
    assert lines[0] == "negative" and lines[-1].startswith("The room is clean.,positive,")


@pytest.mark.parametrize("has_user_cache", [True, False])
def test_kernels_run_from_an_install_that_cannot_be_written(tmp_path, has_user_cache):
    """A file in a folder's place cannot be written to even by root. One kernel stands for all, which take a while."""
    package = tmp_path / "site" / "hf_sentiment"
    shutil.copytree(
        Path(hf_sentiment.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__", "builtin")
    )
    (package / "inference" / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if has_user_cache else home.touch()
    code = """
import numpy as np
from hf_sentiment.inference import kernels
print(kernels.__file__, *kernels.linear(*np.ones((2, 1, 3), "f4"), np.ones(1, "f4"))[0])
"""
    env = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(home)) | {"NUMBA_CACHE_DIR": ""}
    output = run_python("-c", code, cwd=package.parent, env=env).stdout
    assert output.strip() == f"{package / 'inference' / 'kernels.py'} 4.0"
    if sys.platform != "win32":  # which finds the user's folders by no variable
        assert any(tmp_path.glob("home/**/*.nbi")) == has_user_cache
