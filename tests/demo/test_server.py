import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from support import reviews

from hf_sentiment import UserError
from hf_sentiment.demo import launch
from hf_sentiment.demo.limits import MAX_CHARACTERS, MAX_UPLOAD_MB


@pytest.fixture
def client(demo):
    client = Client(demo.local_url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


@pytest.fixture
def http(demo):
    with httpx.Client(base_url=f"{demo.local_url}gradio_api/", timeout=120) as client:
        yield client


def test_it_listens_on_loopback_whatever_the_environment_says(demo):
    assert demo.local_url.startswith("http://127.0.0.1:")
    assert not demo.analytics_enabled


def test_the_api_predicts_and_explains_with_the_named_model(client, trained):
    text = "The room is dirty."
    flagship = trained("albert-bilstm-attention-cnn")
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/predict", "/explain"}
    assert client.predict(text, api_name="/predict")["scores"] == pytest.approx(trained().predict(text).scores)
    assert client.predict(text, "flagship", api_name="/explain") == flagship.explain(text).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["好" * (MAX_CHARACTERS + 1)], "at most 5,000"), ([["a list"]], "one text"), (["好", "other"], "no such model")],
)
def test_the_api_refuses_with_a_reason(client, arguments, message):
    with pytest.raises(AppError, match=message):
        client.predict(*arguments, api_name="/predict")


def test_twenty_clients_at_once_each_get_their_own_answer(http, trained):
    texts, together = list(dict.fromkeys(reviews(40)[0]))[:20], Barrier(20)

    def ask(text):
        together.wait()
        event = http.post("call/explain", json={"data": [text, "small"]}).json()["event_id"]
        return json.loads(http.get(f"call/explain/{event}").text.rpartition("data: ")[2])[0]

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(ask, texts))
    assert [answer["text"] for answer in answers] == texts
    expected = [pytest.approx(each.scores, abs=1e-4) for each in trained().predict(texts)]
    assert [answer["scores"] for answer in answers] == expected


def test_an_upload_over_the_limit_is_refused(http):
    assert http.post("upload", files={"files": ("big.csv", bytes(MAX_UPLOAD_MB * 2**20 + 1))}).status_code == 413


def test_a_visitor_cannot_list_uploads_guess_one_or_read_the_models_folder(http, trained):
    mine, theirs = (
        Path(http.post("upload", files={"files": ("reviews.csv", content)}).json()[0]) for content in (b"a", b"b")
    )
    assert mine.parent != theirs.parent
    paths = [theirs.parent, theirs.parents[1], theirs.parents[1] / theirs.name, trained().folder / "seen-texts.npy"]
    assert {http.get(f"file={path}").status_code for path in paths} == {403}


def test_a_port_in_use_gets_a_remedy(demo, trained):
    with pytest.raises(UserError, match="--port"):
        launch([trained().folder], port=demo.server_port)
