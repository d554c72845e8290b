import inspect
import json
import re

import pytest
from hub.loopback_hub import TOKEN, StoredRepo
from huggingface_hub import ModelCard
from support import frame, reviews, run_without_package

import hf_sentiment
from hf_sentiment import UserError

FLAGSHIP = "albert-bilstm-attention-cnn"
TEXTS = ["房間很乾淨！", "The bed was awful.", "😀", ""]

DOWNSTREAM = """
import contextlib, io, json
for snippet in sys.argv[2:]:
    with contextlib.redirect_stdout(io.StringIO()):
        exec(snippet)
    rows = classifier(json.loads(sys.argv[1]), top_k=None)
    print(json.dumps([{each["label"]: each["score"] for each in row} for row in rows]))
"""


def test_the_pushed_cards_snippet_gives_the_same_scores_without_our_package(hub, trained):
    architectures, snippets = ("textcnn", FLAGSHIP), []
    for name in architectures:
        trained(name).push_to_hub(f"me/{name}")
        card = hub.repos["model", f"me/{name}"].files["README.md"].decode()
        snippets.append(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1])
        assert f'"me/{name}"' in snippets[-1]
    lines = run_without_package(DOWNSTREAM, json.dumps(TEXTS), *snippets).splitlines()
    for name, line in zip(architectures, lines, strict=True):
        assert json.loads(line) == [pytest.approx(each.scores, abs=1e-4) for each in trained(name).predict(TEXTS)]


def test_a_pushed_model_loads_by_id_and_can_be_pushed_on(hub, trained):
    pushed = trained().push_to_hub("me/first")
    loaded = hf_sentiment.load("me/first", revision=pushed.commit)
    assert loaded.predict(TEXTS) == trained().predict(TEXTS)
    loaded.push_to_hub("me/second")
    first, second = (hub.repos["model", name].files for name in ("me/first", "me/second"))
    assert second.keys() == first.keys()
    assert b"me/second" in second["README.md"]
    assert b"me/first" not in second["README.md"]


def test_a_push_is_one_commit_and_private_unless_asked(hub, trained, cli):
    status, out, _ = cli("push", trained().folder, "me/quiet")
    trained().push_to_hub("me/open", public=True)
    assert status == 0
    assert f"Model (private): {hub.url}/me/quiet" in out
    assert {name: (repo.private, repo.commits) for (_, name), repo in hub.repos.items()} == {
        "me/quiet": (True, 1),
        "me/open": (False, 1),
    }


@pytest.mark.parametrize("architecture", ["textcnn", "albert"])
def test_no_uploaded_file_holds_a_review_a_phone_number_or_a_path(hub, tiny, encoder, tmp_path, architecture):
    folder, phone = tmp_path / "private-customers", "13912345678"
    folder.mkdir()
    rows = frame(90)
    rows["text"] += f" 电话{phone}"
    rows.to_csv(folder / "reviews.csv", index=False)
    (folder / "stop.txt").write_text("the\n")
    files = {"unlabelled": str(folder / "reviews.csv"), "stop_words": folder / "stop.txt"}
    options = tiny(architecture) | {"epochs": 1} | (files if architecture == "textcnn" else {})
    classifier = hf_sentiment.train(folder / "reviews.csv", output=folder / "model", **options)
    if architecture == "albert":  # a second run names the first one's folder twice
        earlier = str(classifier.folder)
        options = {"from_model": earlier, "teacher": earlier, "epochs": 1, "device": "cpu"}
        classifier = hf_sentiment.train(folder / "reviews.csv", output=folder / "further", **options)
    for stray in ("notes.py", "mistakes.csv", "tokenizer-notes.json", "checkpoint.pt"):
        (classifier.folder / stray).write_text(phone)

    classifier.push_to_hub("me/model", space=True)

    secrets = [phone, TOKEN, folder.name, tmp_path.parent.name, str(encoder), hf_sentiment.__path__[0], *reviews(90)[0]]
    uploaded = [item for repo in hub.repos.values() for item in repo.files.items()]
    assert [(name, secret) for name, content in uploaded for secret in secrets if secret.encode() in content] == []
    assert not {"seen-texts.npy", "run.json", ".hf-sentiment-files.json"} & set(dict(uploaded))


def test_the_owners_edits_and_licence_reach_the_card(hub, copy):
    with (copy.folder / "README.md").open("a", encoding="utf-8") as card:
        card.write("\n来自我们的酒店。\n")
    copy.push_to_hub("me/model", license="mit")
    card = ModelCard(hub.repos["model", "me/model"].files["README.md"].decode())
    assert card.data.license == "mit"
    assert "来自我们的酒店。" in card.text


