import sys

import pytest
import reproduce
from support import frame

from hf_sentiment.saved.layout import read_json


@pytest.mark.parametrize(
    ("paper", "model"), [("A", "textcnn"), ("B", "acnn"), ("C-categories", "lstm"), ("E", "albert-bilstm-cnn")]
)
def test_a_paper_runs_with_its_own_settings(paper, model, encoder, tmp_path, monkeypatch, capsys):
    corpus = tmp_path / reproduce.EXPERIMENTS[paper].corpus
    corpus.mkdir()
    for seed, split in enumerate(("train", "validation", "test")):
        rows = frame(90, seed).assign(category="books")
        rows.loc[::2, "text"] += " and" * 140 * (paper == "B")
        rows.to_parquet(corpus / f"{split}.parquet")
    options = ["--recipe", "paper", "--models", model, "--seeds", "1", "--output", str(tmp_path / "runs")]
    options += ["--set", "epochs=1", "device=cpu", *[f"encoder={encoder}"] * (paper == "E")]
    monkeypatch.setattr(sys, "argv", ["reproduce.py", paper, str(tmp_path), *options])
    reproduce.main()

    (record,) = map(read_json, (tmp_path / "runs").rglob("training.json"))
    wanted = reproduce.EXPERIMENTS[paper].settings | {"recipe": "plain", "shortcut": False, "epochs": 1}
    wanted.pop("lstm_merge", None)  # paper A's textcnn has no LSTM
    assert wanted.items() <= (record["settings"] | record["sizes"]).items()
    assert record["settings"]["freeze_encoder"] == (paper == "E")
    printed = capsys.readouterr().out
    assert "Changed here: epochs=1" in printed and ("140 words or more" in printed) == (paper == "B")
