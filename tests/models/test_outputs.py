"""Hidden states, attention weights and `inputs_embeds`, on untrained models."""

import pytest
import torch
from transformers import AlbertConfig, AutoModelForSequenceClassification

from hf_sentiment.models import ARCHITECTURES, SentimentConfig

STOP_WORD, SENTENCE_END = 4, 3
IDS = torch.tensor([[1, 5, 6, 3, 7, 8, 9, 10, 3, 2], [0, 0, 0, 0, 0, 1, 11, 4, 12, 2]])  # padded on the left
MASK = (IDS > 0).long()


def build(architecture, **fields):
    if architecture.startswith("albert"):
        sizes = {"embedding_size": 8, "hidden_size": 12, "intermediate_size": 12, "num_attention_heads": 3}
        fields["encoder_config"] = AlbertConfig(vocab_size=13, num_hidden_layers=2, initializer_range=0.5, **sizes)
    else:
        fields |= {"stop_token_ids": (STOP_WORD,), "sentence_end_ids": (SENTENCE_END,)}
    torch.manual_seed(0)
    config = SentimentConfig(architecture=architecture, vocab_size=13, **fields)
    return AutoModelForSequenceClassification.from_config(config, attn_implementation="eager").eval()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
class TestEveryArchitecture:
    def test_embeddings_give_the_scores_of_their_tokens_and_a_gradient(self, architecture):
        model = build(architecture, window_tokens=6, max_tokens=9)
        embeds = model.get_input_embeddings()(IDS).detach().requires_grad_()
        logits = model(inputs_embeds=embeds, attention_mask=MASK).logits
        torch.testing.assert_close(logits, model(IDS, MASK).logits)
        logits[:, 0].sum().backward()
        assert embeds.grad[MASK > 0].any() and not embeds.grad[MASK == 0].any()

    def test_asking_for_states_and_weights_leaves_the_scores(self, architecture):
        model = build(architecture, window_tokens=6)
        plain, traced = model(IDS, MASK), model(IDS, MASK, output_hidden_states=True, output_attentions=True)
        assert plain.hidden_states is None and plain.attentions is None
        torch.testing.assert_close(traced.logits, plain.logits)
        has_encoder = architecture.startswith("albert")
        assert len(traced.hidden_states) == 1 + 2 * has_encoder + len(ARCHITECTURES[architecture].layers)
        assert len(traced.attentions) == 2 * has_encoder + ("attention" in architecture or "acnn" in architecture)
        assert traced.hidden_states[0].shape[:2] == IDS.shape
        assert all(len(each) == len(IDS) for each in traced.hidden_states + traced.attentions)


def test_an_encoders_states_and_weights_are_those_of_transformers():
    model, wanted = build("albert"), {"output_hidden_states": True, "output_attentions": True}
    ours, theirs = model(IDS, MASK, **wanted), model.encoder.transformer(IDS[1:, 5:], **wanted)
    torch.testing.assert_close([each[1:, 5:] for each in ours.hidden_states], list(theirs.hidden_states))
    torch.testing.assert_close([each[1:, :, 5:, 5:] for each in ours.attentions], list(theirs.attentions))


def test_a_token_attends_within_its_window():
    weights = build("albert", window_tokens=6)(IDS[:1], output_attentions=True).attentions[0][0, 0]
    assert (weights[1] > 0).tolist() == [True] * 5 + [False] * 4 + [True]
    torch.testing.assert_close(weights.sum(1), torch.ones(10))


def test_attention_weights_lie_on_the_words_read_and_are_those_that_pool_the_states():
    model = build("bilstm-attention", output_attentions=True, output_hidden_states=True)
    logits, states, (weights,) = model(IDS, MASK, return_dict=False)
    assert torch.equal(weights[:, 0, 0] > 0, (IDS > 0) & (IDS != STOP_WORD))
    torch.testing.assert_close(model.classifier((weights[:, 0] @ states[-1])[:, 0]), logits)
