import json
import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

import hf_sentiment
from hf_sentiment.demo.launching import running

SAVED = Path(__file__).parents[1] / "saved"


class Stalling(hf_sentiment.Classifier):
    """Stalls at a text that holds 慢, until `go` is set."""

    def __init__(self, classifier):
        super().__init__(classifier.backend, classifier.folder)
        self.go, self.stalled, self.scored = threading.Event(), threading.Event(), 0

    def _stall(self, texts):
        if "慢" in "".join(texts):
            self.stalled.set()
            assert self.go.wait(120)

    def explain(self, text):
        self._stall(text)
        return super().explain(text)

    def probabilities(self, texts, on_progress=None):
        self._stall(texts)
        self.scored += len(texts)
        return super().probabilities(texts, on_progress)


def _of_one_language(saved, folder, language, script):
    shutil.copytree(SAVED / saved, folder)
    config, record = (json.loads((folder / name).read_bytes()) for name in ("config.json", "training.json"))
    config["scripts"], record["data"]["language"] = [script], language
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "training.json").write_text(json.dumps(record))
    return hf_sentiment.load(folder, device="cpu")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """A textcnn that reads Chinese and a transformer that reads English, each of three classes."""
    folder = tmp_path_factory.mktemp("demo-models")
    return {
        "chinese": Stalling(_of_one_language("format-2/textcnn", folder / "a", "zh", "Han")),
        "english": _of_one_language("format-1/albert-bilstm-attention-cnn", folder / "b", "en", "Latin"),
    }


@pytest.fixture
def stalling(models):
    model = models["chinese"]
    model.go.clear()
    model.stalled.clear()
    model.scored = 0
    yield model
    model.go.set()


@pytest.fixture(scope="session")
def demo(models, tmp_path_factory):
    """The demo of both models, running on loopback."""
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        with patch.context() as at_start:
            at_start.setenv("GRADIO_SERVER_NAME", "localhost")
            page = stack.enter_context(running(models))
        yield page
