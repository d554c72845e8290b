"""One run of a comparison: a baseline or a model, trained, scored and timed."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from hf_sentiment.comparison.baselines import Baseline
from hf_sentiment.comparison.ranking import Run
from hf_sentiment.comparison.rounds import Round
from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.layout import RECORD, TOKENIZER, WEIGHTS, read_json
from hf_sentiment.text.tokens import text_parts
from hf_sentiment.training.frozen import cached_logits
from hf_sentiment.training.run import train

_TIMED_CHARACTERS = 5_000  # of a model over a frozen encoder, whose predictions come from the shared states


def run_baseline(name: str, round_: Round, scored: str, imbalanced: bool) -> Run:
    corpus, started = round_.corpus, time.perf_counter()
    baseline = Baseline(name, corpus.language, round_.rows("train"), round_.rows("validation"), imbalanced)
    seconds, reports = time.perf_counter() - started, {}
    for split in {"validation", scored}:
        texts, answers = round_.rows(split)
        reports[split] = Report.compute(baseline.probabilities(texts), answers, corpus.labels, split).to_dict()
    scores, speed = _timed(baseline.probabilities, round_.rows(scored)[0])
    return Run(reports, scores.argmax(1).tolist(), seconds, speed, baseline.size / 1e6)


def run_model(data: Any, options: dict[str, Any], round_: Round, scored: str) -> Run:
    classifier, folder, texts = train(data, **options), options["output"], round_.rows(scored)[0]
    record = read_json(folder / RECORD)
    if record["settings"]["freeze_encoder"]:
        scores = cached_logits(classifier.backend.in_torch(), texts, options["cache"])
        shuffled = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))]
        _, speed = _timed(classifier.probabilities, list(text_parts(shuffled, _TIMED_CHARACTERS)[0]))
    else:
        scores, speed = _timed(classifier.probabilities, texts)
    # Not word2vec or a frozen encoder's states, which models share. Epochs' times include those before an interruption.
    seconds = sum(record["seconds"].get(stage, 0) for stage in ("vocabulary", "n-grams"))
    seconds += max(sum(epoch["seconds"] for epoch in record["history"]), record["seconds"].get("epochs", 0))
    size = sum(Path(folder, file).stat().st_size for file in (WEIGHTS, TOKENIZER))
    network = record["network" if record["settings"]["shortcut"] else "reports"].get(scored)
    predictions = scores.argmax(1).tolist()
    return Run(record["reports"], predictions, seconds, speed, size / 1e6, record["history"], network, _origin(record))


def _timed(score: Callable[[list[str]], np.ndarray], texts: list[str]) -> tuple[np.ndarray, float]:
    """The scores, and reviews a second."""
    score(texts[:1])  # whatever is loaded on first use
    started = time.perf_counter()
    return score(texts), len(texts) / (time.perf_counter() - started)


def _origin(record: dict[str, Any]) -> str:
    """All that a model knew before it saw the data."""
    settings, parts = record["settings"], []
    if settings["from_model"]:
        parts.append(settings["from_model"] + ("" if record["starting_point"] else " vectors"))
    elif source := settings["encoder"] or settings["vectors"]:
        parts.append(source)
    if settings["encoder_layers"]:
        parts.append(f"depth {settings['encoder_layers']}")
    if settings["freeze_encoder"]:
        parts.append("frozen")
    if settings["teacher"]:
        parts.append(f"taught by {settings['teacher']}")
    return ", ".join(parts) or "nothing"
