"""From the trained folder to the package's own: the same model, small enough to ship."""

import shutil
from pathlib import Path

import numpy as np
import pandas
from safetensors.torch import save_file

import hf_sentiment
from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.layout import CONFIG, RECORD, SEEN_TEXTS, TOKENIZER, WEIGHTS, read_json, write_json
from hf_sentiment.text.ngram_hashing import ngram_keys
from hf_sentiment.training.shortcut import fill_shortcut
from pretraining.pool import LABELS

NGRAM_SLOTS = 700_001
MOST_BYTES = 25_000_000


def pack(trained: Path, texts: list[str], validation: pandas.DataFrame, output: Path) -> None:
    """`texts` tell which n-grams are common, and so most deserve a slot in the smaller table."""
    classifier = hf_sentiment.load(trained)
    model, tokens = classifier.model, classifier.backend.encode(texts)
    shortcut, used = model.shortcut, model.shortcut.keys > 0
    keys, weights = shortcut.keys[used].numpy(), shortcut.weight.data[used].numpy()
    spellings, slots = shortcut.spellings.numpy(), len(shortcut.keys)
    found = ngram_keys(tokens, spellings, model.config.ngram_order).ids
    found = found[shortcut.keys.numpy()[found % slots] == found]
    counts = np.bincount(found % slots, minlength=slots)[used.numpy()] + 1
    fill_shortcut(model, keys, counts, weights, spellings, NGRAM_SLOTS)
    model.config.max_tokens = None

    output.mkdir(exist_ok=True)
    # The config still says float32, which every loader turns them back into.
    halved = {name: x.half() if x.is_floating_point() else x for name, x in model.state_dict().items()}
    save_file(halved, output / WEIGHTS, metadata={"format": "pt"})
    write_json(output / CONFIG, read_json(trained / CONFIG) | {"ngram_slots": NGRAM_SLOTS, "max_tokens": None})
    shutil.copymode(output / CONFIG, output / WEIGHTS)
    classifier.backend.tokenizer.save(str(output / TOKENIZER), pretty=False)
    for name in ("tokenizer_config.json", SEEN_TEXTS):
        shutil.copy(trained / name, output)
    record = read_json(trained / RECORD)
    record["sizes"]["max_tokens"] = None
    # Training's own validation also had the teacher's clauses. The record gets the packed model on real labels alone.
    scores, answers = hf_sentiment.load(output).probabilities(validation.text), validation.label.map(LABELS.index)
    report = Report.compute(scores, answers.to_numpy(), LABELS, "validation").to_dict()
    write_json(output / RECORD, record | {"reports": {"validation": report}, "baseline": {}, "network": {}})
    if (size := sum(file.stat().st_size for file in output.iterdir())) > MOST_BYTES:
        raise SystemExit(f"{output} has {size:,} bytes, over the limit of {MOST_BYTES:,}.")
