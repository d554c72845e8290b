import threading

import pytest
from hub.loopback_hub import TOKEN, LoopbackHub
from huggingface_hub import constants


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
