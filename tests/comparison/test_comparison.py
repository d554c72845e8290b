import numpy as np
import pytest
from support import frame

import hf_sentiment
from hf_sentiment.comparison import runner as comparison
from hf_sentiment.comparison.ranking import Comparison, Run


def test_a_comparison_keeps_its_models_and_goes_on_from_them(tiny, encoder, tmp_path, monkeypatch):
    options = tiny() | {"output": tmp_path, "encoder": str(encoder)}
    del options["model"]
    first = hf_sentiment.compare(frame(240), "textcnn", **options)
    assert {row.model for row in first.standings} == {"textcnn", "naive-bayes", "svm", "nbsvm"}
    assert all(row.accuracy > 0.8 for row in first.standings)
    assert all((tmp_path / name).exists() for name in ("comparison.csv", "curves.png", "confusion.png", "speed.png"))

    started, train = [], comparison.train
    monkeypatch.setattr(comparison, "train", lambda data, **kw: started.append(kw["output"].name) or train(data, **kw))
    hf_sentiment.compare(frame(240), "textcnn,albert", seeds=2, **options)
    assert started == ["albert-seed-0", "textcnn-seed-1", "albert-seed-1"]
    assert len({(tmp_path / name / "seen-texts.npy").read_bytes() for name in ["textcnn-seed-0", *started]}) == 1
    with pytest.raises(hf_sentiment.UserError, match="the data changed"):
        hf_sentiment.compare(frame(210), "textcnn", **options)


def test_the_winner_comes_from_validation_and_small_gaps_are_noise():
    def run(validation, wrong):
        reports = {
            "validation": {"accuracy": validation, "classes": "ab"},
            "test": {"accuracy": 1 - len(wrong) / 1000, "macro_f1": 0},
        }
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
