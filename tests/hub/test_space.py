import os
import subprocess
import sys
import tomllib
from importlib.metadata import PackageNotFoundError, packages_distributions, requires
from pathlib import Path

import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import frame

from hf_sentiment import UserError
from hf_sentiment.hub.space import space_files

CHECKOUT = Path(__file__).parents[2]

# Whatever a page may do with a visitor's file is done first, since some libraries are imported only then.
AS_A_SPACE = """
import importlib, os, pkgutil, runpy, sys
from importlib.machinery import PathFinder
app, package, model, scratch, *absent = sys.argv[1:]

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *args):
        return None if name in absent else super().find_spec(name, *args)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
sys.path.insert(0, package)
import hf_sentiment, hf_sentiment.demo
assert os.path.samefile(hf_sentiment.__path__[0], os.path.join(package, "hf_sentiment"))
for module in pkgutil.walk_packages(hf_sentiment.demo.__path__, "hf_sentiment.demo."):
    importlib.import_module(module.name)
os.chdir(scratch)
classifier = hf_sentiment.load(model)
classifier.explain("房間很乾淨。")
for source, output in [("reviews.csv", "a.xlsx"), ("reviews.xlsx", "b.xlsx"), ("reviews.csv", "c.parquet")]:
    classifier.predict_file(source, output)
hf_sentiment.report("reviews.xlsx", classifier, output=["report.html", "report.xlsx"])
runpy.run_path(app, run_name="__main__")
"""


def listed(requirements):
    return [Requirement(line) for line in requirements.splitlines() if line and not line.startswith("#")]


def modules_not_installed_by(requirements):
    """The top-level modules here that neither the requirements nor their own dependencies bring."""
    installed, waiting = set(), listed(requirements)
    while waiting:
        wanted = waiting.pop()
        for extra in {"", *wanted.extras}:
            if (key := (canonicalize_name(wanted.name), extra)) not in installed:
                installed.add(key)
                try:
                    needs = [Requirement(line) for line in requires(wanted.name) or []]
                except PackageNotFoundError:  # a GPU library that this machine's torch does without
                    needs = []
                waiting += [each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})]
    names = {name for name, _ in installed} | {"hf-sentiment"}
    owners = packages_distributions().items()
    absent = {module for module, each in owners if not names & set(map(canonicalize_name, each))}
    return sorted(absent - sys.stdlib_module_names)


def answer_of_space(app, package, model, scratch):
    absent = modules_not_installed_by(app.with_name("requirements.txt").read_text(encoding="utf-8"))
    assert {"sklearn", "matplotlib"} <= set(absent)
    rows = frame(90).assign(date="2024-03-14", stars=4)
    rows.to_csv(scratch / "reviews.csv", index=False, encoding="gb18030")
    rows.to_excel(scratch / "reviews.xlsx", index=False)
    command = [sys.executable, "-c", AS_A_SPACE, app, package, model, scratch, *absent]
    environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.1", "PYTHONUTF8": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            urls = (word for line in process.stdout for word in line.split() if word.startswith("http://127.0.0.1"))
            url = next(urls, None)
            assert url, "the Space did not start"
            client = Client(url, verbose=False, analytics_enabled=False)
            answer = client.predict("房间很干净。", api_name="/predict")
            client.close()
        finally:
            process.kill()
    return answer["scores"], "torch" not in absent


@pytest.mark.parametrize(("architecture", "needs_torch"), [("textcnn", False), ("bilstm-attention", True)])
def test_a_pushed_space_runs_on_its_own_files_and_requirements(hub, trained, tmp_path, architecture, needs_torch):
    trained(architecture).push_to_hub("me/model", space=True)
    folder = tmp_path / "space"
    for name, content in hub.repos["space", "me/model"].files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    scores, has_torch = answer_of_space(folder / "app.py", folder, "me/model", tmp_path)
    assert scores == pytest.approx(trained(architecture).predict("房间很干净。").scores, abs=1e-4)
    assert has_torch == needs_torch


def test_the_checkouts_space_runs_the_built_in_model(builtin, tmp_path):
    scores, _ = answer_of_space(CHECKOUT / "space" / "app.py", CHECKOUT, "builtin", tmp_path)
    assert scores == pytest.approx(builtin.predict("房间很干净。").scores, abs=1e-4)


def test_a_space_carries_data_files_but_no_weights_or_caches():
    files = space_files("me/model", zero_gpu=False, needs_torch=False)
    assert "hf_sentiment/reporting/wordlists/chinese.toml" in files
    assert not [name for name in files if name.endswith((".safetensors", ".npy", ".pyc", ".nbi", ".nbc"))]


def test_the_terms_of_spaces_are_said_before_any_upload(hub, trained, cli):
    hub.refuse_commits = True
    _, _, err = cli("push", trained().folder, "me/model", "--space")
    assert err.index("HTTP 402") < err.index("over 30 days old") < err.index("Nothing was uploaded")


def test_only_a_private_space_asks_for_a_secret_and_none_is_set(hub, trained):
    private = trained().push_to_hub("me/private", space=True)
    public = trained().push_to_hub("me/public", space=True, public=True)
    assert "secret named HF_TOKEN" in str(private)
    assert "secret" not in str(public)
    assert [hub.repos["space", name].private for name in ("me/private", "me/public")] == [True, False]
    assert "secrets" not in hub.repos["space", "me/private"].settings


def test_a_free_account_is_led_to_zero_gpu(hub, trained):
    hub.free_account = True
    with pytest.raises(UserError, match=r"(?s)402.*--zero-gpu.*model was uploaded to .*/me/model.*--overwrite"):
        trained().push_to_hub("me/model", space=True)
    trained().push_to_hub("me/model", zero_gpu=True, overwrite=True)
    files = hub.repos["space", "me/model"].files
    assert b"@spaces.GPU" in files[SpaceCard(files["README.md"].decode()).data.app_file]


def test_pushing_again_restarts_the_space(hub, trained):
    trained().push_to_hub("me/model", space=True)
    trained().push_to_hub("me/model", space=True, overwrite=True)
    assert hub.repos["space", "me/model"].restarts == 1


def test_the_space_asks_for_versions_that_the_package_allows():
    files = space_files("me/model", zero_gpu=False, needs_torch=True)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ours = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    wanted = {each.name: each.specifier for each in listed(files["requirements.txt"].decode())}
    assert not wanted.pop("gradio")
    assert not wanted.pop("torch")
    assert wanted.items() <= ours.items()
    card = SpaceCard(files["README.md"].decode()).data
    assert card.sdk_version in ours["gradio"]
    assert len(card.short_description) <= 60
