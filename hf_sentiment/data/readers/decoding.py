"""Bytes to text."""

import codecs
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet

from hf_sentiment.data.wording import counted
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp1252")
_EXAMINED_BYTES = 32_000_000
_MIN_CONFIDENCE = 0.005  # damaged GBK comes back as cp1252, with next to none
_SUPERSETS = {"ascii": "utf-8", "utf-8-sig": "utf-8", "gb2312": "gb18030", "gbk": "gb18030"}
_REMEDY = "Name its encoding with --encoding, such as utf-8, gbk or big5. Damaged bytes then cost only themselves."


@dataclass(frozen=True)
class Decoder:
    encoding: str
    errors: str

    def lines(self, path: Path) -> Iterator[str]:
        """Each line with its own line end, which a quoted cell keeps."""
        try:
            with path.open(encoding=self.encoding, errors=self.errors, newline="") as file:
                if first := file.readline().removeprefix("\ufeff"):
                    yield first
                yield from file
        except UnicodeError as error:
            raise UserError(f"{path} is not valid {self.encoding}. {_REMEDY}") from error


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The whole of a small text file, such as a list of stop words."""
    path = Path(path).expanduser()
    return "".join(find_decoder(str(path), [path], encoding).lines(path))


def find_decoder(source: str, paths: Sequence[Path], encoding: str | None) -> Decoder:
    """One decoder for all of `paths`, since a file of one review is too short to tell its encoding."""
    if encoding is None:
        return Decoder(_codec(_detect(source, paths)), "strict")
    decoder = Decoder(_codec(encoding), "replace")
    if damaged := sum(line.count("\ufffd") for path in paths for line in decoder.lines(path)):
        logger.warning("%s has %s, read as '\ufffd'.", source, counted(damaged, "damaged character"))
    return decoder


def _detect(source: str, paths: Sequence[Path]) -> str:
    content = bytearray()
    for path in paths:
        with path.open("rb") as file:
            content += file.read(_EXAMINED_BYTES + 1 - len(content))
    found = chardet.detect(
        content, max_bytes=_EXAMINED_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )
    if found["encoding"] is None or found["confidence"] < _MIN_CONFIDENCE:
        raise UserError(f"Cannot tell the encoding of {source}: it is damaged, or is not text. {_REMEDY}")
    return found["encoding"]


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs such as base64 too
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Try utf-8, gbk, big5, utf-16 or cp1252.") from None
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)
