import json
import shutil
import threading

import numpy as np
import pytest
from hub.loopback_hub import TOKEN, LoopbackHub
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

import hf_sentiment


@pytest.fixture
def copy(trained, tmp_path):
    """A model that a test may change, with its folder."""
    return hf_sentiment.load(shutil.copytree(trained().folder, tmp_path / "copy"))


@pytest.fixture
def slim(copy):
    """A model stored as the built-in one is: half-precision weights, a card of its own, and no code or plots."""
    folder = copy.folder
    for file in [*folder.glob("*.py"), *folder.glob("*.png"), *folder.glob(".*"), folder / "run.json"]:
        file.unlink()
    weights = load_file(folder / "model.safetensors")
    halves = {name: x.astype(np.float16) if x.dtype.kind == "f" else x for name, x in weights.items()}
    save_file(halves, folder / "model.safetensors", {"format": "pt"})
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    del config["auto_map"]
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    (folder / "README.md").write_text("# A slim model\n", encoding="utf-8")
    return hf_sentiment.load(folder)


@pytest.fixture
def builtin():
    return hf_sentiment.load()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A logged-in user of a loopback Hub, in this process and in its children."""
    server = LoopbackHub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    environment = {
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": TOKEN,
        "HF_HOME": tmp_path / "hf",
        "HF_HUB_CACHE": tmp_path / "hf" / "hub",
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_OFFLINE": "0",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    # The client in this process read its environment when it was imported.
    settings = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url),
        "HF_TOKEN_PATH": str(tmp_path / "no-token"),
        "HF_HUB_CACHE": str(environment["HF_HUB_CACHE"]),
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    yield server
    server.shutdown()
    server.server_close()
