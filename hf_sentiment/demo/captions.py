"""The demo's words. The page holds both languages and its style sheet shows one, so a switch loses nothing."""

import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, get_args

from markupsafe import Markup

from hf_sentiment.reporting.phrasing import Language, Phrasing

LANGUAGES: tuple[Language, ...] = get_args(Language)

_CAPTIONS = tomllib.loads((files(__package__) / "captions.toml").read_text(encoding="utf-8"))


class Caption:
    """Plain text in each language."""

    def __init__(self, text_in: Callable[[Language], str]) -> None:
        self.texts = {language: text_in(language) for language in LANGUAGES}

    def __html__(self) -> Markup:
        return Markup().join(Markup('<span class="in-{}">{}</span>').format(*pair) for pair in self.texts.items())

    @property
    def attributes(self) -> Markup:
        """For an <option>, which can hold no elements. The page's script sets its text."""
        return Markup(" ").join(Markup('data-{}="{}"').format(*pair) for pair in self.texts.items())


def say(key: str, **values: Any) -> Caption:
    """A line of captions.toml. Its values may be captions too."""

    def text_in(language: Language) -> str:
        forms = _CAPTIONS[key][LANGUAGES.index(language)].split("|")
        plain = {name: each.texts[language] if isinstance(each, Caption) else each for name, each in values.items()}
        return forms[0 if values.get("n") == 1 else -1].format(**plain)

    return Caption(text_in)


def has_caption(key: str) -> bool:
    return key in _CAPTIONS


def label_name(label: str) -> Caption:
    """As the report gives it."""
    return Caption(lambda language: Phrasing(language).label(label))


def listed(captions: Sequence[Caption]) -> Caption:
    return Caption(lambda language: Phrasing(language)("comma").join(each.texts[language] for each in captions))


def sentences(*captions: Caption | None) -> Caption:
    """One after another, with no space between Chinese ones."""
    return Caption(lambda language: (" " * (language != "zh")).join(each.texts[language] for each in captions if each))
