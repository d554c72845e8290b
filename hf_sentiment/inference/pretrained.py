"""Working with transformers' tokenizers and configs."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from hf_sentiment.saved.layout import TOKENIZER_CONFIG, read_json, write_json


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without its loading reports and bars, which would bury our own few lines."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def load_tokenizer(source: str | Path, revision: str | None = None) -> Any:
    from transformers import AutoTokenizer, BertTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        # Chinese ALBERTs pair `model_type: albert` with BERT's vocab.txt, which AutoTokenizer silently ignores.
        tokenizer = BertTokenizer.from_pretrained(source, revision=revision)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise FileNotFoundError("it has no tokenizer files.")
    return tokenizer


def wrap(tokenizer: Any, **special_tokens: str) -> Any:
    """The generic class reloads tokenizer.json as it is, where BertTokenizer would drop our normaliser."""
    from transformers import TokenizersBackend

    names = ["input_ids", "attention_mask"]
    return TokenizersBackend(tokenizer_object=tokenizer, model_input_names=names, **special_tokens)


def save_tokenizer(tokenizer: Any, folder: Path) -> None:
    tokenizer.save_pretrained(folder)
    name_tokenizer_portably(folder)


def name_tokenizer_portably(folder: Path) -> None:
    """Give the generic class the name that transformers 4 knows too."""
    if (config := read_json(folder / TOKENIZER_CONFIG)).get("tokenizer_class") == "TokenizersBackend":
        write_json(folder / TOKENIZER_CONFIG, config | {"tokenizer_class": "PreTrainedTokenizerFast"})


def own_copy(tokenizer: Any) -> Any:
    """Its `tokenizers.Tokenizer`, which pads and cuts nothing, and which threads can share. None for a Python one."""
    if not hasattr(tokenizer, "backend_tokenizer"):
        return None
    copy = deepcopy(tokenizer.backend_tokenizer)
    copy.no_padding()
    copy.no_truncation()
    return copy


def position_limit(config: Any, tokenizer: Any) -> int:
    """The most tokens that a transformer reads at once."""
    # RoBERTa's family counts positions from after the padding id.
    reserved = 2 if "roberta" in config.model_type or config.model_type in ("camembert", "mpnet") else 0
    positions = getattr(config, "max_position_embeddings", 0)  # XLNet, which has no limit, gives -1
    return min((positions if positions > 0 else 512) - reserved, tokenizer.model_max_length)
