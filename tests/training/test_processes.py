import json
import sys

import numpy as np
import pytest
from support import SAVED_TEXTCNN, frame, reviews, run_python

import hf_sentiment

ARCHITECTURES = ["textcnn", "pos-acnn-cnn", "albert-bilstm-attention-cnn"]

SCRIPT = """
import json, os, sys
import hf_sentiment
for options in json.loads(sys.argv[2]):
    hf_sentiment.train(sys.argv[1], **options)
try:
    hf_sentiment.train(sys.argv[1], **options)
except hf_sentiment.UserError:
    os.write(1, f"refused on {os.environ['RANK']};".encode())  # one write, so that the two cannot interleave
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface as Linux does")
def test_two_processes_train_the_model_that_one_does(tiny, tmp_path):
    frame(241).to_csv(data := tmp_path / "data.csv", index=False)
    (tmp_path / "train.py").write_text(SCRIPT)
    # With nothing random in a step, only rounding can part the two runs.
    exact = {"dropout": 0, "token_dropout": 0, "epochs": 2, "learning_rate": 3e-3, "precision": "no"}
    runs = [tiny(name) | exact | {"output": str(tmp_path / name)} for name in ARCHITECTURES]
    runs.append(runs[-1] | {"freeze_encoder": True, "output": str(tmp_path / "frozen")})
    frame(100, seed=8)[["text"]].to_csv(pool := tmp_path / "pool.csv", index=False)
    runs.append(runs[0] | {"unlabelled": str(pool), "output": str(tmp_path / "self-trained")})
    runs.append(exact | {"from_model": str(SAVED_TEXTCNN), "device": "cpu", "output": str(tmp_path / "folds")})
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    done = run_python(
        *launch,
        "--local-addr=127.0.0.1",
        tmp_path / "train.py",
        data,
        json.dumps(runs),
        env={"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert "refused on 0;" in done.stdout and "refused on 1;" in done.stdout
    assert "FutureWarning" not in done.stderr

    texts = reviews(30, seed=1)[0]
    for options in runs:
        shared = hf_sentiment.load(options["output"])
        alone = hf_sentiment.train(data, **options | {"output": options["output"] + "-alone"})
        assert shared.record["reports"]["validation"]["rows"] == alone.record["reports"]["validation"]["rows"]
        for figure in ("train_loss", "validation_loss"):
            assert shared.record["history"][-1][figure] == pytest.approx(alone.record["history"][-1][figure], abs=5e-3)
        np.testing.assert_allclose(shared.probabilities(texts), alone.probabilities(texts), atol=0.02)
