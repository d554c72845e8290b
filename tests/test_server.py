import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient
from huggingface_hub import InferenceClient
from huggingface_hub.errors import BadRequestError
from support import SAVED_TEXTCNN

import hf_sentiment
from hf_sentiment import server
from hf_sentiment.saved.layout import read_json

CASES = read_json(SAVED_TEXTCNN / "expected.json")


@pytest.fixture(scope="module")
def url():
    command = [sys.executable, "-m", "hf_sentiment", "serve", SAVED_TEXTCNN, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process.stderr.readline().split()[2]
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def connection(url):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as opened:
        yield opened


def post(connection, body):
    connection.request("POST", "/", body if isinstance(body, bytes) else json.dumps(body))
    response = connection.getresponse()
    return response, json.load(response)


def test_it_listens_on_loopback(url):
    assert urlsplit(url).hostname == "127.0.0.1"


def test_the_hubs_client_gets_the_models_scores(url):
    client = InferenceClient(url, token="unused")
    for case in CASES:
        ranked = client.text_classification(case["text"])
        assert {each.label: each.score for each in ranked} == pytest.approx(case["scores"], abs=1e-4)
        assert [each.label for each in ranked] == sorted(case["scores"], key=case["scores"].get, reverse=True)
        assert client.text_classification(case["text"], top_k=1) == ranked[:1]
    with pytest.raises(BadRequestError, match="Leave out function_to_apply"):
        client.text_classification("fine", function_to_apply="sigmoid")


@pytest.mark.parametrize("copies", [0, 1, 100])
def test_a_list_is_answered_in_order(connection, copies):
    _, answers = post(connection, {"inputs": [case["text"] for case in CASES] * copies, "parameters": {"top_k": 99}})
    assert [{each["label"]: each["score"] for each in row} for row in answers] == [
        pytest.approx(case["scores"], abs=1e-4) for case in CASES
    ] * copies


def test_texts_that_the_model_cannot_read_are_named_in_a_header(connection):
    response, answers = post(connection, {"inputs": ["Прекрасно", "很脏\ud83d", ""]})
    assert (len(answers), response.getheader("X-Unreadable-Inputs")) == (3, "0,2")
    assert post(connection, {"inputs": "很脏"})[0].getheader("X-Unreadable-Inputs") is None


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "not JSON"),
        ('{"inputs": "很脏"}'.encode("gbk"), 400, "UTF-8"),
        (b"[" * 100_000, 400, "not JSON"),
        (["fine"], 400, "no inputs"),
        ({"text": "fine"}, 400, "no inputs"),
        ({"inputs": ["fine", None]}, 400, "Input 1 is not a string"),
        ({"inputs": {"text": "fine"}}, 400, "Input 0 is not a string"),
        ({"inputs": "fine", "parameters": [1]}, 400, "must be an object"),
        *[({"inputs": "fine", "parameters": {"top_k": k}}, 400, "top_k") for k in (0, -1, True, "2", 1.5)],
        ({"inputs": ["fine"] * 1_001}, 413, "limit of 1,000"),
        ({"inputs": "a" * 100_001}, 413, "limit of 100,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause_as_json(connection, body, status, message):
    response, answer = post(connection, body)
    assert response.status == status and message in answer["error"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(connection, chunked):
    connection.putrequest("POST", "/")
    connection.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", 10**10)))
    connection.endheaders(b"%x\r\n%s" % (10**10, b" " * 5_000_001) if chunked else None)
    response = connection.getresponse()
    assert response.status == 413 and "5,000,000 bytes" in json.load(response)["error"]


def test_another_path_names_the_two_that_exist(connection):
    connection.request("GET", "/docs")
    response = connection.getresponse()
    assert response.status == 404 and "/health" in json.load(response)["error"]


def test_a_busy_model_holds_up_neither_health_nor_a_refusal(monkeypatch):
    monkeypatch.setattr(server, "MAX_WAITING", 1)
    classifier, entered, released = hf_sentiment.load(SAVED_TEXTCNN), threading.Event(), threading.Event()
    app, logits, batch = server.create_app(classifier), classifier.backend.logits, {"inputs": ["很脏" * 50] * 100}

    def slow_logits(tokens):
        entered.set()
        assert released.wait(30)
        return logits(tokens)

    monkeypatch.setattr(classifier.backend, "logits", slow_logits)
    with TestClient(app) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/", json=batch)
        assert entered.wait(30)
        assert client.get("/health").json() == {"status": "ok", "labels": ["negative", "neutral", "positive"]}
        assert client.post("/", json=batch).status_code == 503
        released.set()
        assert len(slow.result().json()) == 100


def test_a_port_in_use_gets_a_remedy(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("serve", SAVED_TEXTCNN, "--port", taken.getsockname()[1])
    assert status == 1 and "--port" in err
