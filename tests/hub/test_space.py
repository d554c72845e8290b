import os
import subprocess
import sys
from importlib.metadata import requires

import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard
from packaging.requirements import Requirement

from hf_sentiment import UserError
from hf_sentiment.hub.space import space_files

# The Space has neither our installed package nor the libraries that only training needs.
AS_A_SPACE = """
import os, runpy, sys
sys.modules.update(dict.fromkeys(["accelerate", "datasets", "evaluate", "gensim", "matplotlib", "opencc", "sklearn"]))
import hf_sentiment
assert os.path.samefile(hf_sentiment.__path__[0], "hf_sentiment")
runpy.run_path("app.py", run_name="__main__")
"""


def test_the_uploaded_space_starts_and_answers_with_the_pushed_model(hub, trained, tmp_path):
    trained().push_to_hub("me/model", space=True)
    folder = tmp_path / "space"
    for name, content in hub.repos["space", "me/model"].files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.1"}
    command = [sys.executable, "-c", AS_A_SPACE]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = next(word for line in app.stdout for word in line.split() if word.startswith("http://127.0.0.1"))
            client = Client(url, verbose=False, analytics_enabled=False)
            answer = client.predict("房间很干净。", api_name="/predict")
            client.close()
        finally:
            app.kill()
    assert answer["scores"] == pytest.approx(trained().predict("房间很干净。").scores, abs=1e-4)


def test_only_a_private_space_asks_for_a_secret_and_none_is_set(hub, trained):
    private = trained().push_to_hub("me/private", space=True)
    public = trained().push_to_hub("me/public", space=True, public=True)
    assert "secret named HF_TOKEN" in str(private)
    assert "secret" not in str(public)
    assert [hub.repos["space", name].private for name in ("me/private", "me/public")] == [True, False]
    assert "secrets" not in hub.repos["space", "me/private"].settings


def test_a_free_account_is_led_to_zero_gpu(hub, trained):
    hub.free_account = True
    with pytest.raises(UserError, match=r"(?s)402.*--zero-gpu.*model was uploaded to .*/me/model.*--overwrite"):
        trained().push_to_hub("me/model", space=True)
    trained().push_to_hub("me/model", zero_gpu=True, overwrite=True)
    files = hub.repos["space", "me/model"].files
    assert b"@spaces.GPU" in files[SpaceCard(files["README.md"].decode()).data.app_file]


def test_pushing_again_restarts_the_space(hub, trained):
    trained().push_to_hub("me/model", space=True)
    trained().push_to_hub("me/model", space=True, overwrite=True)
    assert hub.repos["space", "me/model"].restarts == 1


def test_the_space_asks_for_versions_that_the_package_allows():
    files = space_files("me/model", zero_gpu=False)
    ours = {each.name: each.specifier for each in map(Requirement, requires("hf-sentiment"))}
    lines = files["requirements.txt"].read_text(encoding="utf-8").splitlines()
    wanted = {each.name: each.specifier for each in (Requirement(line) for line in lines if not line.startswith("#"))}
    assert not wanted.pop("gradio")
    assert not wanted.pop("torch")
    assert wanted.items() <= ours.items()
    card = SpaceCard(files["README.md"].decode()).data
    assert card.sdk_version in ours["gradio"]
    assert len(card.short_description) <= 60
