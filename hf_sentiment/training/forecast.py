"""A word, soon after a long job starts, on how long it will take and what would be faster."""

import logging
from time import monotonic

from hf_sentiment.models import SentimentConfig

logger = logging.getLogger(__name__)

_SECONDS_TO_MEASURE = 15
_LONG_MINUTES = 3
_SMALL_ENCODERS = (
    "--encoder intfloat/e5-small-v2 for English, or sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)


class Forecast:
    """It counts tokens, since batches differ greatly in length."""

    def __init__(self, title: str, tokens: float, config: SentimentConfig, *, encodes: bool, learns: bool) -> None:
        self.title, self.tokens, self.config, self.encodes, self.learns = title, tokens, config, encodes, learns
        self.done, self.is_given = 0, False
        self.started: float | None = None

    def advance(self, tokens: int) -> None:
        if self.started is None:  # the first step is slow
            self.started = monotonic()
            return
        self.done += tokens
        if not self.is_given and (seconds := monotonic() - self.started) >= _SECONDS_TO_MEASURE:
            self.is_given = True
            if (minutes := seconds * (self.tokens / self.done - 1) / 60) >= _LONG_MINUTES:
                duration = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.1f} hours"
                logger.info("%s will take about %s. Faster: %s.", self.title, duration, "; ".join(self._faster()))

    def _faster(self) -> list[str]:
        config, encoder = self.config, self.config.encoder_config
        choices = {}
        if encoder and self.encodes:
            choices[f"--encoder-layers {encoder.num_hidden_layers // 2}"] = encoder.num_hidden_layers > 3
            choices["--freeze-encoder"] = self.learns
            choices[_SMALL_ENCODERS] = encoder.hidden_size > 384
        choices["--max-tokens 128, if reviews are longer"] = not config.max_tokens or config.max_tokens > 128
        choices["fewer --epochs"] = self.learns
        choices["--model textcnn"] = config.architecture != "textcnn"
        return [choice for choice, helps in choices.items() if helps]
