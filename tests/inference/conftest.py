import shutil

import pytest
from support import SAVED_TEXTCNN


@pytest.fixture
def folder(tmp_path):
    """A small saved `textcnn` with scopes and a shortcut, which a test may change."""
    return shutil.copytree(SAVED_TEXTCNN, tmp_path / "model")
