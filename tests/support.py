"""Tiny data and encoders for the tests, and ways to run the product as a user does."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the real corpora are not beside the checkout")
SAVED = Path(__file__).with_name("saved")
SAVED_TEXTCNN = SAVED / "format-2" / "textcnn"  # of `reviews`, with scopes and a shortcut

OPINIONS = {
    "negative": ["is dirty", "was awful", "is terrible", "很脏", "太差", "让人失望"],
    "neutral": ["is average", "was ordinary", "is so-so", "一般", "普通", "还凑合"],
    "positive": ["is clean", "was lovely", "is excellent", "很干净", "非常好", "让人满意"],
}
SUBJECTS = {True: ["The room", "The bed", "Breakfast", "The staff"], False: ["房间", "早餐", "服务", "环境"]}
ASIDES = {
    True: ["We came by train.", "It rained, so we stayed in.", "I paid 3.5 dollars!", "Two nights.", "No car.", ""],
    False: ["我们坐火车来的。", "下雨了，没出门。", "目的是出差！", "住了两晚。", "没有开车。", ""],
}

# Small enough to train in a second.
TINY = {"filters": 16, "phrase_filters": 16, "lstm_size": 16, "max_tokens": 48, "batch_size": 16, "device": "cpu"}


def tiny_sizes(architecture):
    """Those of TINY that the architecture has."""
    from hf_sentiment.training.relevance import foreign_options

    return {name: value for name, value in TINY.items() if name not in foreign_options(architecture)}


def reviews(count, seed=0):
    """Chinese and English reviews whose label is plain from one phrase."""
    pick = random.Random(seed).choice
    texts, labels = [], [list(OPINIONS)[index % 3] for index in range(count)]
    for label in labels:
        opinion = pick(OPINIONS[label])
        english = opinion.isascii()
        verdict = f"{pick(SUBJECTS[english])} {opinion}." if english else f"{pick(SUBJECTS[english])}{opinion}。"
        texts.append((" " if english else "").join([pick(ASIDES[english]), verdict, pick(ASIDES[english])]).strip())
    return texts, labels


def frame(count, seed=0):
    import pandas

    return pandas.DataFrame(dict(zip(("text", "label"), reviews(count, seed), strict=True)))


def write_encoder(folder, texts=None, layers=1):
    """A tiny ALBERT laid out as the Chinese ones are: a BERT vocab.txt, no tokenizer class, PyTorch's own format."""
    import torch
    from tokenizers.pre_tokenizers import BertPreTokenizer
    from transformers import AlbertConfig, AlbertForMaskedLM

    spaced = "".join(c if c.isascii() else f" {c} " for c in " ".join(texts or reviews(200)[0]).lower())
    words = sorted({word for word, _ in BertPreTokenizer().pre_tokenize_str(spaced)} | {",", "!"})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    config = AlbertConfig(
        vocab_size=len(vocabulary),
        embedding_size=32,
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=20,
        initializer_range=0.1,
    )
    config.save_pretrained(folder)
    torch.manual_seed(0)
    model = AlbertForMaskedLM(config)
    model.get_input_embeddings().weight.data *= 10  # so that words, not positions, shape the untrained states
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    return folder


def run_python(*args, env=None, check=True, **options):
    environment = os.environ | {"PYTHONUTF8": "1"} | (env or {})
    command = [sys.executable, *map(str, args)]
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def run_without_package(code, *args, env=None):
    """The stdout of a Python in which `import hf_sentiment` fails."""
    return run_python("-c", f"import sys; sys.modules['hf_sentiment'] = None\n{code}", *args, env=env).stdout
