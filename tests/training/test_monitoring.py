import itertools
import logging

import pytest
from support import frame
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import AlbertConfig

import hf_sentiment
from hf_sentiment.models import SentimentConfig
from hf_sentiment.training import forecast


def test_tensorboard_and_the_callback_get_the_epochs_of_the_record(tiny, tmp_path):
    epochs = []
    options = tiny() | {"epochs": 2, "report_to": "tensorboard", "on_epoch": epochs.append}
    history = hf_sentiment.train(frame(60), output=tmp_path / "model", **options).record["history"]
    assert len(history) == 2 and epochs == [row | {"stage": "Training"} for row in history]
    logged = EventAccumulator(str(tmp_path / "runs" / "model")).Reload()
    losses = [event.value for event in logged.Scalars("Training/validation_loss")]
    assert losses == pytest.approx([row["validation_loss"] for row in history])
    assert [event.step for event in logged.Scalars("Training/step_loss")] == [1, 2, 3, 4, 5, 6]


def test_a_tracker_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(hf_sentiment.UserError, match=r"tensorbored names no tracker.*Installed:.*tensorboard"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", report_to="tensorbored")


@pytest.mark.parametrize(("tokens", "said"), [(15_000, None), (361_500, "60 minutes"), (1_081_500, "3.0 hours")])
def test_a_long_job_says_once_how_long_it_will_take(monkeypatch, caplog, tokens, said):
    monkeypatch.setattr(forecast, "monotonic", itertools.count().__next__)  # a second a step
    config = SentimentConfig(architecture="albert", encoder_config=AlbertConfig())
    job = forecast.Forecast("Training", tokens, config, encodes=True, learns=True)
    with caplog.at_level(logging.INFO, "hf_sentiment"):
        for _ in range(40):
            job.advance(100)
    assert len(caplog.messages) == bool(said)
    assert not said or f"about {said}. Faster: --encoder-layers 6; --freeze-encoder" in caplog.text


def test_training_gives_its_forecast(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(forecast, "monotonic", itertools.count(step=600).__next__)
    with caplog.at_level(logging.INFO, "hf_sentiment"):
        hf_sentiment.train(frame(60), output=tmp_path / "model", freeze_encoder=True, **tiny("albert"))
    assert "Training will take about" in caplog.text and "Faster: fewer --epochs" in caplog.text
