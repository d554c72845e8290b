import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import ModelCard
from support import run_without_package

import hf_sentiment
from hf_sentiment import UserError

TEXTS = ["房間很乾淨！", "The bed was awful.", "😀", ""]
STOCK_PIPELINE = """
import json
from transformers import pipeline
for folder in sys.argv[2:]:
    rows = pipeline("text-classification", model=folder, trust_remote_code=True, top_k=None)(json.loads(sys.argv[1]))
    print(json.dumps([{each["label"]: each["score"] for each in row} for row in rows]))
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def favour_neutral(classifier):
    classifier.model.classifier.bias.data[1] += 100
    return classifier


def test_the_stock_pipeline_gives_our_scores_from_every_kind_of_saved_folder(slim, trained, tmp_path):
    flagship = hf_sentiment.load(trained("albert-bilstm-attention-cnn").folder, device="cpu")
    flagship.model.classifier.weight.data *= -0.5
    changed = hf_sentiment.load(slim.folder)
    changed.model.classifier.weight.data *= -0.5
    format_1 = hf_sentiment.load(Path(__file__).parents[1] / "saved" / "format-1" / "textcnn")
    classifiers = [slim, changed, flagship, format_1, hf_sentiment.load()]
    folders = [each.save_pretrained(tmp_path / f"saved-{n}") for n, each in enumerate(classifiers)]
    env = {"HF_MODULES_CACHE": str(tmp_path / "modules"), "HF_HUB_OFFLINE": "1"}
    lines = run_without_package(STOCK_PIPELINE, json.dumps(TEXTS), *folders, env=env).splitlines()
    for classifier, folder, line in zip(classifiers, folders, lines, strict=True):
        assert json.loads(line) == [pytest.approx(each.scores, abs=1e-4) for each in classifier.predict(TEXTS)]
        assert (folder / "README.md").exists()
        assert b"TokenizersBackend" not in contents(folder)["tokenizer_config.json"]  # unknown to transformers 4
        assert not [name for name, content in contents(folder).items() if tmp_path.parent.name.encode() in content]


@pytest.mark.parametrize("architecture", ["textcnn", "bilstm-attention", "albert-bilstm-attention-cnn"])
def test_a_model_that_was_only_looked_at_keeps_its_card_and_record(trained, tmp_path, architecture):
    classifier = hf_sentiment.load(trained(architecture).folder)
    classifier.model(**classifier.tokenizer(TEXTS, padding=True, return_tensors="pt").to(classifier.model.device))
    before, after = contents(classifier.folder), contents(classifier.save_pretrained(tmp_path / "saved"))
    assert {name for name in before | after if before.get(name) != after.get(name)} == {
        "run.json",
        ".hf-sentiment-files.json",
    }


def test_a_slim_folder_gains_its_plots_and_keeps_its_card_and_small_weights(slim, tmp_path):
    assert slim.model.dtype == torch.float32
    before, after = contents(slim.folder), contents(slim.save_pretrained(tmp_path / "saved"))
    assert all(after[name] == before[name] for name in ("README.md", "model.safetensors", "training.json"))
    assert {"confusion.png", "curves.png", "seen-texts.npy"} <= set(after)


def test_a_changed_model_is_saved_with_its_licence_and_without_the_old_figures(copy, tmp_path):
    card = ModelCard.load(copy.folder / "README.md")
    card.data.license = "mit"
    card.save(copy.folder / "README.md")
    saved = hf_sentiment.load(favour_neutral(copy).save_pretrained(tmp_path / "saved"))
    assert {each.label for each in saved.predict(TEXTS)} == {"neutral"}
    card = ModelCard.load(saved.folder / "README.md")
    assert (card.data.license, card.data.eval_results, saved.record) == ("mit", None, None)
    assert "no figures" in card.text and "%" not in card.text
    assert not list(saved.folder.glob("*.png"))
    assert (saved.folder / "seen-texts.npy").exists()


def test_weights_that_were_saved_over_the_old_ones_do_not_inherit_their_figures(copy, tmp_path):
    favour_neutral(copy).model.save_pretrained(copy.folder)
    saved = hf_sentiment.load(copy.folder).save_pretrained(tmp_path / "saved")
    assert "no figures" in (saved / "README.md").read_text(encoding="utf-8")


def test_the_built_in_models_terms_outlast_every_change(builtin, tmp_path):
    for name in ("once", "twice"):
        builtin = hf_sentiment.load(favour_neutral(builtin).save_pretrained(tmp_path / name))
        assert "The terms of the data" in (builtin.folder / "README.md").read_text(encoding="utf-8")


def test_a_change_to_the_config_or_the_tokenizer_is_saved_too(copy, tmp_path):
    renamed = hf_sentiment.load(copy.folder)
    renamed.model.config.id2label = {0: "bad", 1: "fair", 2: "good"}
    assert hf_sentiment.load(renamed.save_pretrained(tmp_path / "renamed")).labels == ["bad", "fair", "good"]

    copy.tokenizer.add_tokens(["[SHOP]"], special_tokens=True)
    with pytest.raises(UserError, match="would not open again"):  # the weights have no row for it
        copy.save_pretrained(tmp_path / "longer")


def test_a_change_that_no_config_describes_saves_nothing(copy, tmp_path):
    copy.model.extra = torch.nn.Linear(2, 2)
    with pytest.raises(UserError, match=r"nothing was saved.*extra\.bias"):
        copy.save_pretrained(tmp_path / "saved")
    assert list(tmp_path.iterdir()) == [copy.folder]


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_the_loaded_model_is_saved_whatever_became_of_its_folder(copy, tmp_path, fate):
    expected = copy.probabilities(TEXTS)
    if fate == "deleted":
        shutil.rmtree(copy.folder)
    else:
        favour_neutral(hf_sentiment.load(copy.folder)).save_pretrained(copy.folder, overwrite=True)
    saved = hf_sentiment.load(copy.save_pretrained(tmp_path / "saved"))
    np.testing.assert_allclose(saved.probabilities(TEXTS), expected, atol=1e-5)


def test_a_folder_is_replaced_only_if_it_is_ours_and_overwrite_is_given(copy, tmp_path):
    (theirs := tmp_path / "theirs").mkdir()
    (theirs / "README.md").write_text("mine")
    with pytest.raises(UserError, match="we did not write it"):
        copy.save_pretrained(theirs, overwrite=True)
    before = contents(copy.folder)
    with pytest.raises(UserError, match="overwrite"):
        favour_neutral(copy).save_pretrained(copy.folder)
    assert (contents(theirs), contents(copy.folder)) == ({"README.md": b"mine"}, before)


def test_an_edited_card_is_copied_and_outlives_an_overwrite_of_the_copy(copy, trained, tmp_path):
    (copy.folder / "README.md").write_text("My own words.")
    saved = copy.save_pretrained(tmp_path / "saved")
    assert (saved / "README.md").read_text() == "My own words."
    trained().save_pretrained(saved, overwrite=True)
    assert (saved / "previous-README.md").read_text() == "My own words."
