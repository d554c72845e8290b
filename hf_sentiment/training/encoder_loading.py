"""A pretrained encoder under new layers."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.errors import MIRROR_ADVICE, UserError, loading
from hf_sentiment.inference.pretrained import load_tokenizer, own_copy, position_limit, wrap
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.models.encoders import WindowedTransformer
from hf_sentiment.text.normalising import encoder_normaliser
from hf_sentiment.training.settings import Settings

ENCODER_ADVICE = (
    "Encoders that work: --encoder google-bert/bert-base-chinese for Chinese, --encoder albert/albert-base-v2 for "
    f"English, or a folder that holds one. {MIRROR_ADVICE}"
)


def from_encoder(
    settings: Settings, fields: dict[str, Any], texts: list[str]
) -> tuple[SentimentForSequenceClassification, Any]:
    """The model, and its transformers tokenizer."""
    name, source = (
        f"the encoder {settings.encoder}",
        hub_id(settings.encoder) or Path(str(settings.encoder)).expanduser(),
    )
    if isinstance(source, Path) and not source.is_dir():
        raise UserError(f"There is no folder {settings.encoder}, and a Hub id is OWNER/NAME. {ENCODER_ADVICE}")
    with loading(name, ENCODER_ADVICE):
        own = load_tokenizer(source)
        options = {"dtype": torch.float32, "trust_remote_code": False, "output_loading_info": True}
        pretrained, report = AutoModel.from_pretrained(source, **options)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise UserError(f"{settings.encoder} lacks weights, such as {missing[0]}, so it is not a trained encoder.")
    backend = own_copy(own)
    if backend is None or len(backend.encode("").ids) != 2 or pretrained.config.is_encoder_decoder:
        raise UserError(f"{settings.encoder} is not a BERT-like encoder. {ENCODER_ADVICE}")
    # bert-base-chinese keeps case but has no capitals in its vocabulary.
    lowercase = own.unk_token_id in backend.encode("Good WiFi").ids
    backend.normalizer = encoder_normaliser(backend.normalizer, lowercase, settings.clean)
    tokenizer = wrap(backend, **own.special_tokens_map)
    check_coverage(tokenizer, texts, name)

    encoder_config = pretrained.config
    encoder_config.name_or_path = ""
    if getattr(encoder_config, "hidden_act", None) == "gelu_new":
        encoder_config.hidden_act = "gelu_pytorch_tanh"  # the same function in one kernel
    config = SentimentConfig(encoder_config=encoder_config, pad_token_id=own.pad_token_id, **fields)
    config.window_tokens = min(config.window_tokens, position_limit(encoder_config, own))
    model = SentimentForSequenceClassification(config)
    _copy_weights(pretrained, model.encoder.transformer)
    if settings.encoder_layers:
        keep_layers(model, settings.encoder_layers)
    return model, tokenizer


def keep_layers(model: SentimentForSequenceClassification, count: int) -> None:
    """Drop the encoder's later layers, or ALBERT's later passes through its one layer."""
    config, whole = model.config.encoder_config, model.encoder
    if count > config.num_hidden_layers:
        raise UserError(f"The encoder has {config.num_hidden_layers} layers. Lower --encoder-layers.")
    config.num_hidden_layers = count
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:count]
    model.encoder = WindowedTransformer(model.config)
    _copy_weights(whole, model.encoder)


def _copy_weights(source: torch.nn.Module, target: torch.nn.Module) -> None:
    weights = source.state_dict()
    target.load_state_dict({key: weights[key] for key in target.state_dict()})


def check_coverage(tokenizer: Any, texts: list[str], name: str) -> None:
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
