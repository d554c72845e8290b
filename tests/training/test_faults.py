"""A run can be stopped or fail at any point, and nothing finished is ever lost."""

import errno
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from support import SAVED_TEXTCNN, frame

import hf_sentiment
from hf_sentiment import UserError
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.saved import output as folders
from hf_sentiment.training.identity import first_change
from hf_sentiment.training.trainer import Trainer


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def existing(trained, tmp_path):
    return Path(shutil.copytree(trained().folder, tmp_path / "model"))


def interrupt(monkeypatch, at_step, **options):
    step = Trainer._step

    def stop(self, *rows):
        if self.state.step == at_step:
            raise KeyboardInterrupt
        step(self, *rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", stop)
        hf_sentiment.train(frame(240), **options)


@pytest.mark.parametrize("architecture", ["textcnn", "pos-acnn-cnn", "albert-bilstm-attention-cnn"])
def test_a_run_resumed_within_an_epoch_ends_as_an_unbroken_one(tiny, trained, tmp_path, monkeypatch, architecture):
    options = tiny(architecture) | {"output": tmp_path / "model"}
    interrupt(monkeypatch, 15, checkpoint_minutes=0, **options)
    steps, step = [], Trainer._step
    monkeypatch.setattr(Trainer, "_step", lambda self, *rows: steps.append(self.state.step) or step(self, *rows))
    resumed = hf_sentiment.train(frame(240), resume=True, **options)
    monkeypatch.undo()
    assert steps[0] == 15
    assert weights(resumed.folder) == weights(trained(architecture).folder)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_self_training_resumes_to_the_same_weights(tiny, tmp_path, monkeypatch):
    options = tiny() | {"unlabelled": frame(200, seed=8)[["text"]], "epochs": 3}
    interrupt(monkeypatch, 14, checkpoint_minutes=0, output=tmp_path / "broken", **options)
    resumed = hf_sentiment.train(frame(240), resume=True, output=tmp_path / "broken", **options)
    unbroken = hf_sentiment.train(frame(240), output=tmp_path / "unbroken", **options)
    assert weights(resumed.folder) == weights(unbroken.folder)


def test_cross_validation_resumes_to_the_same_weights(tmp_path, monkeypatch):
    options = {"from_model": SAVED_TEXTCNN, "epochs": 2, "batch_size": 24}
    interrupt(monkeypatch, 13, checkpoint_minutes=0, output=tmp_path / "broken", **options)
    resumed = hf_sentiment.train(frame(240), resume=True, output=tmp_path / "broken", **options)
    unbroken = hf_sentiment.train(frame(240), output=tmp_path / "unbroken", **options)
    assert resumed.record["plan"] == "folds" and weights(resumed.folder) == weights(unbroken.folder)


def test_a_run_from_before_a_setting_existed_blames_the_version():
    assert first_change({"--seed": "0"}, {"--seed": "0", "--scopes": "None"}) == "the version of hf-sentiment changed"


def test_a_killed_process_resumes_to_the_same_weights(tiny, trained, tmp_path):
    frame(240).to_csv(tmp_path / "data.csv", index=False)
    options = tiny() | {"output": str(tmp_path / "model")}
    code = (
        f"import hf_sentiment; hf_sentiment.train({str(tmp_path / 'data.csv')!r}, checkpoint_minutes=0, **{options!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while process.poll() is None and not (tmp_path / "model.partial" / "keep-training.pt").exists():
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "model").exists()
    assert weights(hf_sentiment.train(tmp_path / "data.csv", resume=True, **options).folder) == weights(
        trained().folder
    )


def test_resuming_names_what_changed_and_keeps_the_checkpoint(tiny, tmp_path, monkeypatch):
    options = tiny() | {"output": tmp_path / "model"}
    interrupt(monkeypatch, 15, **options)
    for rows, changes, message in [
        (frame(240), {"resume": True, "epochs": 9}, "--epochs was 6 and is now 9"),
        (frame(243), {"resume": True}, "the data changed"),
        (frame(240), {"resume": True, "labels": "neutral=so-so"}, "--labels was"),
        (frame(240), {}, "Add --resume"),
    ]:
        with pytest.raises(UserError, match=message):
            hf_sentiment.train(rows, **options | changes)
    assert (tmp_path / "model.partial" / "keep-training.pt").exists()


def test_resuming_a_finished_run_changes_nothing(tiny, existing, monkeypatch):
    before = contents(existing)
    monkeypatch.setattr(Trainer, "_step", None)
    hf_sentiment.train(frame(240), output=existing, resume=True, **tiny())
    with pytest.raises(UserError, match="--overwrite"):
        hf_sentiment.train(frame(60), output=existing, resume=True, **tiny())
    assert contents(existing) == before


def test_an_export_spares_an_interrupted_run(tiny, trained, tmp_path, monkeypatch):
    interrupt(monkeypatch, 15, output=tmp_path / "model", **tiny())
    with pytest.raises(UserError, match="interrupted"):
        trained().export(tmp_path / "model")
    assert (tmp_path / "model.partial" / "keep-training.pt").exists()


def test_another_seed_gives_another_model(tiny, trained, tmp_path):
    other = hf_sentiment.train(frame(240), output=tmp_path / "model", seed=1, split_seed=0, **tiny())
    assert weights(other.folder) != weights(trained().folder)


def test_only_overwrite_replaces_a_model_and_it_keeps_the_users_files(tiny, existing):
    (existing / "notes.txt").write_text("mine")
    before = weights(existing)
    with pytest.raises(UserError, match="--overwrite"):
        hf_sentiment.train(frame(60), output=existing, **tiny())
    hf_sentiment.train(frame(60), output=existing, overwrite=True, **tiny())
    assert weights(existing) != before
    assert (existing / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("output", ["theirs", "theirs/config.json", "theirs/config.json/below"])
def test_an_unusable_output_is_found_before_the_data_is_read(tmp_path, output):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "config.json").write_text("mine")
    with pytest.raises(UserError, match="another --output"):
        hf_sentiment.train(tmp_path / "absent.csv", output=tmp_path / output, overwrite=True)
    assert contents(tmp_path / "theirs") == {"config.json": b"mine"}


def test_two_runs_cannot_share_an_output(tmp_path):
    with folders.claim(tmp_path / "model", overwrite=False), pytest.raises(UserError, match="Another run"):
        hf_sentiment.train(frame(60), output=tmp_path / "model")


def test_a_full_disk_leaves_the_earlier_model_whole_and_the_run_resumable(tiny, existing, monkeypatch):
    before, save = contents(existing), SentimentForSequenceClassification.save_pretrained

    def fill_the_disk(model, folder):
        save(model, folder)
        if folder.name == "finished":
            raise OSError(errno.ENOSPC, "No space left on device")

    options = tiny() | {"output": existing, "overwrite": True}
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"No space left.*--resume"):
        patch.setattr(SentimentForSequenceClassification, "save_pretrained", fill_the_disk)
        hf_sentiment.train(frame(60), **options)
    assert contents(existing) == before
    monkeypatch.setattr(Trainer, "_step", None)
    assert weights(hf_sentiment.train(frame(60), resume=True, **options).folder) != before["model.safetensors"]


