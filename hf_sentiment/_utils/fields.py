"""Dataclass fields that carry their own help, so that the CLI, the API and the docs share one definition."""

import inspect
from collections.abc import Callable
from dataclasses import field, fields
from difflib import get_close_matches
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, cast, get_args, get_origin

from hf_sentiment.errors import UserError

Options = ParamSpec("Options")
Result = TypeVar("Result", covariant=True)

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class TakingOptions(Protocol[Options, Result]):
    def __call__(self, data: Any, *args: Options.args, **kwargs: Options.kwargs) -> Result: ...


def takes_options(group: Callable[Options, Any]) -> Callable[[Callable[..., Result]], TakingOptions[Options, Result]]:
    """Show a dataclass's fields in place of a function's `**options`: to editors, type checkers and `help`."""

    def decorate(function: Callable[..., Result]) -> TakingOptions[Options, Result]:
        signature = inspect.signature(function)
        parameters = [each for each in signature.parameters.values() if each.kind not in _VARIADIC]
        parameters += inspect.signature(group).parameters.values()
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return cast(TakingOptions[Options, Result], function)

    return decorate


def option(default: Any, description: str, **limits: float) -> Any:
    """Declare a setting. `limits` are its inclusive `minimum` and `maximum`."""
    return field(default=default, metadata={"help": description, **limits})


def flag(name: str) -> str:
    return "--from" if name == "from_model" else "--" + name.replace("_", "-")


def check_limits(settings: Any) -> None:
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if value is None:
            continue
        if "minimum" in setting.metadata and not value >= setting.metadata["minimum"]:
            raise UserError(f"{flag(setting.name)} must be at least {setting.metadata['minimum']}, not {value}.")
        if "maximum" in setting.metadata and not value <= setting.metadata["maximum"]:
            raise UserError(f"{flag(setting.name)} must be at most {setting.metadata['maximum']}, not {value}.")
        for kind in (setting.type, *get_args(setting.type)):
            if get_origin(kind) is Literal and value not in get_args(kind):
                raise UserError(f"{flag(setting.name)} must be one of {', '.join(get_args(kind))}, not {value!r}.")


def distribute(keywords: dict[str, Any], *groups: type) -> list[Any]:
    """Build one of each dataclass in `groups` from a single set of keyword arguments."""
    # A sweep's NumPy numbers could not be saved as JSON.
    keywords = {
        name: value.item() if type(value).__module__ == "numpy" and not value.ndim else value
        for name, value in keywords.items()
    }
    names = [{setting.name for setting in fields(group)} for group in groups]
    known = set().union(*names)
    for name in keywords.keys() - known:
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, n=1))
        raise UserError(f"There is no setting {name!r}.{hint}")
    return [
        group(**{name: keywords[name] for name in own & keywords.keys()})
        for group, own in zip(groups, names, strict=True)
    ]
