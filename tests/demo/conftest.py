import pytest

from hf_sentiment.demo.serving import start


@pytest.fixture(scope="module")
def demo(trained, tmp_path_factory):
    """The demo of two models, running on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        patch.setenv("GRADIO_SERVER_NAME", "localhost")
        page = start({"small": trained("textcnn"), "flagship": trained("albert-bilstm-attention-cnn")})
        yield page
        page.close(verbose=False)
