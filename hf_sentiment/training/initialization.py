"""The model and tokenizer that a run starts with, and the dataset in that tokenizer's tokens."""

import copy
import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.data.readers.decoding import read_text
from hf_sentiment.inference.engine import as_read
from hf_sentiment.inference.pretrained import own_copy, wrap
from hf_sentiment.models import ARCHITECTURES, SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.saved.layout import FORMAT_VERSION
from hf_sentiment.saved.saved_model import vocabulary_digest
from hf_sentiment.text import vocabulary
from hf_sentiment.text.copies import find_originals
from hf_sentiment.text.encoding import WordEncoder
from hf_sentiment.text.quick_normaliser import QuickNormaliser
from hf_sentiment.text.scopes import find_scopes
from hf_sentiment.text.symbols import CLAUSE_MARKS, END, PAD, SENTENCE_MARKS, UNKNOWN
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.text.vectors import random_vectors, read_vectors, train_vectors
from hf_sentiment.training.dataset import Dataset, Rows
from hf_sentiment.training.encoder_loading import check_coverage, from_encoder
from hf_sentiment.training.relation import Relation
from hf_sentiment.training.settings import Settings
from hf_sentiment.training.starting_point import StartingPoint

logger = logging.getLogger(__name__)

Model = SentimentForSequenceClassification

TRAINING_TOKENS = 2048  # of a word-vector model that has no limit of its own: what training reads of one review
MOST_INHERITED_WEIGHTS = 16_000_000  # of a shortcut, which gains a column for each new label


def initialise(
    settings: Settings, sizes: dict[str, Any], dataset: Dataset, start: StartingPoint | None, watch: Stopwatch
) -> tuple[Model, Any, Dataset]:
    """A whole starting point keeps its own labels, until `relabelled` gives it the data's."""
    torch.manual_seed(settings.seed)
    texts = dataset.train.texts.to_pylist() + dataset.unlabelled.texts.to_pylist()
    fields = sizes | {"architecture": settings.model, "format_version": FORMAT_VERSION}
    fields |= {} if start and start.is_whole else _label_fields(dataset.labels)
    originals, encode = np.arange(len(texts)), None

    if ARCHITECTURES[str(settings.model)].reads != "transformer":
        with watch("vocabulary"):
            words, originals = _learn_vocabulary(settings, texts, start)
            tokenizer, encode = wrap(words, pad_token=PAD, unk_token=UNKNOWN, eos_token=END), WordEncoder.of(words)
        fields = {"max_tokens": None} | fields | {"vocab_size": words.get_vocab_size()}
        if start and start.is_whole:
            model = _continued(start, fields, words, _keeps_shortcut(start, settings, len(dataset.labels)))
        else:
            model = _with_word_vectors(settings, fields, words, start, lambda: encode(texts), watch)
    elif start:
        model, tokenizer = _continued(start, fields, None, keeps_shortcut=False), start.classifier.tokenizer
        check_coverage(tokenizer, texts, f"the model {settings.from_model}")
    else:
        model, tokenizer = from_encoder(settings, fields, texts)
    model.config.vocabulary_digest = vocabulary_digest(json.loads(tokenizer.backend_tokenizer.to_str()))

    tokenise = encode or partial(Tokens.encode, own_copy(tokenizer))
    limits = vars(model.config) | {"max_tokens": model.config.max_tokens or TRAINING_TOKENS}

    def tokenised(rows: Rows, originals: np.ndarray | None = None) -> Rows:
        tokens = as_read(limits, tokenise(rows.texts.to_pylist()))
        return replace(rows, tokens=tokens, originals=np.arange(len(rows)) if originals is None else originals)

    with watch("tokenising"):
        train_originals, pool_originals = np.split(originals, [len(dataset.train)])
        return (
            model,
            tokenizer,
            replace(
                dataset,
                train=tokenised(dataset.train, train_originals),
                unlabelled=tokenised(dataset.unlabelled, pool_originals),
                validation=dataset.validation and tokenised(dataset.validation),
                test=dataset.test and (tokenised(dataset.test) if settings.test else dataset.test),
            ),
        )


def relabelled(model: Model, relation: Relation, labels: list[str]) -> Model:
    """A copy that answers with these labels."""
    model, weights = copy.deepcopy(model), torch.from_numpy(relation.weights).to(model.device)
    model.config.update(_label_fields(labels))
    head = model.classifier
    head.weight.data, head.out_features = weights.T @ head.weight.data, len(labels)
    head.bias.data = head.bias.data @ weights + torch.from_numpy(relation.bias).to(model.device)
    if model.shortcut is not None:
        model.shortcut.weight.data = model.shortcut.weight.data @ weights
    return model


def _label_fields(labels: list[str]) -> dict[str, Any]:
    return {"id2label": dict(enumerate(labels)), "label2id": {name: index for index, name in enumerate(labels)}}