@pytest.mark.parametrize(
    ("kind", "private", "options", "remedy"),
    [
        ("model", False, {"overwrite": True}, "is public. Add --public"),
        ("model", True, {"public": True, "overwrite": True}, "is private"),
        ("model", True, {}, "--overwrite"),
        ("space", False, {"space": True, "overwrite": True}, "is public. Add --public"),
        ("space", True, {"space": True}, "--overwrite"),
    ],
)
def test_an_existing_repo_is_neither_exposed_nor_replaced_unasked(hub, trained, kind, private, options, remedy):
    hub.repos[kind, "me/model"] = StoredRepo(private, {"README.md": b"mine"})
    with pytest.raises(UserError, match=remedy):
        trained().push_to_hub("me/model", **options)
    assert hub.repos == {(kind, "me/model"): StoredRepo(private, {"README.md": b"mine"})}


def test_overwrite_replaces_the_model_and_keeps_other_files(hub, trained):
    repo = hub.repos["model", "me/model"] = StoredRepo(True, {"config.json": b"old", "LICENSE": b"mine"})
    pushed = trained().push_to_hub("me/model", overwrite=True)
    assert repo.files["config.json"] == (trained().folder / "config.json").read_bytes()
    assert repo.files["LICENSE"] == b"mine"
    assert "'LICENSE'" in str(pushed)


@pytest.mark.parametrize(
    ("repo_id", "options", "message"),
    [
        ("model", {}, "user/name"),
        ("me/my model", {}, "user/name"),
        ("me/model", {"token": "hf_expired"}, "wrong or has expired.*hf auth login.*Nothing was uploaded"),
        ("others/model", {}, "cannot write there.*Nothing was uploaded"),
        ("me/model", {"license": "mine"}, "nothing was uploaded.*license must be.*--license"),
    ],
)
def test_a_refusal_gives_its_remedy_and_creates_nothing(hub, trained, repo_id, options, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        trained().push_to_hub(repo_id, **options)
    assert not hub.repos


def test_without_a_token_the_user_is_told_to_log_in(hub, trained, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UserError, match=r"not logged in.*hf auth login"):
        trained().push_to_hub("me/model")


def test_without_a_network_the_message_says_so(hub, trained):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(UserError, match=r"(?s)Cannot reach.*Nothing was uploaded"):
        trained().push_to_hub("me/model")


def test_a_failed_commit_owns_up_to_the_empty_repo_and_can_be_retried(hub, trained):
    hub.refuse_commits = True
    with pytest.raises(UserError, match="me/model was created, and is empty"):
        trained().push_to_hub("me/model")
    hub.refuse_commits = False
    assert trained().push_to_hub("me/model").commit == hub.repos["model", "me/model"].sha


def test_a_damaged_folder_is_refused(hub, copy):
    (copy.folder / "README.md").write_text("---\nlicense: [\n---\n")
    with pytest.raises(UserError, match=r"Cannot read .*README\.md"):
        copy.push_to_hub("me/model")
    (copy.folder / "training.json").write_text("{")
    with pytest.raises(UserError, match=r"Cannot load .*training\.json"):
        copy.push_to_hub("me/model")
    assert not hub.repos


def test_a_change_to_the_model_is_pushed_and_takes_the_old_figures_off_the_hub(hub, copy):
    copy.push_to_hub("me/model")
    copy.model.classifier.bias.data[1] += 100
    copy.push_to_hub("me/model", overwrite=True)
    assert {each.label for each in hf_sentiment.load("me/model").predict(TEXTS)} == {"neutral"}
    files = hub.repos["model", "me/model"].files
    assert not {"training.json", "confusion.png", "curves.png"} & set(files)
    assert b"%" not in files["README.md"]
    assert b'model_id = "me/model"' in files["README.md"]


@pytest.mark.parametrize("source", ["slim", "builtin"])
def test_a_model_stored_without_code_is_pushed_whole(hub, source, request):
    classifier = request.getfixturevalue(source)
    classifier.push_to_hub("me/model", license="mit")
    files = hub.repos["model", "me/model"].files
    assert {"modeling_sentiment.py", "layers.py", "training.json"} <= set(files)
    assert "seen-texts.npy" not in files
    assert ModelCard(files["README.md"].decode()).data.license == "mit"
    assert hf_sentiment.load("me/model").predict(TEXTS) == classifier.predict(TEXTS)


def test_the_options_show_in_the_signature_and_the_command(trained, cli):
    documented = ["public", "space", "zero_gpu", "license", "overwrite", "token"]
    assert list(inspect.signature(trained().push_to_hub).parameters) == ["repo_id", *documented]
    shown = cli("push", "--help")[1]
    assert [name for name in documented if f"--{name.replace('_', '-')}" not in shown] == ["token"]
    with pytest.raises(UserError, match="Did you mean 'license'"):
        trained().push_to_hub("me/model", licence="mit")
