import inspect
import json

import numpy as np
import pandas
import pytest
from support import frame, write_encoder

import hf_sentiment
from hf_sentiment.comparison import runs
from hf_sentiment.comparison.ranking import Comparison, Run
from hf_sentiment.comparison.rounds import plan_rounds
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.models.encoders import WindowedTransformer
from hf_sentiment.saved.layout import read_json
from hf_sentiment.training.settings import Settings

BASELINES = {"naive-bayes", "svm", "nbsvm"}
QUICK = {"epochs": 1, "word2vec": "none", "embedding_size": 8, "device": "cpu"}


def by_name(comparison):
    return {row.model: row for row in comparison.standings}


def test_a_comparison_keeps_its_models_and_goes_on_from_them(encoder, tmp_path, monkeypatch):
    first = hf_sentiment.compare(frame(240), "textcnn", 1, tmp_path, **QUICK)
    assert set(by_name(first)) == {"textcnn", *BASELINES}
    assert all(row.accuracy > 0.8 for row in first.standings)
    assert all((tmp_path / name).exists() for name in ("comparison.csv", "curves.png", "confusion.png", "speed.png"))

    started, train = [], runs.train
    monkeypatch.setattr(runs, "train", lambda data, **kw: started.append(kw["output"].name) or train(data, **kw))
    hf_sentiment.compare(frame(240), "textcnn,albert", seeds=2, output=tmp_path, encoder=encoder, **QUICK)
    assert started == ["albert-seed-0", "textcnn-seed-1", "albert-seed-1"]
    assert len({(tmp_path / name / "seen-texts.npy").read_bytes() for name in ["textcnn-seed-0", *started]}) == 1
    with pytest.raises(hf_sentiment.UserError, match="the data changed"):
        hf_sentiment.compare(frame(210), "textcnn", output=tmp_path, **QUICK)


@pytest.mark.parametrize(
    ("option", "before", "after"),
    [
        ("unlabelled", "The bed is clean.\n", "The bed is dirty.\n"),
        ("stop_words", "the\n", "not\n"),
        ("vectors", "2 2\nclean 1 0\ndirty 0 1\n", "2 2\nclean 0 1\ndirty 1 0\n"),
    ],
)
def test_finished_runs_are_not_reused_once_a_file_has_changed(tmp_path, option, before, after):
    options = QUICK | {option: tmp_path / "file.txt", "output": tmp_path / "out"}
    options[option].write_text(before)
    hf_sentiment.compare(frame(60), "textcnn", **options)
    options[option].write_text(after)
    with pytest.raises(hf_sentiment.UserError, match=rf"{option.replace('_', '-')}.* changed"):
        hf_sentiment.compare(frame(60), "textcnn", **options)


def test_the_command_shows_a_network_that_learned_nothing_behind_its_shortcut(cli, tmp_path):
    frame(240).to_csv(data := tmp_path / "data.csv", index=False)
    command = ["compare", data, "--output", tmp_path / "out", "--from", "none", "--epochs", 1, "--word2vec", "none"]
    command += ["--variant", "idle=textcnn --learning-rate 0 --kernel-sizes 2,3", "--variant", "textcnn --no-shortcut"]
    status, printed, _ = cli(*command, "--json")
    rows = {row["model"]: row for row in json.loads(printed)["standings"]}
    assert status == 0 and set(rows) == {"idle", "textcnn", *BASELINES}
    assert rows["idle"]["network_alone"] < 0.6 < 0.9 < rows["idle"]["accuracy"]
    assert rows["textcnn"]["network_alone"] == rows["textcnn"]["accuracy"] and rows["svm"]["network_alone"] is None
    assert read_json(tmp_path / "out/idle-seed-0/config.json")["kernel_sizes"] == [2, 3]

    (line, costs) = [line.split() for line in cli(*command)[1].splitlines() if line.startswith("idle  ")]
    shown = [f"{rows['idle'][key]:.1%}" for key in ("macro_precision", "macro_recall", "network_alone")]
    assert [line[3], line[4], line[7]] == shown and costs[-1] == "nothing"


def test_the_table_says_what_each_model_started_from(trained, tmp_path):
    models = {"further": {"model": "textcnn", "from_model": trained().folder}, "textcnn": {"from_model": "none"}}
    mistakes = frame(90).assign(label=lambda rows: np.roll(rows.label, 1))  # which `train` would take as corrections
    rows = by_name(hf_sentiment.compare(mistakes, models, output=tmp_path, epochs=1))
    assert (rows["further"].started_from, rows["textcnn"].started_from) == (trained().folder.name, "nothing")


