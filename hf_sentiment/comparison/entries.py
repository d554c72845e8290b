"""The models to compare, each under its name and with the options of `train` that apply to it."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from hf_sentiment._utils.fields import distribute, flag
from hf_sentiment.comparison.arguments import CompareSettings
from hf_sentiment.comparison.baselines import BASELINES
from hf_sentiment.errors import UserError
from hf_sentiment.models import ARCHITECTURES
from hf_sentiment.training.recipe import check_architecture
from hf_sentiment.training.relevance import asked_for, foreign_options
from hf_sentiment.training.settings import NOTHING, Settings, Sizes
from hf_sentiment.training.starting_point import choose_starting_point

Options = dict[str, Any]

_DEFAULT_MODELS = ("textcnn", "bilstm-attention")
_SAME_FOR_ALL = {"seed", "split_ratios", "split_seed", "test"}
_SETTINGS_AND_SIZES = {each.name for group in (Settings, Sizes) for each in fields(group)}
_NAME = re.compile(r"\w[\w.+-]{0,59}")  # it names a folder


def list_entries(settings: CompareSettings, shared: Options) -> dict[str, Options]:
    """Each model gets the shared options that it can use, so that one command can hold several families."""
    if shared.get("model"):
        raise UserError("compare takes `models`, not `model`.")
    models = _DEFAULT_MODELS if settings.models is None else settings.models
    names = [name.strip() for name in models.split(",") if name.strip()] if isinstance(models, str) else list(models)
    if len({name.casefold() for name in names}) < len(names):
        raise UserError("Two models have the same name. To train one twice, use --variant or --seeds.")
    own = {name: dict(models[name]) if isinstance(models, Mapping) else {} for name in names}
    entries = {name: _entry(name, own[name], shared) for name in names if name not in BASELINES or own[name]}

    used = _SAME_FOR_ALL.union(*entries.values(), ["from_model"] if shared.get("from_model") == NOTHING else [])
    if unused := [name for name in asked_for(shared) if name not in used]:
        raise UserError(f"None of the chosen models uses {flag(unused[0])}. Drop it, or change --models.")
    return entries


def _entry(name: str, own: Options, shared: Options) -> Options:
    if name in BASELINES:
        raise UserError(f"{name} is a baseline, which takes no settings. Choose another name.")
    if not _NAME.fullmatch(name) or name.casefold() == "data":  # whose settings lie beside the models'
        raise UserError(f"{name!r} cannot name a model. Use up to 60 letters, digits, dashes and dots.")
    if fixed := [key for key in own if key in _SAME_FOR_ALL or key not in {*_SETTINGS_AND_SIZES, "device"}]:
        raise UserError(f"{flag(fixed[0])} cannot be set for {name} alone: only its training and its sizes can.")
    architecture = own.get("model") or name
    foreign = set(foreign_options(architecture)) if architecture in ARCHITECTURES else set()
    if "shortcut" in foreign and not (shared | own).get("teacher"):  # an encoder, which only a teacher gives more text
        foreign |= {key for key in shared if key.startswith("unlabelled")}
    options = {key: value for key, value in shared.items() if key not in foreign} | own | {"model": architecture}
    settings, sizes = settings_of(options)
    check_architecture(architecture, settings, sizes)
    if settings.from_model:
        choose_starting_point(settings, sizes)  # which refuses a clash before any model has been trained
    return options


def settings_of(options: Options) -> tuple[Settings, Sizes]:
    settings, sizes = distribute({key: options[key] for key in options.keys() & _SETTINGS_AND_SIZES}, Settings, Sizes)
    return settings, sizes
