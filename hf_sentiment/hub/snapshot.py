"""A loaded model, as it is now, written as a whole folder."""

import json
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hf_sentiment.errors import UserError, first_line
from hf_sentiment.hub.card import draw_plots, write_card, write_card_without_figures
from hf_sentiment.inference.backend import Backend, OwnBackend
from hf_sentiment.inference.opening import open_model
from hf_sentiment.inference.pretrained import name_tokenizer_portably, quiet_transformers, save_tokenizer
from hf_sentiment.saved import layout
from hf_sentiment.saved.locating import BUILTIN_FOLDER
from hf_sentiment.saved.output import is_as_written, publish, staging, was_edited
from hf_sentiment.saved.saved_model import SavedModel, read_config, read_record

logger = logging.getLogger(__name__)

FIGURES = (layout.RECORD, layout.CONFUSION_PLOT, layout.CURVES_PLOT)  # true only of the weights that were scored

_MODEL_FILES = (layout.CONFIG, layout.WEIGHTS, layout.TOKENIZER, layout.TOKENIZER_CONFIG)
_CODE = Path(__file__).parents[1] / "models"
_AUTO_MAP = {
    "AutoConfig": "configuration_sentiment.SentimentConfig",
    "AutoModelForSequenceClassification": "modeling_sentiment.SentimentForSequenceClassification",
}
_SET_BY_TRANSFORMERS = ("architectures", "auto_map", "dtype", "transformers_version")


@dataclass(frozen=True)
class Snapshot:
    backend: Backend
    source: Path  # where it was loaded from. That folder may since have been replaced, or be on another machine
    tokenizer: Any = None  # the transformers one, if the user has had the chance to change it

    def save(self, output: Path, overwrite: bool) -> Path:
        output, card = output.expanduser().resolve(), self.source / layout.CARD
        with staging(output, overwrite) as folder:
            self.write(folder)
            # A card with the user's edits stays theirs in the copy, so that no later --overwrite discards it.
            is_users = card.exists() and not is_as_written(card) and self.source != BUILTIN_FOLDER
            publish(folder, output, users_files=[card.name] if is_users else [])
        return output

    def write(self, folder: Path) -> None:
        """Fill an empty folder. Nothing of the source is copied but the files named here."""
        if not isinstance(self.backend, OwnBackend):
            self._write_model(folder)
            return
        stored = self._stored(self.backend.saved)
        # As after `classifier.model.save_pretrained(classifier.folder)`.
        has_stale_card = was_edited(self.source / layout.WEIGHTS) and is_as_written(self.source / layout.CARD)
        if stored and not has_stale_card and self._is_same_as(stored):
            self._copy(folder, *_MODEL_FILES, *FIGURES, layout.CARD)
            _complete(folder)
        else:
            self._write_model(folder)
            _check_opens(folder)
            write_card_without_figures(folder, self.source if stored else None)
            logger.warning("The card in %s does not describe this model, so it gets one with no figures.", self.source)
        if stored:
            self._copy(folder, layout.SEEN_TEXTS)
        # Ours, which gave the scores: `load` never runs the source's code.
        for module in _CODE.glob("[!_]*.py"):
            shutil.copyfile(module, folder / module.name)

    def _stored(self, loaded: SavedModel) -> SavedModel | None:
        """The source, if it still holds this model or an earlier state of it."""
        if not all((self.source / name).is_file() for name in _MODEL_FILES):
            return None
        stored = SavedModel.open(self.source)
        return stored if stored.tokenizer == loaded.tokenizer else None

    def _is_same_as(self, stored: SavedModel) -> bool:
        if self.tokenizer is not None and len(self.tokenizer) != stored.token_count:
            return False
        if (model := getattr(self.backend, "model", None)) is not None:
            return _is_same_module(model, stored)
        ours, theirs = self.backend.weights, stored.weights()  # type: ignore[attr-defined]
        same_weights = ours.keys() == theirs.keys() and all(np.array_equal(ours[key], theirs[key]) for key in ours)
        return same_weights and self.backend.config == stored.config

    def _write_model(self, folder: Path) -> None:
        live = self.backend.in_torch()
        # Clones, since cuDNN keeps an LSTM's weights in one block, which safetensors refuses.
        weights = {name: tensor.cpu().clone() for name, tensor in live.model.state_dict().items()}
        with quiet_transformers():
            live.model.save_pretrained(folder, state_dict=weights)
            save_tokenizer(self.tokenizer or live.pretrained_tokenizer, folder)

    def _copy(self, folder: Path, *names: str) -> None:
        for name in names:
            if (self.source / name).is_file():
                shutil.copyfile(self.source / name, folder / name)


def _is_same_module(model: Any, stored: SavedModel) -> bool:
    from safetensors.torch import load_file

    def settings(config: Any) -> dict[str, Any]:
        def kept(fields: dict[str, Any]) -> dict[str, Any]:
            return {key: x for key, x in fields.items() if key[:1] != "_" and key not in _SET_BY_TRANSFORMERS}

        return json.loads(config.to_json_string(use_diff=False), object_hook=kept)

    ours, theirs = model.state_dict(), load_file(stored.folder / layout.WEIGHTS)
    return (
        settings(model.config) == settings(type(model.config).from_dict(read_config(stored.folder)))
        and ours.keys() == theirs.keys()
        and all(theirs[key].to(tensor.dtype).equal(tensor.cpu()) for key, tensor in ours.items())
    )


def _complete(folder: Path) -> None:
    """Add what a source such as the built-in model leaves out."""
    if "auto_map" not in (config := read_config(folder)):
        layout.write_json(folder / layout.CONFIG, config | {"auto_map": _AUTO_MAP})
    name_tokenizer_portably(folder)
    record, has_card = read_record(folder), (folder / layout.CARD).exists()
    if record:
        (draw_plots if has_card else write_card)(folder, record)
    elif not has_card:
        write_card_without_figures(folder, None)


def _check_opens(folder: Path) -> None:
    try:
        # Through torch, which also notices weights that the config has no place for.
        reopened = open_model(folder, None, "cpu")[0].in_torch().model.state_dict().keys()
    except UserError as error:
        reason = first_line(error).replace(str(folder), "the saved model")
    else:
        if not (spare := sorted(_weight_names(folder) - reopened)):
            return
        reason = f"The config has no place for the weights {spare[0]}."
    raise UserError(
        f"The changed model would not open again, so nothing was saved. {reason}\n"
        "A folder holds weights and a config, not new kinds of layers. Make `model.config` describe every change."
    )


def _weight_names(folder: Path) -> set[str]:
    from safetensors import safe_open

    with safe_open(folder / layout.WEIGHTS, "pt") as weights:
        return set(weights.keys())