def test_a_frozen_encoder_reads_each_text_once_in_a_whole_comparison(tmp_path, monkeypatch):
    read, forward, encoder = [], WindowedTransformer.forward, write_encoder(tmp_path / "deep", layers=2)
    monkeypatch.setattr(WindowedTransformer, "forward", lambda *args: read.append(len(args[1])) or forward(*args))
    monkeypatch.setattr(runs, "_timed", lambda score, texts: (np.ones((len(texts), 3)), 1.0))
    options = {"encoder": encoder, "freeze_encoder": True, "epochs": 1, "output": tmp_path / "out"}
    rows = by_name(hf_sentiment.compare(frame(120), "albert,albert-bilstm-cnn", seeds=2, **options))
    assert sum(read) == 120
    assert rows["albert"].started_from in ("deep, depth 1, frozen", "deep, depth 2, frozen")
    assert not list(tmp_path.rglob("*.states"))


def test_folds_score_every_review_once_and_never_one_that_was_learned():
    data = frame(150)
    rounds = plan_rounds(read_corpus(data), Settings(), 3)
    assert sorted(text for each in rounds for text in each.rows("test")[0]) == sorted(data.text)
    for each in rounds:
        assert set(each.rows("test")[0]).isdisjoint(each.rows("train")[0] + each.rows("validation")[0])


def test_cross_validation_gives_the_mean_over_its_folds(tmp_path):
    data = pandas.concat([frame(120), frame(9, seed=1).assign(label=None)]).rename(columns={"text": "a", "label": "b"})
    options = QUICK | {"text_column": "a", "label_column": "b", "labels": {"neutral": "mixed"}}
    row = by_name(hf_sentiment.compare(data, "textcnn", output=tmp_path, folds=2, **options))["textcnn"]
    records = [read_json(tmp_path / f"textcnn-seed-0-fold-{fold}/training.json") for fold in (1, 2)]
    assert sum(record["reports"]["test"]["rows"] for record in records) == 120
    assert all("mixed" in record["data"]["labels"] and record["data"]["unlabelled_rows"] for record in records)
    assert row.accuracy == pytest.approx(np.mean([record["reports"]["test"]["accuracy"] for record in records]))
    with pytest.raises(hf_sentiment.UserError, match="--folds was 2"):
        hf_sentiment.compare(data, "textcnn", output=tmp_path, folds=3, **options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compare", "--models", "textcnn", "--lstm-size", "8"], "uses --lstm-size"),
        (["compare", "--models", "textcnn,lstm", "--encoder", "some/encoder"], "uses --encoder"),
        (["compare", "--models", "svm", "--teacher", "builtin"], "uses --teacher"),
        (["compare", "--models", "svm", "--from", "builtin"], "uses --from"),
        (["compare", "--variant", "a=textcnn --seed 2"], "--seed cannot be set for a alone"),
        (["compare", "--variant", "a=lstm --filters 8"], "--filters is for"),
        (["compare", "--variant", "../a=textcnn"], "cannot name a model"),
        (["compare", "--variant", "a=lstm", "--variant", "a=bilstm"], "same name"),
        (["compare", "--variant", "a=lstm --epochs many"], "--epochs"),
        (["train", "--lstm-size", "8"], "--lstm-size is for models with an LSTM, not textcnn"),
        (["train", "--model", "albert", "--word2vec", "cbow"], "--word2vec is for"),
    ],
)
def test_a_mistaken_option_is_refused_before_any_work(cli, tmp_path, arguments, cause):
    status, _, message = cli(*arguments, tmp_path / "absent.csv", "--output", tmp_path / "out")
    assert status and cause in message
    assert not any(tmp_path.iterdir())


def test_an_editor_sees_the_options_of_compare():
    parameters = inspect.signature(hf_sentiment.compare).parameters
    assert list(parameters)[:4] == ["data", "models", "seeds", "output"]
    assert {"folds", "filters", "text_column"} < set(parameters)


def test_the_winner_comes_from_validation_and_small_gaps_are_noise():
    def run(validation, wrong):
        figures = dict.fromkeys(("accuracy", "macro_precision", "macro_recall", "macro_f1"), 1 - len(wrong) / 1000)
        reports = {"validation": {"accuracy": validation, "classes": "ab"}, "test": figures}
        return [Run(reports, np.isin(np.arange(1000), wrong).astype(int).tolist(), 1, 1, 1)]

    runs = {
        "close": run(0.8, range(50, 147)),
        "chosen": run(0.9, range(100)),
        "poor": run(0.7, range(200)),
        "lucky": run(0.6, [0]),
    }
    ranked = Comparison.rank(runs, np.zeros(1000, int), "test", "accuracy")
    verdicts = {row.model: row.against_winner for row in ranked.standings}
    assert verdicts == {"chosen": "winner", "close": "within noise", "poor": "worse", "lucky": "better"}
