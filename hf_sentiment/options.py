"""Dataclass fields that carry their own help, so that the CLI, the API and the docs share one definition."""

from dataclasses import field
from typing import Any


def option(default: Any, description: str, **limits: float) -> Any:
    """Declare a setting. `limits` are its inclusive `minimum` and `maximum`."""
    return field(default=default, metadata={"help": description, **limits})
