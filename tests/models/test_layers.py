"""The layers against small NumPy references, written from the papers' equations."""

import numpy as np
import pytest
import torch
from scipy.special import softmax

from hf_sentiment.models import SentimentConfig
from hf_sentiment.models.layers import Recurrent, Reweighting
from hf_sentiment.models.pooling import AttentionPooling, ConvolutionPooling
from hf_sentiment.models.sentences import SentencePairs, number_sentences
from hf_sentiment.models.sequences import keep_ends

LENGTHS = [7, 1, 4]
MASK = torch.arange(7) < torch.tensor(LENGTHS)[:, None]


@pytest.fixture
def states():
    torch.manual_seed(0)
    return torch.randn(3, 7, 6)


def weights(module):
    return {name: value.numpy() for name, value in module.state_dict().items()}


def real_rows(states):
    return [row[:length] for row, length in zip(states.detach().numpy(), LENGTHS, strict=True)]


def convolve(words, kernel, bias, before, after):
    padded, size = np.pad(words, ((before, after), (0, 0))), kernel.shape[2]
    columns = [np.einsum("fdk,kd->f", kernel, padded[t : t + size]) + bias for t in range(len(padded) - size + 1)]
    return np.maximum(columns, 0)


def attention_weights(kind, w, h, final):
    if kind == "context":
        scores = (
            np.tanh(h @ w["attention.score.0.weight"].T + w["attention.score.0.bias"])
            @ w["attention.score.2.weight"][0]
        )
    elif kind == "tanh":
        scores = np.tanh(h) @ w["attention.score.2.weight"][0]
    else:
        hidden = np.tanh(w["attention.query.0.weight"] @ final + w["attention.query.0.bias"])
        scores = h @ (w["attention.query.2.weight"] @ hidden + w["attention.query.2.bias"])
    return softmax(scores)


@pytest.mark.parametrize("merge", ["concat", "sum"])
@pytest.mark.parametrize("kind", ["context", "tanh", "query"])
def test_attention_pooling_is_the_weighted_sum_of_real_states(states, kind, merge):
    pooling = AttentionPooling(SentimentConfig(architecture="bilstm-attention", attention=kind, lstm_merge=merge), 6)
    for pooled, h in zip(pooling(states, MASK).detach(), real_rows(states), strict=True):
        final = np.concatenate([h[-1, :3], h[0, 3:]])
        if merge == "sum":
            h, final = h[:, :3] + h[:, 3:], final[:3] + final[3:]
        np.testing.assert_allclose(pooled, attention_weights(kind, weights(pooling), h, final) @ h, atol=1e-5)


def test_reweighting_scales_states_by_attention_times_length(states):
    layer = Reweighting(SentimentConfig(), 6)
    for scaled, h in zip(real_rows(layer(states, MASK)[0]), real_rows(states), strict=True):
        np.testing.assert_allclose(
            scaled, len(h) * attention_weights("context", weights(layer), h, None)[:, None] * h, atol=1e-5
        )


@pytest.mark.parametrize("positioned", [False, True])
def test_sentence_pairs_follow_the_acnn_equations(states, positioned):
    layer = SentencePairs(SentimentConfig(phrase_filters=5), 6, positioned)
    numbers = torch.tensor([[1, 1, 2, 3, 3, 3, 3], [1, 0, 0, 0, 0, 0, 0], [1, 1, 2, 2, 0, 0, 0]])
    states[2, 2:4] = states[2, :2]  # equal sentences, at distance 0
    pairs, mask = layer(states.requires_grad_(), numbers)
    assert mask.sum(1).tolist() == [2, 1, 1]

    def columns(words):
        angles = np.arange(len(words))[:, None] / 10_000 ** (np.arange(0, 6, 2) / 6)
        encoding = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(-1, 6)
        return convolve(words + 0.1 * encoding * positioned, *weights(layer).values(), before=2, after=2)

    for review, own, row in zip(states.detach().numpy(), numbers.numpy(), pairs.detach(), strict=True):
        sentences = [columns(review[own == n]) for n in range(1, own.max() + 1)]
        for pair, left, right in zip(row, sentences, sentences[1:] or sentences, strict=False):
            match = 1 / (1 + np.linalg.norm(left[:, None] - right[None], axis=2))
            expected = np.concatenate([match.sum(1) @ left, match.sum(0) @ right]) / match.sum()
            np.testing.assert_allclose(pair, expected, atol=1e-4)
    pairs.sum().backward()
    assert states.grad.isfinite().all()


@pytest.mark.parametrize("bins", [1, 2])
def test_convolution_pooling_has_the_values_and_gradients_of_the_dense_form(states, bins):
    pooling = ConvolutionPooling(SentimentConfig(kernel_sizes=(3,), filters=4, pooling_bins=bins), 6)
    pooled = pooling(states.requires_grad_(), MASK)
    dense = []
    for row, length in zip(states, LENGTHS, strict=True):
        responses = pooling.convolutions[0](torch.nn.functional.pad(row[:length].T, (0, 2))).relu()
        dense.append(torch.nn.functional.adaptive_max_pool1d(responses, bins).T.flatten())
    torch.testing.assert_close(pooled, torch.stack(dense))
    inputs = [states, *pooling.parameters()]
    torch.testing.assert_close(
        torch.autograd.grad(pooled.square().sum(), inputs),
        torch.autograd.grad(torch.stack(dense).square().sum(), inputs),
    )


def test_two_one_way_lstms_equal_a_bidirectional_one_on_unpadded_rows(states):
    layer = Recurrent(SentimentConfig(lstm_size=4, lstm_layers=2), 6, directions=2).eval()
    reference = torch.nn.LSTM(6, 4, num_layers=2, bidirectional=True)
    reference.load_state_dict(
        {
            name.replace("l0", f"l{depth}") + suffix: value
            for depth, pair in enumerate(layer.stack)
            for lstm, suffix in zip(pair, ("", "_reverse"), strict=True)
            for name, value in lstm.state_dict().items()
        }
    )
    for ours, row in zip(real_rows(layer(states, MASK)[0]), real_rows(states), strict=True):
        np.testing.assert_allclose(ours, reference(torch.from_numpy(row))[0].detach(), atol=1e-5)


def test_sentences_end_after_a_run_of_marks_or_at_the_longest():
    ends = torch.tensor([[mark == "." for mark in "ab..cdefg.h__"]])
    numbers = number_sentences(ends, torch.arange(13)[None] < 11, longest=4)
    assert numbers.tolist() == [[1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 0, 0]]


def test_an_overlong_row_keeps_both_ends():
    ids, mask = keep_ends(torch.arange(20).view(2, 10), torch.tensor([[True] * 10, [False] * 8 + [True] * 2]), limit=5)
    assert [row[real].tolist() for row, real in zip(ids, mask, strict=True)] == [[0, 1, 7, 8, 9], [18, 19]]


def test_a_transformer_reads_each_window_between_cls_and_sep(trained):
    encoder = trained("albert").model.encoder
    body = torch.arange(5, 45)
    ids = torch.cat([torch.tensor([2]), body, torch.tensor([3])])[None].to(encoder.transformer.device)
    states, _ = encoder(ids, torch.ones_like(ids).bool())
    windows = [torch.tensor([[2, *part, 3]], device=ids.device) for part in body.split(18)]
    torch.testing.assert_close(states, torch.cat([encoder.transformer(window)[0] for window in windows], dim=1))
