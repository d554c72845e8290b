"""The model and tokenizer that a run starts from: word vectors, a pretrained encoder, or a saved model."""

import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, TokenizersBackend

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.data.labels import label_key
from hf_sentiment.errors import UserError
from hf_sentiment.inference.pretrained import MIRROR_ADVICE, load_tokenizer, loading, own_copy, position_limit
from hf_sentiment.models import ARCHITECTURES, SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.text import vocabulary
from hf_sentiment.text.encoding import END, PAD, UNKNOWN, WordEncoder
from hf_sentiment.text.normalising import encoder_normaliser
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.text.vectors import random_vectors, read_vectors, train_vectors
from hf_sentiment.training.settings import Settings

logger = logging.getLogger(__name__)

Model = SentimentForSequenceClassification
Start = tuple[Model, TokenizersBackend, Tokens]

ENCODER_ADVICE = (
    "Encoders that work: --encoder google-bert/bert-base-chinese for Chinese, --encoder albert/albert-base-v2 for "
    f"English, or a folder that holds one. {MIRROR_ADVICE}"
)


def build(
    settings: Settings, sizes: dict[str, Any], labels: list[str], texts: list[str], earlier: Any, watch: Stopwatch
) -> Start:
    """The starting model, its tokenizer, and `texts` as tokens. `earlier` is the Classifier of `--from`, if any."""
    torch.manual_seed(settings.seed)
    fields = sizes | {"id2label": dict(enumerate(labels)), "label2id": {name: i for i, name in enumerate(labels)}}
    if earlier is not None:
        return _from_saved(earlier, settings, fields, texts)
    fields["architecture"] = settings.model
    if ARCHITECTURES[str(settings.model)].reads == "transformer":
        return _from_encoder(settings, fields, texts)
    return _from_word_vectors(settings, fields, texts, watch)


def _from_word_vectors(settings: Settings, fields: dict[str, Any], texts: list[str], watch: Stopwatch) -> Start:
    with watch("vocabulary"):
        tokenizer = vocabulary.new_tokenizer(settings.clean)
        tokenizer = vocabulary.learn_words(tokenizer, texts, settings.segmentation == "words")
        tokens = WordEncoder(tokenizer)(texts)
    marks = vocabulary.SENTENCE_MARKS + (vocabulary.CLAUSE_MARKS if settings.boundaries == "clauses" else "")
    config = SentimentConfig(
        vocab_size=tokenizer.get_vocab_size(),
        sentence_end_ids=[tokenizer.token_to_id(mark) for mark in [*marks, END]],
        stop_token_ids=_stop_ids(Path(settings.stop_words).expanduser(), tokenizer) if settings.stop_words else [],
        **fields,
    )
    if config.design.reads == "sentences":  # stop lists hold punctuation, which these models cut by
        config.stop_token_ids = tuple(token for token in config.stop_token_ids if token not in config.sentence_end_ids)
    if settings.vectors:
        vectors, found = read_vectors(Path(settings.vectors).expanduser(), tokenizer, settings.seed)
        config.embedding_size = vectors.shape[1]
        logger.info("The vector file has %s of the vocabulary's %s words", f"{found:,}", f"{len(vectors):,}")
    elif settings.word2vec == "none":
        vectors = random_vectors(config.vocab_size, config.embedding_size, settings.seed)
    else:
        logger.info("Training word vectors for %s words", f"{config.vocab_size:,}")
        skip_gram = settings.word2vec == "skip-gram"
        with watch("word2vec"):
            shape, whiten = (config.vocab_size, config.embedding_size), settings.recipe != "plain"
            vectors = train_vectors(tokens, *shape, skip_gram, settings.seed, whiten)
    model = Model(config)
    model.get_input_embeddings().weight.data = torch.from_numpy(vectors)
    return model, _word_tokenizer(tokenizer), tokens


def _word_tokenizer(tokenizer: Tokenizer) -> TokenizersBackend:
    return _portable(tokenizer, pad_token=PAD, unk_token=UNKNOWN, eos_token=END)


def _portable(tokenizer: Tokenizer, **special_tokens: str) -> TokenizersBackend:
    """The generic class reloads tokenizer.json as it is, where BertTokenizer would drop our normaliser."""
    return TokenizersBackend(
        tokenizer_object=tokenizer, model_input_names=["input_ids", "attention_mask"], **special_tokens
    )


def _stop_ids(path: Path, tokenizer: Tokenizer) -> list[int]:
    try:
        words = path.read_text(encoding="utf-8-sig").split()
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8. Save the stop words as UTF-8 text, one a line.") from error
    return sorted({token for token in vocabulary.word_ids(tokenizer, words) if token is not None})