def test_a_crash_between_the_two_renames_is_undone(existing):
    before, work = contents(existing), folders.work_folder(existing)
    work.mkdir()
    (work / folders.MANIFEST).touch()
    existing.rename(work / "previous")
    with pytest.raises(UserError, match="already holds"):
        hf_sentiment.train(frame(60), output=existing)
    assert contents(existing) == before


def test_a_diverging_loss_saves_no_model(tiny, tmp_path):
    with pytest.raises(UserError, match=r"diverged.*--learning-rate"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", **tiny() | {"learning_rate": 1e30})
    assert not (tmp_path / "model").exists()


def test_exhausted_memory_gets_a_remedy(tiny, tmp_path, monkeypatch):
    def exhaust(self, *rows):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "_step", exhaust)
    with pytest.raises(UserError, match="--max-tokens"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", **tiny())
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:300])], ids=["gone", "cut"]
)
def test_a_damaged_folder_gets_a_clear_message(existing, name, damage):
    damage(existing / name)
    with pytest.raises(UserError, match=r"damaged|no config\.json"):
        hf_sentiment.load(existing)


def test_loading_runs_none_of_the_folders_code(existing):
    for file in existing.glob("*.py"):
        file.write_text("raise SystemExit('the folder ran')")
    assert hf_sentiment.load(existing).predict("服务太差。").label == "negative"


def test_a_later_format_is_refused(existing):
    config = json.loads((existing / "config.json").read_text(encoding="utf-8"))
    (existing / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(UserError, match="later hf_sentiment"):
        hf_sentiment.load(existing)
