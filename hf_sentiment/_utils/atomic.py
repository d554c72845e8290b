"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hf_sentiment.errors import UserError


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Open a hidden neighbour of `path`, which takes its place if the block finishes, and is removed if not."""
    token = secrets.token_hex(4)
    partial = path.with_name(f".{path.name[:40]}.{token}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            if not overwrite:
                path.touch(exist_ok=False)  # of two writers, only one can claim the name
        except FileExistsError:
            spare = partial.replace(path.with_name(f"{path.stem[:40]}-{token}{path.suffix}"))
            raise UserError(f"Something else wrote {path} in the meantime, so this result is in {spare}.") from None
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