def _from_encoder(settings: Settings, fields: dict[str, Any], texts: list[str]) -> Start:
    name = f"the encoder {settings.encoder}"
    with loading(name, ENCODER_ADVICE):
        source = os.path.expanduser(str(settings.encoder))  # noqa: PTH111  (a Path would mangle a Hub id on Windows)
        own = load_tokenizer(source)
        pretrained = AutoModel.from_pretrained(source, dtype=torch.float32, trust_remote_code=False)
    backend = own_copy(own)
    if backend is None or len(backend.encode("").ids) != 2 or pretrained.config.is_encoder_decoder:
        raise UserError(f"{settings.encoder} is not a BERT-like encoder. {ENCODER_ADVICE}")
    # bert-base-chinese keeps case but has no capitals in its vocabulary.
    lowercase = own.unk_token_id in backend.encode("Good WiFi").ids
    backend.normalizer = encoder_normaliser(backend.normalizer, lowercase, settings.clean)
    tokenizer = _portable(backend, **own.special_tokens_map)
    _check_coverage(tokenizer, texts, name)

    encoder_config = pretrained.config
    encoder_config.name_or_path = ""
    if getattr(encoder_config, "hidden_act", None) == "gelu_new":
        encoder_config.hidden_act = "gelu_pytorch_tanh"  # the same function in one kernel
    limit = position_limit(encoder_config, own)
    config = SentimentConfig(encoder_config=encoder_config, pad_token_id=own.pad_token_id, **fields)
    config.window_tokens = min(config.window_tokens, limit)
    model = Model(config)
    weights = pretrained.state_dict()
    transformer = model.get_submodule("encoder.transformer")
    transformer.load_state_dict({key: weights[key] for key in transformer.state_dict()})
    return model, tokenizer, Tokens.encode(backend, texts)


def _check_coverage(tokenizer: TokenizersBackend, texts: list[str], name: str) -> None:
    """By characters and not tokens, since a whole Chinese sentence can be a single unknown token."""
    sample = [text[:1000] for text in texts[:: len(texts) // 500 + 1]]
    unknown = sum(
        end - start
        for row in tokenizer.backend_tokenizer.encode_batch(sample)
        for token, (start, end) in zip(row.ids, row.offsets, strict=True)
        if token == tokenizer.unk_token_id
    )
    if (share := unknown / sum(map(len, sample))) > 0.5:
        raise UserError(f"{share:.0%} of the text is unknown to {name}. {ENCODER_ADVICE}")


def _from_saved(earlier: Any, settings: Settings, fields: dict[str, Any], texts: list[str]) -> Start:
    """The saved model with the data's labels and words. Those that it knew keep what they learned."""
    saved, tokenizer = earlier.model, earlier.tokenizer
    if saved.config.design.reads == "transformer":
        _check_coverage(tokenizer, texts, f"the model {settings.from_model}")
    else:
        learned = vocabulary.learn_words(tokenizer.backend_tokenizer, texts, settings.segmentation == "words")
        tokenizer = _word_tokenizer(learned)
        fields = fields | {"vocab_size": learned.get_vocab_size()} | ({} if settings.shortcut else {"ngram_slots": 0})
    model = Model(SentimentConfig.from_dict(saved.config.to_dict() | fields))

    weights, old = model.state_dict(), saved.state_dict()
    known = {label_key(label): row for row, label in enumerate(earlier.labels)}
    shared = {row: known[key] for row, label in model.config.id2label.items() if (key := label_key(label)) in known}
    new_rows, old_rows = list(shared), list(shared.values())
    for key, tensor in weights.items():
        if key.startswith("classifier."):
            tensor[new_rows] = old[key][old_rows]
        elif key == "shortcut.weight":
            tensor[:, new_rows] = old[key][:, old_rows]
        elif key == "shortcut.spellings":  # the earlier shortcut knows no n-gram of a new word
            tensor[:, 0] = torch.arange(len(tensor)) + 1
            tensor[: len(old[key])] = old[key]
        elif key == "encoder.vectors.weight":
            noise = random_vectors(len(tensor), tensor.shape[1], settings.seed, std=float(old[key].std()) / 2)
            tensor.copy_(torch.from_numpy(np.concatenate([old[key].numpy(), noise[len(old[key]) :]])))
        else:
            tensor.copy_(old[key])
    return model, tokenizer, Tokens.encode(tokenizer.backend_tokenizer, texts)
