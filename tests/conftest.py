import functools
import logging
import sys

import pytest
from support import frame, tiny_sizes, write_encoder

import hf_sentiment


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("tiny-albert"))


@pytest.fixture(scope="session")
def tiny(encoder):
    """The options that train a tiny model of an architecture."""

    def options(architecture="textcnn"):
        if architecture.startswith("albert"):
            rates = {"encoder_learning_rate": 1e-2, "learning_rate": 1e-2}
            return tiny_sizes(architecture) | rates | {"model": architecture, "encoder": str(encoder), "epochs": 8}
        epochs = 16 if architecture in ("lstm", "bilstm") else 6  # a final state is slow to learn to remember
        recipe = {"epochs": epochs, "learning_rate": 2e-2, "adversarial": 0.05}
        return tiny_sizes(architecture) | recipe | {"model": architecture, "embedding_size": 32}

    return options


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    """A tiny trained Classifier of an architecture, made once. Tests must not change it."""

    @functools.cache
    def train(architecture="textcnn"):
        output = tmp_path_factory.mktemp(architecture) / "model"
        return hf_sentiment.train(frame(240), output=output, **tiny(architecture))

    return train


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, which spares each test the import of torch. Gives (status, stdout, stderr)."""
    from hf_sentiment.cli import main

    logger = logging.getLogger("hf_sentiment")
    for name in ("propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*args):
        monkeypatch.setattr(logger, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["hf-sentiment", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
