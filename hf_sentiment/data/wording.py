"""Users' values as they appear in messages."""

from collections.abc import Iterable


def printable(text: str, limit: int = 60) -> str:
    """One short line, free of the control codes that a terminal would obey."""
    line = " ".join(text.split())
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return "".join(character if character.isprintable() else "�" for character in line)


def listing(values: Iterable[str], limit: int = 12) -> str:
    """The first few values, quoted."""
    values = list(values)
    shown = ", ".join(f"'{printable(value)}'" for value in values[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
