"""From the trained folder to the package's own: the same model, small enough to ship."""

import shutil
from pathlib import Path

from safetensors.torch import save_file

import hf_sentiment
from hf_sentiment.saved.layout import CONFIG, RECORD, SEEN_TEXTS, TOKENIZER, WEIGHTS, read_json, write_json
from hf_sentiment.training.shortcut import fill_shortcut

NGRAM_SLOTS = 600_001
MOST_BYTES = 25_000_000


def pack(trained: Path, output: Path) -> None:
    model = hf_sentiment.load(trained).model
    shortcut, used = model.shortcut, model.shortcut.keys > 0
    keys, weights = shortcut.keys[used].numpy(), shortcut.weight.data[used].numpy()
    fill_shortcut(model, keys, weights, shortcut.spellings.numpy(), NGRAM_SLOTS)
    model.config.max_tokens = None

    output.mkdir(exist_ok=True)
    # The config still says float32, which every loader turns them back into.
    halved = {name: x.half() if x.is_floating_point() else x for name, x in model.state_dict().items()}
    save_file(halved, output / WEIGHTS, metadata={"format": "pt"})
    write_json(output / CONFIG, read_json(trained / CONFIG) | {"ngram_slots": NGRAM_SLOTS, "max_tokens": None})
    shutil.copymode(output / CONFIG, output / WEIGHTS)
    hf_sentiment.load(trained).backend.tokenizer.save(str(output / TOKENIZER), pretty=False)
    for name in ("tokenizer_config.json", SEEN_TEXTS):
        shutil.copy(trained / name, output)
    record = read_json(trained / RECORD)
    record["sizes"]["max_tokens"] = None
    write_json(output / RECORD, record)
    if (size := sum(file.stat().st_size for file in output.iterdir())) > MOST_BYTES:
        raise SystemExit(f"{output} has {size:,} bytes, over the limit of {MOST_BYTES:,}.")
