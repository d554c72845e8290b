import json

import pytest

from hf_sentiment.saved.output import MANIFEST, publish, staging


def write(output, version):
    with staging(output, overwrite=True) as folder:
        for name in ("README.md", "config.json", "model.safetensors"):
            (folder / name).write_text(f"{name} {version}")
        publish(folder, output)


def texts(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.is_file() and file.name != MANIFEST}


@pytest.fixture
def output(tmp_path):
    write(tmp_path / "model", 1)
    return tmp_path / "model"


def test_files_that_nobody_edited_are_just_replaced(output):
    write(output, 2)
    assert sorted(texts(output).values()) == ["README.md 2", "config.json 2", "model.safetensors 2"]


@pytest.mark.parametrize("name", ["README.md", "config.json", "model.safetensors"])
def test_an_edited_file_is_kept_and_the_user_is_told(output, name, caplog):
    (output / name).write_text("mine")
    write(output, 2)
    assert (texts(output)[name], texts(output)[f"previous-{name}"], len(texts(output))) == (f"{name} 2", "mine", 4)
    assert f"previous-{name}" in caplog.text


def test_every_edit_outlives_later_overwrites(output):
    for version in (2, 3, 4):
        (output / "README.md").write_text(f"edit before {version}")
        write(output, version)
    write(output, 5)
    assert {f"edit before {version}" for version in (2, 3, 4)} <= set(texts(output).values())


def test_a_folder_of_the_first_release_is_kept_whole_since_its_edits_cannot_be_seen(output):
    (output / MANIFEST).write_text(json.dumps(sorted(texts(output))))
    (output / "README.md").write_text("mine")
    before = texts(output)
    (output / "notes.txt").write_text("notes")
    write(output, 2)
    write(output, 3)
    assert texts(output / "previous-model") == before
    assert sorted(texts(output).values()) == ["README.md 3", "config.json 3", "model.safetensors 3", "notes"]


def test_a_damaged_manifest_costs_no_file(output):
    (output / MANIFEST).write_text("{")
    before = texts(output)
    write(output, 2)
    assert set(before.values()) < set(texts(output).values())
