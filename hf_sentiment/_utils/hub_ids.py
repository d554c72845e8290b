"""Telling a Hub id from a path."""

import re
from pathlib import Path

_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+", re.ASCII)
_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|jsonl?|ndjson|parquet|xls[xmb]?|ods|gz|zip|safetensors|onnx)", re.IGNORECASE)


def hub_id(source: object) -> str | None:
    """`source` if it can only be a Hub id. What looks like a mistyped path is never sent to the Hub."""
    if not isinstance(source, str) or not _HUB_ID.fullmatch(source) or _FILE_NAME.fullmatch(source):
        return None
    return None if Path(source).parent.exists() else source


def public_name(source: object) -> str:
    """A name that may be published: a Hub id whole, and of a local path only its last part."""
    if not isinstance(source, str | Path):
        return type(source).__name__
    return hub_id(source) or Path(source).expanduser().resolve().name