def _learn_vocabulary(
    settings: Settings, texts: list[str], start: StartingPoint | None
) -> tuple[Tokenizer, np.ndarray]:
    """The tokenizer, and the original of each text, which is itself unless it is a near copy."""
    known = vocabulary.with_current_rules(start.saved.tokenizer, settings.clean) if start else None
    tokenizer = known or vocabulary.new_tokenizer(settings.clean)
    normaliser = QuickNormaliser(tokenizer.normalizer)
    originals = find_originals(normaliser.in_parts(texts))
    # A new Chinese word would hide what a trained model knows of its characters.
    chinese_words = settings.segmentation == "words" and not start
    normalised = zip(normaliser.strings(texts), originals.tolist(), strict=True)
    return vocabulary.learn_words(tokenizer, normalised, chinese_words, settings.max_words), originals


def _with_word_vectors(
    settings: Settings,
    fields: dict[str, Any],
    words: Tokenizer,
    start: StartingPoint | None,
    tokens: Callable[[], Tokens],
    watch: Stopwatch,
) -> Model:
    """New layers over the starting point's vectors, a file's, word2vec's or random ones."""
    marks = SENTENCE_MARKS + (CLAUSE_MARKS if settings.boundaries == "clauses" else "")
    config = SentimentConfig(sentence_end_ids=[words.token_to_id(mark) for mark in [*marks, END]], **fields)
    config.scopes = start.saved.config.get("scopes", ()) if start else find_scopes(words) if settings.scopes else ()
    if settings.stop_words:
        stop_ids = vocabulary.word_ids(words, read_text(Path(settings.stop_words).expanduser()).split())
        # Stop lists hold punctuation, which the sentence models cut by.
        kept = config.sentence_end_ids if config.design.reads == "sentences" else ()
        config.stop_token_ids = tuple(sorted({token for token in stop_ids if token is not None and token not in kept}))

    if start:
        earlier = start.saved.weights()
        vectors = earlier["encoder.vectors.weight"][_nearest_known(start, words)]
    elif settings.vectors:
        vectors, found = read_vectors(Path(settings.vectors).expanduser(), words, settings.seed)
        logger.info("The vector file has %s of the vocabulary's %s words", f"{found:,}", f"{len(vectors):,}")
    elif settings.word2vec == "none":
        vectors = random_vectors(config.vocab_size, config.embedding_size, settings.seed)
    else:
        logger.info("Training word vectors for %s words", f"{config.vocab_size:,}")
        with watch("word2vec"):
            shape, skip_gram = (config.vocab_size, config.embedding_size), settings.word2vec == "skip-gram"
            vectors = train_vectors(tokens(), *shape, skip_gram, settings.seed, whiten=settings.recipe != "plain")
    config.embedding_size = vectors.shape[1]
    model = Model(config)
    model.encoder.vectors.weight.data = torch.from_numpy(vectors)
    if config.scopes:
        model.encoder.scope_vectors.weight.data *= float(vectors.std())
        model.encoder.reversal.weight.data.zero_()
    if start:
        own = {name: torch.tensor(earlier[f"encoder.{name}"]) for name in model.encoder.state_dict()}
        model.encoder.load_state_dict(own | {"vectors.weight": torch.from_numpy(vectors)})
    return model


def _keeps_shortcut(start: StartingPoint, settings: Settings, classes: int) -> bool:
    weights = start.saved.config.get("ngram_slots", 0) * classes
    return bool(settings.shortcut) and (classes <= len(start.classifier.labels) or weights <= MOST_INHERITED_WEIGHTS)


def _continued(start: StartingPoint, fields: dict[str, Any], words: Tokenizer | None, keeps_shortcut: bool) -> Model:
    """The saved model, with a row for each new word."""
    saved = start.classifier.backend.in_torch().model
    fields = fields if keeps_shortcut else fields | {"ngram_slots": 0}
    model, earlier = Model(SentimentConfig.from_dict(saved.config.to_dict() | fields)), saved.state_dict()
    weights = {key: earlier[key] for key in model.state_dict()}
    if words:
        # A new word starts as the model read it before, so that the starting point's scores stay.
        rows = torch.from_numpy(_nearest_known(start, words))
        weights |= {
            key: weights[key][rows] for key in ("encoder.vectors.weight", "shortcut.spellings") if key in weights
        }
        if "shortcut.spellings" in weights:
            known = saved.config.vocab_size
            weights["shortcut.spellings"][known:, 0] = torch.arange(known, len(rows)) + 1
    model.load_state_dict(weights)
    return model


def _nearest_known(start: StartingPoint, words: Tokenizer) -> np.ndarray:
    """Each token's id in the starting point: its own, or else that of its stem or of the unknown token."""
    known = start.saved.token_count
    new = [str(words.id_to_token(index)) for index in range(known, words.get_vocab_size())]
    as_before = start.classifier.backend.encode(new)
    return np.append(np.arange(known), as_before.ids[as_before.starts])
