"""Every named architecture, as a row of data."""

from typing import NamedTuple


class Architecture(NamedTuple):
    reads: str  # "words" or "sentences" of word vectors, or a pretrained "transformer"
    layers: tuple[str, ...]
    pooling: str
    papers: str  # their letters in docs/models.md
    summary: str


# fmt: off
ARCHITECTURES = {
    "textcnn": Architecture(
        "words", (), "convolutions", "ABDE",
        "word vectors, parallel convolutions, max over time"),
    "lstm": Architecture(
        "words", ("lstm",), "final", "CD",
        "word vectors, LSTM, state at the last token"),
    "bilstm": Architecture(
        "words", ("bilstm",), "final", "AE",
        "word vectors, BiLSTM, final states of both directions"),
    "bilstm-attention": Architecture(
        "words", ("bilstm",), "attention", "A",
        "word vectors, BiLSTM, attention pooling"),
    "bilstm-cnn": Architecture(
        "words", ("bilstm",), "convolutions", "E",
        "word vectors, BiLSTM, convolutions, max over time"),
    "clstm-attention": Architecture(
        "words", ("convolution", "lstm"), "attention", "C",
        "word vectors, one convolution, LSTM, attention pooling"),
    "cnn-cnn": Architecture(
        "sentences", ("sentence-cnn",), "convolutions", "B",
        "word vectors, a CNN over each sentence, a CNN over the sentences"),
    "acnn": Architecture(
        "sentences", ("sentence-pairs",), "max", "B",
        "word vectors, attention CNN over adjacent sentences, max over the pairs"),
    "pos-acnn": Architecture(
        "sentences", ("positioned-pairs",), "max", "B",
        "word vectors with positions, attention CNN over adjacent sentences, max over the pairs"),
    "pos-acnn-cnn": Architecture(
        "sentences", ("positioned-pairs",), "convolutions", "B",
        "word vectors with positions, attention CNN over adjacent sentences, a CNN over the pairs"),
    "albert": Architecture(
        "transformer", (), "first", "E",
        "pretrained encoder, first token"),
    "albert-bilstm": Architecture(
        "transformer", ("bilstm",), "final", "E",
        "pretrained encoder, BiLSTM, final states of both directions"),
    "albert-cnn": Architecture(
        "transformer", (), "convolutions", "E",
        "pretrained encoder, convolutions, max over time"),
    "albert-bilstm-cnn": Architecture(
        "transformer", ("bilstm",), "convolutions", "E",
        "pretrained encoder, BiLSTM, convolutions, max over time"),
    "albert-bilstm-attention-cnn": Architecture(
        "transformer", ("bilstm", "reweighting"), "convolutions", "E",
        "pretrained encoder, BiLSTM, attention re-weighting, convolutions, max over time"),
}
# fmt: on
