import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from support import reviews

COMMAND_THEN_IMPORTS = """
import atexit, runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
atexit.register(lambda: print(*sys.modules))
runpy.run_module("hf_sentiment", run_name="__main__")
"""


@pytest.fixture(scope="module")
def client(demo):
    client = Client(demo.local_url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


@pytest.fixture
def http(demo):
    with connect(demo.local_url) as client:
        yield client


def connect(url):
    return httpx.Client(base_url=f"{url}gradio_api/", timeout=120)


def ask(http, endpoint, *arguments):
    event = http.post(f"call/{endpoint}", json={"data": arguments}).json()["event_id"]
    return json.loads(http.get(f"call/{endpoint}/{event}").text.rpartition("data: ")[2])[0]


def report_on(http, path, model):
    """As the page's script asks for it."""
    (component,) = (each["id"] for each in http.get("../config").json()["components"] if each["type"] == "html")

    def call(function, data):
        request = {"session_hash": "test", "component_id": component, "fn_name": function, "data": data}
        return http.post("component_server", json=request).json()

    news = joined = call("join_queue", {"path": str(path), "model": model, "chosen": {}})
    while not news.get("result"):
        news = call("news", joined["key"])
    return news["result"]


def test_it_listens_on_loopback_whatever_the_environment_says(demo):
    assert demo.local_url.startswith("http://127.0.0.1:")
    assert not demo.analytics_enabled


def test_the_api_predicts_and_explains_with_the_named_model(client, models):
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/predict", "/explain"}
    assert client.predict("房间很脏。", api_name="/predict")["label"] == "negative"
    text = "The room is dirty."
    assert client.predict(text, "english", api_name="/explain") == models["english"].explain(text).to_dict()


@pytest.mark.parametrize("text", ["", " ", "The room is dirty."])
def test_the_api_gives_no_verdict_on_what_the_model_cannot_read(http, text):
    nothing = {"label": None, "score": None, "scores": None}
    assert ask(http, "predict", text, "chinese") == nothing
    assert ask(http, "explain", text, "chinese") == nothing | {"text": text, "spans": []}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["好" * 5_001], "at most 5,000"), ([["a list"]], "one text"), (["好", "other"], "no such model")],
)
def test_the_api_refuses_with_a_reason(client, arguments, message):
    with pytest.raises(AppError, match=message):
        client.predict(*arguments, api_name="/predict")


def test_twenty_clients_at_once_each_get_their_own_answer(http, models):
    texts, together = [text for text in dict.fromkeys(reviews(80)[0]) if not text.isascii()][:20], Barrier(20)

    def explain(text):
        together.wait()
        return ask(http, "explain", text, "chinese")

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(explain, texts))
    assert [answer["text"] for answer in answers] == texts
    expected = [pytest.approx(each.scores, abs=1e-4) for each in models["chinese"].predict(texts)]
    assert [answer["scores"] for answer in answers] == expected


def test_an_upload_over_the_limit_is_refused(http):
    assert http.post("upload", files={"files": ("big.csv", bytes(20 * 2**20 + 1))}).status_code == 413


def test_a_visitor_cannot_list_uploads_guess_one_or_read_the_models_folder(http, models):
    mine, theirs = (
        Path(http.post("upload", files={"files": ("reviews.csv", content)}).json()[0]) for content in (b"a", b"b")
    )
    assert mine.parent != theirs.parent
    paths = [
        theirs.parent,
        theirs.parents[1],
        theirs.parents[1] / theirs.name,
        models["chinese"].folder / "config.json",
    ]
    assert {http.get(f"file={path}").status_code for path in paths} == {403}


def test_only_an_upload_can_be_reported_on(http, tmp_path):
    (private := tmp_path / "private.csv").write_text("review\n房间很干净，住了两晚。\n", encoding="utf-8")
    assert "Choose the file again" in report_on(http, private, "chinese")


def test_a_port_in_use_gets_a_remedy(demo, models, cli):
    status, _, message = cli("demo", models["chinese"].folder, "--port", demo.server_port)
    assert status == 1
    assert "Choose another with --port" in message


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_command_serves_the_built_in_model_without_torch_until_ctrl_c(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", COMMAND_THEN_IMPORTS, "demo", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{port}/"
            assert url in server.stdout.readline()
            with connect(url) as http:
                assert ask(http, "explain", "房间很干净。", "builtin")["label"] == "positive"
                (path,) = http.post(
                    "upload", files={"files": ("a.csv", "review\n早餐太差，房间很脏。".encode())}
                ).json()
                assert "What the reviews say" in report_on(http, path, "builtin")
            server.send_signal(signal.SIGINT)
            imported = set(server.communicate(timeout=60)[0].split())
        finally:
            server.kill()
    assert server.returncode == 0
    assert imported & {"gradio", "torch", "transformers", "datasets", "sklearn"} == {"gradio"}
    assert not Path(path).exists()
